"""What a linkage needs to know of each body and joint."""

import math
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import is_read
from newton_lsp.physics.bodies.inertia import MassProperties, mass_properties
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.joints.frames import LOCAL_POSITIONS, LOCAL_ROTATIONS, joint_frame
from newton_lsp.physics.mechanisms.mechanism import joints
from newton_lsp.physics.robot.axes import axes_of
from newton_lsp.physics.space.geometry import IDENTITY, basis_of
from newton_lsp.physics.space.poses import Pose, pose_and_scale
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.types import Prim

_NO_GRAVITY = "physxRigidBody:disableGravity"
COMPENSATION = "mjc:gravcomp"
_UNKNOWN = (math.nan, math.nan, math.nan)
_UNKNOWN_MASS = MassProperties(math.nan, _UNKNOWN, (_UNKNOWN,) * 3)
_UNKNOWN_POSE = Pose(_UNKNOWN, (_UNKNOWN,) * 3)
"""NaN spreads to just the results that depend on what is unknown."""


class BodyPart(NamedTuple):
    mass: MassProperties
    gravity_scale: float
    """The share of its weight that the engine applies."""


class JointPart(NamedTuple):
    frames: tuple[Pose, Pose]
    """Each end's frame, in that of its body or in world space."""
    dofs: list[Dof]
    starts: list[float]


@per_prim
def body_part(body: Prim, engine: Engine) -> BodyPart:
    scale = 1.0
    if engine.owns(_NO_GRAVITY) and _NO_GRAVITY in body.kind.properties and body.flag(_NO_GRAVITY):
        scale = 0.0
    elif is_read(body, COMPENSATION, engine):
        scale -= body.number(COMPENSATION) or 0.0
    mass = mass_properties(body) or _UNKNOWN_MASS
    if not mass.mass and engine.does("drops the inertia of a massless body"):
        mass = mass.scaled(0)
    return BodyPart(mass, scale)


@per_prim
def joint_part(joint: Prim, engine: Engine) -> JointPart:
    axes = axes_of(joint, engine)
    starts = [axis.start_position.value for axis in axes.values()]
    return JointPart((_local_frame(joint, 0), _local_frame(joint, 1)), list(axes), starts)


def _local_frame(prim: Prim, end: int) -> Pose:
    joint = joints.at(prim)
    assert joint
    body = (joint.body0, joint.body1)[end]
    if body and body.path == joint.targets[end][0]:
        position, rotation = prim.vector(LOCAL_POSITIONS[end]), prim.vector(LOCAL_ROTATIONS[end], 4)
        if not position or not rotation:
            return _UNKNOWN_POSE
        if any(position):
            position = tuple(number * scale for number, scale in zip(position, pose_and_scale(body)[1], strict=True))
        return Pose(position, basis_of(rotation) if 0 < math.hypot(*rotation[1:]) < math.inf else IDENTITY)
    frame = joint_frame(prim, end)
    if frame is None or frame.axes is None:
        return _UNKNOWN_POSE
    in_world = Pose(tuple(number * prim.scene.meters_per_unit for number in frame.origin), frame.axes)
    return pose_and_scale(body)[0].inverse().compose(in_world) if body else in_world
