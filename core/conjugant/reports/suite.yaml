# The standard suite. Any change to it must raise the number in its name.
# `conjugant benchmark` adds the optimizers: to a grid with a batch_size, those that take batches.
name: benchmark 1
tune: {trials: 32, seeds: 3}
seeds: 20
max_evaluations: 1000
loss: cross_entropy
# Evaluations to solve
dataset: bit_clusters
dimension: [8, 14]
include:
  - {dataset: parity, dimension: [4, 6]}
  - {dataset: encoder, dimension: 12}
  - {dataset: two_spirals, dimension: 2, max_evaluations: 3000}
  # Quality on held-out patterns
  - {dataset: gaussian_clusters, dimension: 8, max_evaluations: 200}
  - {dataset: [iris, wine, breast_cancer, digits], dimension: null, hidden: 32, max_evaluations: 200}
  - {dataset: diabetes, dimension: null, hidden: 32, loss: least_squares, max_evaluations: 200}
  - {dataset: noisy_signal, dimension: null, loss: least_squares, max_evaluations: 200}
  # The same on mini-batches, but for the problems with few patterns
  - {batch_size: 32, max_evaluations: 200}
  - {batch_size: 32, max_evaluations: 500, dataset: two_spirals, dimension: 2}
  - {batch_size: 32, max_evaluations: 30, dataset: gaussian_clusters, dimension: 8}
  - {batch_size: 32, max_evaluations: 30, dataset: [iris, wine, breast_cancer, digits], dimension: null, hidden: 32}
  - {batch_size: 32, max_evaluations: 30, dataset: diabetes, dimension: null, hidden: 32, loss: least_squares}
  - {batch_size: 32, max_evaluations: 30, dataset: noisy_signal, dimension: null, loss: least_squares}
