"""Optuna on the plain trainer, at its quickest: journal storage, no sampling, and a run's curve
as one attribute rather than a report an epoch.
"""

import multiprocessing
import time

import optuna
from optuna.storages import JournalStorage
from optuna.storages.journal import JournalFileBackend

from benchmarks import plain

optuna.logging.set_verbosity(optuna.logging.ERROR)


def _study(folder):
    storage = JournalStorage(JournalFileBackend(str(folder / "journal")))
    sampler = optuna.samplers.RandomSampler()
    return optuna.create_study(
        storage=storage, sampler=sampler, study_name="grid", load_if_exists=True
    )


def _work(runs, folder):
    study = _study(folder)
    while (trial := study.ask()).number < len(runs):
        curve = plain.train(runs[trial.number])
        trial.set_user_attr("curve", curve)
        study.tell(trial, len(curve) - 1)


def train(runs, cpus, folder):
    study = _study(folder)
    with multiprocessing.Pool(cpus) as pool:
        started = time.perf_counter()
        pool.starmap(_work, [(runs, folder)] * cpus, chunksize=1)
        seconds = time.perf_counter() - started
    return {"seconds": seconds, "epochs": [trial.value for trial in study.trials[: len(runs)]]}
