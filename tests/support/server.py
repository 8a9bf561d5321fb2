import os
import signal
import subprocess
import sys
from pathlib import Path

import httpx
import psutil

import conjugant
from tests.support.programs import free_port, until

CONJUGANT = str(Path(sys.executable).with_name("conjugant"))


def environment(**variables):
    inherited = {key: value for key, value in os.environ.items() if "CONJUGANT" not in key}
    return inherited | {"COLUMNS": "80"} | variables


def cli(*arguments, cwd=None, **variables):
    command = [CONJUGANT, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=environment(**variables), capture_output=True, text=True, timeout=300
    )


def living(processes):
    def lives(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if lives(process)]


class Server:
    """`conjugant serve` as a real process, with its embedded Ray."""

    def __init__(self, folder, *arguments, database=None, prefix=(), **variables):
        self.folder, self.port, self.variables = Path(folder), free_port(), variables
        self.database = database or f"sqlite:///{self.folder / 'conjugant.db'}"
        self.url, self.log = f"http://127.0.0.1:{self.port}", self.folder / f"{self.port}.log"
        self.command = [*prefix, CONJUGANT, "serve", "--port", str(self.port), *map(str, arguments)]
        self.client = conjugant.Client(self.url, token=variables.get("CONJUGANT_TOKEN"))
        self.start()

    def start(self):
        variables = environment(CONJUGANT_DATABASE=self.database, **self.variables)
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, env=variables, stdout=log, stderr=log
            )
        until(self._answers, what="the server to answer")

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return httpx.get(f"{self.url}/healthz").is_success
        except httpx.TransportError:
            return False

    def descendants(self):
        return living(psutil.Process(self.process.pid).children(recursive=True))

    def stop(self, how=signal.SIGTERM):
        if self.process.poll() is None:
            self.process.send_signal(how)
        self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
