"""The value that each engine takes for a quantity that several attributes can set."""

from collections.abc import Iterator
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.ide.prims import Owner, number_at, scales_of, target_engines
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.physics.target.effective import THRESHOLD, effective_threshold
from newton_lsp.physics.target.precedence import Effective, JointOpinions, effective, joint_axes, quantity_of
from newton_lsp.physics.target.reading import Authored
from newton_lsp.syntax.tree import PROPERTIES, NodeKind


class Outcome(NamedTuple):
    engine: Engine
    axes: tuple[str, ...]
    """The axes that the value holds for. It is empty if the value holds for all of them."""
    effective: Effective


def outcomes(snapshot: Snapshot, owner: Owner, name: str) -> Iterator[Outcome]:
    """Yield what each target engine uses in place of the attribute. An attribute that is simply used yields nothing."""
    engines = target_engines(snapshot)
    if name == THRESHOLD and "PhysxContactReportAPI" in owner.kind.schemas:
        threshold = effective_threshold(_numbers(owner).get(name), scales_of(snapshot).meters_per_unit)
        yield from (Outcome(engine, (), threshold) for engine in engines if engine.does("scales the contact threshold"))
    if (found := quantity_of(name)) is None or "PhysicsJoint" not in owner.kind.schemas:
        return
    quantity, axis = found
    target, in_articulation = snapshot.target, not (owner.facts and owner.facts.standalone)
    joint = JointOpinions(owner.kind, _numbers(owner), in_articulation, target.resolvers, target.newton_version)
    for engine in engines:
        by_result: dict[Effective, list[str]] = {}
        for each in (axis,) if axis else joint_axes(owner.kind) or ("",):
            result = effective(quantity, engine, joint, each, snapshot.target.physx_version)
            by_result.setdefault(result, []).append(each)
        for result, axes in by_result.items():
            yield Outcome(engine, tuple(axes) if len(by_result) > 1 else (), result)


def authored_at(owner: Owner) -> Authored:
    """Return the prim's composed values, with those of the newest text."""
    facts = owner.facts
    values: dict[str, object] = {
        each.name: True for each in owner.cursor.statements if each.kind in PROPERTIES and each.value
    }
    values |= {**(facts.values if facts else {}), **_numbers(owner)}
    return Authored(owner.kind, values.get, not (facts and facts.standalone))


def _numbers(owner: Owner) -> dict[str, float]:
    """Return the prim's composed numbers. Where no stronger spec sets one, it is read from the newest text."""
    facts = owner.facts
    composed = facts.values if facts and facts.specs != (owner.key,) else {}
    numbers = {name: value for name, value in composed.items() if isinstance(value, int | float)}
    for each in owner.cursor.statements:
        if each.kind is not NodeKind.ATTRIBUTE or each.suffix or each.broken or owner.stronger(each.name):
            continue
        if (number := number_at(each.value)) is not None:
            numbers[each.name] = number
    return numbers
