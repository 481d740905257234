"""Prints a tuning: each joint before and after, what stands in the way, and what the trials made of it."""

import math
from collections.abc import Iterator
from typing import TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from newton_lsp.base.counting import count
from newton_lsp.cli.rows import ReportRow, shown_name
from newton_lsp.cli.streams import printable
from newton_lsp.cli.terminal import print_concise
from newton_lsp.cli.trial_text import not_tested
from newton_lsp.physics.dynamics.figures import effort_unit, figure
from newton_lsp.physics.tuning.data import JointTuning, Response
from newton_lsp.workspace.buffers import read_buffer
from newton_lsp.workspace.tuning import Tuned, summary_of

_HEADINGS = ("Stiffness", "Damping", "Armature", "Hz", "Overshoot", "Settles", "Sag")
_UNITS = "Gains are in N·m and radians, or in N and metres. Each figure is the worst over the joint's range."


def print_tuning(tuned: Tuned, rows: list[ReportRow], output: str | None, stream: TextIO) -> None:
    table = Table("Joint", "", box=None, pad_edge=False)
    for heading in _HEADINGS:
        table.add_column(heading, justify="right")
    table.add_column("")
    names = _names([row.prim for row in tuned.joints])
    for row in tuned.joints:
        name = Text(printable(names[row.prim]))
        table.add_row(name, "before" if row.is_changed else "kept", *_cells(row.before, row.turns))
        if row.is_changed:
            table.add_row("", "after", *_cells(row.after, row.turns), style="bold")
    Console(file=stream, width=None if stream.isatty() else 140).print(table)
    print(f"\n{_UNITS}", file=stream)
    for line in (*(each for row in tuned.joints for each in _remarks(row, names[row.prim])), *config_lines(tuned)):
        print(printable(line), file=stream)
    if rows:
        print(file=stream)
        print_concise(rows, stream)
    print(f"\n{summary_of(tuned)}", file=stream)
    if tuned.trials and not tuned.trials.why_not_run:
        for line in not_tested(tuned.trials, with_unfit=False):
            print(printable(line), file=stream)
    if output:
        print(f"Wrote {printable(output)}.", file=stream)
    elif tuned.texts and not tuned.config_edits:
        print("Nothing was written. Name a layer with --output.", file=stream)


def config_lines(tuned: Tuned) -> Iterator[str]:
    """Yield each value to write into a config, with its place."""
    for site, field, literal, is_new in tuned.config_edits:
        document, span = read_buffer(site.layer).document, site.address.span
        line = document.text.position(span.start)[0] + 1 if document and span else 1
        yield f"{shown_name(site.layer)}:{line}: {'add' if is_new else 'write'} {field}={literal}"


def _names(paths: list[str]) -> dict[str, str]:
    """Map each joint's path to its name, or to the whole path if two joints have one name."""
    names = {path: path.rpartition("/")[2] for path in paths}
    return names if len(set(names.values())) == len(names) else {path: path for path in paths}


def _cells(response: Response, turns: bool) -> list[str]:
    seconds = response.settling_time
    return [
        *(figure(number) if number else "-" for number in (*response[:3], response.frequency)),
        "-" if response.overshoot is None else f"{response.overshoot:.0%}",
        "-" if seconds is None else "never" if math.isinf(seconds) else f"{figure(seconds, 2)} s",
        "-" if response.sag is None else _sag(response.sag, turns),
        "shakes" if response.shakes else "",
    ]


def _sag(sag: float, turns: bool) -> str:
    return f"{math.degrees(sag):.1f}°" if turns else f"{sag * 1000:.1f} mm"


def _remarks(row: JointTuning, name: str) -> Iterator[str]:
    unit = effort_unit(row.turns)
    if row.follower_armatures:
        armature = figure(max(row.follower_armatures.values()))
        yield f"The {count(len(row.follower_armatures), 'follower')} of {name} get an armature of up to {armature} too."
    if row.load > row.max_force:
        yield (
            f"{name} cannot hold every pose: gravity asks up to {figure(row.load)} {unit} of it, and its force "
            f"limit is {figure(row.max_force)}. No gain mends that."
        )
