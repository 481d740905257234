"""`newton-lsp check`: from flags and paths to a printed report and an exit status."""

import argparse
import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from newton_lsp.base.files import is_python, location_of
from newton_lsp.base.findings import Severity
from newton_lsp.cli.arguments import RUN_FLAGS, add_setting_flags, settings_in
from newton_lsp.cli.formats import FORMATS
from newton_lsp.cli.known import Coverage, Recording, hidden_by_baseline, outdated_entries
from newton_lsp.cli.paths import configs_in_roots, files_named, names_by_real_path, path_obstacles, tidy_name
from newton_lsp.cli.rows import ReportRow, row_of
from newton_lsp.cli.statistics import print_statistics, print_statistics_json
from newton_lsp.cli.streams import complain, printable, read_stdin, write_stdout
from newton_lsp.cli.terminal import print_summary
from newton_lsp.syntax.signatures import is_binary_layer
from newton_lsp.workers.stage_client import first_stage_client
from newton_lsp.workspace.baseline import BadBaseline
from newton_lsp.workspace.batch.one_file import FileReport, Job
from newton_lsp.workspace.batch.run import check_files
from newton_lsp.workspace.buffers import buffer_from
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.workspace import Workspace

_NO_LIMIT = 10**9


class CannotRun(Exception):
    pass


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        nargs="*",
        metavar="PATH",
        help="layers, Isaac Lab configs or folders (default: this one), or - for stdin",
    )
    add("--stdin-filename", metavar="PATH", help="the file that the text on standard input stands for")
    add("--output-format", choices=("full", "concise", "json", "github", "sarif"), default="full")
    for flag, summary in (("--select", "report only these"), ("--ignore", "leave these out")):
        add(flag, type=_selectors, action="extend", metavar="CODES", help=f"{summary}: codes, families or names")
    add_setting_flags(parser, "target", *RUN_FLAGS, "physx-version", "profile")
    add("--model", action="store_true", help="also build the Newton model and check that")
    add("--trials", action="store_true", help="also run each asset in its solver; implies --model")
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--unsafe-fixes", action="store_true", help="with --fix or --diff, also those that may change the simulation")
    add("--diff", action="store_true", help="print what --fix would change, and write nothing")
    add("--fix-layer", type=_file_name, metavar="FILE", help="write the fixes to this .usda, as overrides of the asset")
    add("--strict", action="store_true", help="exit with 1 on warnings too")
    add("--statistics", action="store_true", help="count the findings of each rule, in place of listing them")
    add("--baseline", type=_file_name, metavar="FILE", help="report only the findings that this file does not have")
    add("--write-baseline", type=_file_name, metavar="FILE", help="record today's findings as known, and exit with 0")


def run(arguments: argparse.Namespace) -> int:
    overrides = settings_in(arguments)
    if arguments.write_baseline:
        overrides["baseline"] = ""  # Every finding is recorded, known or not.
    if arguments.fix_layer:
        overrides["exclude"] = []  # Layers that are not ours to change are what it is for.
    workspace = Workspace(Configuration(overrides), first_stage_client())
    try:
        return _check(arguments, workspace)
    except (CannotRun, BadBaseline) as error:
        workspace.close()
        complain(*error.args)
        return 2


def _check(arguments: argparse.Namespace, workspace: Workspace) -> int:
    configuration = workspace.configuration
    if arguments.select == []:
        raise CannotRun("--select names no rule, so nothing would be checked; leave it out to run them all")
    if arguments.write_baseline and arguments.diff:
        raise CannotRun("--write-baseline cannot go with --diff, which writes nothing")
    if arguments.fix_layer and arguments.write_baseline:
        raise CannotRun("--fix-layer cannot go with --write-baseline")
    if arguments.fix_layer and not (arguments.fix or arguments.diff):
        raise CannotRun("--fix-layer goes with --fix or --diff")
    with_model = arguments.model or arguments.trials
    if with_model and (obstacle := workspace.model_client.obstacle):
        raise CannotRun(obstacle)
    names, stdin = _inputs(arguments, configuration)
    recording = Recording(arguments.write_baseline) if arguments.write_baseline else None
    stand_ins = {path: buffer_from(name, stdin) for path, name in names.items() if stdin is not None}
    fix = arguments.fix or arguments.diff
    job = Job(names, row_of, stand_ins, fix, arguments.unsafe_fixes, arguments.diff, with_model, arguments.trials)
    if recording or arguments.statistics:
        job = replace(job, limit=_NO_LIMIT)
    if arguments.fix_layer:
        return _check_with_fix_layer(arguments, workspace, job)
    with _progress(len(names)) as advance:
        reports = check_files(job, workspace, advance)
    coverage = Coverage(reports, (arguments.paths or ["."]) if stdin is None else [], configuration)
    if recording:
        remarks = [recording.write(coverage)]
    else:
        baselines = [each for each in configuration.baselines.values() if each]
        remarks = [line for each in baselines for line in outdated_entries(each, coverage)]
        remarks += hidden_by_baseline([row for report in reports for row in report.shown], baselines)
    remarks += dict.fromkeys(report.set_up for report in reports if report.set_up)
    _print(reports, remarks, arguments, stdin)
    complain(*(f"{report.name}: {report.failure}" for report in reports if report.failure))
    return _status(reports, arguments)


