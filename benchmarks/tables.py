"""Uploading a CSV file of 50 columns and training on it, at three sizes, through a real server."""

import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pyarrow
import pyarrow.csv

from benchmarks.report import show
from tests.support.server import Server

SPEC = {"dataset": "table", "optimizer.lambda_1": [1e-6, 1e-4], "max_epochs": 20, "seeds": 2}


def write_table(path, rows):
    inputs = np.random.default_rng(2).normal(size=(49, rows)).round(4)
    columns = {f"x{index}": column for index, column in enumerate(inputs)}
    labels = np.array(["a", "b", "c"])[np.sin(inputs[:3]).argmax(axis=0)]
    pyarrow.csv.write_csv(pyarrow.table(columns | {"class": labels}), path)


def with_peak(server, action):
    """Seconds, and the peak of the memory of all the service's processes, shared pages once."""
    sizes, done = [], threading.Event()

    def watch():
        while not done.wait(0.2 if sizes else 0):
            with suppress(psutil.NoSuchProcess):
                processes = [psutil.Process(server.process.pid), *server.descendants()]
                sizes.append(sum(each.memory_full_info().pss for each in processes))

    (watcher := threading.Thread(target=watch)).start()
    started = time.perf_counter()
    action()
    seconds = time.perf_counter() - started
    done.set()
    watcher.join()
    return [f"{seconds:.1f}", f"{max(sizes) / 1e6:,.0f}"]


def measure(rows):
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        write_table(path := Path(folder, "table.csv"), rows)
        upload = with_peak(server, lambda: server.client.add_dataset("table", path))
        server.client.submit({"seeds": 20}).wait(progress=False)  # starts Ray
        training = with_peak(server, lambda: server.client.submit(SPEC).wait(progress=False))
        [summary] = server.client.ask("summary", dataset="table", group_by="dataset")["items"]
        assert summary["runs"] == 4
        return [f"{rows:,}", f"{path.stat().st_size / 1e6:.0f}", *upload, *training]


def main():
    header = ["rows", "file, MB", "upload, s", "peak, MB", "4 runs of 20 epochs, s", "peak, MB"]
    show("Uploaded data", header, [measure(rows) for rows in (10_000, 100_000, 1_000_000)])
