"""Which of several attributes for one joint quantity each engine uses."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from newton_lsp.catalog.entries import Engine, Kind

FLT_MAX = 3.4028234663852886e38


class Quantity(StrEnum):
    ARMATURE = "armature"
    VELOCITY_LIMIT = "velocity limit"
    FRICTION = "friction"
    DAMPING = "damping"


@dataclass(frozen=True, slots=True)
class JointOpinions:
    kind: Kind
    values: Mapping[str, object]
    """The authored values by attribute name. Those that are no numbers count as not authored."""
    in_articulation: bool = True


class Cause(StrEnum):
    """Why an authored value has no effect."""

    OVERRIDDEN = "overridden"
    NO_OPINION = "no opinion"
    API_MISSING = "API missing"
    API_REMOVED = "API removed"
    NO_SUCH_AXIS = "no such axis"
    NO_ARTICULATION = "no articulation"
    NOT_READ = "not read"


class Loss(NamedTuple):
    name: str
    reason: str
    """A clause to follow "because"."""
    cause: Cause


@dataclass(frozen=True, slots=True)
class Effective:
    value: float
    """In the units of `source`. Without a source, the engine's neutral value: 0, or inf for no limit."""
    source: str | None
    reason: str
    """A clause to follow "because"."""
    lost: tuple[Loss, ...] = ()


class _Names(NamedTuple):
    newton: str
    joint: str | None
    per_axis: tuple[str, ...]


_NAMES = {
    Quantity.ARMATURE: _Names("newton:armature", "physxJoint:armature", ("armature",)),
    Quantity.VELOCITY_LIMIT: _Names("newton:velocityLimit", "physxJoint:maxJointVelocity", ("maxJointVelocity",)),
    Quantity.FRICTION: _Names(
        "newton:friction", "physxJoint:jointFriction", ("staticFrictionEffort", "dynamicFrictionEffort")
    ),
    Quantity.DAMPING: _Names("newton:damping", None, ("viscousFrictionCoefficient",)),
}
_ROTATIONS = ("rotX", "rotY", "rotZ")
_AXES = {
    "PhysicsRevoluteJoint": ("angular",),
    "PhysicsPrismaticJoint": ("linear",),
    "PhysicsSphericalJoint": _ROTATIONS,
    "PhysicsJoint": _ROTATIONS,
}
_AXIS_PREFIX = "physxJointAxis:"
_COEFFICIENT = "physxJoint:jointFriction"


def joint_axes(kind: Kind) -> tuple[str, ...]:
    """The axes that PhysX tunes on this joint type. It never reads the sliding axes of a generic joint."""
    return _AXES.get(kind.type, ())


@lru_cache(4096)
def quantity_of(attribute_name: str) -> tuple[Quantity, str | None] | None:
    """The quantity that an attribute sets, and its axis, or None for the axis if it holds for the whole joint."""
    axis, _, last = attribute_name.removeprefix(_AXIS_PREFIX).rpartition(":")
    for quantity, names in _NAMES.items():
        if attribute_name in (names.newton, names.joint):
            return quantity, None
        if attribute_name.startswith(_AXIS_PREFIX) and axis and last in names.per_axis:
            return quantity, axis
    return None


def attribute_of_newton(quantity: Quantity) -> str:
    return _NAMES[quantity].newton


def effective(
    quantity: Quantity | str, engine: Engine, joint: JointOpinions, axis: str | None = None, physx_version: str = "0.6"
) -> Effective:
    """The value that the engine simulates on an axis, by default the joint's first.

    Newton is taken to run with its own attribute resolver, then its PhysX one.
    """
    quantity = Quantity(quantity)
    axis = axis or next(iter(joint_axes(joint.kind)), None)
    authored = dict(_authored(quantity, engine, joint, axis))
    if engine is Engine.NEWTON:
        ignored = {name: _newton_ignores(name) for name in authored}
    else:
        ignored = {name: _physx_ignores(name, quantity, joint, axis, physx_version) for name in authored}
    lost = [loss for loss in ignored.values() if loss]
    usable = [name for name, loss in ignored.items() if not loss]
    if not usable:
        neutral = math.inf if quantity is Quantity.VELOCITY_LIMIT else 0.0
        return Effective(neutral, None, lost[0].reason if lost else "nothing sets it", tuple(lost))
    source, *rest = usable
    beaten = [
        Loss(name, f"{source} takes precedence", Cause.OVERRIDDEN)
        for name in rest
        if not _acts_beside(name, source, authored)
    ]
    stronger = [loss for loss in lost if list(authored).index(loss.name) < list(authored).index(source)]
    return Effective(authored[source], source, _why_it_won(stronger, beaten), (*lost, *beaten))


