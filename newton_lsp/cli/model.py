"""`newton-lsp model`: the Newton model that a file builds, as a kinematic tree or as JSON."""

import argparse
import json
import math
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from newton_lsp.cli.file_check import Entry, FileReport, entry_of, shown_name
from newton_lsp.cli.terminal import print_concise, printable
from newton_lsp.files import location_of, real_path, special_kind
from newton_lsp.findings import Severity
from newton_lsp.model.groups import Groups
from newton_lsp.model.report import Joint, Limit, Report, Request, Result, counted, figure, runs
from newton_lsp.settings import Settings
from newton_lsp.workspace.buffers import Buffer, read_buffer
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.diagnostics import Surroundings, diagnose
from newton_lsp.workspace.modeling import NOT_INSTALLED, Modeler

_WORLD = -1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE")
    parser.add_argument("--output-format", choices=("text", "json"), default="text")
    parser.add_argument("--replicate", type=_worlds, default=0, metavar="N", help="copy the asset into N worlds")
    parser.add_argument("--collapse-fixed-joints", action="store_true", help="merge bodies that are fixed together")
    parser.add_argument("--simulate", type=_seconds, default=0.0, metavar="SECONDS", help="step the model for so long")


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
    modeler, configuration = Modeler(), Configuration()
    # A `select` that was written for `check` must not hide why there is no model.
    settings = replace(configuration.settings_for(location_of(arguments.file)), select=None)
    if obstacles := configuration.problems or _obstacles(arguments.file, modeler):
        print(*(f"newton-lsp: {printable(obstacle)}" for obstacle in obstacles), sep="\n", file=sys.stderr)
        return 2
    try:
        with Console(stderr=True).status("") as status:
            result = modeler.build(_request(arguments, settings), lambda step: status.update(Text(step)))
    finally:
        modeler.close()
    entries = list(_entries(result, settings))
    if arguments.output_format == "json":
        print(json.dumps(result.to_json() | {"findings": list(map(_entry_json, entries))}, indent=2, allow_nan=False))
    else:
        _print(result.report, entries, Console(soft_wrap=True))
    return _exit_status(result.report, entries)


def _request(arguments: argparse.Namespace, settings: Settings) -> Request:
    """Asking for the Newton model makes Newton a target, whatever else is one."""
    physx = settings.options.target in ("physx", "both")
    return Request(
        location_of(arguments.file),
        real_path(arguments.file),
        targets=frozenset(("newton", "physx") if physx else ("newton",)),
        search_paths=settings.options.search_paths,
        replicate=arguments.replicate,
        collapse=arguments.collapse_fixed_joints,
        simulate=arguments.simulate,
    )


def _obstacles(path: str, modeler: Modeler) -> list[str]:
    if not os.path.exists(path):
        return [f"{path} does not exist"]
    if kind := special_kind(path):
        return [f"{path} is {kind}, not a file"]
    return [] if modeler.available else [NOT_INSTALLED]


def _exit_status(report: Report | None, entries: list[Entry]) -> int:
    outcome = report.simulation.outcome if report and report.simulation else "passed"
    if not report or outcome not in ("passed", "refused") or any(each.severity is Severity.ERROR for each in entries):
        return 1
    return 2 if outcome == "refused" else 0


def _print(report: Report | None, entries: list[Entry], console: Console) -> None:
    """Everything from the file goes through Text, which rich does not read as markup."""
    if report:
        for line in _tree(report):
            console.print(line)
        console.print(_totals(report))
        if report.deformables:
            console.print("", _deformables(report), sep="")
        if report.simulation and report.simulation.outcome == "passed":
            console.print(Text.assemble(("\nSimulation passed. ", "bold green"), report.simulation.message))
        if entries:
            console.print()
    print_concise([FileReport("", "", entries)], sys.stdout)
    if not report:
        console.print("No model was built.")


class _Edge(NamedTuple):
    joint: Joint | None
    body: int


def _tree(report: Report) -> Iterator[Text]:
    """One world. A cable's segments make one line, and a joint that reaches a body again closes a loop."""
    cables = {body: member.bodies for curve in report.curves for member in curve.members for body in member.bodies}
    below, owners = _edges(report, {body: segments[0] for body, segments in cables.items()})
    if not owners:
        return
    yield Text("world" if report.worlds == 1 else f"world 0 of {report.worlds}", "bold")
    # A stack instead of rich's Tree, which drops the text of a chain that is deeper than the terminal is wide.
    pending = [(edge, "", edge is below[_WORLD][-1]) for edge in reversed(below[_WORLD])]
    while pending:
        edge, indent, last = pending.pop()
        closes = owners[edge.body] is not edge
        line = _body_line(report, cables.get(edge.body, (edge.body,)), edge.joint, closes, edge.body in cables)
        yield Text.assemble((indent + ("└─ " if last else "├─ "), "dim"), line)
        children = [] if closes else below[edge.body]
        pending += [(child, indent + ("   " if last else "│  "), child is children[-1]) for child in reversed(children)]
    yield Text()


