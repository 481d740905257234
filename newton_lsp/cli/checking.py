"""A run of `newton-lsp check`: from paths to reports and an exit status."""

import argparse
import contextlib
import os
import queue
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from newton_lsp.base.files import SUFFIXES, location_of, real_path
from newton_lsp.base.findings import Severity
from newton_lsp.cli.file_check import FileReport, Job, check_file
from newton_lsp.cli.formats import FORMATS
from newton_lsp.cli.terminal import complain, print_summary
from newton_lsp.syntax.signatures import is_binary_layer
from newton_lsp.workers.supervisor import Worker
from newton_lsp.workspace.buffers import read_buffer
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.discovery import layers_under
from newton_lsp.workspace.modeling import NOT_INSTALLED
from newton_lsp.workspace.repeats import repeats
from newton_lsp.workspace.workspace import Workspace

_FILES_PER_WORKER = 8
_MAX_WORKERS = 8
_MAX_PASSES = 3


class CannotRun(Exception):
    pass


def check(arguments: argparse.Namespace, worker: Worker) -> int:
    keys = ("select", "ignore", "target", "physx-version", "profile")
    configuration = Configuration({key: getattr(arguments, key.replace("-", "_")) for key in keys})
    try:
        names, stdin = _inputs(arguments, configuration)
        reports = _reports(names, stdin, arguments, Workspace(configuration, worker))
    except CannotRun as error:
        complain(*error.args)
        return 2
    is_filter = stdin is not None and arguments.fix and not arguments.diff
    if arguments.diff:
        sys.stdout.buffer.writelines(report.diff for report in reports)
    elif stdin is not None and is_filter:
        sys.stdout.buffer.write(next((report.output for report in reports if report.output is not None), stdin))
    stream = sys.stderr if is_filter or arguments.diff else sys.stdout
    sys.stdout.flush()
    if not arguments.diff:
        FORMATS[arguments.output_format](reports, stream)
    if arguments.diff or arguments.output_format in ("full", "concise"):
        print_summary(reports, stream, arguments.diff)
    stream.flush()
    complain(*(f"{report.name}: {report.failure}" for report in reports if report.failure))
    return _status(reports, arguments)


def _status(reports: Sequence[FileReport], arguments: argparse.Namespace) -> int:
    if any(report.failure for report in reports):
        return 2
    failing = (Severity.ERROR, Severity.WARNING) if arguments.strict else (Severity.ERROR,)
    failed = any(entry.severity in failing for report in reports for entry in report.entries)
    return int(failed or any(report.diff for report in reports))


def _reports(
    names: Sequence[str], stdin: bytes | None, arguments: argparse.Namespace, first: Workspace
) -> list[FileReport]:
    if arguments.model and not first.modeler.available:
        raise CannotRun(NOT_INSTALLED)
    fixing = arguments.fix or arguments.diff
    job = Job(frozenset(map(real_path, names)), stdin, fixing, arguments.unsafe_fixes, arguments.diff, arguments.model)
    # Fixes go in turn, since one file's fix changes what its neighbours are judged with. Newton is too large to copy.
    count = 1 if fixing or job.model else min(_cores(), _MAX_WORKERS, -(-len(names) // _FILES_PER_WORKER))
    workspaces = [first, *(Workspace(first.configuration) for _ in range(count - 1))]
    try:
        reports = _in_parallel(names, workspaces, job)
        _check_again(reports, first, job)
    finally:
        for workspace in workspaces:
            workspace.close()
    for report, repeated in zip(reports, repeats([report.claims for report in reports]), strict=True):
        report.entries = [entry for entry in report.entries if entry.origin not in repeated]
    return reports


def _cores() -> int:
    """Those that this process may use, which in a container are fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _check_again(reports: list[FileReport], workspace: Workspace, job: Job) -> None:
    """Check again the files with a layer that was fixed after they were checked, or that OpenUSD could not read."""
    written = {report.path: report.finished for report in reports if report.fixed}
    opened = _open_broken(reports, workspace)
    for _ in range(_MAX_PASSES):
        for index, old in enumerate(reports):
            others = old.layers - {old.path}
            if opened & others or any(written.get(layer, 0) > old.finished for layer in others):
                new = reports[index] = check_file(workspace, old.name, job)
                if new.fixed:
                    written[new.path] = new.finished
                new.fixed += old.fixed
        opened = set()


def _open_broken(reports: Sequence[FileReport], workspace: Workspace) -> set[str]:
    """As in the editor, a syntax error then shows only in its own file, and hides nothing in the rest of the asset."""
    needed = {layer for report in reports for layer in report.layers - {report.path}}
    broken = [report for report in reports if report.is_broken and report.path in needed]
    for report in broken:
        with contextlib.suppress(OSError):  # The file is gone, and its includers will say so.
            workspace.put(workspace.buffers.get(report.path) or read_buffer(report.name))
    return {report.path for report in broken}


def _inputs(arguments: argparse.Namespace, configuration: Configuration) -> tuple[list[str], bytes | None]:
    """The files that no setting excludes, and the text on standard input if that stands for the only one."""
    paths, stdin = arguments.paths or (["-"] if arguments.stdin_filename else ["."]), None
    if "-" in paths or arguments.stdin_filename:
        if paths != ["-"]:
            raise CannotRun("standard input (-, --stdin-filename) cannot be checked together with paths")
        found, stdin = [arguments.stdin_filename or "stdin.usda"], sys.stdin.buffer.read()
        if is_binary_layer(found[0], stdin):
            raise CannotRun("a binary layer cannot be checked from standard input; give its path")
    elif obstacles := [f"{path} {obstacle}" for path in paths if (obstacle := _obstacle(path))]:
        raise CannotRun(*obstacles)
    else:
        found = [
            name for path in paths for name in (layers_under(path, configuration) if os.path.isdir(path) else [path])
        ]
    names: dict[str, str] = {}
    for name in found:
        if not configuration.excludes(location_of(name)):
            names.setdefault(real_path(name), _tidy(name))
    if configuration.errors:
        raise CannotRun(*configuration.errors)
    return list(names.values()), stdin


def _obstacle(path: str) -> str | None:
    if not os.path.exists(path):
        return "does not exist"
    # A careless `--fix *` would otherwise give a USD header to every file in the folder.
    is_layer = os.path.isdir(path) or path.lower().endswith(SUFFIXES)
    return None if is_layer else f"is not a USD layer: its name ends in none of {', '.join(SUFFIXES)}"


def _tidy(name: str) -> str:
    """After a linked folder, `..` does not undo it."""
    tidy = os.path.normpath(name)
    return tidy if real_path(tidy) == real_path(name) else real_path(name)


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
