"""A dispatcher or a node. It reads its orders from stdin, and stops when stdin closes."""

import json
import logging
import os
import shutil
import sys
import threading
import time
from pathlib import Path

from conjugant.errors import ConjugantError
from conjugant_service.dispatch.processes import kill_session
from conjugant_service.logs import configure_logging
from conjugant_service.settings import Settings
from conjugant_workers.addresses import NodePlan
from conjugant_workers.environment import collect_garbage_seldom

GRACE_SECONDS = 2

log = logging.getLogger("conjugant_service.dispatch")


def main() -> None:
    orders = json.loads(sys.stdin.readline())
    folder, stopping = Path(orders["folder"]), threading.Event()
    configure_logging(orders["log_level"])
    collect_garbage_seldom()

    def leave() -> None:
        # Quicker and surer than Ray's own shutdown, and needed if the supervisor was killed.
        kill_session(os.getpid())
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    def wait_for_stop() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        stopping.set()
        time.sleep(GRACE_SECONDS if dispatcher and dispatcher.pool else 0.2)
        leave()

    dispatcher = None
    threading.Thread(target=wait_for_stop, daemon=True).start()
    try:
        if "node" in orders:
            from conjugant_workers.node import run_node

            run_node(NodePlan(**orders["node"]), folder)
        else:
            from conjugant_service.dispatch.dispatcher import Dispatcher

            dispatcher = Dispatcher(Settings(**orders["settings"]), folder, stopping)
            dispatcher.run()
    except ConjugantError as error:
        log.error("%s", error)
    except Exception:
        log.exception("the %s broke", "Ray node" if "node" in orders else "dispatcher")
    finally:
        leave()


if __name__ == "__main__":
    main()
