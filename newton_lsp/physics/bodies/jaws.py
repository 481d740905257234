"""Finds the jaw of a parallel gripper whose convex hull is a wedge, although its face is flat."""

import math

from newton_lsp.physics.bodies.bounds import shapes_of
from newton_lsp.physics.joints.axes import AXIS, AXIS_INDEX
from newton_lsp.physics.joints.frames import joint_frame
from newton_lsp.physics.mechanisms.mechanism import Joint, body_of, joints_of_body
from newton_lsp.physics.space.arrays import POINTS
from newton_lsp.physics.space.geometry import Vector, dot
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

_LONGEST_JAW = 0.3
_TIP_SHARE, _FLATNESS = 0.25, 0.02
"""The pad is in this last share of a jaw's length, and its face is flat to within the second."""


def wedge_angle(mesh: Prim) -> float:
    """Return the angle in degrees between a jaw's face and its hull, or 0 if the mesh is no jaw with a flat face."""
    jaw = body_of(mesh)
    slide = next((each for each in joints_of_body.at(jaw) or () if each.body1 is jaw), None) if jaw else None
    axis = _direction(slide) if slide else None
    if slide is None or slide.body0 is None or axis is None:
        return 0.0
    others = [
        each.body1
        for each in joints_of_body.at(slide.body0) or ()
        if each.body0 is slide.body0 and each.body1 is not jaw and abs(dot(_direction(each) or (0, 0, 0), axis)) > 0.99
    ]
    opposite = [_points(each) for each in shapes_of(others[0]).colliders] if len(others) == 1 and others[0] else []
    own, other = _points(mesh), np.concatenate([np.zeros((0, 3)), *opposite])
    if not len(own) or not len(other):
        return 0.0
    outward = np.concatenate([own, other]).mean(axis=0) - slide.body0.world[3][:3]
    outward -= (outward @ axis) * np.array(axis)
    if not np.linalg.norm(outward) > 0:
        return 0.0
    reach, other_reach = (points @ outward / np.linalg.norm(outward) for points in (own, other))
    length = float(np.ptp(reach))
    if not 0 < length * mesh.scene.meters_per_unit <= _LONGEST_JAW:
        return 0.0
    is_tip, is_other_tip = (each >= each.max() - _TIP_SHARE * length for each in (reach, other_reach))
    inward = own @ axis * np.sign((other[is_other_tip] @ axis).mean() - (own[is_tip] @ axis).mean())
    overhang = inward - inward[is_tip].max()
    face = reach[np.abs(overhang) <= _FLATNESS * length]
    behind = reach < face.max() - _TIP_SHARE * length
    if face.min() >= face.max() - _TIP_SHARE * length:
        return 0.0
    return math.degrees(math.atan(max(0.0, (overhang[behind] / (face.max() - reach[behind])).max())))


def _direction(joint: Joint) -> Vector | None:
    frame, axis = joint_frame(joint.prim, 0), AXIS_INDEX.get(joint.prim.token(AXIS) or "")
    is_slide = joint.enabled and joint.prim.has("PhysicsPrismaticJoint")
    return frame.axes[axis] if is_slide and frame and frame.axes and axis is not None else None


def _points(shape: Prim) -> Array:
    """Return a mesh's points in the world, or none if one of them is not finite."""
    points, world = shape.array(POINTS, 3), np.array(shape.world)
    if points is None or not np.isfinite(points).all() or not np.isfinite(world).all():
        return np.zeros((0, 3))
    return np.asarray(points @ world[:3, :3] + world[3, :3])
