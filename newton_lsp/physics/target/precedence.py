"""Chooses the attribute that an engine uses for a joint quantity, by following the engine's table.

It reads plain values, so that the rules in the stage worker and hover in the editor's process get the same answer.
"""

import math
from collections.abc import Mapping, Sequence
from enum import Enum, StrEnum, auto
from functools import cache, lru_cache
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine, PrecedenceRow
from newton_lsp.catalog.entries import Kind
from newton_lsp.catalog.imports import ImportRow
from newton_lsp.catalog.solvers import RESOLVERS
from newton_lsp.catalog.versions import NEWEST

FLT_MAX = 3.4028234663852886e38


class Quantity(StrEnum):
    ARMATURE = "armature"
    VELOCITY_LIMIT = "velocity limit"
    FRICTION = "friction"
    DAMPING = "damping"


class JointOpinions(NamedTuple):
    kind: Kind
    values: Mapping[str, object]
    """The authored values by attribute name. Those that are not numbers count as not authored."""
    in_articulation: bool = True
    resolvers: Sequence[str] = tuple(RESOLVERS)
    """The resolvers that Newton reads them through, strongest first."""
    newton_version: str = NEWEST

    def __hash__(self) -> int:
        return hash((self.kind, *self.values))

    def number(self, attribute: str, axis: str) -> float | None:
        value = self.values.get(attribute.replace("*", axis))
        return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None

    def is_positive(self, attribute: str, axis: str) -> bool:
        return (self.number(attribute, axis) or 0) > 0


class Cause(Enum):
    """Why an authored value has no effect."""

    OVERRIDDEN = auto()
    NO_OPINION = auto()
    NOT_READ = auto()


class Loss(NamedTuple):
    """An authored attribute that has no effect. Its reason is a clause that follows "because"."""

    name: str
    reason: str
    cause: Cause


class Effective(NamedTuple):
    value: float
    """The value in the units of `source`. Without a source it is 0, or inf for a limit."""
    source: str | None
    reason: str
    """A clause that follows "because". It is empty when no other attribute was in the way."""
    lost: tuple[Loss, ...] = ()
    passed_over: tuple[str, ...] = ()
    """The lost attributes that come before `source` in the engine's order."""
    invalid: tuple[str, ...] = ()
    """The attributes that were left out because they are negative or NaN. Each has a finding of its own."""


def joint_axes(kind: Kind) -> tuple[str, ...]:
    """Return the axes that some engine tunes one by one on this type of joint."""
    return tuple(dict.fromkeys(axis for engine in Engine for axis in engine.table.tuned_axes.get(kind.type, ())))


@cache
def _attributes(quantity: Quantity) -> list[str]:
    """Return every attribute that some engine takes the quantity from, with the per-axis ones last."""
    names = dict.fromkeys(each.attribute for engine in Engine for each in engine.precedence.get(quantity, ()))
    return sorted(names, key=lambda name: "*" in name)


@lru_cache(4096)
def quantity_of(name: str) -> tuple[Quantity, str | None] | None:
    """Return the quantity that an attribute sets and its axis. The axis is None if it holds for the whole joint."""
    axis = name.partition(":")[2].rpartition(":")[0]
    for quantity in Quantity:
        for attribute in _attributes(quantity):
            if name == attribute.replace("*", axis):
                return quantity, axis if "*" in attribute else None
    return None


