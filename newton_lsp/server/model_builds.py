"""When the model is built, and what the editor is told about the backend's state."""

import asyncio
import os
import threading
from typing import NamedTuple

from newton_lsp.base.files import Stamp, stamp_of
from newton_lsp.base.settings import Options
from newton_lsp.model.report import Result
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.progress import ShowStep, with_progress
from newton_lsp.server.publishing import Publisher
from newton_lsp.workers.model_client import NOT_INSTALLED
from newton_lsp.workers.supervisor import Cancelled
from newton_lsp.workspace.analysis import Analysis

_STALE = "The asset has changed since its model was built."


class _SavedAsset(NamedTuple):
    """The state of an asset apart from typing. A change of it starts a build."""

    options: Options
    layers: dict[str, tuple[Stamp, bool]]
    """The stamp of each layer's file, and whether the layer is open."""

    def differs_from(self, other: "_SavedAsset") -> bool:
        # Layers come and go while an asset path is being typed, so only those in both count.
        common = self.layers.keys() & other.layers.keys()
        changed = any(self.layers[layer] != other.layers[layer] for layer in common)
        return changed or self.options != other.options


class ModelBuilder:
    def __init__(self, server: Server, publisher: Publisher) -> None:
        self._server = server
        self._publisher = publisher
        self._turn = asyncio.Lock()
        self._building: str | None = None
        """The root of the asset that is being built."""
        self._waiting: dict[str, bool] = {}
        """The paths that wait for a background build, and whether a build that failed is tried again."""
        self._assets: dict[str, _SavedAsset] = {}
        """The state in which each open asset was last seen, by its root."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._statuses: dict[str, dict[str, object]] = {}
        self._told_to_install = False
        self._available = server.files.model_client.available
        publisher.listeners.append(self._after_analysis)

    def saved(self, path: str) -> None:
        """Rebuild the file's asset. Other assets that have this layer follow when their analysis sees the new file."""
        self._note_asset(path)
        self._schedule(path, retry=True)

    async def build(self, path: str, simulate: float = 0.0) -> Result | None:
        """Build on the user's command. Where that is not possible, say why and return None."""
        buffer = self._server.files.buffers[path]
        self._available = self._server.files.model_client.available
        if self._server.files.settings(buffer).model_run == "never":
            self._server.tell('Model checks are switched off by the setting model.run = "never".')
        elif not self._available:
            self._server.tell(NOT_INSTALLED)
        else:
            async with self._turn:
                return await self._build(path, simulate)
        return None

    def _schedule(self, path: str, retry: bool = False) -> None:
        """Build in the background, if the settings say so. Calls that come while one waits count as one."""
        if path not in self._waiting:
            task = asyncio.ensure_future(self._build_unasked(path))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._waiting[path] = retry or self._waiting.get(path, False)

    async def _build_unasked(self, path: str) -> None:
        files = self._server.files
        async with self._turn:
            await self._asset_settled(path)
            retry = self._waiting.pop(path)
            model = files.model(path)
            if model and not model.is_stale and (model.result.report or not retry):
                return
            analysis = files.analyses.get(path)
            if not analysis or files.settings(analysis.buffer).model_run != "save":
                return
            if not analysis.result.has_physics and model is None:
                return
            if files.configuration.excludes(analysis.buffer.location):
                return
            if self._available:
                await self._build(path, 0.0)
            elif not self._told_to_install:
                self._told_to_install = True
                self._server.tell(NOT_INSTALLED)

    async def _build(self, path: str, simulate: float) -> Result | None:
        def work(report: ShowStep, cancel: threading.Event) -> Result | None:
            return self._server.files.build_model(path, report, cancel, simulate=simulate)

        await self._asset_settled(path)
        analysis = self._server.files.analyses.get(path)
        if analysis is None:
            return None
        root = self._building = analysis.result.root
        for layer in self._open_layers(root):
            self._send_status(layer)
        title = f"{'Simulating' if simulate else 'Building the model of'} {os.path.basename(root)}"
        try:
            return await with_progress(self._server, title, work)
        except Cancelled:
            return None
        finally:
            self._building = None
            for layer in self._open_layers(root):
                self._send_status(layer)
            self._publisher.refresh(self._open_layers(root))

    async def _asset_settled(self, path: str) -> None:
        """Wait until the newest version of each open layer of the file's asset has been analysed."""
        await self._publisher.settled(path)
        for other in self._server.files.dependents(path):
            await self._publisher.settled(other)

    def _open_layers(self, root: str) -> list[str]:
        return [path for path, analysis in list(self._server.files.analyses.items()) if analysis.result.root == root]

    def _after_analysis(self, path: str) -> None:
        self._statuses = {uri: status for uri, status in self._statuses.items() if uri in self._server.documents}
        if self._note_asset(path):
            self._schedule(path)
        self._send_status(path)

    def _note_asset(self, path: str) -> bool:
        """Record the state of a file's asset, and return whether that is new."""
        files = self._server.files
        self._assets = {root: asset for root, asset in self._assets.items() if self._open_layers(root)}
        analysis = files.analyses.get(path)
        if analysis is None:
            return False
        root = analysis.result.root
        layers = {layer: (stamp_of(layer), layer in files.buffers) for layer in analysis.result.layers}
        before, now = self._assets.get(root), _SavedAsset(files.configuration.settings_for(root).options, layers)
        self._assets[root] = now
        return before is None or now.differs_from(before)

    def _send_status(self, path: str) -> None:
        analysis = self._server.files.analyses.get(path)
        if analysis is None:
            return
        engines = sorted(map(str, analysis.result.engines))
        for uri in self._server.uris(path):
            state, message = self._state(analysis)
            status: dict[str, object] = {"uri": uri, "engines": engines, "model": state}
            if message:
                status["message"] = message
            if self._statuses.get(uri) != status:
                self._statuses[uri] = status
                self._server.protocol.notify(f"{NAME}/status", status)
                if state in ("ready", "failed", "stale") and self._server.supports(
                    "workspace.code_lens.refresh_support"
                ):
                    self._server.workspace_code_lens_refresh(None)

    def _state(self, analysis: Analysis) -> tuple[str, str | None]:
        model = self._server.files.model(analysis.buffer.path)
        if self._server.files.settings(analysis.buffer).model_run == "never":
            return "off", None
        if not self._available:
            return "unavailable", NOT_INSTALLED
        if self._building == analysis.result.root:
            return "building", None
        if model is None:
            return "idle", None
        if model.is_stale:
            return "stale", _STALE
        if report := model.result.report:
            return "ready", str(report.totals)
        return "failed", next((finding.message for finding in model.result.findings), None)
