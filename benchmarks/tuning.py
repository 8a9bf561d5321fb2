"""One tuned study through the service, and through Optuna's default sampler on the plain trainer.

Both have the same problems, ranges, trials and seeds, and all cores. Neither pays for starting.
"""

import multiprocessing
import tempfile
import time
from itertools import product

import numpy as np
import optuna

from benchmarks import plain
from benchmarks.contenders import runs_of
from benchmarks.report import show
from conjugant.spec.built_in import BUILT_IN
from conjugant.spec.ranges import FIRST_TRIAL_SEED
from conjugant_workers.environment import free_cpus
from tests.support.server import Server

DIMENSIONS, OPTIMIZERS, TRIALS, TRIAL_SEEDS, SEEDS = (
    [18, 15, 12, 9],
    ["quickprop", "scg"],
    32,
    3,
    40,
)
SHARED = {"loss": {"name": "exponential", "alpha": 1}, "max_epochs": 1000}
SEARCHES = list(product(DIMENSIONS, OPTIMIZERS))


def log_cost(epochs, solved):
    return np.log(np.where(solved, np.maximum(epochs, 1), SHARED["max_epochs"]))


def with_optuna(dimension, name):
    def costs(values, seeds):
        spec = SHARED | {"dimension": dimension, "optimizer": {"name": name} | values}
        curves = [plain.train(run) for run in runs_of(spec | {"seeds": seeds})]
        return log_cost([len(c) - 1 for c in curves], [c[-1][1] == 1 for c in curves])

    def objective(trial):
        values = {
            key: trial.suggest_float(key, *ends, log=scale == "log")
            for key, parameter in BUILT_IN.find("optimizer", name).parameters().items()
            for scale, ends in (parameter.usual or {}).items()
        }
        return costs(values, {"start": FIRST_TRIAL_SEED, "count": TRIAL_SEEDS}).mean()

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, TRIALS)
    return costs(study.best_params, SEEDS)


def with_conjugant(cpus):
    spec = SHARED | {"dimension": DIMENSIONS, "optimizer": OPTIMIZERS, "seeds": SEEDS}
    with tempfile.TemporaryDirectory() as folder, Server(folder, "--cpus", cpus) as server:
        server.client.submit({"dimension": [6, 7], "optimizer": OPTIMIZERS, "seeds": 40}).wait(
            progress=False
        )
        started = time.perf_counter()
        sweep = server.client.submit(spec | {"tune": {"trials": TRIALS, "seeds": TRIAL_SEEDS}})
        sweep.wait(progress=False)
        seconds = time.perf_counter() - started
        groups = sweep.runs().sort_values("seed").groupby(["dimension", "optimizer"])
    found = map(groups.get_group, SEARCHES)
    return seconds, [log_cost(runs.epochs, runs.outcome == "solved") for runs in found]


def main():
    cpus = free_cpus()
    own_seconds, ours = with_conjugant(cpus)
    with multiprocessing.Pool(cpus) as pool:
        started = time.perf_counter()
        theirs = pool.starmap(with_optuna, SEARCHES, chunksize=1)
        seconds = time.perf_counter() - started
    by_seed = np.mean(np.subtract(ours, theirs), axis=0)
    margin = 2 * by_seed.std(ddof=1) / np.sqrt(SEEDS)
    low, ratio, high = np.exp(by_seed.mean() + np.array([-margin, 0, margin]))
    rows = [
        [f"{name}, dimension {dimension}", *(f"{np.exp(each.mean()):.0f}" for each in costs)]
        for (dimension, name), *costs in zip(SEARCHES, ours, theirs, strict=True)
    ]
    rows.append(["ours over theirs", f"{ratio:.2f}", f"({low:.2f} to {high:.2f})"])
    rows.append(["seconds", f"{own_seconds:.1f}", f"{seconds:.1f} ({seconds / own_seconds:.1f}×)"])
    show("The winners' epochs to solve on fresh seeds", ["", "Conjugant", "Optuna"], rows)
