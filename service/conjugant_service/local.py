"""The service inside a client's own process, for work on a local database with no server."""

import logging
import socket
import threading
from collections.abc import Iterable
from contextlib import ExitStack, closing
from typing import Any

import httpx
import uvicorn

from conjugant.errors import Unavailable
from conjugant_service.api.app import create_app, open_context
from conjugant_service.dispatch.folders import private_folder
from conjugant_service.dispatch.janitor import Janitor
from conjugant_service.dispatch.supervisor import Asked, Supervisor
from conjugant_service.settings import Settings

MOST_FAILED_STARTS = 5


class LocalService:
    """The same API, on a Unix socket that this user alone can open, so that exports stream."""

    def __init__(self, **options: Any) -> None:
        settings = Settings.read(**options).model_copy(update={"token": None})
        self.context = open_context(settings)
        self._asked, self._parts = Asked(), ExitStack()
        self._supervisor = Supervisor(settings, logging.WARNING, self._asked)
        self._path = str(self._parts.enter_context(private_folder()) / "api")
        self._parts.enter_context(closing(self.context.database))
        self._parts.enter_context(closing(Janitor(self.context.database, settings.lease_seconds)))
        listener = socket.create_server(self._path, family=socket.AF_UNIX)
        config = uvicorn.Config(
            create_app(self.context, dashboard=False),
            log_config=None,
            access_log=False,
            ws="none",
            lifespan="off",
        )
        self._server = uvicorn.Server(config)
        threading.Thread(target=self._server.run, args=([listener],), daemon=True).start()

    def transport(self) -> httpx.BaseTransport:
        return httpx.HTTPTransport(uds=self._path, verify=False)  # no TLS to load roots for

    def need_workers(self, sweeps: Iterable[int] = (), replays: Iterable[int] = ()) -> None:
        """Have these trained, and nothing else. Queries never call it, so they never start Ray."""
        self._asked.add(sweeps, replays)
        self._supervisor.start()
        if self._supervisor.quick_failures >= MOST_FAILED_STARTS:
            raise Unavailable("the dispatcher keeps failing; its messages above say why")

    def close(self) -> None:
        self._supervisor.stop()
        self._server.should_exit = True
        self._parts.close()
