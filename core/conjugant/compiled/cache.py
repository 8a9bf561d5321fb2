"""Compiling a kernel once for each machine.

Numba's own cache lies beside the source, which may be read-only, misses changes in other files,
and lets all of a machine's workers compile the same code at once.
"""

import fcntl
import hashlib
import inspect
import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite
import numba
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target

from conjugant.compiled.clock import WORK_CLOCK
from conjugant.compiled.folders import cache_folders

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts. `fastmath` must stay off.
OPTIONS = {"nopython": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def processor() -> str:
    """What the code is compiled for: the system, and the processor's name and features."""
    return " ".join(cpu_target.target_context.codegen().magic_tuple())


def subroutine(function: Function) -> Function:
    """A function that only kernels call."""
    return numba.jit(function, no_cpython_wrapper=True, **OPTIONS)


def inlined(function: Function) -> Function:
    return numba.jit(function, inline="always", **OPTIONS)


def kernel(function: Function, recipe: str = "") -> Function:
    """A function that Python calls. Its code may follow from the files in its own folder and in
    this one, and from `recipe`.
    """
    dispatcher = _Kernel(function, targetoptions=OPTIONS | {"nogil": True})
    dispatcher.recipe = recipe
    return cast(Function, dispatcher)


class _Kernel(CPUDispatcher):
    recipe: str

    def compile(self, signature: Any) -> Any:
        """Numba calls this when it meets new types of arguments."""
        with WORK_CLOCK.paused(), global_compiler_lock:
            known = self.overloads.get(tuple(signature))
            return known.entry_point if known else self._load_or_compile(signature)

    def _load_or_compile(self, signature: Any) -> Any:
        folders = Path(__file__).parent, Path(inspect.getfile(self.py_func)).parent
        versions = sys.version_info[:2], numba.__version__, llvmlite.__version__
        facts = [*map(_sources, folders), self.recipe, signature, versions, processor()]
        name = f"{self.__name__}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:24]}"
        if entry := self._load(name):
            return entry
        with _writable_folder() as folder:
            if entry := self._load(name):  # another process made it while this one waited
                return entry
            _announce(folder)
            entry = super().compile(signature)
            if folder:
                _save(folder / name, serialize.dumps(self.overloads[tuple(signature)]._reduce()))
        return entry

    def _load(self, name: str) -> Any:
        for folder in cache_folders():
            with suppress(OSError):
                stored = (folder / name).read_bytes()
                checksum, content = stored[:32], stored[32:]
                if hashlib.sha256(content).digest() == checksum:
                    result = CompileResult._rebuild(self.targetctx, *pickle.loads(content))
                    self.add_overload(result)
                    return result.entry_point
        return None


@cache
def _sources(folder: Path) -> str:
    content = b"".join(file.read_bytes() for file in sorted(folder.glob("*.py")))
    return hashlib.sha256(content).hexdigest()


@contextmanager
def _writable_folder() -> Iterator[Path | None]:
    """Held by one process at a time. None if no folder can be written."""
    with ExitStack() as held:
        for folder in cache_folders():
            with suppress(OSError):
                fcntl.flock(held.enter_context((folder / "lock").open("w")), fcntl.LOCK_EX)
                break
        else:
            yield None
            return
        yield folder


def _save(path: Path, content: bytes) -> None:
    unfinished = path.with_suffix(f".{os.getpid()}")
    try:
        unfinished.write_bytes(hashlib.sha256(content).digest() + content)
        unfinished.replace(path)
    except OSError as error:
        log.warning("compiled code cannot be kept: %s", error)
        unfinished.unlink(missing_ok=True)


@cache
def _announce(folder: Path | None) -> None:
    kept = f"once; they are kept in {folder}" if folder else "at every start; set CONJUGANT_CACHE"
    log.warning("compiling kernels for this machine, %s", kept)
