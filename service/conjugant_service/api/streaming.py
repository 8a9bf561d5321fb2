"""Answers of any size, sent a piece at a time."""

import logging
from collections.abc import Generator, Iterable, Mapping
from itertools import chain

import anyio
from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from conjugant.errors import ConjugantError

log = logging.getLogger(__name__)

PIECE_BYTES = 2**20
STALLED_SECONDS = 300  # after which a download that nobody reads gives up its snapshot


def streamed(
    chunks: Iterable[bytes], media_type: str, headers: Mapping[str, str] | None = None
) -> Response:
    """Call it in a thread. What fails within the first piece is still an ordinary refusal."""
    pieces = _pieces(chunks)
    first = next(pieces)
    if len(first) < PIECE_BYTES:
        pieces.close()
        return Response(first, headers=headers, media_type=media_type)
    return _Download(first, pieces, media_type, headers)


def _pieces(chunks: Iterable[bytes]) -> Generator[bytes, None, None]:
    """Small chunks joined, since each piece costs a trip to a thread. Only the last is short."""
    held, size = [], 0
    try:
        for chunk in chunks:
            held.append(chunk)
            if (size := size + len(chunk)) >= PIECE_BYTES:
                yield b"".join(held)
                held, size = [], 0
    finally:
        if isinstance(chunks, Generator):
            chunks.close()
    yield b"".join(held)


class _Download(StreamingResponse):
    """It closes its source however it ends, which Starlette leaves to the garbage collector."""

    def __init__(
        self,
        first: bytes,
        rest: Generator[bytes, None, None],
        kind: str,
        headers: Mapping[str, str] | None,
    ) -> None:
        super().__init__(chain([first], rest), headers=headers, media_type=kind)
        self.rest = rest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unless_stalled(message: Message) -> None:
            with anyio.fail_after(STALLED_SECONDS):
                await send(message)

        # An answer that is left without its end tells the client that it is not whole.
        try:
            await super().__call__(scope, receive, send_unless_stalled)
        except TimeoutError:
            log.warning("%s broke off: nothing was read for %d s", scope["path"], STALLED_SECONDS)
        except ConjugantError as error:
            log.warning("%s broke off: %s", scope["path"], error)
        finally:
            with anyio.CancelScope(shield=True):
                await run_in_threadpool(self.rest.close)
