"""Spreads the files of a batch over workers, fixes them if asked, and shows each finding once."""

import contextlib
import os
import queue
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from newton_lsp.base.files import location_of
from newton_lsp.rules.registry import all_rules
from newton_lsp.workspace.batch.fixes import fix_files, prove_fixes, related_files
from newton_lsp.workspace.batch.one_file import FileReport, Job, Shown, check_again, check_file
from newton_lsp.workspace.buffers import read_buffer
from newton_lsp.workspace.ownership import assign_to_arcs
from newton_lsp.workspace.workspace import Workspace

_FILES_PER_WORKER = 8


def check_files(
    job: Job[Shown], first: Workspace, on_checked: Callable[[], None], max_workers: int = 8
) -> list[FileReport[Shown]]:
    """Report on each file of the job, in order, and close `first`. `on_checked` may raise to end the run."""
    all_rules()  # The reports need the rules, and loading them costs nothing while the first worker still starts.
    first_look = replace(job, model=False) if job.fix else job
    # Newton is too large to copy.
    count = 1 if first_look.model else min(_cores(), max_workers, -(-len(job.names) // _FILES_PER_WORKER))
    workspaces = [first, *(Workspace(first.configuration) for _ in range(count - 1))]
    try:
        by_path = {report.path: report for report in _in_parallel(first_look, workspaces, on_checked)}
        check_again(first_look, first, by_path, _open_broken(list(by_path.values()), first) - job.stand_ins.keys())
        for paths in related_files(by_path.values()):
            related = {path: by_path[path] for path in paths}
            if job.fix:
                fix_files(job, first, related)
            prove_fixes(job, first, related)
            by_path |= related
    finally:
        for workspace in workspaces:
            workspace.close()
    reports = list(by_path.values())
    assigned = assign_to_arcs([(each.ownership, {key for key, _ in each.diagnostics if key}) for each in reports])
    for report in reports:
        report.diagnostics = [
            (key, shown) for key, shown in report.diagnostics if not key or key in assigned[report.path]
        ]
    return reports


def _cores() -> int:
    """Count the cores that this process may use, which in a container are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _in_parallel(
    job: Job[Shown], workspaces: Sequence[Workspace], on_checked: Callable[[], None]
) -> list[FileReport[Shown]]:
    idle: queue.SimpleQueue[Workspace] = queue.SimpleQueue()
    for workspace in workspaces:
        for buffer in job.stand_ins.values():
            workspace.put(buffer)
        idle.put(workspace)

    def check(paths: Sequence[str]) -> list[FileReport[Shown]]:
        workspace, reports = idle.get(), []
        try:
            for path in paths:
                reports.append(check_file(workspace, path, job))
                on_checked()
        finally:
            idle.put(workspace)
        return reports

    groups = _by_asset(job, workspaces[0])
    if len(workspaces) == 1:
        checked = list(map(check, groups))
    else:
        pool = ThreadPoolExecutor(len(workspaces))
        try:
            checked = list(pool.map(check, groups))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    by_path = {report.path: report for reports in checked for report in reports}
    return [by_path[path] for path in job.names]


def _by_asset(job: Job[Shown], workspace: Workspace) -> list[list[str]]:
    """Group the files by the asset that they are judged in, its root first. A worker keeps that for the next file."""
    if len(job.names) == 1:
        return [list(job.names)]
    groups: dict[str, list[str]] = {}
    for path, name in job.names.items():
        location = location_of(name)
        root = workspace.analyzer.includers.chain(location, workspace.configuration.settings_for(location))[0]
        group = groups.setdefault(root, [])
        group.insert(0 if root == location else len(group), path)
    return sorted(groups.values(), key=len, reverse=True)


def _open_broken(reports: Sequence[FileReport[Shown]], workspace: Workspace) -> set[str]:
    """Open the included layers that have syntax errors, so that these hide nothing in the rest of their assets."""
    needed = {layer for report in reports for layer in report.layers - {report.path}}
    broken = [report for report in reports if report.is_broken and report.path in needed]
    for report in broken:
        with contextlib.suppress(OSError):  # The file is gone, and its includers will say so.
            workspace.put(workspace.buffers.get(report.path) or read_buffer(report.name))
    return {report.path for report in broken}
