"""`newton-lsp model`: the Newton model that a file builds, as a kinematic tree or as JSON."""

import argparse
import json
import math
import sys
from dataclasses import replace

from rich.console import Console

from newton_lsp.base.findings import Severity
from newton_lsp.cli.arguments import RUN_FLAGS, add_setting_flags, settings_in
from newton_lsp.cli.model_text import print_model
from newton_lsp.cli.one_asset import ask_worker, can_run, placed_rows, request_for, row_json
from newton_lsp.cli.rows import ReportRow
from newton_lsp.cli.terminal import print_concise
from newton_lsp.model.report import Report
from newton_lsp.workspace.configuration import Configuration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--output-format", choices=("text", "json"), default="text")
    parser.add_argument("--replicate", type=_worlds, default=0, metavar="N", help="copy the asset into N worlds")
    parser.add_argument("--collapse-fixed-joints", action="store_true", help="merge bodies that are fixed together")
    parser.add_argument("--simulate", type=_seconds, default=0.0, metavar="SECONDS", help="step the model for so long")
    add_setting_flags(parser, *RUN_FLAGS)


def _worlds(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number of seconds")
    return seconds


def run(arguments: argparse.Namespace) -> int:
    configuration = Configuration(settings_in(arguments))
    if not can_run([arguments.file], configuration):
        return 2
    request = replace(
        request_for(arguments.file, configuration),
        replicate=arguments.replicate,
        collapse=arguments.collapse_fixed_joints,
        simulate=arguments.simulate,
    )
    result = ask_worker(lambda client, show: client.build(request, show))
    rows = list(placed_rows(result.findings, arguments.file, configuration))
    if arguments.output_format == "json":
        print(json.dumps(result.to_json() | {"findings": list(map(row_json, rows))}, indent=2, allow_nan=False))
    else:
        _print(result.report, rows, Console(soft_wrap=True))
    return _exit_status(result.report, rows)


def _exit_status(report: Report | None, rows: list[ReportRow]) -> int:
    outcome = report.simulation.outcome if report and report.simulation else "passed"
    if not report or outcome not in ("passed", "refused") or any(each.severity is Severity.ERROR for each in rows):
        return 1
    return 2 if outcome == "refused" else 0


def _print(report: Report | None, rows: list[ReportRow], console: Console) -> None:
    if report:
        print_model(report, console)
        if rows:
            console.print()
    print_concise(rows, sys.stdout)
    if not report:
        console.print("No model was built.")
