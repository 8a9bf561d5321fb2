# Møller's first experiment: epochs until every pattern is right.
name: published grid
dimension: [8, 10, 12, 14, 16, 18]
optimizer: [scg, quickprop]
loss: [least_squares, exponential, min_variance]
seeds: 10
