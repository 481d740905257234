"""Keeps the stage worker's layers equal to the buffers, sending only what changed."""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from newton_lsp.stage.protocol import Blanked, Refusal
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Patch
from newton_lsp.syntax.damage import troubled_nodes
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.locate import locate
from newton_lsp.syntax.problems import SYNTAX, WARNINGS, Problem
from newton_lsp.syntax.tree import PROPERTIES, Cursor, Kind
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.supervisor import Worker, WorkerError

MAX_REFUSALS = 20
_EMPTY = "#usda 1.0\n"


class Loaded(NamedTuple):
    """What became of a buffer in the worker."""

    buffer: Buffer
    refused: tuple[Problem, ...] = ()
    """What Sdf would not read although the parser did."""
    fatal: WorkerError | None = None
    """Set if the text killed the worker. It is not sent again until it changes."""

    @property
    def text(self) -> str:
        """The text as OpenUSD got it."""
        assert self.buffer.document
        return self.buffer.document.sound_text([problem.span.start for problem in self.refused])


@dataclass(slots=True)
class _Entry:
    buffer: Buffer
    unsent: list[Patch] | None


class StageLink:
    """`put` and `remove` never wait for the worker. The other methods do, and belong to one thread at a time."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._lock = threading.Lock()
        self._entries: dict[str, _Entry] = {}
        self._removed: set[str] = set()
        self._loaded: dict[str, Loaded] = {}
        self._pid: int | None = None

    def put(self, buffer: Buffer, patches: Sequence[Patch] | None = None) -> None:
        """`patches` lead to `buffer` from the one put before."""
        with self._lock:
            old = self._entries.get(buffer.path)
            chained = old.unsent + list(patches) if old and old.unsent is not None and patches is not None else None
            self._entries[buffer.path] = _Entry(buffer, chained)

    def remove(self, path: str) -> None:
        with self._lock:
            self._entries.pop(path, None)
            self._removed.add(path)

    def call(self, method: str, *arguments: object, on_progress: Callable[[Any], None] | None = None) -> Any:
        return self._worker.call("newton_lsp.checker.session:call", method, *arguments, on_progress=on_progress)

    def sync(self) -> Mapping[str, Loaded]:
        """Bring the worker up to date, also after a restart, and return every open buffer as it has it."""
        with self._lock:
            entries, removed = dict(self._entries), self._removed
            self._entries = {path: _Entry(entry.buffer, []) for path, entry in entries.items()}
            self._removed = set()
        for path in removed:
            self._loaded.pop(path, None)
        while not self._send_all(entries, removed):
            pass
        return dict(self._loaded)

    def _send_all(self, entries: Mapping[str, _Entry], removed: set[str]) -> bool:
        """False if a buffer killed the worker, and the others must be sent to its successor."""
        self._worker.start()
        if self._worker.pid != self._pid:
            self._pid = self._worker.pid
            self._loaded = {path: loaded for path, loaded in self._loaded.items() if loaded.fatal}
            removed.clear()
        while removed:
            self.call("release", removed.pop())
        for path, entry in entries.items():
            old = self._loaded.get(path)
            if old is None or old.buffer is not entry.buffer:
                try:
                    self._loaded[path] = self._send(entry, old)
                except WorkerError as error:
                    self._loaded[path] = Loaded(entry.buffer, fatal=error)
                    self._worker.stop()
                    return False
        return True

    def _send(self, entry: _Entry, old: Loaded | None) -> Loaded:
        buffer, document = entry.buffer, entry.buffer.document
        if document is None:
            return Loaded(buffer)
        patchable = old is not None and not old.refused and not old.fatal and entry.unsent is not None
        if patchable and self.call("patch", buffer.path, entry.unsent, _blanked(document, ())):
            return Loaded(buffer)
        loaded = Loaded(buffer)
        for _ in range(MAX_REFUSALS):
            offsets = [problem.span.start for problem in loaded.refused]
            refusal = self.call("load", buffer.path, loaded.text, _blanked(document, offsets))
            if refusal is None:
                return loaded
            problem = _problem_of(document, refusal)
            if problem.span.start in offsets:
                break
            loaded = Loaded(buffer, (*loaded.refused, problem))
        self.call("load", buffer.path, _EMPTY, Blanked(frozenset("/")))
        return loaded


def _problem_of(document: Document, refusal: Refusal) -> Problem:
    """Sdf's reason, on the value that it names or the statement at its position."""
    text = document.text
    if refusal.line is not None:
        offset = text.offset(refusal.line - 1, (refusal.column or 1) - 1, "utf-8")
        statement = document.statement_span(offset)
        start = offset if statement.start <= offset < statement.end else statement.start
        end = min(statement.end, text.line_span(text.position(start)[0]).end, start + 40)
        return Problem(SYNTAX, statement._replace(start=start, end=max(start, end)), refusal.reason)
    span = locate(document, Address(refusal.path, Part.VALUE)) if refusal.path else None
    return Problem(SYNTAX, span or text.line_span(0), refusal.reason)


def _blanked(document: Document, offsets: Sequence[int]) -> Blanked:
    lost = [statement for offset in offsets if (statement := document.root.at(offset).statement)]
    for cursor, trouble in troubled_nodes(document.root):
        if trouble.unclosed or trouble.broken or any(problem.code not in WARNINGS for problem in trouble.problems):
            lost.append(cursor)
    headers = {path for cursor in lost for path in _headers_hurt(cursor)}
    properties = {cursor.path for cursor in lost if cursor.spec.kind in PROPERTIES and cursor.spec.name}
    return Blanked(frozenset(headers), frozenset(properties))


def _headers_hurt(cursor: Cursor) -> list[str]:
    """The prims that may have lost a type, an API or a child with this statement."""
    spec = cursor.spec
    if spec.kind in PROPERTIES:
        return []
    if cursor.kind is Kind.BODY:  # A missing brace moves every later prim to another path.
        return ["/"]
    if cursor is spec and cursor.broken and spec.parent:
        return [spec.path, spec.parent.path] if spec.name else [spec.parent.path]
    in_header = cursor is spec or cursor.enclosing({Kind.METADATA}) is not None
    return [spec.path] if in_header else []
