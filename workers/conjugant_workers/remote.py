"""The function that Ray runs. It travels by value, and names nothing of Conjugant until it is
running, so that it can answer from a node with another version or none.
"""

import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import ray
from ray.experimental.internal_kv import _internal_kv_exists

BEAT_SECONDS = 0.5


@ray.remote(num_cpus=1, max_retries=0)
def work(
    wanted_build: str, packed_task: bytes, tables: list[Any], recall_key: str
) -> Iterator[Any]:
    """Beats while it trains, so that a frozen or cut-off worker can be told from a slow one.

    Then comes a `Delivery`, or else this node's id and the reason why it may not train.
    It hands its runs back early once `recall_key` is set in the cluster's key-value store.
    """
    node, assignment = ray.get_runtime_context().get_node_id(), None

    def train() -> Any:
        nonlocal assignment
        try:
            from conjugant_workers import messages, worker

            found = messages.build()
        except (ImportError, AttributeError) as error:
            found = f"no working Conjugant ({error})"
        if found != wanted_build:
            return node, f"node {socket.gethostname()} has {found}, and needs {wanted_build}"
        assignment = worker.Assignment(packed_task)
        return assignment.execute(ray.get(tables[0]) if tables else None)

    yield None
    with ThreadPoolExecutor(1) as thread:
        training = thread.submit(train)
        while not wait([training], BEAT_SECONDS).done:
            yield assignment and assignment.beat(_internal_kv_exists(recall_key))
    yield training.result()


@ray.remote(num_cpus=1)
def wait_for_a_core() -> None:
    """Keeps the dispatcher's place in the queue of a cluster whose cores are taken."""
