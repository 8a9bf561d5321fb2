"""Optax's weights after a few steps. With the `bench` group, run this module to record them."""

import json
from pathlib import Path

import numpy as np

FILE = Path(__file__).with_suffix(".json")
STEPS = 8
OPTIMIZERS = {
    "adamw": {"learning_rate": 0.05, "decay": 0.1},
    "lion": {"learning_rate": 0.02, "decay": 0.1},
    "muon": {"learning_rate": 0.05, "decay": 0.1},
}


def problem():
    """One layer is tall, and the other wide."""
    rng = np.random.default_rng(0)
    inputs = rng.random((20, 2)) - 0.5
    return inputs, np.arange(20) % 3, [rng.random(shape) - 0.5 for shape in ((5, 3), (3, 6))]


def record():
    import jax
    import jax.numpy as jnp
    import optax

    jax.config.update("jax_enable_x64", True)
    inputs, labels, start = problem()

    def loss(layers):  # Optax's matrices are (inputs, units)
        hidden = jnp.tanh(inputs @ layers[0][:-1] + layers[0][-1])
        logits = hidden @ layers[1][:-1] + layers[1][-1]
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    found = {}
    for name, own in OPTIMIZERS.items():
        settings = {"learning_rate": own["learning_rate"], "weight_decay": own["decay"]}
        if name == "muon":  # Optax's own momentum has a bias correction that the authors' lacks
            without_momentum = optax.contrib.muon(beta=0, nesterov=False, **settings)
            optimizer = optax.chain(optax.trace(0.95, nesterov=True), without_momentum)
        else:
            optimizer = getattr(optax, name)(**settings)
        layers = [jnp.array(layer.T) for layer in start]
        state = optimizer.init(layers)
        for _ in range(STEPS):
            change, state = optimizer.update(jax.grad(loss)(layers), state, layers)
            layers = optax.apply_updates(layers, change)
        found[name] = [layer.T.tolist() for layer in layers]
    FILE.write_text(json.dumps(found | {"version": optax.__version__}) + "\n")


if __name__ == "__main__":
    record()
