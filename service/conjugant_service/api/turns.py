"""Requests to one route take turns, so that no crowd of one kind holds up the other kinds.

They wait in the event loop, where they cost no thread, no connection and hardly any memory.
"""

import asyncio
import inspect
import math
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from anyio.to_thread import current_default_thread_limiter
from fastapi import Depends, Request

AT_WORK = 4  # requests of one route
BEING_SENT = 16  # its answers, each of which may hold a snapshot and a batch


class Turns:
    def __init__(self) -> None:
        self.working: dict[object, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, AT_WORK)
        )
        self.sending: dict[object, asyncio.Semaphore] = defaultdict(
            partial(asyncio.Semaphore, BEING_SENT)
        )


def _kind(request: Request) -> object:
    """A dry run only reads, and need not wait with the submissions."""
    return request.scope["endpoint"], "dry_run" in request.query_params


def turn(request: Request) -> asyncio.Semaphore:
    """A route that is a coroutine takes its own turns, around what it runs in threads."""
    # Turns bound the threads. One limit for all routes is what would let some starve the rest.
    current_default_thread_limiter().total_tokens = math.inf
    return request.app.state.turns.working[_kind(request)]


async def _work(request: Request) -> AsyncIterator[None]:
    async with AsyncExitStack() as request.state.turn:
        if not inspect.iscoroutinefunction(request.scope["endpoint"]):
            await request.state.turn.enter_async_context(turn(request))
        yield


async def _send(request: Request) -> AsyncIterator[None]:
    async with AsyncExitStack() as held:
        if request.method == "GET" and not inspect.iscoroutinefunction(request.scope["endpoint"]):
            await held.enter_async_context(request.app.state.turns.sending[_kind(request)])
        yield


@asynccontextmanager
async def turn_given_up(request: Request) -> AsyncIterator[None]:
    """While a body arrives, which takes as long as its sender likes."""
    await request.state.turn.aclose()
    yield
    await request.state.turn.enter_async_context(turn(request))


IN_TURN = [Depends(_send), Depends(_work, scope="function")]
