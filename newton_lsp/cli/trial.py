"""`newton-lsp trial`: runs assets in their solver, and prints how each trial went."""

import argparse
import json
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from rich.console import Console
from rich.text import Text

from newton_lsp.base.counting import count
from newton_lsp.base.files import location_of, real_path
from newton_lsp.catalog.engines import Engine
from newton_lsp.cli.arguments import RUN_FLAGS, add_setting_flags, settings_in
from newton_lsp.cli.comparison import comparison_json, print_comparison
from newton_lsp.cli.one_asset import can_run, placed_rows, request_for, row_json
from newton_lsp.cli.paths import configs_in_roots, tidy_name
from newton_lsp.cli.streams import complain, printable
from newton_lsp.cli.trial_text import print_trials
from newton_lsp.model.trials.results import TrialOutcome
from newton_lsp.workers.model_client import ModelClient
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.discovery import layers_under
from newton_lsp.workspace.workspace import Workspace

_PASSED, _FAILED, _NOT_RUN = 0, 1, 2


class _Outcome(NamedTuple):
    status: int
    json: dict[str, Any]
    print: Callable[[], None]
    is_empty: bool = False
    """Whether no trial fits the asset."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files, configs as FILE.py:NAME, or folders")
    parser.add_argument(
        "--engine",
        choices=(*(engine.value for engine in Engine), "both"),
        default=Engine.NEWTON.value,
        help="the engine to run the trials in; both lists what differs between the two instead",
    )
    parser.add_argument("--output-format", choices=("text", "json"), default="text")
    add_setting_flags(parser, *RUN_FLAGS)


def run(arguments: argparse.Namespace) -> int:
    configuration = Configuration(settings_in(arguments))
    assets = _assets(arguments.paths, configuration)
    if not assets:
        complain(*(configuration.errors or [f"there is no asset in {', '.join(arguments.paths)}"]))
        return _NOT_RUN
    if not can_run(assets, configuration, needs_physx=arguments.engine != Engine.NEWTON):
        return _NOT_RUN
    is_one = len(arguments.paths) == 1 and not os.path.isdir(arguments.paths[0])
    client, outcomes = ModelClient(), dict[str, _Outcome]()
    try:
        for number, name in enumerate(assets, 1):
            title = "" if is_one else f"{number}/{len(assets)} {printable(name)}: "
            outcome = outcomes[name] = _try_asset(client, name, title, arguments.engine, configuration)
            if arguments.output_format == "text" and is_one:
                outcome.print()
            elif arguments.output_format == "text" and not outcome.is_empty:
                Console().print(Text(printable(name), "bold underline"), soft_wrap=True)
                outcome.print()
                print(flush=True)
    finally:
        client.close()
    if arguments.output_format == "json":
        reports = [{"path": name, **outcome.json} for name, outcome in outcomes.items()]
        print(json.dumps(reports[0] if is_one else reports, indent=2, allow_nan=False))
    elif not is_one:
        print(_summary(outcomes))
    statuses = {outcome.status for outcome in outcomes.values() if not outcome.is_empty} or {_NOT_RUN}
    return _FAILED if _FAILED in statuses else max(statuses)


def _assets(paths: list[str], configuration: Configuration) -> list[str]:
    """List each named file, and in a folder each layer that is no part of another layer there, once."""
    names, workspace = dict[str, str](), Workspace(configuration)
    try:
        for path in paths:
            found = [path]
            if os.path.isdir(path):
                layers = [
                    each for each in layers_under(path, configuration) if not configuration.excludes(location_of(each))
                ]
                found = [*layers, *configs_in_roots([path], layers, configuration)]
                inside = {real_path(location_of(each)) for each in found}
                found = [each for each in found if inside.isdisjoint(_includers(workspace, location_of(each)))]
            for name in found:
                names.setdefault(real_path(location_of(name)), tidy_name(name))
    finally:
        workspace.close()
    return list(names.values())


def _includers(workspace: Workspace, location: str) -> set[str]:
    chain = workspace.analyzer.includers.chain(location, workspace.configuration.settings_for(location))
    return set(map(real_path, chain)) - {real_path(location)}


def _try_asset(client: ModelClient, name: str, title: str, engine: str, configuration: Configuration) -> _Outcome:
    request = request_for(name, configuration)
    with Console(stderr=True).status(Text(title)) as status:

        def show(step: str) -> None:
            status.update(Text(title + step))

        if engine == "both":
            comparison = client.compare_engines(request, show)
            rows = list(placed_rows(comparison.findings, name, configuration))
            code = (
                _FAILED if comparison.partings or comparison.findings else _PASSED if comparison.compared else _NOT_RUN
            )
            return _Outcome(code, comparison_json(comparison, rows), lambda: print_comparison(comparison, rows))
        report = client.run_trials(request, show, engine=Engine(engine))
    rows, seen = list(placed_rows(report.findings, name, configuration)), {each.outcome for each in report.results}
    code = _FAILED if TrialOutcome.FAILED in seen else _PASSED if TrialOutcome.PASSED in seen else _NOT_RUN
    data = report.to_json() | {"findings": list(map(row_json, rows))}
    return _Outcome(code, data, lambda: print_trials(report, rows), not any(each.fits for each in report.results))


def _summary(outcomes: dict[str, _Outcome]) -> str:
    tried = {name: outcome.status for name, outcome in outcomes.items() if not outcome.is_empty}
    lines = [f"Tried {count(len(tried), 'asset')}: {list(tried.values()).count(_PASSED)} passed."]
    for status, words in ((_FAILED, "Failed"), (_NOT_RUN, "Could not run")):
        if names := [printable(name) for name, each in tried.items() if each == status]:
            lines.append(f"{words}: {', '.join(names)}")
    if empty := len(outcomes) - len(tried):
        lines.append(f"Left out {count(empty, 'file')} in which nothing moves.")
    return "\n".join(lines)
