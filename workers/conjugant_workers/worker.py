"""A worker's process: which code it has, and its way into a task."""

import pickle
from functools import cache
from importlib.metadata import version

from threadpoolctl import threadpool_limits

from conjugant.spec.identity import generation
from conjugant.tables.table import Table
from conjugant_workers.environment import collect_garbage_seldom
from conjugant_workers.messages import Delivery
from conjugant_workers.task import execute


@cache
def build() -> str:
    """A worker trains only for a dispatcher whose build is the same."""
    return f"Conjugant {version('conjugant')} with numerics {generation()}"


def unpack_and_execute(packed_task: bytes, table: Table | None) -> Delivery:
    _prepare()
    return execute(pickle.loads(packed_task), table)


@cache
def _prepare() -> None:
    # A cluster that others started may allow more, which would change a plug-in's last bits.
    threadpool_limits(1)
    collect_garbage_seldom()
