"""Training on one core against commit bd78c83, whose passes were NumPy and BLAS.

That commit is taken from this repository's history, or from the checkout in BENCH_CHECKOUT.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from benchmarks.report import show
from conjugant_workers.environment import KEPT_HEAP, ONE_THREAD

ROOT = Path(__file__).parents[1]
PACKAGES = ("core", "workers", "service")
ROUNDS = 3


def case(layers, patterns, runs, epochs, **spec):
    inputs, *hidden, outputs = layers
    name = f"{'-'.join(map(str, layers))} on {patterns:,}, {runs} run{'s' * (runs > 1)}"
    dataset = {"name": "random", "patterns": patterns, "outputs": outputs}
    shape = {"dataset": dataset, "dimension": inputs, "hidden": "x".join(map(str, hidden)) or 0}
    budget = {"seeds": runs, "max_epochs": epochs, "stop": "budget", "init": "fan_in"}
    return ", ".join((name, *spec.values())), shape | budget | {"loss": "least_squares"} | spec


CASES = [
    case((2, 2, 1), 4, 1, 200),
    case((4, 8, 1), 16, 200, 50),
    case((13, 13, 2), 520, 40, 40),
    case((13, 13, 2), 520, 40, 40, optimizer="lbfgs"),
    case((13, 13, 2), 520, 40, 40, optimizer="gradient_descent", loss="cross_entropy"),
    case((13, 13, 2), 520, 40, 40, precision="double"),
    case((2, 16, 16, 16, 1), 194, 20, 40, activation="logistic"),
    case((100, 2, 100), 100, 10, 30),
    case((64, 100, 10), 32, 40, 30),
    case((64, 100, 10), 1078, 8, 20),
    case((300, 10), 5000, 1, 20),
    case((1000, 1000, 2), 50, 1, 10),
    case((50, 32, 2), 60_000, 1, 8),
    case((100, 512, 512, 10), 2000, 1, 4),
    case((784, 128, 2), 3136, 1, 8, precision="double"),
    case((784, 256, 10), 60_000, 1, 3),
]


def old_checkout(folder):
    if given := os.environ.get("BENCH_CHECKOUT"):
        return Path(given).absolute()
    archive = subprocess.check_output(["git", "archive", "bd78c83", *PACKAGES], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return Path(folder)


def timer(checkout):
    return subprocess.Popen(
        [sys.executable, "-P", Path(__file__).with_name("shape_timer.py")],
        env=os.environ | ONE_THREAD | KEPT_HEAP | {"PYTHONPATH": str(checkout / "core")},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def ask(process, spec):
    print(json.dumps(spec), file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        timers = [stack.enter_context(timer(each)) for each in (ROOT, old_checkout(folder))]
        for name, spec in CASES:
            for optimizer in [spec["optimizer"]] if "optimizer" in spec else ["scg", "adam"]:
                own = spec | {"optimizer": optimizer}
                turns = [[ask(each, own) for each in timers] for _ in range(ROUNDS)]
                now, then = (1e6 * min(times) for times in zip(*turns, strict=True))
                label = name if "optimizer" in spec else f"{name}, {optimizer}"
                rows.append([label, f"{now:,.1f}", f"{then:,.1f}", f"{then / now:.2f}×"])
    title = f"Microseconds for one epoch of one run, the best of {ROUNDS} turns each"
    show(title, ["network and patterns", "now", "bd78c83", "lead"], rows)
