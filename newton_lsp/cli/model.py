"""`newton-lsp model`: the Newton model that a file builds, as a kinematic tree or as JSON."""

import argparse
import json
import math
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from newton_lsp.files import is_binary_layer, location_of, real_path, special_kind
from newton_lsp.findings import Finding, Severity
from newton_lsp.model.groups import Groups
from newton_lsp.model.report import Joint, Limit, Report, Request, Result, counted, figure, runs
from newton_lsp.syntax.decoding import decode
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.locate import locate
from newton_lsp.workspace.modeling import NOT_INSTALLED, Modeler

_WORLD = -1
_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.INFO: "blue", Severity.HINT: "dim"}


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
    modeler, errors = Modeler(), Console(stderr=True)
    if obstacle := _obstacle(arguments.file, modeler):
        print(f"newton-lsp: {obstacle}", file=sys.stderr)
        return 2
    request = Request(
        location_of(arguments.file),
        real_path(arguments.file),
        targets=frozenset({"newton"}),
        replicate=arguments.replicate,
        collapse=arguments.collapse_fixed_joints,
        simulate=arguments.simulate,
    )
    try:
        with errors.status("") as status:
            result = modeler.build(request, lambda step: status.update(Text(step)))
    finally:
        modeler.close()
    if arguments.output_format == "json":
        findings = [_finding_json(finding) for finding in result.findings]
        print(json.dumps(result.to_json() | {"findings": findings}, indent=2, allow_nan=False))
    else:
        _print(result, Console(soft_wrap=True))
    return _exit_status(result)


def _obstacle(path: str, modeler: Modeler) -> str | None:
    if not os.path.exists(path):
        return f"{path} does not exist"
    if kind := special_kind(path):
        return f"{path} is {kind}, not a file"
    return None if modeler.available else NOT_INSTALLED


def _exit_status(result: Result) -> int:
    if result.report is None or any(finding.severity is Severity.ERROR for finding in result.findings):
        return 1
    return 2 if result.report.simulation and result.report.simulation.outcome == "refused" else 0


def _print(result: Result, console: Console) -> None:
    """Everything from the file goes through Text, which rich does not read as markup."""
    if report := result.report:
        for line in _tree(report):
            console.print(line)
        console.print(_totals(report))
        if report.deformables:
            console.print("", _deformables(report), sep="")
        if report.simulation and report.simulation.outcome == "passed":
            console.print(Text.assemble(("\nSimulation passed. ", "bold green"), report.simulation.message))
        if result.findings:
            console.print()
    for finding in result.findings:
        data = _finding_json(finding)
        place = ":".join(str(data[key]) for key in ("path", "line", "column") if data[key])
        message = "".join(char if char.isprintable() else " " for char in finding.message)
        label = (f"{finding.severity} {finding.code}", _STYLES[finding.severity])
        console.print(Text.assemble((place, "bold"), ": ", label, " ", message))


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


def _finding_json(finding: Finding) -> dict[str, Any]:
    """`line` and `column` count from 1, and are None in a binary layer."""
    document = _document(finding.site.layer)
    span = locate(document, finding.site.address) if document else None
    line, column = (n + 1 for n in document.text.position(span.start if span else 0)) if document else (None, None)
    path = Path(finding.site.layer)
    return {
        "path": str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path),
        "line": line,
        "column": column,
        "code": finding.code,
        "severity": str(finding.severity),
        "message": finding.message,
        "prim": finding.prim,
    }


@cache
def _document(path: str) -> Document | None:
    try:
        data = Path(path).read_bytes()
    except OSError:
        return None
    return None if is_binary_layer(path, data) else Document.parse(decode(data).text)
