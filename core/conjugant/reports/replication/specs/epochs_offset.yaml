# Does its prime offset get Quickprop further on least squares? Each has its own tuned step size.
name: "epochs: prime offset"
dimension: 12
optimizer: {name: quickprop, prime_offset: [0, 0.1], epsilon: {log: [0.0625, 4]}, mu: null}
loss: least_squares
tune: {trials: 8, seeds: 20}
seeds: 100
