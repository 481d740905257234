"""Builds what limits, pushes and slows each degree of freedom of a joint. Nothing here depends on geometry."""

import math

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import (
    Parameter,
    is_read,
    number_parameter,
    si_factor,
    si_number,
    si_unit,
    source_of,
)
from newton_lsp.physics.joints.actuators import MJC_JOINT_FORCE_RANGE, actuators_of, mjc_limit
from newton_lsp.physics.joints.axes import AXIS, AXIS_INDEX, ONE_AXIS
from newton_lsp.physics.joints.dofs import Dof, mimic_of, simulated_dofs
from newton_lsp.physics.robot.data import Coupling, Drive, JointAxis, Number
from newton_lsp.physics.target.effective import joint_tuning
from newton_lsp.physics.target.precedence import Effective, Quantity
from newton_lsp.physics.target.scene import physics_scene
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.types import Prim

_SPRING = "mjc:stiffness"
_LETTERS = tuple(AXIS_INDEX)
_UNITS_PER_INERTIA = {"stiffness": "1/s²", "damping": "1/s"}


@per_prim
def axes_of(joint: Prim, engine: Engine) -> dict[Dof, JointAxis]:
    """Return each of the joint's `simulated_dofs`, as the engine imports it."""
    return {dof: _axis(dof, engine) for dof in simulated_dofs(joint, engine)}


def coupling_of(joint: Prim) -> Coupling | None:
    """Return the coupling by which the joint mimics another, if it does."""
    mimic = mimic_of(joint)
    if mimic is None:
        return None
    gearing, offset = number_parameter(joint, mimic.gearing, 1.0), number_parameter(joint, mimic.offset)
    return Coupling(
        leader=Parameter(joint.targets(mimic.leader)[0], site=source_of(joint, mimic.leader)),
        gearing=Parameter(mimic.sign * gearing.value, gearing.unit, gearing.site),
        offset=Parameter(mimic.sign * offset.value, offset.unit, offset.site),
    )


def drive_gain_factor(dof: Dof, per_inertia: bool) -> float:
    """Return what turns a drive's stiffness and damping, as they are written, into SI units."""
    if per_inertia:
        return math.degrees(1) if dof.turns else 1.0
    return si_factor(dof.joint, dof.drive_attribute("stiffness"))


def _axis(dof: Dof, engine: Engine) -> JointAxis:
    joint, unit = dof.joint, "rad" if dof.turns else "m"
    reads_mujoco = joint.type in ONE_AXIS and is_read(joint, _SPRING, engine)
    lower, upper = Parameter(-math.inf, unit), Parameter(math.inf, unit)
    if names := dof.limit_attributes:
        # MuJoCo's limits count from its own zero, at which the authored pose has the position `mjc:ref`.
        shift = _reference_position(dof) if reads_mujoco else 0.0
        lower = Parameter(si_number(joint, names[0], -math.inf) - shift, unit, source_of(joint, names[0]))
        upper = Parameter(si_number(joint, names[1], math.inf) - shift, unit, source_of(joint, names[1]))
    limits_effort = reads_mujoco and is_read(joint, f"{MJC_JOINT_FORCE_RANGE}:max", engine)
    tuning, start = joint_tuning(joint, engine, dof.name), dof.start_attribute_in(engine)
    return JointAxis(
        name=dof.name,
        axis=Parameter(_LETTERS[dof.axis], site=source_of(joint, AXIS)),
        turns=dof.turns,
        lower_limit=lower,
        upper_limit=upper,
        start_position=Parameter(dof.start_position(engine), unit, source_of(joint, start) if start else None),
        armature=_tuning(joint, tuning[Quantity.ARMATURE]),
        friction=_tuning(joint, tuning[Quantity.FRICTION]),
        damping=_tuning(joint, tuning[Quantity.DAMPING]),
        velocity_limit=_tuning(joint, tuning[Quantity.VELOCITY_LIMIT]),
        drive=_drive(dof, engine) if dof.has_drive else None,
        actuators=actuators_of(joint, engine),
        spring_stiffness=si_number(joint, _SPRING) if reads_mujoco else 0.0,
        effort_limit=mjc_limit(joint, MJC_JOINT_FORCE_RANGE, "mjc:actuatorfrclimited") if limits_effort else math.inf,
    )


def _tuning(joint: Prim, effective: Effective) -> Number:
    if effective.source is None:
        return Parameter(effective.value)
    value = effective.value * si_factor(joint, effective.source)
    return Parameter(value, si_unit(joint, effective.source), source_of(joint, effective.source))


def _drive(dof: Dof, engine: Engine) -> Drive:
    joint, type_name = dof.joint, dof.drive_attribute("type")
    per_inertia = joint.token(type_name) == "acceleration" and is_read(joint, type_name, engine)

    def gain(setting: str) -> Number:
        name = dof.drive_attribute(setting)
        unit = _UNITS_PER_INERTIA[setting] if per_inertia else si_unit(joint, name)
        return Parameter((joint.number(name) or 0) * drive_gain_factor(dof, per_inertia), unit, source_of(joint, name))

    return Drive(
        stiffness=gain("stiffness"),
        damping=gain("damping"),
        max_force=number_parameter(joint, dof.drive_attribute("maxForce"), math.inf),
        target_position=number_parameter(joint, dof.drive_attribute("targetPosition")),
        target_velocity=number_parameter(joint, dof.drive_attribute("targetVelocity")),
        per_inertia=per_inertia,
    )


def _reference_position(dof: Dof) -> float:
    position = dof.joint.number("mjc:ref")
    if not position:
        return 0.0
    settings = physics_scene(dof.joint.scene)
    in_radians = settings is not None and settings.token("mjc:compiler:angle") == "radian"
    return math.radians(position) if dof.turns and not in_radians else position
