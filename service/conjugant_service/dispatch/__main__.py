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
from conjugant_service.dispatch.supervisor import REFUSED_CODE, Asked
from conjugant_service.logs import configure_logging
from conjugant_service.settings import Settings
from conjugant_workers.addresses import NodePlan, Refused
from conjugant_workers.environment import collect_garbage_seldom, use_own_home

GRACE_SECONDS = 4

log = logging.getLogger("conjugant_service.dispatch")


def main() -> None:
    # Not `sys.stdin`, whose lock a child that Ray forks would find held.
    pipe = os.fdopen(sys.stdin.fileno(), "rb", closefd=False)
    orders = json.loads(pipe.readline())
    folder, stopping = Path(orders["folder"]), threading.Event()
    configure_logging(orders["log_level"])
    collect_garbage_seldom()
    use_own_home()
    asked, code = Asked() if orders["is_local"] else None, 0

    def leave() -> None:
        # Quicker and surer than Ray's own shutdown, and needed if the supervisor was killed.
        kill_session(os.getpid())
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(code)

    def wait_for_stop() -> None:
        for line in pipe:
            if asked:
                asked.add(*json.loads(line))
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

            dispatcher = Dispatcher(Settings(**orders["settings"]), folder, stopping, asked)
            dispatcher.run()
    except Refused as refusal:
        log.error("%s", refusal)
        code = REFUSED_CODE
    except ConjugantError as error:
        log.error("%s", error)
    except Exception:
        log.exception("the %s broke", "Ray node" if "node" in orders else "dispatcher")
    finally:
        leave()


if __name__ == "__main__":
    main()
