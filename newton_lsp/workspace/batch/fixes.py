"""Fixes the files of a batch and proves the fixes that are left, for all the layers of an asset at once."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from newton_lsp.base.files import location_of
from newton_lsp.base.groups import Groups
from newton_lsp.syntax.text import encode
from newton_lsp.workspace.batch.diffs import unified_diff
from newton_lsp.workspace.batch.one_file import FileReport, Job, Shown, check_again, present, reporting_bugs
from newton_lsp.workspace.batch.saving import replace_files
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.fixing import fix_all
from newton_lsp.workspace.proving import Territory, proved
from newton_lsp.workspace.workspace import Workspace


def related_files(reports: Iterable[FileReport[Shown]]) -> list[list[str]]:
    """Group the paths of the files whose assets share a layer. No fix reaches from one group into another."""
    groups: Groups[str] = Groups()
    reports = list(reports)
    for layers, path in {report.layers: report.path for report in reports}.items():
        for layer in layers:
            groups.join(path, layer)
    related: dict[str, list[str]] = {}
    for report in reports:
        related.setdefault(groups.find(report.path), []).append(report.path)
    return list(related.values())


def fix_files(job: Job[Shown], workspace: Workspace, reports: dict[str, FileReport[Shown]]) -> None:
    """Fix some related files, save them unless the job is a preview, and replace their reports."""
    first_reports = dict(reports)
    originals: dict[str, Buffer] = {}
    counts: Counter[str] = Counter()
    linked: Groups[str] = Groups()
    tried: set[str] = set()
    # One file's fix may uncover a finding in a file that had none.
    while fixable := [each.buffer for each in reports.values() if each.buffer and each.path not in tried]:
        tried.update(buffer.path for buffer in fixable)
        with reporting_bugs(reports[fixable[0].path]):
            fixed = fix_all(workspace, fixable, job.unsafe, territory=_territory(reports), shown=job.paths)
            for path, layer in fixed.layers.items():
                originals.setdefault(path, layer.original)
                counts[path] += layer.fixed
                workspace.put(layer.draft)
            for first, *others in fixed.linked:
                for other in others:
                    linked.join(first, other)
            check_again(replace(job, model=False), workspace, reports, fixed.layers)
    texts = {path: _bytes_of(workspace.buffers[path]) for path in originals}
    on_disk = {} if job.diff else {path: text for path, text in texts.items() if path not in job.stand_ins}
    failures = _save(on_disk, linked, first_reports)
    for path in failures:
        workspace.put(originals[path])
    check_again(job, workspace, reports, reports if job.model else failures)
    for path, original in originals.items():
        report = reports[path]
        report.failure = failures.get(path, report.failure)
        report.fixed = 0 if path in failures else counts[path]
        report.diff = unified_diff(report.name, _bytes_of(original), texts[path]) if job.diff else b""
        report.output = texts[path] if path in job.stand_ins and not job.diff else None


def prove_fixes(job: Job[Shown], workspace: Workspace, reports: Mapping[str, FileReport[Shown]]) -> None:
    """Give the reports of some related files the verdicts on their fixes, so that none promises too much."""
    found = {report.buffer: report.unproved for report in reports.values() if report.buffer and report.unproved}
    if found:
        with reporting_bugs(reports[next(iter(found)).path]):
            for buffer, diagnostics in proved(workspace, found, _territory(reports)).items():
                present(reports[buffer.path], job, buffer, diagnostics)
    for report in reports.values():
        report.buffer, report.unproved = None, []


def _territory(reports: Mapping[str, FileReport[Shown]]) -> Territory:
    return Territory(reports.__contains__, {location_of(each.name): each.layers for each in reports.values()})


def _save(texts: Mapping[str, bytes], linked: Groups[str], reports: Mapping[str, FileReport[Shown]]) -> dict[str, str]:
    """Save each set of linked files together, and return why those that could not be were left as they were."""
    sets: dict[str, list[str]] = {}
    for path in texts:
        sets.setdefault(linked.find(path), []).append(path)
    failures: dict[str, str] = {}
    for paths in sets.values():
        try:
            replace_files({path: (texts[path], reports[path].stamp) for path in paths})
        except OSError as error:
            failures |= _failures(paths, error)
    return failures


def _failures(paths: Sequence[str], error: OSError) -> dict[str, str]:
    because = f"it must change together with {os.path.basename(error.filename)}"
    return {path: f"was left as it was: {error.strerror if path == error.filename else because}" for path in paths}


def _bytes_of(buffer: Buffer) -> bytes:
    assert buffer.document
    return encode(str(buffer.document.text))
