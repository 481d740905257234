"""`newton-lsp trial`: runs a file in its solver, and prints how each trial went."""

import argparse
import json
import sys

from rich.console import Console
from rich.table import Table
from rich.text import Text

from newton_lsp.base.counting import count
from newton_lsp.catalog.engines import Engine
from newton_lsp.cli.arguments import RUN_FLAGS, add_setting_flags
from newton_lsp.cli.comparison import comparison_json, print_comparison
from newton_lsp.cli.one_asset import ask_worker, configuration_for, placed_rows, request_for, row_json
from newton_lsp.cli.rows import ReportRow
from newton_lsp.cli.streams import printable
from newton_lsp.cli.terminal import print_concise
from newton_lsp.model.trials.results import TrialOutcome, TrialReport
from newton_lsp.workspace.configuration import Configuration

_STYLES = {TrialOutcome.PASSED: "bold green", TrialOutcome.FAILED: "bold red", TrialOutcome.SKIPPED: "dim"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument(
        "--engine",
        choices=(*(engine.value for engine in Engine), "both"),
        default=Engine.NEWTON.value,
        help="the engine to run the trials in; both lists what differs between the two instead",
    )
    parser.add_argument("--output-format", choices=("text", "json"), default="text")
    add_setting_flags(parser, *RUN_FLAGS)


def run(arguments: argparse.Namespace) -> int:
    configuration = configuration_for(arguments, needs_physx=arguments.engine != Engine.NEWTON)
    if configuration is None:
        return 2
    return _compare(arguments, configuration) if arguments.engine == "both" else _run_trials(arguments, configuration)


def _compare(arguments: argparse.Namespace, configuration: Configuration) -> int:
    request = request_for(arguments.file, configuration)
    comparison = ask_worker(lambda client, show: client.compare_engines(request, show))
    rows = list(placed_rows(comparison.findings, arguments.file, configuration))
    if arguments.output_format == "json":
        print(json.dumps(comparison_json(comparison, rows), indent=2, allow_nan=False))
    else:
        print_comparison(comparison, rows)
    if comparison.partings or comparison.findings:
        return 1
    return 0 if comparison.compared else 2


def _run_trials(arguments: argparse.Namespace, configuration: Configuration) -> int:
    request, engine = request_for(arguments.file, configuration), Engine(arguments.engine)
    report = ask_worker(lambda client, show: client.run_trials(request, show, engine=engine))
    rows = list(placed_rows(report.findings, arguments.file, configuration))
    if arguments.output_format == "json":
        print(json.dumps(report.to_json() | {"findings": list(map(row_json, rows))}, indent=2, allow_nan=False))
    else:
        _print(report, rows)
    outcomes = {result.outcome for result in report.results}
    if TrialOutcome.FAILED in outcomes:
        return 1
    return 0 if TrialOutcome.PASSED in outcomes else 2


def _print(report: TrialReport, rows: list[ReportRow]) -> None:
    table = Table("Trial", "Result", "Detail", box=None, pad_edge=False)
    for result in report.results:
        outcome = Text(result.outcome, _STYLES[result.outcome])
        table.add_row(result.trial.title(), outcome, Text(printable(result.detail), overflow="fold"))
    Console(width=None if sys.stdout.isatty() else 120).print(table)
    if rows:
        print()
        print_concise(rows, sys.stdout)
    print()
    if report.set_up:
        print(report.set_up)
    if report.needs:
        contacts, constraints = (
            count(report.needs.contacts, "contact"),
            count(report.needs.constraint_rows, "constraint row"),
        )
        print(f"A step needed at most {contacts} and {constraints}.")
    print(f"{report.tally}.")
