"""The command that checks every file of the workspace, in a worker of its own so that typing is not held up."""

import contextlib
import itertools
import threading
from functools import partial
from typing import Any

from lsprotocol import types

from newton_lsp.base.files import real_path
from newton_lsp.base.findings import Severity
from newton_lsp.rules.usda import UNREADABLE
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.progress import ShowStep, with_progress
from newton_lsp.server.publishing import Publisher, to_lsp
from newton_lsp.syntax.address import Span
from newton_lsp.workers.supervisor import Cancelled
from newton_lsp.workspace.batch.one_file import Job
from newton_lsp.workspace.batch.run import check_files
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.discovery import layers_under
from newton_lsp.workspace.workspace import Workspace


def register(server: Server, publisher: Publisher) -> None:
    last_run: dict[str, list[types.Diagnostic]] = {}

    @server.command(f"{NAME}.checkWorkspace")
    async def check_workspace(*_: Any) -> dict[str, int]:
        nonlocal last_run
        before = {uri for uri, found in last_run.items() if found}
        with contextlib.suppress(Cancelled):  # A cancelled run leaves the results of the last one.
            last_run = await with_progress(server, "Checking the workspace", partial(_check_closed_files, server))
        for uri in before.union(uri for uri, found in last_run.items() if found) - server.documents.keys():
            server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, last_run.get(uri, [])))
        by_uri = dict(last_run)
        for uri, published in publisher.published.items():
            by_uri[uri] = [to_lsp(server, published.buffer.document, each) for each in published.diagnostics]
        severities = [each.severity for found in by_uri.values() for each in found]
        return {
            "files": len(by_uri),
            "errors": severities.count(types.DiagnosticSeverity.Error),
            "warnings": severities.count(types.DiagnosticSeverity.Warning),
        }


def _check_closed_files(server: Server, show: ShowStep, cancel: threading.Event) -> dict[str, list[types.Diagnostic]]:
    """Return diagnostics by URI. Open files are checked too, since that decides which file shows a finding."""
    configuration, buffers = server.files.configuration, dict(server.files.buffers)
    names = {real_path(name): name for folder in server.folders for name in layers_under(folder, configuration)}
    names |= {path: each.location for path, each in buffers.items() if not configuration.excludes(each.location)}
    numbers = itertools.count(1)

    def on_checked() -> None:
        if cancel.is_set():
            raise Cancelled
        show(f"{next(numbers)} of {len(names)}")

    job = Job(names, lambda _, document, diagnostic: to_lsp(server, document, diagnostic), buffers)
    by_uri = {}
    for report in check_files(job, Workspace(configuration), on_checked, max_workers=1):
        failure = Diagnostic(UNREADABLE, Severity.ERROR, Span(0, 0), f"this file {report.failure}")
        if report.path not in buffers:
            by_uri[server.uri(report.name)] = [to_lsp(server, None, failure)] if report.failure else report.shown
    return by_uri
