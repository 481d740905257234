"""Renders the engine tables as the support matrix. `python -m newton_lsp.catalog.support_page FILE` writes it out."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.imports import IgnoredRow, ImportRow
from newton_lsp.catalog.load import load_catalog
from newton_lsp.catalog.solvers import SOLVERS, Solver
from newton_lsp.catalog.units import unit_label

_INTRODUCTION = """\
<!-- Generated from schemas/engines by `make docs`. -->

# What engines and solvers support

A value reaches the simulation in two steps: Newton's importer reads it into the model, and a solver then uses it or
not. Name your solver and resolvers in the [settings](settings.md#solver-time-step-and-resolvers), and each value that
is lost on the way gets a finding.

`tests/engines/newton` authors each attribute below on a small rig, and reads it back from Newton's model. It then steps
the rig in each solver with and without the value, on a CPU, and compares the motion. `make test` leaves out Kamino and
Steel, whose kernels are slow to compile; `make test-engines` runs them too. `probes.py` there lists the cells that are
not observed, each with its place in Newton's source.

`tests/engines/physx`, which `make test-engines` runs, does the same for PhysX's table in ovphysx 0.6 and 0.7, on a CPU.
It names the rows that it cannot observe, each with its source."""
_IMPORTER = """\
## What Newton imports

Where several attributes are authored, the first of the `newton-resolvers` to find one wins; they are listed in the
default order. `*` stands for the axis. Degrees become radians, but lengths and masses are taken as metres and
kilograms, whatever units the stage has."""


def support_page() -> str:
    rows = list(Engine.NEWTON.imports.values())
    sections = [_INTRODUCTION, *_solver_section([row for row in rows if row.without]), _IMPORTER]
    header = ("Quantity", "On", "Attribute", "Unit", "Needs")
    sections.append(_table(header, (line for row in rows for line in _import_lines(row))))
    sections += _physx_sections()
    for engine in Engine:
        if engine.table.ignored:
            lines = map(_ignored_line, engine.table.ignored)
            sections += [f"## What {engine.label} ignores", _table(("Attribute", "Where", "So"), lines)]
        if shapes := engine.table.ignored_colliders:
            sections.append(f"{engine.label} makes no rigid collider of {', '.join(f'`{name}`' for name in shapes)}.")
    return "\n\n".join(sections) + "\n"


def _physx_sections() -> Iterator[str]:
    table = Engine.PHYSX.table
    yield "## What PhysX reads"
    yield "Beside UsdPhysics and its own schemas, it reads these:"
    yield _table(("API", "Attributes"), ((f"`{api}`", _names(names)) for api, names in table.reads.items()))
    yield "A joint of an articulation takes each quantity from the first of these that is set:"
    orders = ((quantity, _names(row.attribute for row in rows)) for quantity, rows in table.precedence.items())
    yield _table(("Quantity", "Attributes"), orders)
    for version, apis in table.dropped_apis.items():
        yield f"Version {version} no longer has {_names(apis)}."


def _names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _solver_section(rows: Sequence[ImportRow]) -> Iterator[str]:
    rigid = [solver for solver in SOLVERS.values() if "rigid bodies" in solver.simulates]
    yield "## What Newton's solvers simulate"
    kinds = ((f"`{each.name}`", f"`{each.class_name}`", ", ".join(each.simulates)) for each in SOLVERS.values())
    yield _table(("`solver`", "Class", "Simulates"), kinds)
    cells = ((row.quantity, *(_cell(row, solver) for solver in rigid)) for row in rows)
    yield _table(("Quantity", *(solver.class_name.removeprefix("Solver") for solver in rigid)), cells)
    yield "An option is an argument that the solver needs for it:"
    options = (
        (row.quantity, SOLVERS[name].class_name, f"`{row.options[name]}`") for row in rows for name in row.options
    )
    yield _table(("Quantity", "Solver", "Option"), options)


def _cell(row: ImportRow, solver: Solver) -> str:
    if solver.name in row.refused_by:
        return "refuses"
    if solver.name in row.ignored_by:
        return "no"
    exceptions = [prim_type for prim_type, solvers in row.ignored_on.items() if solver.name in solvers]
    answer = "option" if solver.name in row.options else "yes"
    return f"{answer}, not on {_prims(exceptions)}" if exceptions else answer


def _import_lines(row: ImportRow) -> Iterator[Sequence[str]]:
    for name in row.attributes:
        resolver = row.resolver_for(name)
        needs = f"`{resolver.class_name}`" if resolver and not resolver.is_default else ""
        heading = (row.quantity, _prims(row.on)) if name == row.attributes[0] else ("", "")
        yield *heading, f"`{name}`", _unit(name, row), needs


def _unit(name: str, row: ImportRow) -> str:
    """Spell the attribute's unit on the row's prims, with both forms where an axis may turn or slide."""
    catalog = load_catalog()
    declared = catalog.declarations(name.replace("*", "axis"))
    fitting = [prop for prop in declared if prop.schema in row.on or "Joint" in prop.schema] or declared[:1]
    labels = (unit_label(prop, catalog.kind("", ())) for prop in fitting)
    return " or ".join(dict.fromkeys(filter(None, labels)))


def _ignored_line(row: IgnoredRow) -> Sequence[str]:
    conditions = [f"on {_prims(row.on)}"] if row.on else []
    if row.only_in_articulation:
        conditions.append("in an articulation")
    if row.unless_set:
        conditions.append(f"without `{row.unless_set}`")
    return _names(row.attributes), ", ".join(conditions) or "anywhere", row.consequence


def _prims(schemas: Iterable[str]) -> str:
    return ", ".join(name.removeprefix("Physics").removesuffix("API") for name in schemas)


def _table(header: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(cells)} |" for cells in (header, *lines))
    return "\n".join([head, "|---" * len(header) + "|", *body])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(support_page(), encoding="utf-8", newline="\n")
