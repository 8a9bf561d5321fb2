"""An optimizer, a loss and a data set of your own.

conjugant run --plugin examples/my_methods.py optimizer=sign_sgd,scg loss=huber,exponential
"""

import numpy as np

from conjugant import Data, Dataset, Loss, Optimizer, Shape, Split, integer, real, total


class SignSGD(Optimizer):
    """A step of fixed size along the sign of the gradient's running mean."""

    name = "sign_sgd"
    rate = real(0.01, "The size of a step.", gt=0, usual={"log": [1e-4, 1]})
    momentum = real(0.5, "Decay of the running mean.", ge=0, lt=1, usual={"uniform": [0, 0.95]})

    def start(self, here):
        self.mean = np.zeros_like(here.gradient)

    def propose(self, here, objective):
        self.mean = self.momentum * self.mean + here.gradient
        return here.weights - self.rate * np.sign(self.mean)


class Huber(Loss):
    """Smooth Huber loss: squared for small errors and linear for large ones."""

    name = "huber"
    delta = real(1, "The error at which it turns linear.", gt=0)

    def evaluate(self, fit):
        root = np.sqrt(1 + (fit.errors / self.delta) ** 2)
        return total(self.delta**2 * (root - 1)), fit.errors / root


class Ball(Dataset):
    """Is a Gaussian point nearer the origin than usual?"""

    name = "ball"
    points = integer(200, "Patterns.", ge=1)

    def shape(self, dimension):
        return Shape(outputs=2, train=self.points)

    def generate(self, dimension, rng):
        inputs = rng.standard_normal((self.points, dimension))
        return Data(Split(inputs, labels=((inputs**2).mean(axis=1) < 1).astype(int)))
