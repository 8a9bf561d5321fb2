import json
import math

import httpx

import conjugant
from conjugant.spec.config import plugin_code, uploaded_version
from conjugant.training.slices import Slice
from conjugant_service.storage import checkpoints, datasets, dispatchers, leases, results
from conjugant_workers.messages import Task
from conjugant_workers.task import execute


def strict_json(response):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(response.text, parse_constant=refuse)


class Service:
    """The real API, storage and worker code in one process, stepped by hand in place of Ray."""

    def __init__(self, url, plugins=()):
        self.client = conjugant.Client(database=url, plugins=plugins)
        local = self.client._connection.local
        local.need_workers = lambda *_, **__: self.drain()
        self.context = local.context
        self.database = self.context.database
        self.http = httpx.Client(
            base_url="http://localhost", transport=local.transport(), timeout=120
        )
        self.plugins = [each for each in self.context.code.components() if each.version]
        self.versions = [each.version for each in self.plugins]
        self.remit = dispatchers.Remit(self.versions)
        self.dispatcher = dispatchers.register(self.database, self.remit)

    def close(self):
        self.http.close()
        self.client.close()

    def call(self, method, path, status=200, **parts):
        response = self.http.request(method, f"/api/v1{path}", **parts)
        assert response.status_code == status, response.text
        return (
            strict_json(response)
            if response.content and "json" in response.headers.get("content-type", "")
            else response
        )

    def get(self, path, status=200, /, **query):
        return self.call("GET", path, status, params=query)

    def submit(self, **spec):
        return self.call("POST", "/sweeps", 201, json=spec)

    def control(self, sweep, action):
        return self.call("POST", f"/sweeps/{sweep['id']}/{action}")

    def sweep(self, sweep):
        return self.get(f"/sweeps/{sweep['id']}")

    def runs(self, limit=1000, **query):
        found, page = [], {"next": ""}
        while page["next"] is not None:
            page = self.get("/runs", limit=limit, cursor=page["next"], **query)
            found += page["items"]
        return found

    def lease(self, tasks=1, cpus=1, dispatcher=None):
        return leases.lease(self.database, dispatcher or self.dispatcher, self.remit, tasks, cpus)

    def train(self, lease, seconds=math.inf):
        """With `seconds=0`, a slice of one epoch."""
        config, _ = next(iter(lease.runs.values()))
        plugins = [each for each in self.plugins if each.version in plugin_code(config).values()]
        table = (version := uploaded_version(config)) and datasets.load_table(
            self.database, version
        )
        turn = Slice(seconds, seconds, checkpoints.load(self.database, lease.checkpoint), 0)
        return execute(Task(lease.runs, plugins, lease.lane is None or bool(table)), table, turn)

    def store(self, lease, delivery, dispatcher=None):
        results.store(self.database, dispatcher or self.dispatcher, [(lease, delivery)])

    def drain(self):
        """Train all that is queued, and return the number of runs that took."""
        trained = 0
        while taken := self.lease():
            self.store(taken[0], self.train(taken[0]))
            trained += len(taken[0].runs)
        return trained

    def finish(self, **spec):
        sweep = self.submit(**spec)
        self.drain()
        return self.sweep(sweep)
