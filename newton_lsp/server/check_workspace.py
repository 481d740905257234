"""Check Workspace: checks every file in a worker of its own, and keeps the findings of closed files up to date."""

import asyncio
import contextlib
import itertools
import threading
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

from lsprotocol import types

from newton_lsp.base.files import Stamp, real_path, stamp_of
from newton_lsp.base.findings import Severity
from newton_lsp.base.settings import Settings
from newton_lsp.rules.usda import UNREADABLE
from newton_lsp.server.configuring import Configurer
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.progress import ShowStep, with_progress
from newton_lsp.server.publishing import Publisher, to_lsp
from newton_lsp.syntax.address import Span
from newton_lsp.workers.supervisor import Cancelled
from newton_lsp.workspace.batch.one_file import Job
from newton_lsp.workspace.batch.run import check_files
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.discovery import layers_under
from newton_lsp.workspace.workspace import Workspace


class _Checked(NamedTuple):
    """The findings of one file, with what they rest on."""

    name: str
    diagnostics: list[types.Diagnostic]
    settings: Settings
    layers: Mapping[str, Buffer | Stamp]
    """The version of each layer of its asset, and of the baseline, that it was checked with."""


class WorkspaceChecker:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._checked: dict[str, _Checked] = {}
        """By real path. A file leaves this as soon as its findings may be out of date."""
        self._outdated: set[str] = set()
        """The files that wait to be checked again."""
        self._shown: dict[str, list[types.Diagnostic]] = {}
        """What was published for each closed file, by URI."""
        self._turn = asyncio.Lock()
        self._task: asyncio.Task[None] | None = None

    async def check_all(self) -> dict[str, list[types.Diagnostic]]:
        """Check every file, and return the diagnostics of the closed ones by URI."""
        async with self._turn:
            with contextlib.suppress(Cancelled):  # A cancelled run leaves the results of the last one.
                self._checked = await with_progress(self._server, "Checking the workspace", partial(self._check, None))
                self._outdated.clear()
        self.refresh()
        return self._of_closed_files()

    def refresh(self) -> None:
        """Withdraw the findings that a change may have outdated, and check those files again in the background."""
        files = self._server.files
        layers = {layer for checked in self._checked.values() for layer in checked.layers}
        versions = _versions(layers, files.buffers)
        for path, checked in list(self._checked.items()):
            changed = any(versions[layer] != version for layer, version in checked.layers.items())
            # An open file shows the findings of its buffer, so it can wait until it is closed.
            if path not in files.buffers and (changed or checked.settings != files.configuration.settings_for(path)):
                del self._checked[path]
                self._outdated.add(path)
        self._server.checked_layers = frozenset(layers)
        self._publish()
        if self._outdated and (self._task is None or self._task.done()):
            self._task = asyncio.ensure_future(self._check_outdated())

    def closed(self, uri: str) -> None:
        """Show a file's findings again, which closing it has cleared."""
        self._shown.pop(uri, None)
        asyncio.get_running_loop().call_soon(self.refresh)  # By then the workspace has dropped its buffer.

    async def _check_outdated(self) -> None:
        async with self._turn:
            while self._outdated:
                paths, self._outdated = self._outdated, set()
                with contextlib.suppress(Cancelled):
                    work = partial(self._check, paths)
                    self._checked |= await with_progress(self._server, "Checking changed files", work)
                self.refresh()

    def _of_closed_files(self) -> dict[str, list[types.Diagnostic]]:
        server = self._server
        closed = (checked for path, checked in self._checked.items() if path not in server.files.buffers)
        return {server.uri(checked.name): checked.diagnostics for checked in closed}

    def _publish(self) -> None:
        current = {uri: found for uri, found in self._of_closed_files().items() if found}
        for uri in (current.keys() | self._shown.keys()) - self._server.documents.keys():
            if current.get(uri) != self._shown.get(uri):
                self._server.text_document_publish_diagnostics(
                    types.PublishDiagnosticsParams(uri, current.get(uri, []))
                )
        self._shown = current

    def _check(self, paths: set[str] | None, show: ShowStep, cancel: threading.Event) -> dict[str, _Checked]:
        """Check these files, or all. The other layers of their assets are checked too, as each may own a finding."""
        server = self._server
        configuration, buffers = server.files.configuration, dict(server.files.buffers)
        names = {real_path(name): name for folder in server.folders for name in layers_under(folder, configuration)}
        names |= {path: each.location for path, each in buffers.items() if not configuration.excludes(each.location)}
        wanted = set(names) if paths is None else paths & names.keys()
        while wanted:
            chosen = {path: name for path, name in names.items() if path in wanted}
            results = _check_files(server, chosen, buffers, show, cancel)
            needed = names.keys() & {layer for checked in results.values() for layer in checked.layers}
            if needed <= wanted:
                return results
            wanted |= needed
        return {}


def _versions(layers: Iterable[str], buffers: Mapping[str, Buffer]) -> dict[str, Buffer | Stamp]:
    return {layer: buffers.get(layer) or stamp_of(layer) for layer in layers}


def _check_files(
    server: Server, names: Mapping[str, str], buffers: Mapping[str, Buffer], show: ShowStep, cancel: threading.Event
) -> dict[str, _Checked]:
    configuration, numbers = server.files.configuration, itertools.count(1)

    def on_checked() -> None:
        if cancel.is_set():
            raise Cancelled
        show(f"{next(numbers)} of {len(names)}")

    # These are noted first, so that a file that changes during the check counts as changed.
    before = _versions(names, buffers)
    job = Job(names, lambda _, document, diagnostic: to_lsp(server, document, diagnostic), buffers, shows_fixes=False)
    results = {}
    for report in check_files(job, Workspace(configuration), on_checked, max_workers=1):
        failure = Diagnostic(UNREADABLE, Severity.ERROR, Span(0, 0), f"this file {report.failure}")
        diagnostics = [to_lsp(server, None, failure)] if report.failure else report.shown
        settings = configuration.settings_for(report.path)
        layers = report.layers | {report.path, settings.baseline or report.path}
        versions = _versions(layers - names.keys(), buffers) | {
            layer: before[layer] for layer in layers & before.keys()
        }
        results[report.path] = _Checked(report.name, diagnostics, settings, versions)
    return results


def register(server: Server, publisher: Publisher, configurer: Configurer) -> None:
    checker = WorkspaceChecker(server)
    configurer.listeners.append(checker.refresh)
    publisher.close_listeners.append(checker.closed)

    @server.command(f"{NAME}.checkWorkspace")
    async def check_workspace(*_: Any) -> dict[str, int]:
        by_uri = await checker.check_all()
        for uri, published in publisher.published.items():
            by_uri[uri] = [to_lsp(server, published.buffer.shown, each) for each in published.diagnostics]
        severities = [each.severity for found in by_uri.values() for each in found]
        return {
            "files": len(by_uri),
            "errors": severities.count(types.DiagnosticSeverity.Error),
            "warnings": severities.count(types.DiagnosticSeverity.Warning),
        }
