# Baldi and Hornik's linear network: a validation error with no minimum, one, and two.
name: linear network
dataset:
  - {name: noisy_signal, signal: "1 0.3", noise: "0.5 0.2", validation_noise: "0.3 0.1"}
  - {name: noisy_signal, signal: "1 0.3", noise: "0.1 0.05", validation_noise: "0.6 0.3"}
  - {name: noisy_signal, signal: "1 0.01", noise: "0.1 0.001", validation_noise: "1 0.01"}
optimizer: {name: gradient_descent, learning_rate: 0.1, momentum: 0}
loss: least_squares
max_epochs: 3000
stop: budget
precision: double
seeds: 1