def _edges(report: Report, heads: dict[int, int]) -> tuple[dict[int, list[_Edge]], dict[int, _Edge]]:
    """The edges below each body, and the one under which each body is drawn. `heads` folds cables together."""
    below: dict[int, list[_Edge]] = defaultdict(list)
    owners: dict[int, _Edge] = {}
    trees: Groups[int] = Groups()
    for joint in sorted(report.joints, key=lambda joint: joint.articulation is None):
        parent, child = (heads.get(body, body) for body in (joint.parent, joint.child))
        junction = joint.type == "rod" and child in owners
        if joint.world <= 0 and parent != child and not junction:
            below[parent].append(edge := _Edge(joint, child))
            if child not in owners and trees.join(parent, child):
                owners[child] = edge
    for index, body in enumerate(report.bodies):
        if body.world <= 0 and heads.get(index, index) == index and index not in owners:
            owners[index] = _Edge(None, index)
            below[_WORLD].append(owners[index])
    return below, owners


def _body_line(report: Report, segments: tuple[int, ...], joint: Joint | None, closes: bool, cable: bool) -> Text:
    body = report.bodies[segments[0]]
    facts = [f"{figure(sum(report.bodies[index].mass for index in segments))} kg"]
    facts += [counted(len(segments), "segment")] * cable + ["kinematic"] * body.kinematic
    name = _name(body.prim or body.label)
    line = Text(f"↺ {name}", "dim") if closes else Text.assemble((name, "bold"), " ", " · ".join(facts))
    if joint is None:
        return line.append("  no joint", "dim")
    authored = f"{_name(joint.prim)} " if joint.prim and joint.prim != body.prim else ""
    travel = (
        [_travel(limit) for limit in joint.limits] if any(_travel(limit) != "free" for limit in joint.limits) else []
    )
    return line.append(f"  {authored}", "cyan").append(" · ".join([joint.type, f"{joint.dof} DOF", *travel]), "dim")


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _travel(limit: Limit) -> str:
    if limit.lower is None and limit.upper is None:
        return "free"
    unit = "°" if limit.angular else ""
    lower, upper = ("∞" if bound is None else f"{bound:.4g}{unit}" for bound in (limit.lower, limit.upper))
    return f"{'-' * (limit.lower is None)}{lower} to {upper}"


def _totals(report: Report) -> Text:
    counts = [counted(len(report.joints), "joint"), counted(len(report.shapes), "shape")]
    counts += [counted(report.worlds, "world")] * (report.worlds > 1)
    built = f"  (Newton {report.newton} on {report.device})"
    return Text.assemble((str(report.totals), "bold"), " · ", " · ".join(counts), (built, "dim"))


def _deformables(report: Report) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in ("Deformable", "Label", "World", "Ranges"):
        table.add_column(heading, overflow="fold")
    for row in report.deformables:
        ranges = "  ".join(f"{name} {span}" for name, span in row.ranges.items())
        table.add_row(*map(Text, (f"{row.family} {row.index}", row.label, str(row.world), ranges)))
        for member in row.members if len(row.members) > 1 else ():
            table.add_row(*map(Text, ("", f"  {member.prim}", "", f"bodies {runs(member.bodies)}")), style="dim")
    return table


def _entries(result: Result, settings: Settings) -> Iterator[Entry]:
    """The findings at their lines, in whichever layer they are, with severities and suppressions applied."""
    for layer in dict.fromkeys(finding.site.layer for finding in result.findings):
        try:
            buffer = read_buffer(layer)
        except OSError:
            # A layer inside a package has no file of its own.
            buffer = Buffer(layer, layer, None)
        own = [replace(finding, related=()) for finding in result.findings if finding.site.layer == layer]
        alone = Surroundings(document=lambda _: None, excluded=lambda _: False)
        for diagnostic in diagnose(buffer, (), own, settings, alone, was_checked=lambda _: False):
            yield entry_of(shown_name(layer), buffer.document, diagnostic)


def _entry_json(entry: Entry) -> dict[str, Any]:
    place = {"path": entry.place.path, "line": entry.place.line, "column": entry.place.column}
    return place | {"code": entry.code, "severity": entry.severity, "message": entry.message, "prim": entry.prim}
