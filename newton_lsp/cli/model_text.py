"""A Newton model for the terminal: the kinematic tree, the totals and the table of deformables."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Console
from rich.table import Table
from rich.text import Text

from newton_lsp.base.counting import count
from newton_lsp.base.groups import Groups
from newton_lsp.model.report import Limit, ModelJoint, Report, runs
from newton_lsp.physics.dynamics.figures import figure

_WORLD = -1


def print_model(report: Report, console: Console) -> None:
    """Print the model. Everything from the file goes through Text, which rich does not read as markup."""
    for line in _tree(report):
        console.print(line)
    console.print(_totals(report))
    if report.deformables:
        console.print("", _deformables(report), sep="")
    if report.simulation and report.simulation.outcome == "passed":
        console.print(Text.assemble(("\nSimulation passed. ", "bold green"), report.simulation.message))


class _Edge(NamedTuple):
    joint: ModelJoint | None
    body: int


def _tree(report: Report) -> Iterator[Text]:
    """Draw one world. A cable's segments make one line, and a joint that reaches a body again closes a loop."""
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
    """Return the edges below each body, and the one under which each body is drawn. `heads` folds cables together."""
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


def _body_line(report: Report, segments: tuple[int, ...], joint: ModelJoint | None, closes: bool, cable: bool) -> Text:
    body = report.bodies[segments[0]]
    facts = [f"{figure(sum(report.bodies[index].mass for index in segments))} kg"]
    if cable:
        facts.append(count(len(segments), "segment"))
    if body.kinematic:
        facts.append("kinematic")
    name = _name(body.prim or body.label)
    line = Text(f"↺ {name}", "dim") if closes else Text.assemble((name, "bold"), " ", " · ".join(facts))
    if joint is None:
        return line.append("  no joint", "dim")
    authored = f"{_name(joint.prim)} " if joint.prim and joint.prim != body.prim else ""
    travel = [_travel(limit) for limit in joint.limits]
    if set(travel) == {"free"}:
        travel = []
    details = [joint.type, f"{joint.dof} DOF", *travel]
    if joint.leader:
        details.append(f"follows {_name(joint.leader)}")
    return line.append(f"  {authored}", "cyan").append(" · ".join(details), "dim")


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _travel(limit: Limit) -> str:
    if limit.lower is None and limit.upper is None:
        return "free"
    unit = "°" if limit.angular else ""
    lower = "-∞" if limit.lower is None else f"{limit.lower:.4g}{unit}"
    upper = "∞" if limit.upper is None else f"{limit.upper:.4g}{unit}"
    return f"{lower} to {upper}"


def _totals(report: Report) -> Text:
    counts = [count(len(report.joints), "joint"), count(len(report.shapes), "shape")]
    if report.worlds > 1:
        counts.append(count(report.worlds, "world"))
    built = f"  (Newton {report.newton} on {report.device})"
    return Text.assemble((str(report.totals), "bold"), " · ", " · ".join(counts), (built, "dim"))


def _deformables(report: Report) -> Table:
    table = Table(box=None, pad_edge=False)
    for heading in ("Deformable", "Label", "World", "Ranges"):
        table.add_column(heading, overflow="fold")
    for row in report.deformables:
        ranges = "  ".join(f"{name} {span}" for name, span in row.ranges.items())
        table.add_row(*map(Text, (f"{row.family} {row.index}", row.label, str(row.world), ranges)))
        if len(row.members) > 1:
            for member in row.members:
                table.add_row(*map(Text, ("", f"  {member.prim}", "", f"bodies {runs(member.bodies)}")), style="dim")
    return table
