"""Keeps the stage worker's layers equal to the buffers, sending only what changed."""

import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from newton_lsp.base.findings import Finding
from newton_lsp.stage.protocol import BufferEdit, CheckRequest, ReadError
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Blanked, Patch
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.findings import SYNTAX, TextFinding
from newton_lsp.syntax.locate import locate
from newton_lsp.workers.answers import CheckResult
from newton_lsp.workers.stage_client import StageClient
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.deadlines import SECONDS_PER_BYTE

MAX_READ_ERRORS = 20
_EMPTY = "#usda 1.0\n"


class Loaded(NamedTuple):
    """What became of a buffer in the worker."""

    buffer: Buffer
    read_errors: tuple[TextFinding, ...] = ()
    """What Sdf would not read although the parser did."""
    fatal: WorkerError | None = None
    """Set if the text killed the worker. It is not sent again until it changes."""

    @property
    def text(self) -> str:
        """The text as OpenUSD got it."""
        assert self.buffer.document
        return self.buffer.document.text_for_usd([finding.span.start for finding in self.read_errors])


class _Queued(NamedTuple):
    buffer: Buffer
    base: Buffer | None = None
    """The version that the patches lead from. They are of use only to a worker that has this very one."""
    patches: tuple[Patch, ...] = ()


class StageLink:
    """`put` and `remove` never wait for the worker. The other methods do, and belong to one thread at a time."""

    def __init__(self, worker: StageClient) -> None:
        self._worker = worker
        self._lock = threading.Lock()
        self._entries: dict[str, _Queued] = {}
        self._removed: set[str] = set()
        self._loaded: dict[str, Loaded] = {}
        self._unneeded: set[str] = set()
        """Closed files that the worker read by itself. Their assets stay until the next check, which may share them."""
        self.drafts: dict[str, Buffer] = {}
        """Texts that stand in for their files or buffers, for as long as they are here."""
        self.pid: int | None = None
        """The worker that got the last `sync`."""
        self._last_findings: tuple[Finding, ...] | None = None

    def put(self, buffer: Buffer, patches: Sequence[Patch] | None = None) -> None:
        """Queue a buffer. `patches` lead to it from the one put before."""
        with self._lock:
            old = self._entries.get(buffer.path)
            if old is None or patches is None:
                self._entries[buffer.path] = _Queued(buffer)
            else:
                self._entries[buffer.path] = _Queued(buffer, old.base, (*old.patches, *patches))

    def remove(self, path: str) -> None:
        with self._lock:
            self._entries.pop(path, None)
            self._removed.add(path)

    def sync(self, draft: Buffer | None = None) -> Mapping[str, Loaded]:
        """Bring the worker up to date, also after a restart, and return every open buffer as it has it.

        A `draft` stands in for its file until the next call.
        """
        with self._lock:
            entries, removed = self._entries, self._removed
            self._entries = {path: _Queued(entry.buffer, entry.buffer) for path, entry in entries.items()}
            self._removed = set()
        entries.update((path, _Queued(each)) for path, each in self.drafts.items())
        if draft:
            entries[draft.path] = _Queued(draft)
        self._unneeded = (self._unneeded | removed) - entries.keys()
        removed = self._loaded.keys() & removed | self._loaded.keys() - entries.keys()
        for path in removed:
            del self._loaded[path]
        while not self._send_all(entries, removed):
            self._worker.stop()
        return dict(self._loaded)

    def check(
        self, request: CheckRequest, grace: Callable[[], float], on_reading: Callable[[str | None], None]
    ) -> CheckResult:
        """Have a file checked after a `sync`."""
        last, self._last_findings = self._last_findings, None
        answer = self._worker.session(grace, on_reading, self.pid).recheck(request, last is not None)
        self._last_findings = tuple((last or ())[each] if isinstance(each, int) else each for each in answer.findings)
        return replace(answer.result, findings=self._last_findings)

    def tidy(self, keep: str | None = None) -> None:
        """Let the worker free what only closed files needed."""
        unneeded, self._unneeded = self._unneeded - {keep}, set()
        if self._worker.pid == self.pid:
            with contextlib.suppress(WorkerError):
                for path in unneeded:
                    self._worker.session(pid=self.pid).release(path)

    def _send_all(self, entries: Mapping[str, _Queued], removed: set[str]) -> bool:
        """Return False if the worker failed, and the buffers must be sent to its successor."""
        self._worker.start()
        if self._worker.pid != self.pid:
            self.pid, self._last_findings = self._worker.pid, None
            self._loaded = {path: loaded for path, loaded in self._loaded.items() if loaded.fatal}
            removed.clear()
        try:
            while removed:
                self._worker.session(pid=self.pid).release(removed.pop())
        except WorkerError:
            return False
        for path, entry in entries.items():
            old = self._loaded.get(path)
            if old is None or old.buffer is not entry.buffer:
                patchable = old is not None and old.buffer is entry.base and not old.read_errors and not old.fatal
                try:
                    self._loaded[path] = self._send(entry, patchable)
                except WorkerError as error:
                    if not patchable:  # A failed patch says nothing against the whole text.
                        self._loaded[path] = Loaded(entry.buffer, fatal=error)
                    return False
        return True

    def _send(self, entry: _Queued, patchable: bool) -> Loaded:
        buffer, document = entry.buffer, entry.buffer.document
        if document is None:
            return Loaded(buffer)
        session = self._worker.session(lambda: len(document.text) * SECONDS_PER_BYTE, pid=self.pid)
        if patchable and session.patch(BufferEdit(buffer.path, entry.patches, document.blanked())):
            return Loaded(buffer)
        loaded = Loaded(buffer)
        for _ in range(MAX_READ_ERRORS):
            offsets = [finding.span.start for finding in loaded.read_errors]
            error = session.load(buffer.path, loaded.text, document.blanked(offsets))
            if error is None:
                return loaded
            finding = _finding_of(document, error)
            if finding.span.start in offsets:
                break
            loaded = Loaded(buffer, (*loaded.read_errors, finding))
        session.load(buffer.path, _EMPTY, Blanked(frozenset("/")))
        return loaded


def _finding_of(document: Document, error: ReadError) -> TextFinding:
    """Place Sdf's reason on the value that it names or the statement at its position."""
    text = document.text
    if error.line is not None:
        offset = text.offset(error.line - 1, (error.column or 1) - 1, "utf-8")
        statement = document.statement_span(offset)
        start = offset if statement.start <= offset < statement.end else statement.start
        end = min(statement.end, text.line_span(text.position(start)[0]).end, start + 40)
        return TextFinding(SYNTAX, statement._replace(start=start, end=max(start, end)), error.reason)
    span = locate(document, Address(error.path, Part.VALUE)) if error.path else None
    return TextFinding(SYNTAX, span or text.line_span(0), error.reason)
