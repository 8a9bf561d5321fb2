# Quickprop's step size with and without its offset, on seeds that no reported figure uses.
name: "generalization: tuning"
dataset: gaussian_clusters
optimizer: {name: quickprop, epsilon: [0.0625, 0.125, 0.25, 0.5, 1, 2, 4, 8], prime_offset: [0, 0.1]}
loss: least_squares
seeds: {start: 1000000000, count: 6}
