import html
import json
import re
import socket
import threading
from dataclasses import replace

import httpx
import uvicorn
from pydantic import SecretStr

from conjugant_service.api.app import create_app
from conjugant_workers.messages import Delivery
from tests.support.service import Service

MARKUP = """<img src=x onerror='throw "markup ran"'>"""
PLUGIN = f'''
from conjugant.losses.least_squares import LeastSquares
from conjugant.components.parameters import choice

class Labelled(LeastSquares):
    """<b>Bold</b> claims."""
    name = "labelled"
    tag = choice("plain", "<i>A tag</i>.", ("plain", {MARKUP!r}))
'''
QUICK = {"dataset": "parity", "dimension": [2, 3], "max_epochs": 60}
TWO_METHODS = QUICK | {"optimizer": ["scg", "rprop"], "seeds": 12}
VIEWS = ("overview", "table", "curves", "profiles", "heat_map", "compare", "ranking", "files")


class Site(Service):
    """The dashboard on a port, over a service whose runs finish only when a test says so."""

    def __init__(self, folder, database=None, token=None):
        (plugin := folder / "plugin.py").write_text(PLUGIN)
        super().__init__(database or f"sqlite:///{folder / 'site.db'}", [plugin])
        settings = self.context.settings.model_copy(update={"token": token and SecretStr(token)})
        app = create_app(replace(self.context, settings=settings))
        listener = socket.create_server(("127.0.0.1", 0))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.web = httpx.Client(
            base_url=self.url, headers={"Accept": "text/html"}, verify=False, timeout=120
        )
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.web.close()
        self.http.close()
        self._server.should_exit = True
        self._thread.join()
        self.close()

    def read(self, path, status=200, **query):
        response = self.web.get(path, params=query or None)
        assert response.status_code == status, response.text
        return response.text

    def results(self, sweep, **query):
        return self.read(f"/sweeps/{sweep['id']}/results", **query)

    def step(self):
        [lease] = self.lease()
        self.store(lease, self.train(lease))

    def fail_all(self, message):
        while taken := self.lease():
            self.store(taken[0], Delivery(failures=dict.fromkeys(taken[0].runs, message)))


def chart_of(page):
    return json.loads(html.unescape(re.search(r"data-figure='([^']*)'", page)[1]))


def text_of(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())
