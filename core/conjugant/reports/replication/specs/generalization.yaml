# Møller's second experiment: the test rate where the validation rate is highest.
name: generalization
dataset: gaussian_clusters
optimizer: scg
loss:
  - least_squares
  - {name: exponential, alpha: [1, 2, 5, 10, 20]}
  - {name: min_variance, eta: [1, 5, 10, 20, 30, 100]}
seeds: 200
include:
  - optimizer: {name: quickprop, prime_offset: [0, 0.1], epsilon: {log: [0.0625, 8]}, mu: null}
    loss: least_squares
    tune: {trials: 8, seeds: 20}
