"""A run of `newton-lsp check`: from paths to reports and an exit status."""

import argparse
import contextlib
import os
import queue
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from newton_lsp.cli.file_check import FileReport, Job, check_file
from newton_lsp.cli.formats import FORMATS
from newton_lsp.cli.terminal import print_summary
from newton_lsp.files import location_of, real_path
from newton_lsp.findings import Severity
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.discovery import layers_under
from newton_lsp.workspace.modeling import NOT_INSTALLED
from newton_lsp.workspace.supervisor import Worker
from newton_lsp.workspace.workspace import Workspace

_FILES_PER_WORKER = 8
_MAX_WORKERS = 8


class CannotRun(Exception):
    pass


def check(arguments: argparse.Namespace, worker: Worker) -> int:
    try:
        reports = _reports(arguments, worker)
    except CannotRun as error:
        for line in error.args:
            print(f"newton-lsp: {line}", file=sys.stderr)
        return 2
    if arguments.diff:
        sys.stdout.buffer.writelines(report.diff for report in reports)
    elif arguments.fix and reports and reports[0].output is not None:
        sys.stdout.buffer.write(reports[0].output)
        FORMATS[arguments.output_format](reports, sys.stderr)
    else:
        FORMATS[arguments.output_format](reports, sys.stdout)
    sys.stdout.flush()
    if arguments.diff or arguments.output_format in ("full", "concise"):
        piped = arguments.diff or any(report.output is not None for report in reports)
        print_summary(reports, sys.stderr if piped else sys.stdout, arguments.diff)
    for report in reports:
        if report.failure:
            print(f"newton-lsp: {report.name}: {report.failure}", file=sys.stderr)
    return _status(reports, arguments)


def _status(reports: Sequence[FileReport], arguments: argparse.Namespace) -> int:
    if any(report.failure for report in reports):
        return 2
    failing = (Severity.ERROR, Severity.WARNING) if arguments.strict else (Severity.ERROR,)
    failed = any(entry.severity in failing for report in reports for entry in report.entries)
    return int(failed or any(report.diff for report in reports))


def _reports(arguments: argparse.Namespace, worker: Worker) -> list[FileReport]:
    keys = ("select", "ignore", "target", "physx-version", "profile")
    configuration = Configuration({key: getattr(arguments, key.replace("-", "_")) for key in keys})
    names, stdin = _inputs(arguments, configuration)
    for name in names:
        configuration.settings_for(location_of(name))
    if configuration.problems:
        raise CannotRun(*configuration.problems)
    first = Workspace(configuration, worker)
    if arguments.model and not first.modeler.available:
        raise CannotRun(NOT_INSTALLED)
    fixing = arguments.fix or arguments.diff
    job = Job(frozenset(map(real_path, names)), stdin, fixing, arguments.unsafe_fixes, arguments.diff, arguments.model)
    # Fixes go in turn, since one file's fix changes what its neighbours are judged with.
    count = 1 if fixing else min(os.cpu_count() or 1, _MAX_WORKERS, -(-len(names) // _FILES_PER_WORKER))
    workspaces = [first, *(Workspace(configuration) for _ in range(count - 1))]
    try:
        reports = _in_parallel(names, workspaces, job)
        for _ in range(3 if fixing and not arguments.diff and len(names) > 1 else 0):
            if not _fix_again(reports, first, job):
                break
        return reports
    finally:
        for workspace in workspaces:
            workspace.close()


def _fix_again(reports: list[FileReport], workspace: Workspace, job: Job) -> bool:
    """Check again the files with a layer that was fixed after they were checked. True if there were any."""
    written = {report.path: report.finished for report in reports if report.fixed}
    stale = [
        index
        for index, report in enumerate(reports)
        if any(written.get(layer, 0) > report.finished for layer in report.layers)
    ]
    for index in stale:
        fixed = reports[index].fixed
        reports[index] = check_file(workspace, reports[index].name, job)
        reports[index].fixed += fixed
    return bool(stale)


def _inputs(arguments: argparse.Namespace, configuration: Configuration) -> tuple[list[str], bytes | None]:
    paths = arguments.paths or (["-"] if arguments.stdin_filename else ["."])
    if "-" in paths or arguments.stdin_filename:
        if paths != ["-"]:
            raise CannotRun("standard input (-, --stdin-filename) cannot be checked together with paths")
        return [arguments.stdin_filename or "stdin.usda"], sys.stdin.buffer.read()
    if missing := [path for path in paths if not os.path.exists(path)]:
        raise CannotRun(*(f"{path} does not exist" for path in missing))
    names: dict[str, str] = {}
    for path in paths:
        for name in layers_under(path, configuration) if os.path.isdir(path) else [path]:
            if not configuration.excludes(location_of(name)):
                names.setdefault(real_path(name), os.path.normpath(name))
    return list(names.values()), None


def _in_parallel(names: Sequence[str], workspaces: Sequence[Workspace], job: Job) -> list[FileReport]:
    idle: queue.SimpleQueue[Workspace] = queue.SimpleQueue()
    for workspace in workspaces:
        idle.put(workspace)

    def run(name: str) -> FileReport:
        workspace = idle.get()
        try:
            return check_file(workspace, name, job)
        finally:
            idle.put(workspace)
            advance()

    with _progress(len(names)) as advance:
        if len(workspaces) == 1:
            return [run(name) for name in names]
        pool = ThreadPoolExecutor(len(workspaces))
        try:
            return list(pool.map(run, names))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@contextlib.contextmanager
def _progress(total: int) -> Iterator[Callable[[], None]]:
    if total < 2 or not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    with Progress("Checking", BarColumn(), MofNCompleteColumn(), console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=total)
        yield lambda: bar.advance(task)