@lru_cache(4096)
def effective(
    quantity: Quantity, engine: Engine, joint: JointOpinions, axis: str | None = None, version: str = "0.6"
) -> Effective:
    """Return the value that this version of the engine simulates on an axis, by default the joint's first."""
    axis = axis or next(iter(joint_axes(joint.kind)), "")
    sources = {source.attribute: source for source in engine.precedence.get(quantity, ())}
    imported = engine.imports.get(quantity)
    order = imported.in_order(joint.resolvers) if imported else []
    winner, used = "", math.inf if quantity is Quantity.VELOCITY_LIMIT else 0.0
    lost: list[Loss] = []
    stronger: list[Loss] = []
    beaten: list[str] = []
    invalid: list[str] = []
    for attribute in dict.fromkeys([*order, *sources, *_attributes(quantity)]):
        name, value, source = attribute.replace("*", axis), joint.number(attribute, axis), sources.get(attribute)
        if value is None:
            continue
        if source and value < 0 and source.negative_as is not None:
            value = source.negative_as
        if source is None:
            lost.append(Loss(name, f"{engine.label} does not read {name}", Cause.NOT_READ))
        elif reason := _why_skipped(source, engine, joint, axis, version) or _why_not_imported(imported, name, joint):
            lost.append(Loss(name, reason, Cause.NOT_READ))
        elif (math.isnan(value) or value < 0) and not engine.does("keeps invalid joint tuning"):
            invalid.append(name)
        elif _is_unset(source, value, joint, axis):
            shown = "FLT_MAX" if value == FLT_MAX else f"{value:g}"
            lost.append(Loss(name, f"{shown} in {name} counts as no opinion", Cause.NO_OPINION))
        elif rival := _switched_off_by(source, engine, joint, axis, version):
            lost.append(Loss(name, f"{rival} takes precedence", Cause.OVERRIDDEN))
        elif not winner:
            winner, used, stronger = attribute, value, list(lost)
        elif source.overridden_only_by is None or (winner in source.overridden_only_by and used > 0):
            beaten.append(name)
            lost.append(Loss(name, f"{winner.replace('*', axis)} takes precedence", Cause.OVERRIDDEN))
    reason = _explain(winner, lost, stronger, beaten)
    passed_over = tuple(loss.name for loss in stronger)
    return Effective(used, winner.replace("*", axis) or None, reason, tuple(lost), passed_over, tuple(invalid))


def _why_skipped(source: PrecedenceRow, engine: Engine, joint: JointOpinions, axis: str, version: str) -> str | None:
    """Return why the engine does not take the attribute on this joint, whatever its value."""
    api, tuned_axes = source.api.replace("*", axis), engine.table.tuned_axes
    if engine.has_dropped(api, version):
        return f"{engine.label} {version} no longer has {api}"
    if api and api not in joint.kind.schemas:
        return f"{api} is not applied"
    if not joint.in_articulation and engine.does("tunes only articulation joints"):
        return "the joint is not part of an articulation"
    if tuned_axes and axis not in tuned_axes.get(joint.kind.type, ()):
        return f"this joint has no {axis} axis to tune" if axis else "this joint has no axis to tune"
    return _why_dropped(source, engine, joint, axis)


def _why_dropped(source: PrecedenceRow, engine: Engine, joint: JointOpinions, axis: str) -> str | None:
    """Return which attribute is above its bound, if that makes the engine drop this source."""
    for row in _bounded_rows(engine):
        if source.attribute in row.drops and row.api.replace("*", axis) in joint.kind.schemas:
            value, bound = (joint.number(name, axis) or 0.0 for name in (row.attribute, row.at_most))
            if value > max(bound, 0.0):
                return f"{row.attribute} is above {row.at_most}".replace("*", axis)
    return None


@cache
def _bounded_rows(engine: Engine) -> list[PrecedenceRow]:
    return [row for rows in engine.precedence.values() for row in rows if row.at_most]


def _why_not_imported(row: ImportRow | None, name: str, joint: JointOpinions) -> str | None:
    """Return why the importer does not find the attribute on this joint."""
    if row is None:
        return None
    if not joint.kind.is_one_of(row.in_version(joint.newton_version).on):
        return f"a {joint.kind.type} gets no {row.quantity}"
    resolver = row.resolver_for(name)
    if resolver and resolver.name not in joint.resolvers:
        return f"newton-resolvers leaves out {resolver.class_name}, which reads {name}"
    return None


def _is_unset(source: PrecedenceRow, value: float, joint: JointOpinions, axis: str) -> bool:
    """Whether the engine takes the value for not authored. FLT_MAX counts as infinity."""
    if source.unset_at != (math.inf if value >= FLT_MAX else value) or joint.is_positive(source.unset_unless, axis):
        return False
    return not source.unset_only_with or joint.is_positive(source.unset_only_with, axis)


def _switched_off_by(
    source: PrecedenceRow, engine: Engine, joint: JointOpinions, axis: str, version: str
) -> str | None:
    """Return the attribute of another quantity that switches this source off, if there is one."""
    if not source.switched_off_by:
        return None
    other = effective(Quantity(source.switched_off_by), engine, joint, axis, version)
    return other.source if other.value > 0 else None


def _explain(winner: str, lost: list[Loss], stronger: list[Loss], beaten: list[str]) -> str:
    """Return why the winner is used, or why nothing is. `stronger` came before the winner, and `beaten` after it."""
    if not winner:
        return lost[0].reason if lost else "nothing sets it"
    reasons = [loss.reason for loss in stronger]
    if beaten:
        reasons.append("it takes precedence over " + " and ".join(beaten))
    if reasons:
        return " and ".join(reasons)
    return "it is the only value that applies" if lost else ""
