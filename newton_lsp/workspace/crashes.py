"""Remembers the assets that crashed or hung the stage worker, so that they are not tried again in vain."""

import os
from collections.abc import Callable, Mapping
from typing import NamedTuple

from newton_lsp.base.files import Stamp, real_path, stamp_of
from newton_lsp.base.settings import Settings
from newton_lsp.stage.protocol import CheckRequest
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.includers import Includers

_CRASHES_KEPT = 32


class Crash(NamedTuple):
    message: str
    reading: str | None
    """The layer that the worker was reading. None if it was composing."""
    layers: Mapping[str, tuple[Stamp, Buffer | None]]
    """The state of the asset's layers. One of them must change before another try is worth its cost."""


class CrashMemory:
    def __init__(self, includers: Includers, settings: Callable[[str], Settings]) -> None:
        self._includers = includers
        self._settings = settings
        self._crashes: dict[object, Crash] = {}

    def describe(
        self, request: CheckRequest, message: str, reading: str | None, buffers: Mapping[str, Buffer]
    ) -> Crash:
        """Note the state of a crashed asset's layers.

        Typing counts as a change only where it may be the cause. An includer is tried again only when a file is saved.
        """
        root = request.roots[0]
        layers = {real_path(root), *self._includers.reach(root, self._settings(root), reading)}
        was_named = reading in layers
        if reading:
            layers.add(reading)
        suspects = {reading} if was_named else layers if len(request.roots) == 1 else ()
        states = {layer: (stamp_of(layer), buffers.get(layer) if layer in suspects else None) for layer in layers}
        return Crash(message, reading, states)

    def remember(self, request: CheckRequest, crash: Crash) -> None:
        self._crashes = dict(list(self._crashes.items())[-_CRASHES_KEPT:])
        self._crashes[_asset_of(request)] = crash

    def recall(self, request: CheckRequest, buffers: Mapping[str, Buffer]) -> Crash | None:
        """Return the asset's last crash, unless one of its layers has changed since."""
        crash = self._crashes.get(_asset_of(request))
        return crash if crash and crash == self.describe(request, crash.message, crash.reading, buffers) else None


def crash_message(error: WorkerError, reading: str | None, root: str) -> str:
    doing = f"reading {os.path.basename(reading)}" if reading else f"composing {os.path.basename(root)}"
    return f"OpenUSD {error} while {doing}, so this asset is not fully checked"


def _asset_of(request: CheckRequest) -> object:
    return request.roots[0], request.options, len(request.roots) == 1
