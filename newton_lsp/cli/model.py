"""`newton-lsp model`: the Newton model that a file builds, as a kinematic tree or as JSON."""

import argparse
import json
import math
import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from rich.console import Console
from rich.text import Text

from newton_lsp.base.files import location_of, real_path, special_kind
from newton_lsp.base.findings import Severity
from newton_lsp.base.settings import CHOICES, Settings
from newton_lsp.catalog.engines import Engine
from newton_lsp.cli.model_text import print_model
from newton_lsp.cli.rows import ReportRow, row_of, shown_name
from newton_lsp.cli.streams import complain
from newton_lsp.cli.terminal import print_concise
from newton_lsp.model.report import Report, Request, Result
from newton_lsp.workers.model_client import NOT_INSTALLED, ModelClient
from newton_lsp.workspace.buffers import Buffer, read_buffer
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.diagnostics import Surroundings, diagnose
from newton_lsp.workspace.ownership import Ownership


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--output-format", choices=("text", "json"), default="text")
    parser.add_argument("--replicate", type=_worlds, default=0, metavar="N", help="copy the asset into N worlds")
    parser.add_argument("--collapse-fixed-joints", action="store_true", help="merge bodies that are fixed together")
    parser.add_argument("--simulate", type=_seconds, default=0.0, metavar="SECONDS", help="step the model for so long")
    parser.add_argument("--solver", choices=CHOICES["solver"], help="the solver to build it for, and to step it with")
    parser.add_argument("--time-step", metavar="SECONDS", help="the step to simulate at, such as 0.002 or 1/240")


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
    model_client = ModelClient()
    configuration = Configuration({"solver": arguments.solver, "time-step": arguments.time_step})
    # A `select` that was written for `check` must not hide why there is no model.
    settings = replace(configuration.settings_for(location_of(arguments.file)), select=None)
    if obstacles := configuration.errors or _obstacles(arguments.file, model_client):
        complain(*obstacles)
        return 2
    try:
        with Console(stderr=True).status("") as status:
            result = model_client.build(_request(arguments, settings), lambda step: status.update(Text(step)))
    finally:
        model_client.close()
    rows = list(_rows(result, settings))
    if arguments.output_format == "json":
        print(json.dumps(result.to_json() | {"findings": list(map(_row_json, rows))}, indent=2, allow_nan=False))
    else:
        _print(result.report, rows, Console(soft_wrap=True))
    return _exit_status(result.report, rows)


def _request(arguments: argparse.Namespace, settings: Settings) -> Request:
    """Make the request. Asking for the Newton model makes Newton a target, whatever else is one."""
    others = [engine for engine in Engine if settings.options.target in (engine, "both")]
    return Request(
        location_of(arguments.file),
        real_path(arguments.file),
        targets=frozenset((Engine.NEWTON, *others)),
        search_paths=settings.options.search_paths,
        options=settings.options,
        replicate=arguments.replicate,
        collapse=arguments.collapse_fixed_joints,
        simulate=arguments.simulate,
    )


def _obstacles(path: str, model_client: ModelClient) -> list[str]:
    if not os.path.exists(path):
        return [f"{path} does not exist"]
    if kind := special_kind(path):
        return [f"{path} is {kind}, not a file"]
    return [] if model_client.available else [NOT_INSTALLED]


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


def _rows(result: Result, settings: Settings) -> Iterator[ReportRow]:
    """Yield the findings at their lines, in whichever layer they are, with severities and suppressions applied."""
    for layer in dict.fromkeys(finding.site.layer for finding in result.findings):
        try:
            buffer = read_buffer(layer)
        except OSError:
            # A layer inside a package has no file of its own.
            buffer = Buffer(layer, layer, None)
        own = [replace(finding, related=()) for finding in result.findings if finding.site.layer == layer]
        alone = Surroundings(document=lambda _: None, excluded=lambda _: False, ownership=Ownership(buffer.path))
        for diagnostic in diagnose(buffer, own, settings, alone, was_checked=lambda _: False):
            yield row_of(shown_name(layer), buffer.document, diagnostic)


def _row_json(row: ReportRow) -> dict[str, Any]:
    place = {"path": row.place.path, "line": row.place.line, "column": row.place.column}
    return place | {"code": row.code, "severity": row.severity, "message": row.message, "prim": row.prim}
