"""Jobs whose memory grows with a user's data, each in a process of its own.

The API then neither holds that memory nor shares its interpreter with the job, and a machine that
runs out of memory ends the job rather than the API.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from conjugant.errors import ConjugantError

Item = TypeVar("Item")

_starting = threading.Semaphore(2)  # until its first item, by when a job has taken its memory


def apart(
    job: Callable[[], Iterable[Item]], files: Iterable[IO[bytes]] = ()
) -> Generator[Item, None, None]:
    """What `job` yields, which is never None. It inherits `files`, under the same descriptors."""
    with ExitStack() as stack:
        with _starting:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[file.fileno() for file in files],
                start_new_session=True,  # Ctrl-C is for its parent
            )
            stack.enter_context(process)
            stack.callback(process.kill)
            assert process.stdin
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            item = _next_item(process)
        while item is not None:
            yield item
            item = _next_item(process)


def _next_item(process: "subprocess.Popen[bytes]") -> Any:
    assert process.stdout
    try:
        item = pickle.load(process.stdout)
    except (EOFError, pickle.UnpicklingError):
        if process.wait() == -signal.SIGKILL:
            cause = "the work on this request was killed, most likely for want of memory"
            raise ConjugantError(f"{cause}; ask for less at once") from None
        raise ConjugantError("the server broke on this request; its log has the cause") from None
    if isinstance(item, ConjugantError):
        raise item
    return item


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def _work() -> None:
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    items = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that no stray print is taken for an item
    try:
        job = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        for item in job():
            pickle.dump(item, items)
            items.flush()
        pickle.dump(None, items)
    except ConjugantError as error:
        pickle.dump(error, items)
    items.flush()


if __name__ == "__main__":
    _work()
