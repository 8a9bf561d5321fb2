from conjugant.arrays import Array
from conjugant.components.parameters import real
from conjugant.optimizers.adam import Adam
from conjugant.optimizers.objective import Objective, Point


class AdamW(Adam):
    """Adam that shrinks the weights directly, where its running means do not see it.

    I. Loshchilov and F. Hutter, "Decoupled weight decay regularization", 2019.
    """

    name = "adamw"
    decay: Array = real(0.01, "Shrinkage for a unit of rate.", ge=0, usual={"log": [1e-4, 1]})

    def propose(self, here: Point, objective: Objective) -> Array:
        return super().propose(here, objective) - self.learning_rate * self.decay * here.weights
