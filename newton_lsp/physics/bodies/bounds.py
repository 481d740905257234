"""The boxes around a body's colliders, around what is drawn of it and around its joints, in metres in its frame."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from newton_lsp.physics.bodies.mass import parts_of
from newton_lsp.physics.bodies.shapes import Shape, ShapeType, collides, shape_of
from newton_lsp.physics.joints.frames import joint_frame
from newton_lsp.physics.mechanisms.links import SITES
from newton_lsp.physics.mechanisms.mechanism import COLLIDER, joints_of_body
from newton_lsp.physics.space.arrays import POINTS
from newton_lsp.physics.space.geometry import Vector, dot
from newton_lsp.physics.space.poses import pose_and_scale
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.numerics import np
from newton_lsp.stage.types import Prim


class Box(NamedTuple):
    """A box whose edges run along the axes."""

    low: Vector
    high: Vector

    @property
    def size(self) -> Vector:
        return [high - low for low, high in zip(self.low, self.high, strict=True)]

    @property
    def center(self) -> Vector:
        return [(high + low) / 2 for low, high in zip(self.low, self.high, strict=True)]

    @property
    def diagonal(self) -> float:
        return math.dist(self.low, self.high)

    def overhang(self, other: "Box") -> float:
        """Return how far the other box sticks out of this one, along the axis where it does so most."""
        below = (ours - theirs for ours, theirs in zip(self.low, other.low, strict=True))
        above = (theirs - ours for ours, theirs in zip(self.high, other.high, strict=True))
        return max(0.0, *below, *above)

    def distance(self, other: "Box") -> float:
        """Return the distance between the nearest points of two boxes, which is 0 if they touch."""
        ends = zip(self.low, self.high, other.low, other.high, strict=True)
        return math.hypot(*(max(0.0, start - high, low - end) for low, high, start, end in ends))

    def reach(self, point: Vector) -> Vector:
        """Return the distance from a point to the farther face, along each axis."""
        return [max(at - low, high - at) for low, high, at in zip(self.low, self.high, point, strict=True)]


class BodyShapes(NamedTuple):
    colliders: list[Prim]
    visuals: list[Prim]
    """The shapes that are drawn and do not collide."""


def around(boxes: Iterable[Box]) -> Box:
    """Return the smallest box that holds all of these. There must be at least one."""
    lows, highs = zip(*boxes, strict=True)
    if len(lows) == 1:
        return Box(lows[0], highs[0])
    return Box(tuple(map(min, *lows)), tuple(map(max, *highs)))


@per_prim
def shapes_of(body: Prim) -> BodyShapes:
    """Return the shapes that move with a body. There are none if a part of it is unknown or misspelt."""
    shapes = BodyShapes([], [])
    for part in parts_of(body):
        if part.doubt or not part.has_known_type or part.misspelt_schemas & {COLLIDER, "Gprim"}:
            return BodyShapes([], [])
        if collides(part):
            shapes.colliders.append(part)
        elif part.live and part.has("Gprim") and not part.has(*SITES) and is_drawn(part):
            shapes.visuals.append(part)
    return shapes


def box_of(body: Prim, shapes: Iterable[Prim]) -> Box | None:
    """Return the box around some shapes of a body, or None if there are none or one has no valid size."""
    boxes = [_box_in(shape, body) for shape in shapes]
    known = [box for box in boxes if box]
    return around(known) if known and len(known) == len(boxes) else None


def whole_box(body: Prim) -> Box | None:
    """Return the box around a body's colliders and visuals together."""
    colliders, visuals = shapes_of(body)
    return box_of(body, colliders + visuals)


def is_drawn(prim: Prim) -> bool:
    """Whether a renderer shows the prim: neither it nor an ancestor is invisible or a guide."""
    return not _is_hidden(prim)


def with_joints(body: Prim, box: Box) -> Box:
    """Widen a box to the body's joints. A link reaches from joint to joint, even if only a part has a shape."""
    pose, meters = pose_and_scale(body)[0], body.scene.meters_per_unit
    frames = (joint_frame(joint.prim, int(joint.body1 is body)) for joint in joints_of_body.at(body) or ())
    points = [pose.to_local([number * meters for number in frame.origin]) for frame in frames if frame]
    return around([box, *(Box(point, point) for point in points if all(map(math.isfinite, point)))])


@per_prim
def _is_hidden(prim: Prim) -> bool:
    if prim.token("visibility") == "invisible" or prim.token("purpose") == "guide":
        return True
    return prim.parent is not None and prim.parent.parent is not None and _is_hidden(prim.parent)


@per_prim
def _box_in(prim: Prim, body: Prim) -> Box | None:
    shape = shape_of(prim)
    if shape is None or shape.type is ShapeType.PLANE:
        return None
    frame = pose_and_scale(body)[0]
    center = frame.to_local(shape.pose.position)
    directions = [[dot(axis, own) for own in shape.pose.axes] for axis in frame.axes]
    if shape.type is ShapeType.MESH:
        points = prim.array(POINTS, 3)
        if points is None or not len(points):
            return None
        along = (np.array(directions) * shape.size).astype(np.float32) @ points.T
        low, high = along.min(axis=1).tolist(), along.max(axis=1).tolist()
    else:
        high = [_half_width(shape, direction) for direction in directions]
        low = [-half for half in high]
    box = Box(*(tuple(at + offset for at, offset in zip(center, end, strict=True)) for end in (low, high)))
    return box if 0 < box.diagonal < math.inf else None


def _half_width(shape: Shape, direction: Vector) -> float:
    """Return how far a shape reaches along a direction that is given in its own frame. A cone counts as a cylinder."""
    (x, y, z), radius, half_height = map(abs, direction), shape.size[0], shape.size[2]
    match shape.type:
        case ShapeType.BOX:
            return dot((x, y, z), shape.size)
        case ShapeType.SPHERE:
            return radius
        case ShapeType.CAPSULE:
            return radius + z * half_height
    return math.hypot(x, y) * radius + z * half_height