def effective_threshold(authored: float | None, meters_per_unit: float) -> Effective:
    """The contact report threshold that PhysX uses: it cannot tell an authored 1 from the schema's fallback."""
    name = "physxContactReport:threshold"
    if authored is not None and authored != 1.0:
        return Effective(authored, name, "it is authored")
    scaled = 1.0 / meters_per_unit if meters_per_unit > 0 else math.inf
    if authored is None:
        return Effective(scaled, None, "the default is 1 / metersPerUnit")
    reason = "exactly 1 counts as not authored, and the default is 1 / metersPerUnit"
    return Effective(scaled, None, reason, (Loss(name, reason, Cause.NO_OPINION),))


def _number(joint: JointOpinions, name: str | None) -> float | None:
    value = joint.values.get(name) if name else None
    return float(value) if isinstance(value, int | float) else None


def _authored(
    quantity: Quantity, engine: Engine, joint: JointOpinions, axis: str | None
) -> Iterator[tuple[str, float]]:
    """The authored attributes for the quantity, strongest first."""
    names = _NAMES[quantity]
    per_axis = [f"{_AXIS_PREFIX}{axis}:{name}" for name in names.per_axis] if axis else []
    if engine is Engine.NEWTON:
        order = [names.newton, names.joint, *per_axis]
    elif quantity is Quantity.FRICTION:
        order = [*per_axis, names.newton, names.joint]
    else:
        order = [*per_axis, names.joint, names.newton]
    for name in order:
        if name and (value := _number(joint, name)) is not None:
            yield name, value


def _newton_ignores(name: str) -> Loss | None:
    if name.startswith(_AXIS_PREFIX) or name == _COEFFICIENT:
        return Loss(name, f"Newton does not read {name}", Cause.NOT_READ)
    return None


def _physx_ignores(name: str, quantity: Quantity, joint: JointOpinions, axis: str | None, version: str) -> Loss | None:
    return _physx_skips(name, joint, axis, version) or _physx_sees_no_opinion(name, quantity, joint, axis, version)


def _physx_skips(name: str, joint: JointOpinions, axis: str | None, version: str) -> Loss | None:
    """Why PhysX does not take the attribute at all, whatever its value."""
    if name.startswith("physxJoint:") and version != "0.6":
        return Loss(name, f"PhysX {version} no longer has PhysxJointAPI", Cause.API_REMOVED)
    api = f"PhysxJointAxisAPI:{axis}" if name.startswith(_AXIS_PREFIX) else "PhysxJointAPI"
    if name.startswith("physx") and api not in joint.kind.schemas:
        return Loss(name, f"{api} is not applied", Cause.API_MISSING)
    if not joint.in_articulation:
        return Loss(name, "the joint is not part of an articulation", Cause.NO_ARTICULATION)
    if axis not in joint_axes(joint.kind):
        return Loss(name, f"this joint has no {axis + ' ' if axis else ''}axis to tune", Cause.NO_SUCH_AXIS)
    return None


def _physx_sees_no_opinion(
    name: str, quantity: Quantity, joint: JointOpinions, axis: str | None, version: str
) -> Loss | None:
    """PhysX cannot see whether an attribute is authored, so it takes a value like the fallback for none."""
    value = _number(joint, name) or 0.0
    if name == _COEFFICIENT and value > 0:
        viscous = effective(Quantity.DAMPING, Engine.PHYSX, joint, axis, version)
        return Loss(name, f"{viscous.source} takes precedence", Cause.OVERRIDDEN) if viscous.value > 0 else None
    if name.startswith("newton:"):
        leaves_coefficient = quantity is Quantity.FRICTION and value == 0 and _number(joint, _COEFFICIENT)
        return Loss(name, f"0 in {name} counts as no opinion", Cause.NO_OPINION) if leaves_coefficient else None
    if quantity is Quantity.VELOCITY_LIMIT:
        counts = value < FLT_MAX
    elif quantity is Quantity.FRICTION and name.startswith(_AXIS_PREFIX):
        # The two efforts are taken as a pair, as soon as either is positive.
        counts = any((_number(joint, f"{_AXIS_PREFIX}{axis}:{each}") or 0) > 0 for each in _NAMES[quantity].per_axis)
    else:
        counts = value > 0
    shown = "FLT_MAX" if value == FLT_MAX else f"{value:g}"
    return None if counts else Loss(name, f"{shown} in {name} counts as no opinion", Cause.NO_OPINION)


def _acts_beside(name: str, source: str, authored: Mapping[str, float]) -> bool:
    """The dynamic effort pairs with the static one, and only a static effort switches the friction coefficient off."""
    if name == _COEFFICIENT:
        return source.endswith("dynamicFrictionEffort") or authored[source] == 0
    return name.startswith(_AXIS_PREFIX)


def _why_it_won(stronger: list[Loss], beaten: list[Loss]) -> str:
    if stronger:
        return " and ".join(loss.reason for loss in stronger)
    if beaten:
        return "it takes precedence over " + " and ".join(loss.name for loss in beaten)
    return "it is the only value that applies"
