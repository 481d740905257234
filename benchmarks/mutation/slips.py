"""The slips that are planted. Each kind lists every place in a flattened layer where it could be made."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from pxr import Gf, Sdf


class Slip(NamedTuple):
    """New values for some of a prim's properties or for its metadata. None drops the line."""

    prim: str
    properties: dict[str, Any]
    metadata: dict[str, Any] | None = None
    """It is None if the prim itself is dropped."""

    def __str__(self) -> str:
        changes = {**self.properties, **(self.metadata or {})}
        return f"{self.prim}: {', '.join(f'{name} = {value}' for name, value in changes.items()) or 'dropped'}"

    def plant(self, layer: Sdf.Layer) -> None:
        prim = layer.GetPrimAtPath(self.prim)
        if not self.properties and not self.metadata:
            del prim.realNameParent.nameChildren[prim.name]
        for key, value in (self.metadata or {}).items():
            prim.SetInfo(key, value)
        for name, value in self.properties.items():
            spec = prim.properties[name]
            if value is None:
                prim.RemoveProperty(spec)
            elif isinstance(spec, Sdf.RelationshipSpec):
                spec.targetPathList.explicitItems = [value]
            else:
                spec.default = value


Places = Callable[[Sdf.PrimSpec], Iterator[Slip]]
"""Yields the slips of one kind that can be made on a prim."""


def physics_prims(layer: Sdf.Layer) -> list[Sdf.PrimSpec]:
    """List the joints, actuators and scenes, and the prims that have a physics API."""
    paths = []
    layer.Traverse("/", paths.append)
    prims = [layer.GetPrimAtPath(path) for path in sorted(paths) if path.IsPrimPath()]
    return [prim for prim in prims if re.search("Physics|Mjc", " ".join([prim.typeName, *_apis(prim)]))]


def _apis(prim: Sdf.PrimSpec) -> list[str]:
    return list(prim.GetInfo("apiSchemas").GetAddedOrExplicitItems())


def _values(prim: Sdf.PrimSpec, pattern: str) -> dict[str, Any]:
    """Return the authored values, or first targets, of the properties whose names end in the pattern."""
    values = {}
    for spec in prim.properties:
        if re.search(f"(^|:)({pattern})$", spec.name):
            is_relationship = isinstance(spec, Sdf.RelationshipSpec)
            values[spec.name] = next(iter(spec.targetPathList.explicitItems), None) if is_relationship else spec.default
    return {name: value for name, value in values.items() if value is not None}


def _changed(prim: Sdf.PrimSpec, values: dict[str, Any]) -> Iterator[Slip]:
    old = _values(prim, ".*")
    if any(value != old[name] for name, value in values.items()):
        yield Slip(str(prim.path), values)


def scaled(pattern: str, factor: float, prim_type: str = "") -> Places:
    """Multiply all the values that the pattern names, as one who has the wrong unit in mind does."""

    def places(prim: Sdf.PrimSpec) -> Iterator[Slip]:
        if prim_type in prim.typeName:
            yield from _changed(prim, {name: _times(value, factor) for name, value in _values(prim, pattern).items()})

    return places


def _times(value: Any, factor: float) -> Any:
    return type(value)([each * factor for each in value]) if hasattr(value, "__len__") else value * factor


def each(pattern: str, alternatives: Callable[[Any], list[Any]]) -> Places:
    """Give one of the values that the pattern names one of its alternatives."""

    def places(prim: Sdf.PrimSpec) -> Iterator[Slip]:
        for name, value in _values(prim, pattern).items():
            for other in alternatives(value):
                yield from _changed(prim, {name: other})

    return places


def dropped(pattern: str) -> Places:
    """Drop a line, unless it only says 0 or no rotation."""
    return each(pattern, lambda value: [] if value in (0, Gf.Vec3f(), Gf.Vec3d(), Gf.Quatf(1)) else [None])


def swapped(pattern: str, factor: float = 1) -> Places:
    def places(prim: Sdf.PrimSpec) -> Iterator[Slip]:
        values = _values(prim, pattern)
        if len(values) == 2:
            others = [value if factor == 1 else value * factor for value in reversed(values.values())]
            yield from _changed(prim, dict(zip(values, others, strict=True)))

    return places


def without_api(pattern: str) -> Places:
    def places(prim: Sdf.PrimSpec) -> Iterator[Slip]:
        for api in filter(re.compile(pattern).search, _apis(prim)):
            rest = Sdf.TokenListOp.CreateExplicit([other for other in _apis(prim) if other != api])
            yield Slip(str(prim.path), {}, {"apiSchemas": rest})

    return places


def retargeted(pattern: str) -> Places:
    """Point a relationship at another prim of the right sort: a body for a body, and a joint for a joint."""

    def places(prim: Sdf.PrimSpec) -> Iterator[Slip]:
        for name, path in _values(prim, pattern).items():
            target = prim.layer.GetPrimAtPath(path)
            for other in physics_prims(prim.layer):
                if target and other != prim and _sort(other) == _sort(target):
                    yield from _changed(prim, {name: other.path})

    return places


def _sort(prim: Sdf.PrimSpec) -> str:
    return "body" if "PhysicsRigidBodyAPI" in _apis(prim) else prim.typeName


def on_colliders(places: Places) -> Places:
    """Keep to the colliders that are no bodies themselves."""

    def own(prim: Sdf.PrimSpec) -> Iterator[Slip]:
        if "PhysicsCollisionAPI" in _apis(prim) and "PhysicsRigidBodyAPI" not in _apis(prim):
            yield from places(prim)

    return own


