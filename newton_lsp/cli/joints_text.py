"""The table of `newton-lsp joints` for the terminal."""

import math
from collections import Counter

from rich.cells import cell_len

from newton_lsp.base.counting import count
from newton_lsp.cli.streams import printable
from newton_lsp.physics.dynamics.data import DofDynamics
from newton_lsp.physics.dynamics.figures import figure, milliseconds, travel
from newton_lsp.physics.dynamics.joint import JointTable
from newton_lsp.physics.joints.axes import ONE_AXIS

_HEADINGS = ("Joint", "Inertia", "Load", "Max force", "Stiffness", "Damping", "Hz", "ζ", "Start", "Limits", "")
_NUMBERS = range(1, 9)
"""The columns that are aligned to the right."""
_UNITS = "Numbers are in kg·m², N·m and radians, or in kg, N and metres for a joint that slides."
_UNKNOWN = "?"


def joints_text(table: JointTable) -> str:
    if not table.rows:
        return "No joint of this asset can move."
    names = Counter(_name(path) for path in {each.prim for each in table.rows})
    rows = [_HEADINGS, *(_cells(each, is_name_unique=names[_name(each.prim)] == 1) for each in table.rows)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(_padded, row, widths, range(len(row)))).rstrip() for row in rows]
    judged = f"{table.stepping.solver} at a step of {milliseconds(table.stepping.seconds)}" if table.stepping else None
    total = count(len(table.rows), "degree", "degrees")
    notes = [f"{total} of freedom at the start pose, for {judged or table.engine.label}.", _UNITS]
    if any(each.coupled_load != each.load for each in table.rows):
        notes.append("The inertia and the load of a leader include those of its followers.")
    if any(each.load is None for each in table.rows):
        notes.append(f"{_UNKNOWN} is unknown: the joint closes a loop, or a layer or link is missing.")
    return "\n".join([*lines, "", *notes])


def _cells(dynamics: DofDynamics, is_name_unique: bool) -> tuple[str, ...]:
    controls = dynamics.controls
    name = _name(dynamics.prim) if is_name_unique else dynamics.prim
    if controls.axis not in ONE_AXIS.values():
        name += f" {controls.axis}"
    known = dynamics.effective_inertia, dynamics.effective_load
    optional = (controls.max_force, dynamics.stiffness, dynamics.damping, dynamics.natural_frequency)
    is_limited = math.isfinite(controls.lower) or math.isfinite(controls.upper)
    notes = [f"follows {_name(dynamics.leader)}"] if dynamics.leader else []
    if dynamics.instability:
        notes.append(f"diverges above {milliseconds(dynamics.instability.stable_step, 2)}")
    return (
        printable(name),
        *(_UNKNOWN if number is None else figure(number) for number in known),
        *map(_optional, optional),
        "0" if dynamics.damping_ratio == 0 else _optional(dynamics.damping_ratio, 2),
        _UNKNOWN if math.isnan(controls.start) else travel(controls.start, controls.turns),
        f"{travel(controls.lower, controls.turns)} to {travel(controls.upper, controls.turns)}" if is_limited else "-",
        printable(", ".join(notes)),
    )


def _optional(number: float | None, digits: int = 3) -> str:
    if number and math.isnan(number):
        return _UNKNOWN
    return figure(number, digits) if number and math.isfinite(number) else "-"


def _padded(cell: str, width: int, column: int) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if column in _NUMBERS else cell + padding


def _name(path: str) -> str:
    return path.rpartition("/")[2]
