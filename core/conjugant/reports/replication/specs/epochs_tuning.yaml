# Quickprop's step size for each loss, on seeds that no reported figure uses.
name: "epochs: tuning"
dimension: [8, 12, 16]
optimizer: {name: quickprop, epsilon: [0.0625, 0.125, 0.25, 0.5, 1, 2, 4]}
loss: [least_squares, exponential, min_variance]
seeds: {start: 1000000000, count: 6}
