# The standard suite. Any change to it must raise the number in its name.
# `conjugant benchmark` adds the optimizers: to a grid with a batch_size, those that take batches.
name: benchmark 1
tune: {trials: 16, seeds: 3}
seeds: 10
max_evaluations: 400
loss: cross_entropy
# Evaluations to solve
dataset: bit_clusters
dimension: [8, 14]
include:
  - {dataset: parity, dimension: [4, 6]}
  - {dataset: encoder, dimension: 12}
  - {dataset: two_spirals, dimension: 2, max_evaluations: 1000}
  # Quality on held-out patterns
  - {dataset: gaussian_clusters, dimension: 8, max_evaluations: 150}
  - {dataset: [iris, wine, breast_cancer, digits], dimension: null, hidden: 32, max_evaluations: 150}
  - {dataset: diabetes, dimension: null, hidden: 32, loss: least_squares, max_evaluations: 150}
  - {dataset: noisy_signal, dimension: null, loss: least_squares, max_evaluations: 150}
  # The same on mini-batches, but for the problems with few patterns
  - {batch_size: 32, max_evaluations: 60}
  - {batch_size: 32, max_evaluations: 200, dataset: two_spirals, dimension: 2}
  - {batch_size: 32, max_evaluations: 20, dataset: gaussian_clusters, dimension: 8}
  - {batch_size: 32, max_evaluations: 20, dataset: [iris, wine, breast_cancer, digits], dimension: null, hidden: 32}
  - {batch_size: 32, max_evaluations: 20, dataset: diabetes, dimension: null, hidden: 32, loss: least_squares}
  - {batch_size: 32, max_evaluations: 20, dataset: noisy_signal, dimension: null, loss: least_squares}
