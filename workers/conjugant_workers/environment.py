"""The environment in which Ray calls no outside host. It must be set before Ray is imported."""

import gc
import os
import secrets
import site
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from conjugant.compiled import folders

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",  # a head sends one report even when off
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # else, under `uv run`, Ray uploads the working folder
    # Else a process looks up its own address by the route to a public DNS server. With no address
    # given, this also binds every port to loopback.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
# A worker has one core, and a plug-in's results repeat only if no product is split over threads.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# glibc would hand a block's temporary arrays back to the kernel, and fault them in, every epoch.
KEPT_HEAP = {"MALLOC_MMAP_THRESHOLD_": str(32 * 2**20), "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20)}
RAYS_HOME, OWN_HOME = "HOME_OF_RAY", "HOME_OF_USER"


# What a process does with Ray: run one of its own, be a cluster's node, or only use a cluster.
Role = Literal["embedded", "node", "driver"]


def ray_environment(folder: Path, role: Role) -> dict[str, str]:
    """Variables for a process that starts or joins Ray. `folder` is private and short-lived."""
    # Compiled code must outlive the private home.
    variables = QUIET | ONE_THREAD | KEPT_HEAP | {folders.VARIABLE: str(folders.preferred_folder())}
    # Python's bytecode, in which plug-ins travel, is the same in all patches of a release.
    variables["RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL"] = "minor"
    if role != "driver":
        variables |= _private_home(folder) | {"RAY_AUTH_MODE": "token"}
    elif "RAY_AUTH_MODE" not in os.environ:  # whether there is a token is the cluster's choice
        variables["RAY_AUTH_MODE"] = "token" if _has_token() else "disabled"
    if role == "embedded":  # other users of this machine can reach loopback too
        variables["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
    return variables


def has_token_variable() -> bool:
    return bool(os.environ.get("RAY_AUTH_TOKEN") or os.environ.get("RAY_AUTH_TOKEN_PATH"))


def _has_token() -> bool:
    return has_token_variable() or Path(os.environ.get("HOME", "/"), ".ray/auth_token").exists()


def collect_garbage_seldom() -> None:
    """For a process that makes many small objects: each full collection walks all its modules."""
    gc.set_threshold(50_000)


def require_ray_environment() -> None:
    if any(os.environ.get(name) != value for name, value in (QUIET | ONE_THREAD).items()):
        raise RuntimeError("Ray would call outside hosts: apply ray_environment first")


def _private_home(folder: Path) -> dict[str, str]:
    """A head queries cloud metadata addresses unless its home holds this file."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    # Packages installed with `pip install --user` must still be found.
    user_base = os.environ.get("PYTHONUSERBASE") or site.getuserbase()
    homes = {"HOME": str(folder), RAYS_HOME: str(folder), OWN_HOME: os.environ.get("HOME", "")}
    return homes | {"PYTHONUSERBASE": user_base}


def use_own_home() -> None:
    """The private home is for Ray alone. Postgres's client and plug-ins need the user's files."""
    if own := os.environ.get(OWN_HOME):
        os.environ["HOME"] = own
    elif own is not None:
        os.environ.pop("HOME", None)


@contextmanager
def rays_home() -> Iterator[None]:
    """For starting Ray, whose processes inherit it."""
    if private := os.environ.get(RAYS_HOME):
        os.environ["HOME"] = private
    try:
        yield
    finally:
        use_own_home()


def free_cpus() -> int:
    """The cores that this process may use, by its affinity and by its container's quota."""
    import joblib

    return joblib.cpu_count()
