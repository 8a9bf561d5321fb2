"""The function that Ray runs. It travels by value, and names nothing of Conjugant until it is
running, so that it can answer from a node with another version or none.
"""

import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import ray

BEAT_SECONDS = 0.5


@ray.remote(num_cpus=1, max_retries=0)
def work(wanted_build: str, packed_task: bytes, tables: list[Any]) -> Iterator[Any]:
    """Yields None while it trains, so that a frozen or cut-off worker can be told from a slow one.

    Then comes a `Delivery`, or else this node's id and the reason why it may not train.
    """
    node = ray.get_runtime_context().get_node_id()

    def train() -> Any:
        try:
            from conjugant_workers import worker

            found = worker.build()
        except ImportError as error:
            found = f"no working Conjugant ({error})"
        if found != wanted_build:
            return node, f"node {socket.gethostname()} has {found}, and needs {wanted_build}"
        return worker.unpack_and_execute(packed_task, ray.get(tables[0]) if tables else None)

    yield None
    with ThreadPoolExecutor(1) as thread:
        training = thread.submit(train)
        while not wait([training], BEAT_SECONDS).done:
            yield None
    yield training.result()
