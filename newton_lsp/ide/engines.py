"""The value that each engine takes for a quantity that several attributes can set."""

from collections.abc import Iterator
from typing import NamedTuple

from newton_lsp.catalog.entries import Engine
from newton_lsp.catalog.precedence import (
    Effective,
    JointOpinions,
    effective,
    effective_threshold,
    joint_axes,
    quantity_of,
)
from newton_lsp.ide.prims import Owner, number_at, scales_of, target_engines
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.syntax.tree import NodeKind

THRESHOLD = "physxContactReport:threshold"


class Outcome(NamedTuple):
    engine: Engine
    axes: tuple[str, ...]
    """Empty where it holds for every axis."""
    effective: Effective


def outcomes(snapshot: Snapshot, owner: Owner, name: str) -> Iterator[Outcome]:
    """For each target engine. Nothing for an attribute whose value is simply used."""
    engines = target_engines(snapshot)
    if name == THRESHOLD and Engine.PHYSX in engines and "PhysxContactReportAPI" in owner.kind.schemas:
        authored = _numbers(owner).get(name)
        yield Outcome(Engine.PHYSX, (), effective_threshold(authored, scales_of(snapshot).meters_per_unit))
    if (found := quantity_of(name)) is None or "PhysicsJoint" not in owner.kind.schemas:
        return
    quantity, axis = found
    joint = JointOpinions(owner.kind, _numbers(owner), not (owner.facts and owner.facts.standalone))
    for engine in engines:
        by_result: dict[Effective, list[str]] = {}
        for each in (axis,) if axis else joint_axes(owner.kind) or ("",):
            result = effective(quantity, engine, joint, each, snapshot.settings.options.physx_version)
            by_result.setdefault(result, []).append(each)
        for result, axes in by_result.items():
            yield Outcome(engine, tuple(axes) if len(by_result) > 1 else (), result)


def _numbers(owner: Owner) -> dict[str, float]:
    """The prim's composed numbers, with the newest text for those that no stronger spec sets."""
    facts = owner.facts
    composed = facts.values if facts and facts.specs != (owner.key,) else {}
    numbers = {name: float(value) for name, value in composed.items() if isinstance(value, int | float)}
    for each in owner.cursor.statements:
        if each.kind is not NodeKind.ATTRIBUTE or each.suffix or each.broken or owner.stronger(each.name):
            continue
        if (number := number_at(each.value)) is not None:
            numbers[each.name] = number
    return numbers
