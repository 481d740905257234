"""Watches the model worker's process: it opens no socket, leaves no core dump, and says when Warp starts compiling."""

import os
import sys
import tempfile
from collections.abc import Callable
from typing import Any

_NETWORK_EVENTS = frozenset(
    f"socket.{call}"
    for call in ("bind", "connect", "getaddrinfo", "gethostbyaddr", "gethostbyname", "getnameinfo", "sendmsg", "sendto")
)


def block_network() -> None:
    """Refuse sockets from now on. Newton's importer fetches textures that have an http(s) path."""

    def refuse(event: str, _arguments: tuple[Any, ...]) -> None:
        if event in _NETWORK_EVENTS:
            raise PermissionError("newton-lsp does not use the network")

    sys.addaudithook(refuse)


def forbid_core_dumps() -> None:
    """Keep a crash from leaving a core dump in the current folder, which holds the user's files."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def lower_priority() -> None:
    """Lower the process's priority, so that a build does not slow typing down."""
    if sys.platform != "win32":
        os.nice(10)


def use_temporary_folder(folder: str) -> None:
    """Make Python and native code put their temporary files in this folder."""
    tempfile.tempdir = os.environ["TMPDIR"] = os.environ["TMP"] = folder


def on_new_folder(parent: str, notify: Callable[[], None]) -> None:
    """Call `notify` when a folder is made in `parent`. That is the only sign that Warp has started a compile."""

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.mkdir" and os.fsdecode(arguments[0]).startswith(parent):
            notify()

    sys.addaudithook(watch)
