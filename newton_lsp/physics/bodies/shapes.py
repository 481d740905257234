"""The shape that an engine makes of a geometric prim, in metres."""

import math
from enum import StrEnum
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.joints.axes import AXIS_INDEX
from newton_lsp.physics.mechanisms.mechanism import COLLIDER
from newton_lsp.physics.space.geometry import Vector
from newton_lsp.physics.space.poses import Pose, pose_and_scale
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.doubt import Doubt
from newton_lsp.stage.types import Prim


class ShapeType(StrEnum):
    BOX = "box"
    SPHERE = "sphere"
    CAPSULE = "capsule"
    CYLINDER = "cylinder"
    CONE = "cone"
    PLANE = "plane"
    MESH = "mesh"


SHAPE_TYPES = {
    "Cube": ShapeType.BOX,
    "Sphere": ShapeType.SPHERE,
    "Capsule": ShapeType.CAPSULE,
    "Capsule_1": ShapeType.CAPSULE,
    "Cylinder": ShapeType.CYLINDER,
    "Cylinder_1": ShapeType.CYLINDER,
    "Cone": ShapeType.CONE,
    "Plane": ShapeType.PLANE,
    "Mesh": ShapeType.MESH,
}
_IGNORED_BY_SOME = frozenset(name for engine in Engine for name in engine.table.ignored_colliders)
SIZES = frozenset({"size", "radius", "radiusTop", "radiusBottom", "height", "width", "length", "points"})
"""The attributes that give a shape its size."""


class Shape(NamedTuple):
    type: ShapeType
    pose: Pose
    """Its Z axis is the axis of a capsule, cylinder or cone, and the normal of a plane."""
    size: Vector
    """The half extents. A capsule's leave out its caps, and a mesh's are the scale from its points to metres."""


def collides(prim: Prim) -> bool:
    """Return whether the prim is a shape with its collision switched on, of a type that a target engine collides."""
    if not (prim.live and prim.has(COLLIDER) and prim.type in SHAPE_TYPES):
        return False
    if prim.type in _IGNORED_BY_SOME and is_ignored_by_targets(prim):
        prim.scene.cache.doubt |= Doubt.UNSUPPORTED
        return False
    return prim.flag("physics:collisionEnabled") is not False


def is_ignored_by_targets(shape: Prim) -> bool:
    """Return whether there is a target engine, and none makes a collider of this type of prim."""
    engines = target_of(shape.scene).engines
    return bool(engines) and all(shape.type in engine.table.ignored_colliders for engine in engines)


def shape_of(prim: Prim) -> Shape | None:
    """Return the prim's shape, or None if it is no shape or has a size that is not valid."""
    shape_type = SHAPE_TYPES.get(prim.type)
    if shape_type is None:
        return None
    pose, scale = pose_and_scale(prim)
    if shape_type is ShapeType.MESH:
        return Shape(shape_type, pose, scale)
    axis = AXIS_INDEX.get(prim.token("axis") or "Z", 2)
    order = ((axis + 1) % 3, (axis + 2) % 3, axis)
    size = _half_extents(prim, shape_type, [abs(scale[index]) for index in order])
    if not all(0 <= half < math.inf for half in size):
        return None
    return Shape(shape_type, Pose(pose.position, [pose.axes[index] for index in order]), size)


def drawn_half_extents(prim: Prim) -> Vector | None:
    """Return half the size along X, Y and Z of a shape other than a mesh, in its own space. Any scale stretches it."""
    shape = shape_of(prim)
    if shape is None or shape.type is ShapeType.MESH:
        return None
    x, y, z = _half_extents(prim, shape.type, (1.0, 1.0, 1.0))
    z += x if shape.type is ShapeType.CAPSULE else 0.0
    return ((z, x, y), (y, z, x), (x, y, z))[AXIS_INDEX.get(prim.token("axis") or "Z", 2)]


def _half_extents(prim: Prim, shape_type: ShapeType, scale: Vector) -> Vector:
    """Scale the prim's sizes. Engines keep a round shape round, by scaling its radius with the largest factor."""
    if shape_type is ShapeType.BOX:
        return tuple(_length(prim, "size") * factor / 2 for factor in scale)
    if shape_type is ShapeType.SPHERE:
        return (_length(prim, "radius") * max(scale),) * 3
    if shape_type is ShapeType.PLANE:
        return _length(prim, "width") * scale[0] / 2, _length(prim, "length") * scale[1] / 2, 0.0
    if "radiusTop" in prim.kind.properties:
        radius = (_length(prim, "radiusTop") + _length(prim, "radiusBottom")) / 2
    else:
        radius = _length(prim, "radius")
    radius *= max(scale[:2])
    return radius, radius, _length(prim, "height") * scale[2] / 2


def _length(prim: Prim, name: str) -> float:
    length = prim.number(name)
    return math.nan if length is None else length
