import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support.programs import free_port, require


def postgres_binaries():
    folders = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    return Path(require("initdb", os.pathsep.join([*folders, os.environ["PATH"]]))).parent


class Postgres:
    """A server of its own on loopback, started from the installed binaries."""

    def __init__(self, durable=False):
        self.bin = postgres_binaries()
        self.user = "nobody" if os.geteuid() == 0 else None  # Postgres refuses to run as root
        self.folder = Path(tempfile.mkdtemp(prefix="conjugant-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port, self.durable, self.names = free_port(), durable, itertools.count()
        self._run("initdb", "--no-sync", "--auth=trust", "--encoding=UTF8", "--username=postgres")
        self.start()

    def _run(self, program, *arguments):
        command = [self.bin / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} {'' if self.durable else '-F'}"
        self._run("pg_ctl", "start", "--wait", "-l", self.folder / "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=immediate")

    def close(self):
        self.stop()
        shutil.rmtree(self.folder)

    def new_database(self):
        server, name = f"postgresql://postgres@127.0.0.1:{self.port}", f"test_{next(self.names)}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"
