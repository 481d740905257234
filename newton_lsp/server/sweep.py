"""The command that checks every file of the workspace, in a worker of its own so that typing is not held up."""

import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from lsprotocol import types

from newton_lsp.base.files import real_path
from newton_lsp.base.findings import Severity
from newton_lsp.rules.usda import UNREADABLE
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.progress import Report, with_progress
from newton_lsp.server.publishing import Publisher, to_lsp
from newton_lsp.syntax.address import Span
from newton_lsp.workspace.buffers import read_buffer
from newton_lsp.workspace.diagnostics import Diagnostic, FindingKey
from newton_lsp.workspace.discovery import layers_under
from newton_lsp.workspace.repeats import Claims, repeats
from newton_lsp.workspace.workspace import Workspace


class _Sheet(NamedTuple):
    name: str
    diagnostics: list[tuple[FindingKey | None, types.Diagnostic]]
    claims: Claims


def register(server: Server, publisher: Publisher) -> None:
    shown: set[str] = set()

    @server.command(f"{NAME}.checkWorkspace")
    async def check_workspace(*_: Any) -> dict[str, int]:
        def work(report: Report, cancel: threading.Event) -> list[_Sheet]:
            return list(_closed_files(server, report, cancel))

        closed = await with_progress(server, "Checking the workspace", work)
        opened = [Claims(analysis.own_faults) for analysis in list(server.files.analyses.values())]
        sheets = {
            server.uri(sheet.name): [each for origin, each in sheet.diagnostics if origin not in repeated]
            for sheet, repeated in zip(closed, repeats([*(sheet.claims for sheet in closed), *opened]), strict=False)
        }
        for uri in (shown | {uri for uri, found in sheets.items() if found}) - server.documents.keys():
            server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, sheets.get(uri, [])))
        shown.clear()
        shown.update(uri for uri, found in sheets.items() if found)
        for uri, published in publisher.published.items():
            sheets[uri] = [to_lsp(server, published.buffer.document, each) for each in published.diagnostics]
        severities = [each.severity for found in sheets.values() for each in found]
        return {
            "files": len(sheets),
            "errors": severities.count(types.DiagnosticSeverity.Error),
            "warnings": severities.count(types.DiagnosticSeverity.Warning),
        }


def _closed_files(server: Server, report: Report, cancel: threading.Event) -> Iterator[_Sheet]:
    workspace = Workspace(server.files.configuration)
    for buffer in list(server.files.buffers.values()):
        workspace.put(buffer)
    names = {
        real_path(name): name for folder in server.folders for name in layers_under(folder, workspace.configuration)
    }
    every = frozenset([*names, *workspace.buffers])
    closed = [name for path, name in names.items() if path not in workspace.buffers]
    try:
        for number, name in enumerate(closed, 1):
            if cancel.is_set():
                return
            report(f"{number} of {len(closed)}")
            yield _sheet(server, workspace, name, every)
    finally:
        workspace.close()


def _sheet(server: Server, workspace: Workspace, name: str, shown: frozenset[str]) -> _Sheet:
    try:
        buffer = read_buffer(name)
    except OSError as error:
        failure = Diagnostic(UNREADABLE, Severity.ERROR, Span(0, 0), f"this file cannot be read: {error.strerror}")
        return _Sheet(name, [(None, to_lsp(server, None, failure))], Claims())
    workspace.put(buffer, as_on_disk=True)
    workspace.analyze(buffer.path, shown)
    found = workspace.diagnostics(buffer)
    claims = Claims.of(workspace.analyses[buffer.path], found)
    workspace.remove(buffer.path, as_on_disk=True)
    return _Sheet(name, [(each.origin, to_lsp(server, buffer.document, each)) for each in found], claims)
