"""Scripts and styles, under an address that changes with them, so that browsers keep them."""

import gzip
import hashlib
import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from fastapi import APIRouter, Request, Response

from conjugant.errors import NotFound
from conjugant_service.api.guard import STATIC

router = APIRouter()

MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
PLOTLY = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
FILES = {path.name: path for path in (*Path(__file__).with_name("static").iterdir(), PLOTLY)}


@cache
def _version() -> str:
    """One for all files, since scripts import one another by relative address."""
    content = b"".join(FILES[name].read_bytes() for name in sorted(FILES))
    return hashlib.sha256(content).hexdigest()[:12]


def asset_url(name: str) -> str:
    return f"{STATIC}{_version()}/{name}"


@cache
def map_style_id() -> str:
    """Unless a page has this id, plotly adds inline styles for maps, which our policy refuses."""
    found = re.search(rb'\.id="(\w+)",\w+\.textContent=.\.maplibregl', PLOTLY.read_bytes())
    return found[1].decode() if found else "no-map-style"


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(FILES[name].read_bytes(), compresslevel=5)


@router.get(STATIC + "{version}/{name}")
def asset(request: Request, version: str, name: str) -> Response:
    if name not in FILES:
        raise NotFound("there is no such file")
    lifetime = "max-age=31536000, immutable" if version == _version() else "no-store"
    headers = {"Cache-Control": lifetime, "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        content, headers["Content-Encoding"] = _compressed(name), "gzip"
    else:
        content = FILES[name].read_bytes()
    return Response(content, headers=headers, media_type=MEDIA_TYPES[FILES[name].suffix])
