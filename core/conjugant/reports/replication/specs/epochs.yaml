# Møller's first experiment, with Quickprop's step size tuned. `null` keeps a default out of tuning.
name: "epochs: tuned grid"
dimension: [8, 10, 12, 14, 16, 18]
optimizer:
  - {name: scg, lambda_1: null}
  - {name: quickprop, epsilon: {log: [0.0625, 4]}, mu: null}
loss: [least_squares, {name: exponential, alpha: null}, {name: min_variance, eta: null}]
tune: {trials: 8, seeds: 40}
seeds: 200
