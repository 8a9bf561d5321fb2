"""Whether tuning flatters: on tables of pure noise, and between two copies of one method."""

import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.report import show
from conjugant.statistics.across import signed_rank_tests
from tests.support.service import Service

TABLES, ROWS, PROBLEMS = 100, 200, 1000
TUNED = {"tune": 16, "seeds": 10}
# Alike but for their random numbers. Exact copies would tie on every seed.
TWINS = """
from conjugant import Optimizer, real

class Left(Optimizer):
    name, own = "left", 0
    rate = real(0.1, "The size of a step.", gt=0, usual={"log": [0.01, 10]})

    def propose(self, here, objective):
        noise = objective.draw(lambda rng: rng.random((2, here.weights.shape[1]))[self.own])
        return here.weights - self.rate * here.gradient * 2 * noise

class Right(Left):
    name, own = "right", 1
"""


def with_margin(shares):
    return f"{np.mean(shares):.1%} ± {2 * np.std(shares, ddof=1) / np.sqrt(len(shares)):.1%}"


def on_noise(service):
    names = [f"noise_{number}" for number in range(TABLES)]
    for number, name in enumerate(names):
        rng = np.random.default_rng(number)
        service.client.add_dataset(name, rng.normal(size=(ROWS, 5)), rng.permutation(ROWS) % 2)
    spec = TUNED | {"dataset": names, "optimizer": "adam", "hidden": 8, "max_epochs": 40}
    sweep = service.client.sweep(service.finish(**spec)["id"])
    trials = sweep.runs(stage="tuning").groupby(["dataset", "optimizer.learning_rate"])
    best = trials.validation_correct_rate.mean().groupby("dataset").max()
    confirmed = sweep.runs().groupby("dataset").test_correct_rate.mean()
    yield ["noise: the best trial's validation rate", with_margin(best)]
    yield ["noise: the winner's confirmed test rate", with_margin(confirmed)]


def between_twins(service):
    spec = TUNED | {"optimizer": ["left", "right"], "dimension": 4, "loss": "least_squares"}
    sweep = service.finish(**spec, data_seed=list(range(PROBLEMS)), max_epochs=60, stop="budget")
    answer = service.get("/compare", a="optimizer=left", b="optimizer=right", sweep=sweep["id"])
    cells = sorted(answer["items"], key=lambda cell: cell["data_seed"])
    apart = np.array([cell["p"] < 0.05 for cell in cells])
    rates = service.client.sweep(sweep["id"]).runs().groupby("data_seed")["optimizer.rate"]
    same = (rates.nunique() == 1).to_numpy()
    yield ["copies told apart on one problem", with_margin(apart)]
    yield [f"where the same trial won for both ({same.mean():.0%})", with_margin(apart[same])]
    tens = np.log([cell["estimate"] for cell in cells]).reshape(-1, 10)
    across = [signed_rank_tests([each])[0]["verdict"] != "inconclusive" for each in tens]
    yield ["copies told apart across ten problems", with_margin(across)]


def main():
    with tempfile.TemporaryDirectory() as folder:
        (twins := Path(folder, "twins.py")).write_text(TWINS)
        with closing(Service(f"sqlite:///{folder}/conjugant.db", [twins])) as service:
            rows = [*on_noise(service), *between_twins(service)]
    show(f"{TABLES} tables of noise, and {PROBLEMS} problems", ["", "measured"], rows)