def on_wheels(places: Places) -> Places:
    """Keep to the hinges that have no limits, and to the colliders of their second bodies."""

    def own(prim: Sdf.PrimSpec) -> Iterator[Slip]:
        if prim.typeName == "PhysicsRevoluteJoint" and not _values(prim, _LIMITS):
            yield from places(prim)
            for body in _values(prim, "body1").values():
                for child in prim.layer.GetPrimAtPath(body).nameChildren:
                    yield from on_colliders(places)(child)

    return own


def _without_joint(prim: Sdf.PrimSpec) -> Iterator[Slip]:
    if prim.typeName.endswith("Joint"):
        yield Slip(str(prim.path), {})


def _other_joint_type(prim: Sdf.PrimSpec) -> Iterator[Slip]:
    moving = {"PhysicsRevoluteJoint", "PhysicsPrismaticJoint"}
    if prim.typeName in moving:
        for other in sorted({*moving, "PhysicsFixedJoint"} - {prim.typeName}):
            yield Slip(str(prim.path), {}, {"typeName": other})


def _one_sign_flipped(value: Any) -> list[Any]:
    """List the value with each of its numbers negated in turn. Rounding noise has no sign to lose."""
    if isinstance(value, float):
        return [-value]
    numbers = [value.real, *value.imaginary] if isinstance(value, Gf.Quatf) else list(value)
    flips = [[*numbers[:index], -number, *numbers[index + 1 :]] for index, number in enumerate(numbers)]
    return [type(value)(*flip) for flip in flips if math.dist(flip, numbers) > 1e-3]


_LIMITS = "lowerLimit|upperLimit"
_GAINS = "physics:stiffness|physics:damping|gainPrm|biasPrm"
_FORCE = "maxForce|forceRange:min|forceRange:max"
_GEARING = "mimicCoef1|gearing"
_LEADER = "mimicJoint|referenceJoint"
_SIZE = "xformOp:scale|radius"
_DEGREES = math.degrees(1)

KINDS: dict[str, dict[str, Places]] = {
    "Unit factor": {
        "limits in radians": scaled(_LIMITS, 1 / _DEGREES, "Revolute"),
        "limits in millimetres": scaled(_LIMITS, 1000, "Prismatic"),
        "target in radians": scaled("targetPosition", 1 / _DEGREES, "Revolute"),
        "gains times 57": scaled(_GAINS, _DEGREES),
        "gains over 57": scaled(_GAINS, 1 / _DEGREES),
        "force limit over 1000": scaled(_FORCE, 1e-3),
        "armature times 1000": scaled("armature", 1000),
        "mass in grams": scaled("physics:mass", 1000),
        "inertia in kg mm²": scaled("diagonalInertia", 1e6),
        "centre of mass in millimetres": scaled("centerOfMass", 1000),
        "joint position in millimetres": scaled("localPos0|localPos1", 1000),
    },
    "Sign": {
        "of one limit": each(_LIMITS, _one_sign_flipped),
        "of the range": swapped(_LIMITS, -1),
        "of a target": each("targetPosition", _one_sign_flipped),
        "of a gain": each(_GAINS, lambda value: [_times(value, -1)]),
        "of a gearing": each(_GEARING, _one_sign_flipped),
        "in a joint's position": each("localPos0|localPos1", _one_sign_flipped),
        "in a joint's rotation": each("localRot0|localRot1", _one_sign_flipped),
    },
    "Dropped line": {
        "a joint's body": dropped("body0|body1"),
        "axis": dropped("physics:axis"),
        "a joint's frame": dropped("localPos0|localPos1|localRot0|localRot1"),
        "a limit": dropped(_LIMITS),
        "a gain": dropped(_GAINS),
        "leader or gearing": dropped(f"{_LEADER}|{_GEARING}"),
        "mass, inertia or armature": dropped("physics:mass|diagonalInertia|centerOfMass|armature"),
    },
    "Dropped API or prim": {
        "rigid body": without_api("PhysicsRigidBodyAPI"),
        "articulation root": without_api("PhysicsArticulationRootAPI"),
        "drive or mimic": without_api("PhysicsDriveAPI|Mimic"),
        "mass or collision": without_api("PhysicsMassAPI|PhysicsCollisionAPI"),
        "joint": _without_joint,
    },
    "Wrong target": {
        "body": retargeted("body0|body1"),
        "leader or actuated joint": retargeted(f"{_LEADER}|mjc:target"),
        "axis": each("physics:axis", lambda _: ["X", "Y", "Z"]),
        "type of joint": _other_joint_type,
    },
    "Swapped values": {
        "limits": swapped(_LIMITS),
        "bodies": swapped("body0|body1"),
        "joint positions": swapped("localPos0|localPos1"),
        "stiffness and damping": swapped("physics:stiffness|physics:damping"),
        "real part of a quaternion last": each("localRot0|localRot1", lambda q: [Gf.Quatf(*q.imaginary, q.real)]),
    },
    "Collider": {
        "a tenth of the size": on_colliders(scaled(_SIZE, 0.1)),
        "twice the size": on_colliders(scaled(_SIZE, 2)),
        "on the other side": on_colliders(each("xformOp:translate", _one_sign_flipped)),
    },
    "Friction": {
        "of a material over 100": scaled("staticFriction|dynamicFriction", 0.01),
        "of a joint times 1000": scaled("newton:friction", 1000),
    },
    "Wheel": {
        "half the radius": on_wheels(scaled("radius", 0.5)),
        "diameter for radius": on_wheels(scaled("radius", 2)),
        "another axis": on_wheels(each("axis", lambda _: ["X", "Y", "Z"])),
        "motor over 1000": on_wheels(scaled("maxForce|physics:damping", 1e-3)),
    },
}