def _check_with_fix_layer(arguments: argparse.Namespace, workspace: Workspace, job: Job[ReportRow]) -> int:
    from newton_lsp.cli.fix_layer import check_with_fix_layer  # Other checks start faster without it.
    from newton_lsp.workspace.fix_layer import UnfitFixLayer

    if any(map(is_python, job.names)):
        raise CannotRun("--fix-layer needs the asset's own layer, and not a config")
    if job.stand_ins:
        raise CannotRun("--fix-layer needs the asset as a file, and not on standard input")
    try:
        report, remarks = check_with_fix_layer(job, workspace, tidy_name(arguments.fix_layer))
    except UnfitFixLayer as error:
        raise CannotRun(f"{arguments.fix_layer} {error}") from None
    _print([report], remarks, arguments, None)
    complain(*([f"{report.name}: {report.failure}"] if report.failure else []))
    return _status([report], arguments)


def _print(
    reports: Sequence[FileReport[ReportRow]], remarks: Sequence[str], arguments: argparse.Namespace, stdin: bytes | None
) -> None:
    """Print the report. The remarks follow its summary, or go to standard error if a program reads the report."""
    is_filter = stdin is not None and arguments.fix and not arguments.diff
    if arguments.diff:
        write_stdout(report.diff for report in reports)
    elif stdin is not None and is_filter:
        write_stdout([next((report.output for report in reports if report.output is not None), stdin)])
    stream = sys.stderr if is_filter or arguments.diff else sys.stdout
    is_for_people = arguments.diff or arguments.output_format in ("full", "concise")
    rows = _new_rows(reports)
    if arguments.statistics and arguments.output_format == "json":
        print_statistics_json(rows, stream)
    elif is_for_people and arguments.write_baseline and not arguments.statistics:
        FORMATS[arguments.output_format]([row for row in rows if row.is_unchecked], stream)  # These are not recorded.
    elif not is_for_people or not (arguments.diff or arguments.statistics):
        FORMATS[arguments.output_format](rows, stream)
    aside = stream if is_for_people else sys.stderr
    if arguments.statistics and arguments.output_format != "json":
        print_statistics(rows, aside)
    if is_for_people:
        print_summary(reports, stream, arguments.diff)
    stream.flush()
    for remark in remarks:
        print(printable(remark), file=aside)


def _new_rows(reports: Sequence[FileReport[ReportRow]]) -> list[ReportRow]:
    return [row for report in reports for row in report.shown if not row.is_known]


def _status(reports: Sequence[FileReport[ReportRow]], arguments: argparse.Namespace) -> int:
    if any(report.failure for report in reports):
        return 2
    if arguments.write_baseline:
        return 0
    failing = (Severity.ERROR, Severity.WARNING) if arguments.strict else (Severity.ERROR,)
    failed = any(row.severity in failing for row in _new_rows(reports))
    return int(failed or any(report.diff for report in reports))


def _inputs(arguments: argparse.Namespace, configuration: Configuration) -> tuple[dict[str, str], bytes | None]:
    """Return the names of the files to check by their real paths, and standard input if that stands for the file."""
    paths, stdin = arguments.paths or (["-"] if arguments.stdin_filename else ["."]), None
    if "-" in paths or arguments.stdin_filename:
        if paths != ["-"]:
            raise CannotRun("standard input (-, --stdin-filename) cannot be checked together with paths")
        found, stdin = [arguments.stdin_filename or "stdin.usda"], read_stdin()
        if is_binary_layer(found[0], stdin):
            raise CannotRun("a binary layer cannot be checked from standard input; give its path")
    elif obstacles := list(path_obstacles(paths, with_configs=True)):
        raise CannotRun(*obstacles)
    else:
        found = files_named(paths, configuration)
        found += configs_in_roots(paths, found, configuration)
    names = names_by_real_path(found, configuration)
    for name in names.values():
        configuration.baseline_for(location_of(name))  # A bad one adds to the errors.
    if configuration.errors:
        raise CannotRun(*configuration.errors)
    return names, stdin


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


def _file_name(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("the file's name is empty")
    return text


def _selectors(text: str) -> list[str]:
    return text.replace(",", " ").split()
