"""Draws a body's centre of mass and inertia, and a joint's frames and axes."""

import math

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.bodies.inertia import principal_frame
from newton_lsp.physics.drawing.data import DrawnAxis, DrawnBody, DrawnCoupling, DrawnJoint, Placement
from newton_lsp.physics.joints.dofs import Dof, posed_position
from newton_lsp.physics.mechanisms.joint_tree import branch_of
from newton_lsp.physics.mechanisms.mechanism import joints
from newton_lsp.physics.robot.axes import axes_of
from newton_lsp.physics.robot.data import BodyItem, Frame, JointAxis, JointItem
from newton_lsp.physics.space.geometry import basis_of, quaternion_of
from newton_lsp.physics.space.poses import Pose
from newton_lsp.stage.types import Prim


def body_figure(item: BodyItem) -> DrawnBody:
    placement = Placement(item.position.value, item.orientation.value)
    mass, center, inertia = item.mass.value, item.center_of_mass.value, item.inertia.value
    if not (mass and center and inertia and all(map(math.isfinite, (mass, *center, *inertia)))):
        return DrawnBody(placement)
    xx, yy, zz, xy, xz, yz = inertia
    moments, axes = principal_frame(((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)))
    pose = Pose(placement.position, basis_of(placement.orientation)).compose(Pose(center, axes))
    squares = [1.5 * (sum(moments) - 2 * moment) / mass for moment in moments]
    # A thin plate has a square of 0, which rounding may take below that.
    is_possible = min(squares) >= -1e-4 * max(squares)
    box = tuple(math.sqrt(max(square, 0.0)) for square in squares) if is_possible else None
    return DrawnBody(placement, mass, Placement(tuple(pose.position), tuple(quaternion_of(pose.axes))), box)


def joint_figure(prim: Prim, item: JointItem, engine: Engine) -> DrawnJoint:
    return DrawnJoint(
        type=item.type.value,
        bodies=(item.body0.value, item.body1.value),
        frames=(_placement(item.frame0), _placement(item.frame1)),
        axes=tuple(_axis(dof, axis, item) for dof, axis in axes_of(prim, engine).items()),
        child=_carried_end(prim),
    )


def _carried_end(prim: Prim) -> int | None:
    """Return the end of a joint that is farther from the base, or None if the joint is not in the tree."""
    joint = joints.at(prim)
    for end, body in enumerate((joint.body0, joint.body1) if joint else ()):
        if body and (branch := branch_of(body)) and joint in branch.joints:
            return end
    return None


def _axis(dof: Dof, axis: JointAxis, item: JointItem) -> DrawnAxis:
    posed = posed_position(dof) or 0.0
    leader = None
    if item.mimic and item.mimic.leader.value:
        leader = DrawnCoupling(item.mimic.leader.value, item.mimic.gearing.value, item.mimic.offset.value)
    lower, upper = (
        limit.value if math.isfinite(limit.value) else None for limit in (axis.lower_limit, axis.upper_limit)
    )
    return DrawnAxis(dof.name, dof.axis, dof.turns, lower, upper, posed, axis.start_position.value, leader)


def _placement(frame: Frame) -> Placement:
    return Placement(frame.position.value, frame.orientation.value)
