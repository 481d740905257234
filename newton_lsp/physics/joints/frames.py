"""A joint's two frames in world space, and the axes that the joint leaves free between them."""

import math
from typing import NamedTuple

from newton_lsp.physics.joints.axes import AXIS, AXIS_INDEX, is_locked
from newton_lsp.physics.mechanisms.links import prim_at_end
from newton_lsp.physics.mechanisms.mechanism import ENDS
from newton_lsp.physics.space.geometry import IDENTITY, Basis, Vector, basis_of, combine, rotation_of
from newton_lsp.stage.types import Prim

LOCAL_POSITIONS = ("physics:localPos0", "physics:localPos1")
LOCAL_ROTATIONS = ("physics:localRot0", "physics:localRot1")
_WORLD = (*IDENTITY, (0.0, 0.0, 0.0))


class JointFrame(NamedTuple):
    """One end of a joint in world space, in the stage's units."""

    origin: Vector
    axes: Basis | None
    """None if the rotation is invalid, or the target is flattened, mirrored or sheared."""
    matrix: Basis
    """The local-to-world transform of the target."""


class FreeAxes(NamedTuple):
    """The axes of its frames along and about which a joint moves: 0 for X, 1 for Y and 2 for Z."""

    slides: tuple[int, ...]
    turns: tuple[int, ...]


def joint_frame(joint: Prim, end: int) -> JointFrame | None:
    """Return the frame of end 0 or 1, or None if its position or rotation has the wrong type."""
    position, rotation = joint.vector(LOCAL_POSITIONS[end]), joint.vector(LOCAL_ROTATIONS[end], 4)
    if not position or not rotation:
        return None
    target = prim_at_end(joint, ENDS[end])
    matrix = target.world if target else _WORLD
    origin = [offset + start for offset, start in zip(combine(position, matrix), matrix[3], strict=False)]
    axes = rotation_of(matrix) if 0 < math.hypot(*rotation) < math.inf else None
    if axes and any(rotation[1:]):
        axes = [combine(axis, axes) for axis in basis_of(rotation)]
    return JointFrame(origin, axes, matrix)


def free_axes(joint: Prim) -> FreeAxes | None:
    """Return the joint's free axes, or None for a distance joint, an unknown type or an invalid axis."""
    match joint.type:
        case "PhysicsFixedJoint":
            return FreeAxes((), ())
        case "PhysicsSphericalJoint":
            return FreeAxes((), (0, 1, 2))
        case "PhysicsRevoluteJoint" | "PhysicsPrismaticJoint":
            axis = AXIS_INDEX.get(joint.token(AXIS) or "")
            if axis is not None:
                return FreeAxes((), (axis,)) if joint.type == "PhysicsRevoluteJoint" else FreeAxes((axis,), ())
        case "PhysicsJoint":
            slides, turns = (
                tuple(index for name, index in AXIS_INDEX.items() if not is_locked(joint, motion + name))
                for motion in ("trans", "rot")
            )
            return FreeAxes(slides, turns)
    return None


def with_axis_reversed(quaternion: tuple[float, ...], axis: str) -> tuple[float, ...]:
    """Turn a frame half way round another of its own axes, so that `axis` points the opposite way."""
    w, x, y, z = quaternion
    turned = (-y, -z, w, x) if axis == "X" else (-x, w, z, -y)
    return tuple(each + 0.0 for each in turned)  # Adding 0 drops the sign of -0.
