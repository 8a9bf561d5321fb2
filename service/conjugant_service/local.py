"""The service inside a client's own process, for work on a local database with no server."""

import logging
import socket
import tempfile
import threading
from pathlib import Path
from typing import Any

import httpx
import uvicorn

from conjugant.errors import Unavailable
from conjugant_service.api.app import create_app, open_context
from conjugant_service.dispatch.supervisor import Supervisor, short_temp_root
from conjugant_service.settings import Settings

MOST_FAILED_STARTS = 5


class LocalService:
    """The same API, on a Unix socket that this user alone can open, so that exports stream."""

    def __init__(self, **options: Any) -> None:
        settings = Settings.read(**options).model_copy(update={"token": None})
        self.context = open_context(settings)
        self._supervisor = Supervisor(settings, logging.WARNING)
        self._folder = tempfile.TemporaryDirectory(prefix="cj", dir=short_temp_root())
        self._path = str(Path(self._folder.name, "api"))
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

    def need_workers(self) -> None:
        """Start the dispatcher. Queries never call this, so they never start Ray."""
        self._supervisor.start()
        if self._supervisor.quick_failures >= MOST_FAILED_STARTS:
            raise Unavailable("the dispatcher keeps failing; its messages above say why")

    def close(self) -> None:
        self._supervisor.stop()
        self._server.should_exit = True
        self.context.database.close()
        self._folder.cleanup()
