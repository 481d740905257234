"""Long work on a thread, shown in the editor and cancellable from there."""

import asyncio
import contextlib
import threading
import uuid
from collections.abc import Callable
from typing import TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from newton_lsp.server.core import Server

T = TypeVar("T")
ShowStep = Callable[[str], None]


async def with_progress(server: Server, title: str, work: Callable[[ShowStep, threading.Event], T]) -> T:
    """Run `work` on a thread. It gets a function that shows its steps, and an event that tells it to stop."""
    loop, token, cancel = asyncio.get_running_loop(), str(uuid.uuid4()), threading.Event()
    manager = server.work_done_progress
    if server.supports("window.work_done_progress"):
        with contextlib.suppress(JsonRpcException, TimeoutError):
            await asyncio.wait_for(manager.create_async(token), 2)
            manager.begin(token, types.WorkDoneProgressBegin(title, cancellable=True))
            manager.tokens[token].add_done_callback(lambda _: cancel.set())

    def show(message: str) -> None:
        if token in manager.tokens:
            manager.report(token, types.WorkDoneProgressReport(message=message))

    def report(message: str) -> None:
        loop.call_soon_threadsafe(show, message)

    try:
        return await asyncio.to_thread(work, report, cancel)
    except asyncio.CancelledError:
        cancel.set()
        raise
    finally:
        if token in manager.tokens:
            manager.end(token, types.WorkDoneProgressEnd())
