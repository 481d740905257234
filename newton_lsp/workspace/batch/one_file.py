"""Checks one file of a batch, and keeps of it only what the output needs."""

import contextlib
import os
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, TypeVar

from newton_lsp.base.files import Stamp, file_and_config, real_path, stamp_of
from newton_lsp.rules.registry import all_rules
from newton_lsp.syntax.document import Document
from newton_lsp.workers.supervisor import Cancelled
from newton_lsp.workspace.analysis import Analysis
from newton_lsp.workspace.buffers import Buffer, read_buffer
from newton_lsp.workspace.diagnostics import MAX_FINDINGS, Diagnostic
from newton_lsp.workspace.ownership import FindingKey, Ownership
from newton_lsp.workspace.proving import needs_proof
from newton_lsp.workspace.workspace import Workspace

Shown = TypeVar("Shown")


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
    trials: bool = False
    """Whether the trials follow each build of the model."""
    shows_fixes: bool = True
    """Whether the output says which fixes are safe, so that they must be proved."""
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
    set_up: str = ""
    """How its trials were run, if they were."""
    stamp: Stamp = None
    """That of the file, from before it was read."""
    buffer: Buffer | None = None
    """The file's text is kept only while it has fixes to make or to prove."""
    unproved: list[Diagnostic] = field(default_factory=list)
    """The diagnostics, while some of their fixes wait for the proof."""

    @property
    def path(self) -> str:
        return self.ownership.path

    @property
    def shown(self) -> list[Shown]:
        return [shown for _, shown in self.diagnostics]


def check_file(workspace: Workspace, path: str, job: Job[Shown]) -> FileReport[Shown]:
    report: FileReport[Shown] = FileReport(job.names[path], Ownership(path), stamp=stamp_of(path))
    # A file stays open if the others must see something else than its bytes: a stand-in, a fixed or a broken text.
    stays = path in workspace.buffers
    if not stays:
        try:
            workspace.put(read_buffer(report.name), as_on_disk=True)
        except OSError as error:
            report.failure = f"cannot be read: {error.strerror}"
            return report
    buffer = workspace.buffers[path]
    with reporting_bugs(report):
        workspace.analyze(path, job.paths)
        _describe(workspace, buffer, job, report)
    if not stays:
        workspace.remove(path, as_on_disk=True)
    return report


def check_again(
    job: Job[Shown], workspace: Workspace, reports: dict[str, FileReport[Shown]], changed: Iterable[str]
) -> None:
    """Replace the reports of the changed layers, and of the files whose assets hold one."""
    changed = set(changed)
    for path, old in reports.items():
        if path in changed or not changed.isdisjoint(old.layers):
            reports[path] = check_file(workspace, path, job)


def present(report: FileReport[Shown], job: Job[Shown], buffer: Buffer, diagnostics: Iterable[Diagnostic]) -> None:
    report.diagnostics = [
        (each.origin, job.present(file_and_config(report.name)[0], buffer.document, each)) for each in diagnostics
    ]


@contextlib.contextmanager
def reporting_bugs(report: FileReport[Shown]) -> Iterator[None]:
    """Turn a bug of ours into the failure of one file, so that the others are still checked."""
    try:
        yield
    except Cancelled:
        raise
    except Exception as error:
        if os.environ.get("NEWTON_LSP_DEBUG"):
            traceback.print_exc()
        report.failure = f"was not checked, because of a bug in newton-lsp ({type(error).__name__}: {error})"


def _describe(workspace: Workspace, buffer: Buffer, job: Job[Shown], report: FileReport[Shown]) -> None:
    analysis = workspace.analyses[buffer.path]
    if job.model and analysis.result.has_physics:
        _build_once(workspace, analysis, job)
    diagnostics = workspace.diagnostics(buffer, limit=job.limit)
    if workspace.configuration.protects(buffer.location):
        diagnostics = [replace(each, fixes=()) for each in diagnostics]
    is_whole = sum(not each.is_known for each in diagnostics) < job.limit
    if is_whole:
        report.checked_codes = _checked_codes(workspace, analysis, job)
    present(report, job, buffer, diagnostics)
    report.ownership, report.layers = analysis.ownership, analysis.result.layers
    report.is_broken = not analysis.opens
    if trials := workspace.trials(buffer.path):
        reason = trials.result.why_not_run
        report.set_up = f"No trial ran: {reason}." if reason else trials.result.set_up
    fixes = [fix for each in diagnostics for fix in each.fixes] if buffer.document else []
    if job.shows_fixes and any(map(needs_proof, fixes)):
        report.buffer, report.unproved = buffer, diagnostics
    if job.fix and (not is_whole or any(fix.safe or job.unsafe for fix in fixes)):
        report.buffer = buffer


def _build_once(workspace: Workspace, analysis: Analysis, job: Job[Shown]) -> None:
    """Build the model and run the trials, unless the asset's root has had that done since the last change."""
    path, root = analysis.buffer.path, analysis.result.root
    model = workspace.model(path)
    if root == workspace.batch_root and model and not model.is_stale:
        return
    workspace.batch_root = root if real_path(root) == path else ""
    for each in analysis.result.roots:
        workspace.build_model(path, root=each)
        if job.trials:
            workspace.run_trials(path, root=each)


def _checked_codes(workspace: Workspace, analysis: Analysis, job: Job[Shown]) -> frozenset[str]:
    model = workspace.model(analysis.buffer.path)
    # The parser always runs, and an asset without physics has no model to find fault with.
    has_model = job.model and (model.result.report is not None if model else not analysis.result.has_physics)
    families: tuple[str, ...] = ("USDA.", "MODEL.") if has_model else ("USDA.",)
    trials = workspace.trials(analysis.buffer.path)
    if has_model and job.trials and (trials is None or trials.result.ran_fully):
        families += ("TRIAL.",)
    return frozenset(
        code
        for code in filter(workspace.settings(analysis.buffer).reports, all_rules())
        if code.startswith(families) or workspace.ran_fully(analysis, code)
    )
