import os
import signal
import subprocess
import sys
from contextlib import suppress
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


def named(processes, *words):
    """Those with all the words in their command line."""

    def matches(process):
        with suppress(psutil.NoSuchProcess):
            return all(word in " ".join(process.cmdline()) for word in words)

    return [process for process in processes if matches(process)]


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


class Program:
    """A long-lived command as a real process, with its output in a file."""

    def __init__(self, command, log, **variables):
        self.command, self.log, self.variables = list(map(str, command)), log, variables
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command,
                cwd=self.log.parent,
                env=environment(**self.variables),
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def descendants(self):
        return living(psutil.Process(self.process.pid).children(recursive=True))

    def says(self, text):
        until(lambda: text in self.log.read_text(), what=f"{text!r} in {self.log}")

    def kill_all(self):
        """As a power cut would: stopped first, so that none can tidy up after another."""
        processes = [psutil.Process(self.process.pid), *self.descendants()]
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        kill(processes)
        self.process.wait(60)

    def stop(self, how=signal.SIGTERM):
        if self.process.poll() is None:
            self.process.send_signal(how)
        self.process.wait(60)

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.stop()
        if failure:
            print(f"--- {self.log}\n{self.log.read_text()[-5000:]}")


class Server(Program):
    """`conjugant serve`, with its embedded Ray."""

    def __init__(self, folder, *arguments, database=None, prefix=(), **variables):
        self.folder, self.port = Path(folder), free_port()
        self.database = database or f"sqlite:///{self.folder / 'conjugant.db'}"
        self.url = f"http://127.0.0.1:{self.port}"
        self.client = conjugant.Client(self.url, token=variables.get("CONJUGANT_TOKEN"))
        command = [*prefix, CONJUGANT, "serve", "--port", self.port, *arguments]
        log = self.folder / f"{self.port}.log"
        super().__init__(command, log, CONJUGANT_DATABASE=self.database, **variables)

    def start(self):
        super().start()
        until(self._answers, what="the server to answer")

    def _answers(self):
        assert self.process.poll() is None, self.log.read_text()
        return answer(f"{self.url}/healthz") is not None

    def problem(self):
        """What /readyz says is wrong, or an empty text."""
        return answer(f"{self.url}/readyz").get("detail", "")


def answer(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, verify=False, trust_env=False, timeout=30).json()
