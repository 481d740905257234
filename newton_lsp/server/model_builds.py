"""When the model is built, and what the editor is told about the backend's state."""

import asyncio
import os
import threading

from newton_lsp.model.report import Result
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.progress import ShowStep, with_progress
from newton_lsp.server.publishing import Publisher
from newton_lsp.workers.model_client import NOT_INSTALLED
from newton_lsp.workers.supervisor import Cancelled


class ModelBuilder:
    def __init__(self, server: Server, publisher: Publisher) -> None:
        self._server = server
        self._publisher = publisher
        self._turn = asyncio.Lock()
        self._building: str | None = None
        self._waiting: dict[str, asyncio.Task[None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._statuses: dict[str, dict[str, object]] = {}
        self._told_to_install = False
        self._available = server.files.model_client.available
        publisher.listeners.append(self._after_analysis)

    def saved(self, path: str) -> None:
        """Build in the background, if the settings say so. Saves that come while one waits count as one."""
        if path not in self._waiting:
            task = self._waiting[path] = asyncio.ensure_future(self._build_unasked(path))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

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

    async def _build_unasked(self, path: str) -> None:
        files = self._server.files
        async with self._turn:
            await self._publisher.settled(path)
            del self._waiting[path]
            analysis = files.analyses.get(path)
            if not analysis or not analysis.result.has_physics or files.settings(analysis.buffer).model_run != "save":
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

        await self._publisher.settled(path)
        self._building = path
        self._send_status(path)
        title = f"{'Simulating' if simulate else 'Building the model of'} {os.path.basename(path)}"
        try:
            return await with_progress(self._server, title, work)
        except Cancelled:
            return None
        finally:
            self._building = None
            self._send_status(path)
            self._publisher.refresh([path])
            if self._server.supports("workspace.code_lens.refresh_support"):
                self._server.workspace_code_lens_refresh(None)

    def _after_analysis(self, path: str) -> None:
        self._statuses = {uri: status for uri, status in self._statuses.items() if uri in self._server.documents}
        if any(uri not in self._statuses for uri in self._server.uris(path)):
            self.saved(path)  # It was just opened.
        self._send_status(path)

    def _send_status(self, path: str) -> None:
        analysis = self._server.files.analyses.get(path)
        if analysis is None:
            return
        engines = sorted(map(str, analysis.result.engines))
        for uri in self._server.uris(path):
            state, message = self._state(path, self._server.files.settings(analysis.buffer).model_run)
            status: dict[str, object] = {"uri": uri, "engines": engines, "model": state}
            if message:
                status["message"] = message
            if self._statuses.get(uri) != status:
                self._statuses[uri] = status
                self._server.protocol.notify(f"{NAME}/status", status)

    def _state(self, path: str, run: str) -> tuple[str, str | None]:
        model = self._server.files.models.get(path)
        if run == "never":
            return "off", None
        if not self._available:
            return "unavailable", NOT_INSTALLED
        if self._building == path:
            return "building", None
        if model is None:
            return "idle", None
        if report := model.result.report:
            return "ready", str(report.totals)
        return "failed", next((finding.message for finding in model.result.findings), None)
