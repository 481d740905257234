"""Checks and fixes one file, and keeps of it only what the output needs."""

import itertools
import os
import traceback
from dataclasses import dataclass, field
from typing import NamedTuple

from newton_lsp.base.files import Stamp, real_path, stamp_of
from newton_lsp.base.findings import Severity
from newton_lsp.cli.diffs import unified_diff
from newton_lsp.cli.saving import replace_file
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.text import encode
from newton_lsp.workers.supervisor import Cancelled
from newton_lsp.workspace.buffers import Buffer, buffer_from, read_buffer
from newton_lsp.workspace.diagnostics import Diagnostic, FindingKey
from newton_lsp.workspace.fixing import fix_buffer
from newton_lsp.workspace.repeats import Claims
from newton_lsp.workspace.workspace import Workspace

_EXCERPT = 120
_clock = itertools.count(1)


@dataclass(frozen=True, slots=True)
class Job:
    shown: frozenset[str]
    stdin: bytes | None
    fix: bool
    unsafe: bool
    diff: bool
    model: bool


class Place(NamedTuple):
    """Lines and columns count from 1, columns in characters. In a binary layer they are all 1, with no excerpt."""

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1
    excerpt: tuple[str, str, str] | None = None
    """The first line: before, inside and after the range."""


class Entry(NamedTuple):
    place: Place
    code: str
    severity: Severity
    message: str
    prim: str | None
    fixes: tuple[tuple[str, bool], ...]
    """The title of each, and whether it is safe."""
    notes: tuple[tuple[Place, str], ...]
    origin: FindingKey | None


@dataclass(slots=True)
class FileReport:
    name: str
    path: str
    entries: list[Entry] = field(default_factory=list)
    fixed: int = 0
    diff: bytes = b""
    output: bytes | None = None
    """The fixed text of standard input."""
    failure: str | None = None
    layers: frozenset[str] = frozenset()
    is_broken: bool = False
    claims: Claims = field(default_factory=Claims)
    finished: int = 0
    """Orders the reports in time."""


def check_file(workspace: Workspace, name: str, job: Job) -> FileReport:
    report = FileReport(name, real_path(name))
    stamp = stamp_of(name)
    try:
        original = read_buffer(name) if job.stdin is None else buffer_from(name, job.stdin)
    except OSError as error:
        report.failure = f"cannot be read: {error.strerror}"
        return report
    # A file stays open if the others are to be judged with something else than its bytes: a preview, or a broken text.
    stays = report.path in workspace.buffers
    if not (stays and job.diff):
        workspace.put(original, as_on_disk=job.stdin is None and not stays)
    try:
        if len(job.shown) == 1 and job.stdin is None and not stays:
            workspace.begin_reading(original)
        workspace.analyze(report.path, job.shown)
        buffer = _fix(workspace, original, job, report, stamp) if job.fix else original
        _describe(workspace, buffer, job, report)
    except Cancelled:
        raise
    except Exception as error:
        if os.environ.get("NEWTON_LSP_DEBUG"):
            traceback.print_exc()
        report.failure = f"was not checked, because of a bug in newton-lsp ({type(error).__name__}: {error})"
    if not stays and not report.diff:
        workspace.remove(report.path, as_on_disk=not report.fixed)
    return report


def _describe(workspace: Workspace, buffer: Buffer, job: Job, report: FileReport) -> None:
    analysis = workspace.analyses[buffer.path]
    if job.model and analysis.result.has_physics:
        workspace.build_model(buffer.path)
    diagnostics = workspace.diagnostics(buffer)
    report.entries = [entry_of(report.name, buffer.document, each) for each in diagnostics]
    report.layers, report.finished = analysis.result.layers, next(_clock)
    report.claims, report.is_broken = Claims.of(analysis, diagnostics), not analysis.opens


def _fix(workspace: Workspace, original: Buffer, job: Job, report: FileReport, stamp: Stamp) -> Buffer:
    buffer, report.fixed = fix_buffer(workspace, workspace.buffers[original.path], job.unsafe, job.shown)
    if not (report.fixed or job.diff) or buffer is original or original.document is None or buffer.document is None:
        return buffer
    after = encode(str(buffer.document.text))
    if job.diff:
        before = encode(str(original.document.text))
        report.diff = unified_diff(report.name, before, after)
    elif job.stdin is not None:
        report.output = after
    else:
        try:
            replace_file(buffer.path, after, stamp)
        except OSError as error:
            report.fixed, report.failure = 0, f"was left as it was: {error.strerror}"
            workspace.put(original)
            workspace.analyze(original.path, job.shown)
            return original
    return buffer


def entry_of(name: str, document: Document | None, diagnostic: Diagnostic) -> Entry:
    return Entry(
        _place(name, document, diagnostic.span),
        diagnostic.code,
        diagnostic.severity,
        diagnostic.message,
        diagnostic.prim,
        tuple((repair.title, repair.safe) for repair in diagnostic.repairs(document)),
        tuple((_place(shown_name(note.path), note.document, note.span), note.message) for note in diagnostic.notes),
        diagnostic.origin,
    )


def shown_name(path: str) -> str:
    here = os.path.join(real_path(os.curdir), "")
    return path.removeprefix(here)


def _place(name: str, document: Document | None, span: Span) -> Place:
    if document is None:
        return Place(name)
    text = document.text
    (line, column), (end_line, end_column) = text.position(span.start), text.position(span.end)
    start, end = text.line_span(line)
    stop = min(end, span.end, span.start + _EXCERPT)
    first, last = max(start, span.start - _EXCERPT), min(end, max(stop, span.start + _EXCERPT))
    excerpt = (
        "…" * (first > start) + text.slice(first, span.start),
        text.slice(span.start, max(span.start, stop)),
        text.slice(min(stop, last), last) + "…" * (last < end),
    )
    return Place(name, line + 1, column + 1, end_line + 1, end_column + 1, excerpt)
