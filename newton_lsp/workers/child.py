"""The child side of a worker process: runs functions by name and sends back plain data."""

import contextlib
import gc
import importlib
import os
import pickle
import signal
import sys
import threading
import traceback
from typing import Any, BinaryIO

from newton_lsp.base.progress import listeners

_PR_SET_PDEATHSIG = 1


def divert_stdout() -> BinaryIO:
    """Return the real standard output, and point descriptor 1 at stderr, so that no banner can enter a protocol."""
    sys.stdout.flush()
    real = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return real


def collect_garbage_rarely() -> None:
    """Trees and scenes are many small objects that live long. Scanning them at the default rate doubles the work."""
    gc.set_threshold(100_000, 20, 20)


def _send(stream: BinaryIO, kind: str, value: object) -> None:
    stream.write(pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL))
    stream.flush()


def _die_with(parent: int) -> None:
    if sys.platform == "linux":
        import ctypes

        # The kernel does it, so it works even while native code holds the interpreter.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)
    else:
        threading.Thread(target=_exit_after, args=(parent,), daemon=True).start()


def _exit_after(parent: int) -> None:
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(1)


def _resolve(name: str) -> Any:
    module, _, function = name.partition(":")
    return getattr(importlib.import_module(module), function)


def _serve(requests: BinaryIO, replies: BinaryIO) -> None:
    while True:
        try:
            name, arguments = pickle.load(requests)
        except EOFError:
            return
        try:
            _send(replies, "result", _resolve(name)(*arguments))
        except Exception as error:
            traceback.print_exc()
            _send(replies, "raised", f"{type(error).__name__}: {error}")
        del arguments


def main() -> None:
    """Serve requests until the parent closes the pipe. Arguments: the parent's id, then functions to warm up with."""
    replies = divert_stdout()
    listeners.append(lambda value: _send(replies, "progress", value))
    requests = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _die_with(int(sys.argv[1]))
    collect_garbage_rarely()
    for name in sys.argv[2:]:
        try:
            _resolve(name)()
        except Exception:
            # The first request fails in the same way, and has a caller to tell.
            traceback.print_exc()
    _serve(requests, replies)
    os._exit(0)
