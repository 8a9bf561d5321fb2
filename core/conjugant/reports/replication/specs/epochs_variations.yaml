# What the papers leave open, changed one at a time at dimension 12.
name: "epochs: variations"
dimension: 12
optimizer: [scg, quickprop]
loss: min_variance
hidden: [10, 12, 24]
seeds: 100
include:
  - {hidden: 12, data_seed: [0, 1, 2]}
  - {hidden: 12, optimizer: {name: quickprop, epsilon: [0.25, 0.5, 1, 2, 4]}}
