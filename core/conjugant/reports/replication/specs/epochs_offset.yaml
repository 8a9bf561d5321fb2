# Does its prime offset get Quickprop further on least squares?
name: "epochs: prime offset"
dimension: 12
optimizer: {name: quickprop, prime_offset: [0, 0.1]}
loss: least_squares
seeds: 30
