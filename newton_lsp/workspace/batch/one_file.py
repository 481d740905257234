"""Checks and fixes one file of a batch, and keeps of it only what the output needs."""

import itertools
import os
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from newton_lsp.base.files import Stamp, stamp_of
from newton_lsp.rules.registry import all_rules
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.text import encode
from newton_lsp.workers.supervisor import Cancelled
from newton_lsp.workspace.analysis import Analysis
from newton_lsp.workspace.batch.diffs import unified_diff
from newton_lsp.workspace.batch.saving import replace_file
from newton_lsp.workspace.buffers import Buffer, read_buffer
from newton_lsp.workspace.diagnostics import MAX_FINDINGS, Diagnostic
from newton_lsp.workspace.fixing import fix_buffer
from newton_lsp.workspace.ownership import FindingKey, Ownership
from newton_lsp.workspace.workspace import Workspace

Shown = TypeVar("Shown")

_clock = itertools.count(1)


@dataclass(frozen=True)
class Job(Generic[Shown]):
    names: Mapping[str, str]
    """The name of each file to check, by its real path."""
    present: Callable[[str, Document | None, Diagnostic], Shown]
    """Converts a diagnostic of a named file for the output, so that the file's text need not be kept."""
    stand_ins: Mapping[str, Buffer] = field(default_factory=dict)
    """The texts to use in place of files, by real path: an editor's buffers, or standard input."""
    fix: bool = False
    unsafe: bool = False
    diff: bool = False
    model: bool = False
    limit: int = MAX_FINDINGS
    """The most findings to report for one file."""

    @cached_property
    def paths(self) -> frozenset[str]:
        return frozenset(self.names)


@dataclass(slots=True)
class FileReport(Generic[Shown]):
    name: str
    ownership: Ownership
    diagnostics: list[tuple[FindingKey | None, Shown]] = field(default_factory=list)
    """Each diagnostic's `origin`, and its form for the output."""
    fixed: int = 0
    diff: bytes = b""
    output: bytes | None = None
    """The fixed text of a stand-in, which is not saved."""
    failure: str | None = None
    layers: frozenset[str] = frozenset()
    checked_codes: frozenset[str] = frozenset()
    """The rules that ran fully, so that the file has no other findings of theirs."""
    is_broken: bool = False
    finished: int = 0
    """Orders the reports in time."""

    @property
    def path(self) -> str:
        return self.ownership.path

    @property
    def shown(self) -> list[Shown]:
        return [shown for _, shown in self.diagnostics]


def check_file(workspace: Workspace, path: str, job: Job[Shown]) -> FileReport[Shown]:
    report: FileReport[Shown] = FileReport(job.names[path], Ownership(path))
    stamp = stamp_of(path)
    try:
        original = job.stand_ins.get(path) or read_buffer(report.name)
    except OSError as error:
        report.failure = f"cannot be read: {error.strerror}"
        return report
    # A file stays open if the others must see something else than its bytes: a stand-in, a preview or a broken text.
    stays = path in workspace.buffers
    if not stays or (job.fix and not job.diff):
        workspace.put(original, as_on_disk=not stays)
    try:
        if len(job.names) == 1 and not stays:
            workspace.begin_reading(original)
        workspace.analyze(path, job.paths)
        buffer = _fix(workspace, original, job, report, stamp) if job.fix else workspace.buffers[path]
        _describe(workspace, buffer, job, report)
    except Cancelled:
        raise
    except Exception as error:
        if os.environ.get("NEWTON_LSP_DEBUG"):
            traceback.print_exc()
        report.failure = f"was not checked, because of a bug in newton-lsp ({type(error).__name__}: {error})"
    if not stays and not report.diff:
        workspace.remove(path, as_on_disk=not report.fixed)
    return report


def _describe(workspace: Workspace, buffer: Buffer, job: Job[Shown], report: FileReport[Shown]) -> None:
    analysis = workspace.analyses[buffer.path]
    if job.model and analysis.result.has_physics:
        workspace.build_model(buffer.path)
    diagnostics = workspace.diagnostics(buffer, limit=job.limit)
    if sum(not each.is_known for each in diagnostics) < job.limit:
        report.checked_codes = _checked_codes(workspace, analysis, job)
    report.diagnostics = [(each.origin, job.present(report.name, buffer.document, each)) for each in diagnostics]
    report.ownership, report.layers = analysis.ownership, analysis.result.layers
    report.is_broken, report.finished = not analysis.opens, next(_clock)


def _checked_codes(workspace: Workspace, analysis: Analysis, job: Job[Shown]) -> frozenset[str]:
    model = workspace.model(analysis.buffer.path)
    # The parser always runs, and an asset without physics has no model to find fault with.
    has_model = job.model and (model.result.report is not None if model else not analysis.result.has_physics)
    families = ("USDA.", "MODEL.") if has_model else ("USDA.",)
    return frozenset(
        code
        for code in filter(workspace.settings(analysis.buffer).reports, all_rules())
        if code.startswith(families) or workspace.ran_fully(analysis, code)
    )


def _fix(workspace: Workspace, original: Buffer, job: Job[Shown], report: FileReport[Shown], stamp: Stamp) -> Buffer:
    buffer, report.fixed = fix_buffer(workspace, workspace.buffers[original.path], job.unsafe, job.paths)
    if not (report.fixed or job.diff) or buffer is original or original.document is None or buffer.document is None:
        return buffer
    after = encode(str(buffer.document.text))
    if job.diff:
        before = encode(str(original.document.text))
        report.diff = unified_diff(report.name, before, after)
    elif original.path in job.stand_ins:
        report.output = after
    else:
        try:
            replace_file(buffer.path, after, stamp)
        except OSError as error:
            report.fixed, report.failure = 0, f"was left as it was: {error.strerror}"
            workspace.put(original)
            workspace.analyze(original.path, job.paths)
            return original
    return buffer
