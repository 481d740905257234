"""The command that checks every file of the workspace, in a worker of its own so that typing is not held up."""

import threading
from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from newton_lsp.files import real_path
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.progress import Report, with_progress
from newton_lsp.server.publishing import Publisher, to_lsp
from newton_lsp.workspace.buffers import read_buffer
from newton_lsp.workspace.discovery import layers_under
from newton_lsp.workspace.workspace import Workspace

_Sheet = tuple[str, list[types.Diagnostic]]


def register(server: Server, publisher: Publisher) -> None:
    shown: set[str] = set()

    @server.command(f"{NAME}.checkWorkspace")
    async def check_workspace(*_: Any) -> dict[str, int]:
        def work(report: Report, cancel: threading.Event) -> list[_Sheet]:
            return list(_closed_files(server, report, cancel))

        sheets = {
            server.uri(path): found for path, found in await with_progress(server, "Checking the workspace", work)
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
            try:
                buffer = read_buffer(name)
            except OSError as error:
                message = f"this file cannot be read: {error.strerror}"
                yield (
                    name,
                    [
                        types.Diagnostic(
                            server.range(None, (0, 0)), message, types.DiagnosticSeverity.Error, source=NAME
                        )
                    ],
                )
                continue
            workspace.put(buffer, as_on_disk=True)
            workspace.analyze(buffer.path, every)
            yield name, [to_lsp(server, buffer.document, each) for each in workspace.diagnostics(buffer)]
            workspace.remove(buffer.path, as_on_disk=True)
    finally:
        workspace.close()
