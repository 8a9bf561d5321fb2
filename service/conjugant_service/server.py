"""The long-lived commands: the API, a supervised dispatcher, and a cluster's nodes."""

import logging
import signal
import socket
import sys
import threading
from contextlib import ExitStack, closing, suppress

from conjugant.errors import InvalidInput
from conjugant_service.dispatch.supervisor import Supervisor
from conjugant_service.logs import configure_logging
from conjugant_service.settings import Settings
from conjugant_workers.addresses import NodePlan, join_address
from conjugant_workers.environment import has_token_variable

log = logging.getLogger(__name__)


def serve(settings: Settings, with_dispatcher: bool) -> None:
    import uvicorn

    from conjugant_service.api.app import create_app, open_context
    from conjugant_service.api.guard import is_loopback
    from conjugant_service.dispatch.janitor import Janitor

    if not is_loopback(settings.host) and not settings.token:
        message = f"others can reach {settings.host}, so set CONJUGANT_TOKEN to a long secret"
        raise InvalidInput(message, "host")
    configure_logging()
    _exit_on_sigterm()
    with _listen(settings) as listener:
        context = open_context(settings)
        app = create_app(context)
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3)
        janitor = Janitor(context.database, settings.lease_seconds)
        with closing(context.database), closing(janitor), Supervisor(settings) as supervisor:
            if with_dispatcher and not context.database.is_read_only:
                supervisor.start()
            log.info("serving %s at http://%s:%d", context.database, settings.host, settings.port)
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])


def dispatch(settings: Settings) -> None:
    """`conjugant dispatch`: the supervised dispatcher alone."""
    _supervise(_checked(settings))


def node(plan: NodePlan, dispatcher: Settings | None) -> None:
    """`conjugant node`: a cluster's head or one of its workers, and perhaps a dispatcher on it."""
    if not has_token_variable():
        message = "whoever reaches a node can run code on it; give all nodes one long secret"
        raise InvalidInput(message, "RAY_AUTH_TOKEN")
    if dispatcher is None:
        _supervise(plan)
    else:
        head = plan.head or join_address(plan.own_address(), plan.port)
        _supervise(plan, _checked(dispatcher.model_copy(update={"ray_address": head})))


def _checked(settings: Settings) -> Settings:
    """A bad URL or plug-in is refused here, once, and not by one dispatcher after another."""
    from conjugant_service.api.app import open_context

    open_context(settings).database.close()
    return settings


def _supervise(*jobs: Settings | NodePlan) -> None:
    configure_logging()
    _exit_on_sigterm()
    with ExitStack() as supervisors, suppress(KeyboardInterrupt):
        for job in jobs:
            supervisors.enter_context(Supervisor(job)).start()
        threading.Event().wait()


def _exit_on_sigterm() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))


def _listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise InvalidInput(
            f"cannot listen on {settings.host}:{settings.port}: {error}", "port"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
