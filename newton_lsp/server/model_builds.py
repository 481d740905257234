"""When the model is built and the trials run, and what the editor is told about the backend's state."""

import asyncio
import os
import threading
from collections.abc import Mapping
from typing import NamedTuple

from lsprotocol import types

from newton_lsp.base.files import Stamp, stamp_of
from newton_lsp.base.settings import Options
from newton_lsp.model.report import WORKER_DIED, Result
from newton_lsp.model.trials.results import TrialReport
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.progress import ShowStep, with_progress
from newton_lsp.server.publishing import Publisher
from newton_lsp.workers.supervisor import Cancelled
from newton_lsp.workspace.analysis import Analysis

_SUPERSEDED_SECONDS = 2.0
"""Trials of an older version of an asset may take this much longer. Ending them costs a new worker."""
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
        self._trying: tuple[str, threading.Event] | None = None
        """The root of the asset whose trials are running, and the event that ends them."""
        self._waiting: dict[str, bool] = {}
        """The paths that wait for a background build, and whether a build that failed is tried again."""
        self._assets: dict[str, _SavedAsset] = {}
        """The state in which each open asset was last seen, by its root."""
        self._tasks: set[asyncio.Task[None]] = set()
        self._statuses: dict[str, dict[str, object]] = {}
        self._told_to_install = False
        self._obstacle = server.files.model_client.obstacle
        publisher.listeners.append(self._after_analysis)

    def saved(self, path: str) -> None:
        """Rebuild the file's asset. Other assets that have this layer follow when their analysis sees the new file."""
        self._note_asset(path, saved={path: stamp_of(path)})
        self._schedule(path, retry=True)

    async def build(self, path: str, simulate: float = 0.0) -> Result | None:
        """Build on the user's command. Where that is not possible, say why and return None."""
        if not self._may_build(path):
            return None
        async with self._turn:
            return await self._build(path, simulate)

    async def run_trials(self, path: str, config: str | None = None) -> TrialReport | None:
        """Run the trials on the user's command, with the model up to date. Where that is not possible, say why."""
        files = self._server.files
        if files.settings(files.buffers[path]).trials_run == "never":
            self._server.tell('Trials are switched off by the setting trials.run = "never".')
            return None
        if not self._may_build(path):
            return None
        async with self._turn:
            await self._asset_settled(path)
            if files.syntax_errors(path):
                self._server.tell("No trial ran, because a layer has a syntax error.", types.MessageType.Warning)
                return None
            model = files.model(path)
            if (model is None or model.is_stale) and await self._build(path, 0.0) is None:
                return None
            return await self._run_trials(path, config)

    def _may_build(self, path: str) -> bool:
        """Return whether a command may use Newton. If not, tell the user why."""
        files = self._server.files
        self._obstacle = files.model_client.obstacle
        if files.settings(files.buffers[path]).model_run == "never":
            self._server.tell('Model checks are switched off by the setting model.run = "never".')
            return False
        if self._obstacle:
            self._server.tell(self._obstacle)
        return not self._obstacle

    def _schedule(self, path: str, retry: bool = False) -> None:
        """Build in the background, if the settings say so. Calls that come while one waits count as one."""
        analysis, model = self._server.files.analyses.get(path), self._server.files.model(path)
        if self._trying and analysis and self._trying[0] == analysis.result.root and model and model.is_stale:
            asyncio.get_running_loop().call_later(_SUPERSEDED_SECONDS, self._trying[1].set)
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
            model, analysis = files.model(path), files.analyses.get(path)
            if not analysis or files.settings(analysis.buffer).model_run != "save":
                return
            if not analysis.result.has_physics and model is None:
                return
            if files.configuration.excludes(analysis.buffer.location):
                return
            if self._obstacle:
                if not self._told_to_install:
                    self._told_to_install = True
                    self._server.tell(self._obstacle)
                return
            if model is None or model.is_stale or (retry and not model.result.report):
                if await self._build(path, 0.0) is None:
                    return
            elif not retry:
                return
            if self._are_trials_due(path):
                await self._run_trials(path)

    def _are_trials_due(self, path: str) -> bool:
        """Return whether the trials should follow a build. They do not if the asset has changed again, or crashes."""
        files = self._server.files
        analysis, model, trials = files.analyses.get(path), files.model(path), files.trials(path)
        if not analysis or files.settings(analysis.buffer).trials_run != "save" or path in self._waiting:
            return False
        if files.syntax_errors(path):  # They would pass a robot that lacks the broken statements.
            return False
        if model is None or any(finding.code == WORKER_DIED for finding in model.result.findings):
            return False
        return trials is None or trials.is_stale

    async def _run_trials(self, path: str, config: str | None = None) -> TrialReport | None:
        analysis = self._server.files.analyses.get(path)
        if analysis is None:
            return None
        root = analysis.result.root

        def work(report: ShowStep, cancel: threading.Event) -> TrialReport | None:
            self._trying = root, cancel
            return self._server.files.run_trials(path, report, cancel, config)

        try:
            trials = await with_progress(
                self._server, f"Running the trials of {os.path.basename(config or root)}", work
            )
        except Cancelled:
            return None
        finally:
            self._trying = None
        self._publisher.refresh(self._open_layers(root))
        for layer in self._open_layers(root):
            for uri in self._server.uris(layer):
                self._server.protocol.notify(f"{NAME}/trialsChanged", {"uri": uri})
        self._refresh_lenses()
        return trials

    def _refresh_lenses(self) -> None:
        if self._server.supports("workspace.code_lens.refresh_support"):
            self._server.workspace_code_lens_refresh(None)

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

    def _note_asset(self, path: str, saved: Mapping[str, Stamp] | None = None) -> bool:
        """Record the state of a file's asset, and return whether that is new.

        The stamps are those of the analysis. A newer one would pass for seen before the model is known to be stale.
        """
        files = self._server.files
        self._assets = {root: asset for root, asset in self._assets.items() if self._open_layers(root)}
        analysis = files.analyses.get(path)
        if analysis is None:
            return False
        root = analysis.result.root
        stamps = {**analysis.stamps, **(saved or {})}
        layers = {layer: (stamp, layer in files.buffers) for layer, stamp in stamps.items()}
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
                if state in ("ready", "failed", "stale"):
                    self._refresh_lenses()

    def _state(self, analysis: Analysis) -> tuple[str, str | None]:
        model = self._server.files.model(analysis.buffer.path)
        if self._server.files.settings(analysis.buffer).model_run == "never":
            return "off", None
        if self._obstacle:
            return "unavailable", self._obstacle
        if self._building == analysis.result.root:
            return "building", None
        if model is None:
            return "idle", None
        if model.is_stale:
            return "stale", _STALE
        if report := model.result.report:
            return "ready", str(report.totals)
        return "failed", next((finding.message for finding in model.result.findings), None)
