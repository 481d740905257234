"""Summarises a joint: its ends, its frames, and what acts on each of its axes."""

import math

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import Parameter, number_parameter, si_factor, si_unit, source_of
from newton_lsp.physics.dynamics.actuators import actuators_of
from newton_lsp.physics.dynamics.data import Motor
from newton_lsp.physics.joints.axes import AXIS, AXIS_INDEX, LIMITS
from newton_lsp.physics.joints.dofs import Dof, dofs_of, mimic_of, simulated_dofs
from newton_lsp.physics.joints.frames import LOCAL_POSITIONS, LOCAL_ROTATIONS, joint_frame
from newton_lsp.physics.mechanisms.mechanism import ENDS, Joint
from newton_lsp.physics.space.geometry import IDENTITY, quaternion_of
from newton_lsp.physics.summary.data import ActuatorGains, Coupling, Drive, Frame, JointAxis, JointItem, Number
from newton_lsp.physics.target.effective import joint_tuning
from newton_lsp.physics.target.precedence import Effective, Quantity, quantity_of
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
        axes=tuple(_axis(dof, engine) for dof in simulated_dofs(prim, engine)),
        mimic=_coupling(prim),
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


def _axis(dof: Dof, engine: Engine) -> JointAxis:
    joint, unit = dof.joint, "rad" if dof.turns else "m"
    lower, upper = dof.limit_attributes or (None, None)
    tuning = joint_tuning(joint, engine, dof.name)
    start = dof.start_attribute_in(engine)
    return JointAxis(
        name=dof.name,
        axis=Parameter(tuple(AXIS_INDEX)[dof.axis], site=source_of(joint, AXIS)),
        turns=dof.turns,
        lower_limit=number_parameter(joint, lower, -math.inf) if lower else Parameter(-math.inf, unit),
        upper_limit=number_parameter(joint, upper, math.inf) if upper else Parameter(math.inf, unit),
        start_position=Parameter(dof.start_position(engine), unit, source_of(joint, start) if start else None),
        armature=_tuning(joint, tuning[Quantity.ARMATURE]),
        friction=_tuning(joint, tuning[Quantity.FRICTION]),
        damping=_tuning(joint, tuning[Quantity.DAMPING]),
        velocity_limit=_tuning(joint, tuning[Quantity.VELOCITY_LIMIT]),
        drive=_drive(dof) if dof.has_drive else None,
        actuators=tuple(map(_actuator_gains, actuators_of(joint, engine))),
    )


def _actuator_gains(motor: Motor) -> ActuatorGains:
    stiffness, damping = motor.gains(inertia=0.0)
    return ActuatorGains(
        path=motor.prim,
        stiffness=stiffness,
        damping=damping,
        damping_ratio=motor.damping_ratio,
        max_force=motor.max_force * abs(motor.gearing),
    )


def _tuning(joint: Prim, effective: Effective) -> Number:
    if effective.source is None:
        return Parameter(effective.value)
    value = effective.value * si_factor(joint, effective.source)
    return Parameter(value, si_unit(joint, effective.source), source_of(joint, effective.source))


def _drive(dof: Dof) -> Drive:
    settings = (number_parameter(dof.joint, dof.drive_attribute(setting)) for setting in _DRIVE_SETTINGS)
    stiffness, damping, max_force, position, velocity = settings
    return Drive(
        stiffness=stiffness, damping=damping, max_force=max_force, target_position=position, target_velocity=velocity
    )


def _coupling(joint: Prim) -> Coupling | None:
    mimic = mimic_of(joint)
    if mimic is None:
        return None
    gearing, offset = number_parameter(joint, mimic.gearing, 1.0), number_parameter(joint, mimic.offset)
    return Coupling(
        leader=Parameter(joint.targets(mimic.leader)[0], site=source_of(joint, mimic.leader)),
        gearing=Parameter(mimic.sign * gearing.value, gearing.unit, gearing.site),
        offset=Parameter(mimic.sign * offset.value, offset.unit, offset.site),
    )
