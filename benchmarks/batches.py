"""Mini-batch Adam on one core, against scikit-learn's MLP and against JAX with Optax."""

import os
import time
import warnings
from itertools import pairwise

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks.contenders import runs_of
from benchmarks.report import show
from conjugant.datasets.uploaded import uploaded
from conjugant.spec.built_in import BUILT_IN
from conjugant.tables.reader import frame_to_bytes, read_table
from conjugant.training.blocks import data_for, train_runs

RATE = 0.001
# Data set, hidden units, batch size, epochs and seeds.
CASES = [
    ("digits", 100, 32, 20, 40),
    ("digits", 100, 8, 5, 40),
    ("digits", 100, 256, 40, 40),
    ("digits", "256x256", 32, 3, 8),
    ("iris", 16, 8, 50, 40),
    ("digits", 100, 32, 20, 1),
    ("100,000 × 50", 64, 128, 2, 4),
]


def with_a_large_table():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(100_000, 50))
    table = read_table(frame_to_bytes(inputs, inputs[:, 0] * inputs[:, 1] > 0))
    return BUILT_IN.extended([uploaded("100,000 × 50", "data-large", table.describe(), table)])


def conjugant(runs, catalog):
    started = time.process_time()
    rates = [result.test_correct_rate for _, result in train_runs(runs, catalog)]
    return time.process_time() - started, np.mean(rates)


def scikit_learn(runs, catalog, hidden, batch, epochs):
    seconds, rates = 0.0, []
    for run in runs:
        data, started = data_for(run, catalog), time.process_time()
        model = MLPClassifier(
            hidden,
            batch_size=batch,
            max_iter=epochs,
            n_iter_no_change=epochs,
            random_state=run.seed,
        )
        with warnings.catch_warnings(action="ignore"):
            model.fit(data.train.inputs.astype(np.float32), data.train.labels)
        rates.append(model.score(data.test.inputs, data.test.labels))
        seconds += time.process_time() - started
    return seconds, np.mean(rates)


def with_optax(runs, catalog, hidden, batch, epochs):
    """All epochs in one compiled scan. Compiling is not counted, nor is a last smaller batch."""
    import jax
    import jax.numpy as jnp
    import optax

    adam, splits = optax.adam(RATE), [data_for(run, catalog) for run in runs]
    widths = splits[0].train.inputs.shape[1], *hidden, len(splits[0].classes)

    def logits(layers, values):
        for weights, bias in layers[:-1]:
            values = jax.nn.relu(values @ weights + bias)
        return values @ layers[-1][0] + layers[-1][1]

    def loss(layers, inputs, labels):
        return optax.softmax_cross_entropy_with_integer_labels(
            logits(layers, inputs), labels
        ).mean()

    @jax.jit
    def train(seed, inputs, labels, test_inputs, test_labels):
        def step(carry, rows):
            change, state = adam.update(
                jax.grad(loss)(carry[0], inputs[rows], labels[rows]), carry[1]
            )
            return (optax.apply_updates(carry[0], change), state), None

        def epoch(carry, key):
            order = jax.random.permutation(key, len(labels))[: len(labels) // batch * batch]
            return jax.lax.scan(step, carry, order.reshape(-1, batch))[0], None

        keys, he = (
            jax.random.split(jax.random.key(seed), epochs + len(widths)),
            jax.nn.initializers.he_uniform(),
        )
        layers = [
            (he(keys[-1 - i], shape), jnp.zeros(shape[1]))
            for i, shape in enumerate(pairwise(widths))
        ]
        (layers, _), _ = jax.lax.scan(epoch, (layers, adam.init(layers)), keys[:epochs])
        return (logits(layers, test_inputs).argmax(axis=1) == test_labels).mean()

    def once(seed, data):
        arrays = data.train.inputs, data.train.labels, data.test.inputs, data.test.labels
        return float(train(seed, *arrays))

    once(0, splits[0])
    started = time.process_time()
    rates = [once(run.seed, data) for run, data in zip(runs, splits, strict=True)]
    return time.process_time() - started, np.mean(rates)


def main():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    catalog, rows = with_a_large_table(), []
    for dataset, hidden, batch, epochs, seeds in CASES:
        spec = {"dataset": dataset, "hidden": hidden, "batch_size": batch, "seeds": seeds}
        spec |= {"optimizer": {"name": "adam", "learning_rate": RATE}, "weight_decay": 1e-4 / batch}
        # No validation split, since the others would do nothing with one.
        spec |= {"dataset.validation": 0, "stop": "budget", "init.scale": 1}
        conjugant(runs_of(spec | {"max_epochs": 1}, catalog), catalog)
        runs = runs_of(spec | {"max_epochs": epochs}, catalog)
        work = runs, catalog, [int(units) for units in str(hidden).split("x")], batch, epochs
        own, *others = conjugant(runs, catalog), scikit_learn(*work), with_optax(*work)
        rows.append([dataset, hidden, batch, epochs, seeds, f"{own[0]:.2f} s"])
        rows[-1] += [f"{seconds / own[0]:.1f}×" for seconds, _ in others]
        rows[-1].append(" / ".join(f"{100 * rate:.1f}" for _, rate in (own, *others)))
    os.sched_setaffinity(0, cores)
    header = ["table", "hidden", "batch", "epochs", "seeds", "Conjugant", "scikit-learn", "Optax"]
    show("Mini-batch Adam on one core: the others' time over ours", [*header, "test rates"], rows)
