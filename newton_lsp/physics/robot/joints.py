"""Builds a joint: its ends, its frames, and what acts on each of its axes."""

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import Parameter, source_of
from newton_lsp.physics.joints.axes import AXIS, LIMITS
from newton_lsp.physics.joints.dofs import dofs_of, mimic_of
from newton_lsp.physics.joints.frames import LOCAL_POSITIONS, LOCAL_ROTATIONS, joint_frame
from newton_lsp.physics.mechanisms.mechanism import ENDS, Joint
from newton_lsp.physics.robot.axes import axes_of, coupling_of
from newton_lsp.physics.robot.data import Frame, JointItem
from newton_lsp.physics.space.geometry import IDENTITY, quaternion_of
from newton_lsp.physics.target.precedence import quantity_of
from newton_lsp.stage.types import Prim

_DRIVE_SETTINGS = ("stiffness", "damping", "maxForce", "targetPosition", "targetVelocity")
_OWN_FIELDS = frozenset({*ENDS, *LOCAL_POSITIONS, *LOCAL_ROTATIONS, *LIMITS, AXIS})


def joint_item(joint: Joint, engine: Engine) -> JointItem:
    prim = joint.prim
    return JointItem(
        path=prim.path,
        site=prim.site(),
        type=Parameter(prim.type),
        body0=Parameter(joint.body0.path if joint.body0 else None, site=source_of(prim, ENDS[0])),
        body1=Parameter(joint.body1.path if joint.body1 else None, site=source_of(prim, ENDS[1])),
        frame0=_frame(prim, 0),
        frame1=_frame(prim, 1),
        axes=tuple(axes_of(prim, engine).values()),
        mimic=coupling_of(prim),
    )


def is_in_joint_item(joint: Prim, name: str) -> bool:
    """Return whether an attribute of a joint counts through a field of its item, if the engine reads it at all."""
    if name in _OWN_FIELDS or quantity_of(name):
        return True
    if name.startswith("limit:"):
        return not name.startswith("limit:distance:")
    if name.startswith("drive:"):
        return name.endswith(_DRIVE_SETTINGS)
    return name in (mimic_of(joint) or ()) or any(name == dof.start_attribute for dof in dofs_of(joint))


def _frame(joint: Prim, end: int) -> Frame:
    frame = joint_frame(joint, end)
    origin = frame.origin if frame else (0.0, 0.0, 0.0)
    position = tuple(number * joint.scene.meters_per_unit for number in origin)
    orientation = tuple(quaternion_of(frame.axes if frame and frame.axes else IDENTITY))
    return Frame(
        position=Parameter(position, "m", source_of(joint, LOCAL_POSITIONS[end])),
        orientation=Parameter(orientation, "", source_of(joint, LOCAL_ROTATIONS[end])),
    )
