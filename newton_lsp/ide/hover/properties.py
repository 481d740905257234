"""Hover on a property: its value here, the value that each engine uses, and then what it means."""

import math
from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.catalog.entries import Property
from newton_lsp.catalog.units import unit_label
from newton_lsp.ide.dynamics import describe_dynamics
from newton_lsp.ide.engines import Outcome, outcomes
from newton_lsp.ide.hover.reading import is_lost_to_solver, reading_lines
from newton_lsp.ide.markup import Block, Code, Divider, Line, Paragraph, Strong, UsdaBlock, code_list
from newton_lsp.ide.prims import Owner, Scales, place_of, scales_of, target_engines
from newton_lsp.ide.quantities import Numbers, converted, measure, numbers_at
from newton_lsp.ide.reference import declaration, describe_property, meaning_of, spelled
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.physics.attributes.declarations import declaration_on
from newton_lsp.physics.target.effective import THRESHOLD
from newton_lsp.syntax.tree import Cursor, NodeKind

_STAGES = {0.01: "centimetre ", 0.001: "millimetre "}


def describe_statement(snapshot: Snapshot, owner: Owner, statement: Cursor) -> list[Block]:
    prop = declaration_on(snapshot.catalog, owner.kind, statement.name)
    found = list(outcomes(snapshot, owner, statement.name))
    override = list(_override(snapshot, owner, statement, prop))
    repeated = not override and not statement.suffix and any(each.effective.source == statement.name for each in found)
    lines = [] if repeated else [*_value(snapshot, owner, statement, prop), *override]
    if prop is None:
        return [UsdaBlock([f"{statement.type_name} {statement.name}"]), *map(Paragraph, lines)] if lines else []
    lines += [_outcome(snapshot, owner, prop, each) for each in found]
    lines += list(reading_lines(snapshot, owner, prop, found)) or ([] if found else _unread(snapshot, owner, prop))
    unit = unit_label(prop, owner.kind, *scales_of(snapshot))
    dynamics = describe_dynamics(snapshot, owner, statement.name)
    return [
        UsdaBlock([declaration(prop)]),
        *map(Paragraph, lines),
        *dynamics,
        Divider(),
        *describe_property(prop, unit),
    ]


def length_of(value: Cursor | None) -> str | None:
    if value is None or value.kind not in (NodeKind.ARRAY, NodeKind.LIST, NodeKind.MAP):
        return None
    return count(value.count, "time sample" if value.kind is NodeKind.MAP else "element")


def _value(snapshot: Snapshot, owner: Owner, statement: Cursor, prop: Property | None) -> Iterator[Line]:
    if statement.kind is NodeKind.ATTRIBUTE and (length := length_of(statement.value)):
        yield [Strong(length)]
    numbers = numbers_at(snapshot.document, statement.value)
    if prop and numbers is not None and (prop.unit or meaning_of(prop, numbers)):
        yield _amount(scales_of(snapshot), owner, prop, numbers)


def _amount(scales: Scales, owner: Owner, prop: Property, numbers: Numbers) -> Line:
    """Spell an amount, such as "90 deg/s (1.571 rad/s)", or "inf (no limit)"."""
    if meaning := meaning_of(prop, numbers):
        return [Strong(spelled(numbers, prop)), f" ({meaning})"]
    other = converted(numbers, prop, owner.kind, scales)
    return [Strong(measure(numbers, prop, owner.kind, scales)), f" ({other})" if other else ""]


def _override(snapshot: Snapshot, owner: Owner, statement: Cursor, prop: Property | None) -> Iterator[Line]:
    stronger = owner.stronger(statement.name)
    if stronger is None or owner.facts is None or statement.value is None or statement.kind is not NodeKind.ATTRIBUTE:
        return
    line: Line = [f"Overridden by {place_of(snapshot, stronger, statement.name)}"]
    value = owner.facts.values.get(statement.name)
    if prop and isinstance(value, float):
        line = [*line, " with ", *_amount(scales_of(snapshot), owner, prop, value)]
    elif prop and value is not None:
        line = [*line, " with ", Code(spelled(value, prop))]
    yield line if owner.path == owner.local_path else [*line, ", on ", Code(owner.path)]


def _unread(snapshot: Snapshot, owner: Owner, prop: Property) -> Iterator[Line]:
    if not snapshot.catalog.declarations(prop.name):
        return
    if prop.name not in owner.kind.properties and prop.schema and not prop.bare and owner.kind.type:
        yield ["This prim does not have ", Code(prop.schema), ", which declares it"]
    elif not prop.readers:
        yield ["No engine reads it from USD"]
    elif snapshot.target.engines:
        yield from ([f"{each.label} does not read it"] for each in target_engines(snapshot) if each not in prop.readers)


def _outcome(snapshot: Snapshot, owner: Owner, prop: Property, outcome: Outcome) -> Line:
    engine, axes, result = outcome
    source = declaration_on(snapshot.catalog, owner.kind, result.source) if result.source else None
    scales = Scales(1.0, 1.0) if engine.does("ignores stage units") else scales_of(snapshot)
    amount = [Strong("no limit")] if result.value == math.inf else _amount(scales, owner, source or prop, result.value)
    verb = "imports" if result.source and is_lost_to_solver(snapshot, owner, engine, result.source) else "uses"
    line = [f"{engine.label} {verb} ", *amount, f" on {', '.join(axes)}" if axes else ""]
    if result.invalid:
        line = ["Without the invalid ", *code_list(result.invalid), ", ", *line]
    if result.source:
        line += [" from ", Code(result.source)]
        if source and unit_label(source, owner.kind, *scales) != unit_label(source, owner.kind, *scales_of(snapshot)):
            line.append(", as written and not in the stage's units")
    elif prop.name == THRESHOLD:
        scale = scales_of(snapshot).meters_per_unit
        name = next((name for size, name in _STAGES.items() if math.isclose(scale, size, rel_tol=1e-6)), "")
        line.append(f" on this {name}stage")
    return [*line, f", because {result.reason}"] if result.reason else line
