"""Keeps the stage worker's layers equal to the buffers, sending only what changed."""

import contextlib
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from newton_lsp.stage.protocol import ReadError
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Blanked, Patch
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.findings import SYNTAX, TextFinding
from newton_lsp.syntax.locate import locate
from newton_lsp.workers.supervisor import Worker, WorkerCrashed, WorkerError
from newton_lsp.workspace.buffers import Buffer

SESSION = "newton_lsp.workers.checker.session:call"
MAX_REFUSALS = 20
_SECONDS_PER_BYTE = 5 / 2**20
_EMPTY = "#usda 1.0\n"


class Loaded(NamedTuple):
    """What became of a buffer in the worker."""

    buffer: Buffer
    refused: tuple[TextFinding, ...] = ()
    """What Sdf would not read although the parser did."""
    fatal: WorkerError | None = None
    """Set if the text killed the worker. It is not sent again until it changes."""

    @property
    def text(self) -> str:
        """The text as OpenUSD got it."""
        assert self.buffer.document
        return self.buffer.document.text_for_usd([problem.span.start for problem in self.refused])


class _Entry(NamedTuple):
    buffer: Buffer
    base: Buffer | None = None
    """The version that the patches lead from. They are of use only to a worker that has this very one."""
    patches: tuple[Patch, ...] = ()


class StageLink:
    """`put` and `remove` never wait for the worker. The other methods do, and belong to one thread at a time."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._lock = threading.Lock()
        self._entries: dict[str, _Entry] = {}
        self._removed: set[str] = set()
        self._loaded: dict[str, Loaded] = {}
        self._unneeded: set[str] = set()
        """Closed files that the worker read by itself. Their assets stay until the next check, which may share them."""
        self._pid: int | None = None

    def put(self, buffer: Buffer, patches: Sequence[Patch] | None = None) -> None:
        """`patches` lead to `buffer` from the one put before."""
        with self._lock:
            old = self._entries.get(buffer.path)
            if old is None or patches is None:
                self._entries[buffer.path] = _Entry(buffer)
            else:
                self._entries[buffer.path] = _Entry(buffer, old.base, (*old.patches, *patches))

    def remove(self, path: str) -> None:
        with self._lock:
            self._entries.pop(path, None)
            self._removed.add(path)

    def call(
        self,
        method: str,
        *arguments: object,
        size: Callable[[], int] = lambda: 0,
        on_progress: Callable[[Any], None] | None = None,
    ) -> Any:
        """After `sync`. The more bytes `size` says that the work involves, the longer it may take."""
        result = self._worker.call(
            SESSION, method, *arguments, grace=lambda: size() * _SECONDS_PER_BYTE, on_progress=on_progress
        )
        if self._worker.pid != self._pid:  # The answer of a successor, which had none of the buffers.
            raise WorkerCrashed("was killed")
        return result

    def sync(self, draft: Buffer | None = None) -> Mapping[str, Loaded]:
        """Bring the worker up to date, also after a restart, and return every open buffer as it has it.

        A `draft` stands in for its file until the next call.
        """
        with self._lock:
            entries, removed = self._entries, self._removed
            self._entries = {path: _Entry(entry.buffer, entry.buffer) for path, entry in entries.items()}
            self._removed = set()
        entries |= {draft.path: _Entry(draft)} if draft else {}
        self._unneeded = (self._unneeded | removed) - entries.keys()
        removed = self._loaded.keys() & removed | self._loaded.keys() - entries.keys()
        for path in removed:
            del self._loaded[path]
        while not self._send_all(entries, removed):
            self._worker.stop()
        return dict(self._loaded)

    def tidy(self, keep: str | None = None) -> None:
        """Let the worker free what only closed files needed."""
        unneeded, self._unneeded = self._unneeded - {keep}, set()
        with contextlib.suppress(WorkerError):
            for path in unneeded if self._worker.pid == self._pid else ():
                self.call("release", path)

    def _send_all(self, entries: Mapping[str, _Entry], removed: set[str]) -> bool:
        """False if the worker failed, and the buffers must be sent to its successor."""
        self._worker.start()
        if self._worker.pid != self._pid:
            self._pid = self._worker.pid
            self._loaded = {path: loaded for path, loaded in self._loaded.items() if loaded.fatal}
            removed.clear()
        try:
            while removed:
                self.call("release", removed.pop())
        except WorkerError:
            return False
        for path, entry in entries.items():
            old = self._loaded.get(path)
            if old is None or old.buffer is not entry.buffer:
                patchable = old is not None and old.buffer is entry.base and not old.refused and not old.fatal
                try:
                    self._loaded[path] = self._send(entry, patchable)
                except WorkerError as error:
                    if not patchable:  # A failed patch says nothing against the whole text.
                        self._loaded[path] = Loaded(entry.buffer, fatal=error)
                    return False
        return True

    def _send(self, entry: _Entry, patchable: bool) -> Loaded:
        buffer, document = entry.buffer, entry.buffer.document
        if document is None:
            return Loaded(buffer)
        send = partial(self.call, size=lambda: len(document.text))
        if patchable and send("patch", buffer.path, entry.patches, document.blanked()):
            return Loaded(buffer)
        loaded = Loaded(buffer)
        for _ in range(MAX_REFUSALS):
            offsets = [problem.span.start for problem in loaded.refused]
            refusal = send("load", buffer.path, loaded.text, document.blanked(offsets))
            if refusal is None:
                return loaded
            problem = _problem_of(document, refusal)
            if problem.span.start in offsets:
                break
            loaded = Loaded(buffer, (*loaded.refused, problem))
        send("load", buffer.path, _EMPTY, Blanked(frozenset("/")))
        return loaded


def _problem_of(document: Document, refusal: ReadError) -> TextFinding:
    """Sdf's reason, on the value that it names or the statement at its position."""
    text = document.text
    if refusal.line is not None:
        offset = text.offset(refusal.line - 1, (refusal.column or 1) - 1, "utf-8")
        statement = document.statement_span(offset)
        start = offset if statement.start <= offset < statement.end else statement.start
        end = min(statement.end, text.line_span(text.position(start)[0]).end, start + 40)
        return TextFinding(SYNTAX, statement._replace(start=start, end=max(start, end)), refusal.reason)
    span = locate(document, Address(refusal.path, Part.VALUE)) if refusal.path else None
    return TextFinding(SYNTAX, span or text.line_span(0), refusal.reason)
