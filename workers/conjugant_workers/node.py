"""One node of a cluster. Import this only after `ray_environment` has been applied."""

import logging
import shutil
import time
from pathlib import Path

from ray._private.node import Node
from ray._private.parameter import RayParams

from conjugant_workers.addresses import NodePlan, await_head
from conjugant_workers.environment import free_cpus, rays_home, require_ray_environment
from conjugant_workers.joining import explained_refusals

log = logging.getLogger(__name__)

# The object store holds uploaded tables and results on their way. What does not fit goes to disk.
LEAST_STORE_BYTES, MOST_STORE_BYTES = 80 * 2**20, 2 * 2**30
SHARED_MEMORY = Path("/dev/shm")


def run_node(plan: NodePlan, folder: Path) -> None:
    """Return when any of the node's processes has ended.

    This is not `ray start`, which refuses to join a cluster while its address lookup is turned
    off, and goes on waiting after a raylet has ended in good order.
    """
    require_ray_environment()
    head = plan.head and await_head(plan.head)
    address, cpus = plan.own_address(), free_cpus() if plan.cpus is None else plan.cpus
    parameters = RayParams(
        node_ip_address=address,
        gcs_address=head,
        gcs_server_port=None if plan.head else plan.port,
        num_cpus=cpus,
        object_store_memory=_store_bytes(),
        temp_dir=str(folder),
        include_dashboard=False,
        no_monitor=True,
    )
    with rays_home(), explained_refusals():
        node = Node(parameters, head=not plan.head, shutdown_at_exit=False, spawn_reaper=True)
        node.check_version_info()  # type: ignore[no-untyped-call]
    role = f"has joined {plan.head}" if plan.head else f"is the head, on port {plan.port}"
    log.info("%s %s, with %d cores", address, role, cpus)
    while not (dead := node.dead_processes()):  # type: ignore[no-untyped-call]
        time.sleep(0.5)
    log.error("Ray's %s has ended", ", ".join(name for name, _ in dead))


def _store_bytes() -> int:
    room = shutil.disk_usage(SHARED_MEMORY).free // 2 if SHARED_MEMORY.is_dir() else 0
    return max(LEAST_STORE_BYTES, min(room, MOST_STORE_BYTES))
