"""Runs analyses, newest edit first and one at a time unless one is slow, and publishes their diagnostics."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

from lsprotocol import types

from newton_lsp.base.findings import Severity, Tag
from newton_lsp.rules.tool import RULE_FAILED
from newton_lsp.server.core import NAME, Server
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.workers.supervisor import Cancelled
from newton_lsp.workspace.analysis import Analyzer
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.diagnostics import Diagnostic

logger = logging.getLogger(__name__)

PATIENCE = 1.0
"""Seconds after which the files of other assets stop waiting for an analysis."""
_MOST_WORKERS = 3
_SLOW_STAGE = 0.03
"""Seconds after which syntax findings go out alone. A quicker stage spares the editor a second update."""
_SEVERITIES = dict(zip(Severity, types.DiagnosticSeverity, strict=True))
_TAGS = {Tag.DEPRECATED: types.DiagnosticTag.Deprecated, Tag.UNNECESSARY: types.DiagnosticTag.Unnecessary}


class Published(NamedTuple):
    buffer: Buffer
    diagnostics: list[Diagnostic]
    final: bool
    """Whether the rules have seen this version."""


class Publisher:
    def __init__(self, server: Server) -> None:
        self._server = server
        self.published: dict[str, Published] = {}
        self.listeners: list[Callable[[str], None]] = []
        """Called with the path after each analysis."""
        self.close_listeners: list[Callable[[str], None]] = []
        """Called with the URI of each document that is closed."""
        self._pending: dict[str, bool] = {}
        """The paths to analyse, the last first, and whether their dependents should follow."""
        self._running: set[str] = set()
        self._task: asyncio.Task[None] | None = None
        self._progressed = asyncio.Event()

    def changed(self, uri: str) -> None:
        """Analyse a document that was opened or edited, before all others."""
        buffer = self._server.documents[uri]
        self._pending.pop(buffer.path, None)
        self._pending[buffer.path] = True
        asyncio.get_running_loop().call_later(_SLOW_STAGE, self._publish_syntax, uri, buffer.version)
        self._start()

    def refresh(self, paths: Iterable[str]) -> None:
        """Analyse these again, after what is already waiting."""
        self._pending = dict.fromkeys(paths, False) | self._pending
        self._start()

    def closed(self, uri: str) -> None:
        self.published.pop(uri, None)
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        for listener in self.close_listeners:
            listener(uri)

    async def settled(self, path: str) -> None:
        """Wait until the newest version of a file has been analysed."""
        while path in self._pending or path in self._running:
            await self._progressed.wait()

    async def idle(self) -> None:
        """Wait until no file is left to analyse."""
        while self._pending or self._running:
            await self._progressed.wait()

    def _start(self) -> None:
        self._note_progress()
        if self._task is None or self._task.done():
            self._task = asyncio.ensure_future(self._drain())

    def _note_progress(self) -> None:
        self._progressed.set()
        self._progressed = asyncio.Event()

    async def _drain(self) -> None:
        await self._server.catalog()  # A worker that is only starting is not slow.
        with contextlib.suppress(Cancelled):
            while self._pending:
                await self._take_turn(next(reversed(self._pending)), spare=None)

    async def _take_turn(self, path: str, spare: Analyzer | None) -> None:
        self._running.add(path)
        analysis = asyncio.ensure_future(self._run(path, self._pending.pop(path), spare))
        await asyncio.wait([analysis], timeout=PATIENCE)
        if not analysis.done() and len(self._running) < _MOST_WORKERS:
            await self._analyze_others_during(analysis)
        await analysis

    async def _analyze_others_during(self, slow: asyncio.Future[None]) -> None:
        """Leave a slow asset its worker, and check the files of other assets in a spare one."""
        while not slow.done() and not self._waiting_apart():
            await self._progressed.wait()
        if slow.done():
            return
        served = set()
        with self._server.files.spare_analyzer() as spare:
            while not slow.done():
                if path := self._waiting_apart():
                    served.add(path)
                    await self._take_turn(path, spare)
                else:
                    await self._progressed.wait()
        self.refresh(served)  # Requests go to the main worker, which does not have these yet.

    def _waiting_apart(self) -> str | None:
        """Return the next open file that is not known to share an asset with one that is being analysed."""
        files = self._server.files
        related = self._running.union(*map(files.dependents, self._running))
        return next((path for path in reversed(self._pending) if path in files.buffers and path not in related), None)

    async def _run(self, path: str, with_dependents: bool, spare: Analyzer | None) -> None:
        try:
            await self._analyze(path, with_dependents, spare)
        except Cancelled:
            raise
        except Exception as error:
            logger.exception("the analysis of %s failed", path)
            self._publish_failure(path, error)
        finally:
            self._running.remove(path)
            self._note_progress()

    async def _analyze(self, path: str, with_dependents: bool, spare: Analyzer | None) -> None:
        server = self._server
        before = server.files.dependents(path) if with_dependents else []
        on_thread = asyncio.to_thread if spare else server.on_stage_thread
        for uri, published in await on_thread(self._diagnose, path, spare):
            if server.documents.get(uri) is published.buffer:
                self._publish(uri, published)
        if with_dependents:
            self.refresh([*before, *server.files.dependents(path)])
        for listener in self.listeners:
            listener(path)

    def _diagnose(self, path: str, spare: Analyzer | None) -> list[tuple[str, Published]]:
        server = self._server
        analysis = server.files.analyze(path, spare=spare)
        if analysis is None or analysis.buffer is not server.files.buffers.get(path):
            return []
        buffers = [(uri, buffer) for uri, buffer in list(server.documents.items()) if buffer.path == path]
        return [
            (uri, Published(buffer, self._diagnostics(buffer, may_block=spare is None), True))
            for uri, buffer in buffers
        ]

    def _diagnostics(self, buffer: Buffer, may_block: bool = False) -> list[Diagnostic]:
        files = self._server.files
        return [] if files.configuration.excludes(buffer.location) else files.diagnostics(buffer, may_block=may_block)

    def _publish_syntax(self, uri: str, version: int) -> None:
        buffer, last = self._server.documents.get(uri), self.published.get(uri)
        if buffer is None or buffer.version != version or (last and last.buffer is buffer):
            return
        if buffer.findings or (last and last.buffer.findings):
            self._publish(uri, Published(buffer, self._diagnostics(buffer), False))

    def _publish_failure(self, path: str, error: Exception) -> None:
        """Say that the analysis failed, since old findings or none would look like its result."""
        message = f"this file was not checked, because of a bug in {NAME} ({type(error).__name__}: {error})"
        failure = Diagnostic(RULE_FAILED, Severity.WARNING, Span(0, 0), message)
        for uri in self._server.uris(path):
            self._publish(uri, Published(self._server.documents[uri], [failure], True))

    def _publish(self, uri: str, published: Published) -> None:
        self.published[uri] = published
        buffer = published.buffer
        diagnostics = [_as_json(self._server, buffer.shown, each) for each in published.diagnostics]
        params = {"uri": uri, "diagnostics": diagnostics, "version": buffer.version}
        self._server.protocol.notify_in_json(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)


def to_lsp(server: Server, document: Document | None, diagnostic: Diagnostic) -> types.Diagnostic:
    return server.protocol.from_json(_as_json(server, document, diagnostic), types.Diagnostic)


def _as_json(server: Server, document: Document | None, diagnostic: Diagnostic) -> dict[str, object]:
    """Return the protocol's form as plain data. Every keystroke sends all of a file's, and lsprotocol's is slow."""
    if diagnostic.is_known:
        message = f"{diagnostic.message} (in the baseline)"
        diagnostic = replace(diagnostic, severity=Severity.HINT, message=message, tag=Tag.UNNECESSARY)
    data: dict[str, object] = {
        "range": _range_as_json(server, document, diagnostic.span),
        "message": diagnostic.message,
        "severity": _SEVERITIES[diagnostic.severity],
        "code": diagnostic.code,
        "source": NAME,
    }
    if diagnostic.tag:
        data["tags"] = [_TAGS[diagnostic.tag]]
    if diagnostic.notes:
        texts = {note.path: note.document for note in diagnostic.notes}
        uris = {path: server.uri(path, text) for path, text in texts.items()}
        data["relatedInformation"] = [
            {
                "location": {"uri": uris[note.path], "range": _range_as_json(server, note.document, note.span)},
                "message": note.message,
            }
            for note in diagnostic.notes
        ]
    return data


def _range_as_json(server: Server, document: Document | None, span: Span) -> dict[str, object]:
    start = end = 0, 0
    if document:
        start, end = document.text.position(span[0], server.encoding), document.text.position(span[1], server.encoding)
    return {"start": {"line": start[0], "character": start[1]}, "end": {"line": end[0], "character": end[1]}}
