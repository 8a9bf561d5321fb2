# The published grid with today's optimizers, each tuned over its usual ranges on every problem.
name: modern optimizers
dimension: [8, 10, 12, 14, 16, 18]
optimizer: [scg, quickprop, gradient_descent, rprop, adam, lbfgs]
loss: [least_squares, {name: exponential, alpha: null}, {name: min_variance, eta: null}]
tune: {trials: 16, seeds: 3}
seeds: 20
