"""The joints of a robot's left and right side that are each other's mirror image."""

import math
import re
from typing import NamedTuple

from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.joints.dofs import dofs_of, posed_position
from newton_lsp.physics.joints.frames import joint_frame
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import first_body_of, mechanisms
from newton_lsp.physics.space.geometry import Vector, dot, normalized
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.types import Prim

_RIGHT = re.compile(r"right|Right|RIGHT|(?<![A-Za-z])[rR](?=_)|(?<=_)[rR]$")
_LEFT_FOR = {"right": "left", "Right": "Left", "RIGHT": "LEFT", "r": "l", "R": "L"}
_SAME_METERS = 1e-3
_SAME_ANGLE = math.radians(1)


class Twins(NamedTuple):
    left: Prim
    right: Prim
    cosine: float
    """It is 1 if equal positions give mirrored poses, -1 if opposite ones do, and between if the axes differ."""
    separation: float
    """The metres between the two joints."""


class _Placement(NamedTuple):
    """Where a joint is in the authored pose, in world space and metres."""

    origin: Vector
    axis: Vector
    turns: bool
    position: float


def twins_around(joint: Prim) -> dict[Prim, Twins]:
    """Return the twins of a joint's mechanism, by the right one. There are none unless it is posed symmetrically."""
    first_body = first_body_of(joint)
    return _twins(first_body) if first_body else {}


def is_on_right(body: Prim) -> bool:
    return _RIGHT.search(body.name) is not None


@per_prim
def _twins(first_body: Prim) -> dict[Prim, Twins]:
    """Pair the joints by their links' names. At least two pairs must lie on either side of one and the same plane."""
    mechanism = mechanisms.at(first_body)
    if mechanism is None or doubt_about(mechanism.bodies[0]):
        return {}
    moving = [joint for joint in mechanism.joints if joint.prim.type in ONE_AXIS]
    by_link = {joint.body1.name: joint.prim for joint in moving if joint.body1}
    if len(by_link) < len(moving):
        return {}
    twins, planes = {}, []
    for name, right in by_link.items():
        left = by_link.get(_RIGHT.sub(lambda side: _LEFT_FOR[side[0]], name))
        if left is None or left is right or left.type != right.type:
            continue
        first, second = _placement(left), _placement(right)
        if not first or not second or abs(abs(first.position) - abs(second.position)) > _SAME_ANGLE:
            return {}
        separation = math.dist(first.origin, second.origin)
        if not separation > _SAME_METERS:
            continue
        normal = normalized([ours - theirs for ours, theirs in zip(first.origin, second.origin, strict=True)])
        planes.append((normal, [(ours + theirs) / 2 for ours, theirs in zip(first.origin, second.origin, strict=True)]))
        cosine = dot(first.axis, second.axis) - 2 * dot(first.axis, normal) * dot(second.axis, normal)
        # A mirror reverses the sense of a turn.
        twins[right] = Twins(left, right, -cosine if first.turns else cosine, separation)
    return twins if len(planes) > 1 and all(_is_same_plane(planes[0], plane) for plane in planes) else {}


def _is_same_plane(first: tuple[Vector, Vector], second: tuple[Vector, Vector]) -> bool:
    """Compare two planes, each given by its normal and a point."""
    gap = dot(first[0], first[1]) - dot(first[0], second[1])
    return abs(dot(first[0], second[0])) > math.cos(_SAME_ANGLE) and abs(gap) < _SAME_METERS


@per_prim
def _placement(joint: Prim) -> _Placement | None:
    dofs, frame = dofs_of(joint), joint_frame(joint, 0)
    position = posed_position(dofs[0]) if dofs else None
    if position is None or frame is None or frame.axes is None:
        return None
    origin = [number * joint.scene.meters_per_unit for number in frame.origin]
    return _Placement(origin, frame.axes[dofs[0].axis], dofs[0].turns, position)
