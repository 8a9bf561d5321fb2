"""`conjugant serve`: the API, with a supervised dispatcher beside it."""

import logging
import signal
import socket
import sys
import threading
from contextlib import closing, suppress

import uvicorn

from conjugant.errors import InvalidInput
from conjugant_service.api.app import create_app, open_context
from conjugant_service.api.guard import is_loopback
from conjugant_service.dispatch.supervisor import Supervisor
from conjugant_service.logs import configure_logging
from conjugant_service.settings import Settings

log = logging.getLogger(__name__)


def serve(settings: Settings, with_dispatcher: bool) -> None:
    if not is_loopback(settings.host) and not settings.token:
        message = f"others can reach {settings.host}, so set CONJUGANT_TOKEN to a long secret"
        raise InvalidInput(message, "host")
    configure_logging()
    _exit_on_sigterm()
    with _listen(settings) as listener:
        context = open_context(settings)
        app = create_app(context)
        config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=3)
        with closing(context.database), Supervisor(settings) as supervisor:
            if with_dispatcher:
                supervisor.start()
            log.info("serving %s at http://%s:%d", context.database, settings.host, settings.port)
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])


def dispatch(settings: Settings) -> None:
    """`conjugant dispatch`: the supervised dispatcher alone."""
    configure_logging()
    _exit_on_sigterm()
    open_context(settings).database.close()  # a bad URL or plug-in is refused here, once
    with Supervisor(settings) as supervisor, suppress(KeyboardInterrupt):
        supervisor.start()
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
