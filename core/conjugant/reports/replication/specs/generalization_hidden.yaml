# Does a larger network catch up with nearest neighbour?
name: "generalization: hidden units"
dataset: gaussian_clusters
optimizer: scg
loss: [least_squares, {name: min_variance, eta: 20}]
hidden: [10, 20, 40, 80]
seeds: 30
