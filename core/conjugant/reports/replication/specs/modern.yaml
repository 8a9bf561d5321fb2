# The published grid with today's optimizers, all at their default settings.
name: modern optimizers
dimension: [8, 10, 12, 14, 16, 18]
optimizer: [scg, quickprop, gradient_descent, rprop, adam, lbfgs]
loss: [least_squares, exponential, min_variance]
seeds: 10
