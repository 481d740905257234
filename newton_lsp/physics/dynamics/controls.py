"""Reads what limits, pushes and slows each degree of freedom of a joint. Nothing here depends on geometry."""

import math
from functools import cache
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.solvers import SOLVERS
from newton_lsp.physics.attributes.parameters import is_read, si_factor, si_number
from newton_lsp.physics.dynamics.actuators import MJC_JOINT_FORCE_RANGE, actuators_of, mjc_limit
from newton_lsp.physics.dynamics.data import Controls, Motor
from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.joints.dofs import Dof, mimic_of, simulated_dofs
from newton_lsp.physics.mechanisms.mechanism import JOINT, mechanisms
from newton_lsp.physics.space.gravity import physics_scene
from newton_lsp.physics.target.effective import COEFFICIENT, joint_tuning
from newton_lsp.physics.target.precedence import Effective, Quantity
from newton_lsp.physics.target.reading import solver_ignores
from newton_lsp.physics.target.solvers import target_solver
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table, per_prim
from newton_lsp.stage.types import Prim

_SPRING = "mjc:stiffness"
_FIELDS = {"armature": "armature", "friction": "friction", "damping": "passive_damping"}
"""The field of `Controls` for each quantity of the importer's table that is 0 in a solver that ignores it."""


class Following(NamedTuple):
    """A joint that moves `gearing` times as far as its leader, in SI units."""

    follower: Prim
    leader: Prim
    gearing: float


@per_prim
def controls_of(joint: Prim, engine: Engine) -> dict[Dof, Controls]:
    """Return the controls of each of the joint's `simulated_dofs`, as the engine reads them."""
    return {dof: _in_solver(_controls(dof, engine), joint, engine) for dof in simulated_dofs(joint, engine)}


def controls_of_robot(joint: Prim, engine: Engine) -> dict[Dof, Controls]:
    """Return the controls of every degree of freedom in the joint's mechanism, in the order of the stage."""
    mechanism = mechanisms.at(joint)
    prims = [each.prim for each in mechanism.joints] if mechanism else [joint]
    return {dof: controls for prim in prims for dof, controls in controls_of(prim, engine).items()}


def following_dofs(leader: Dof, engine: Engine) -> list[tuple[Dof, float]]:
    """List the degrees of freedom that follow this one, each with its gearing.

    Between joints that have several axes, each axis follows the one of the same name.
    """
    return [
        (dof, gearing)
        for follower, _, gearing in _followers.at(leader.joint) or ()
        for dof in controls_of(follower, engine)
        if dof.name == leader.name or follower.type in ONE_AXIS
    ]


@Table
def leaders(assembly: Assembly) -> dict[Prim, Following]:
    """Map each joint that mimics another to that coupling."""
    table = {}
    for joint in assembly.having("NewtonMimicAPI", "PhysxMimicJointAPI"):
        mimic = mimic_of(joint) if joint.has(JOINT) else None
        leader = joint.scene.prim(joint.targets(mimic.leader)[0]) if mimic else None
        if mimic and leader and leader is not joint:
            table[joint] = Following(joint, leader, mimic.sign * si_number(joint, mimic.gearing, 1.0))
    return table


@Table
def _followers(assembly: Assembly) -> dict[Prim, list[Following]]:
    """List under each joint that leads, and does not follow, all that follow it, directly or through others."""
    direct = leaders.of(assembly)
    table: dict[Prim, list[Following]] = {}
    for follower, leader, gearing in direct.values():
        seen = {follower}
        while leader in direct and leader not in seen:
            seen.add(leader)
            leader, gearing = direct[leader].leader, gearing * direct[leader].gearing
        if leader not in seen:
            table.setdefault(leader, []).append(Following(follower, leader, gearing))
    return table


def _controls(dof: Dof, engine: Engine) -> Controls:
    joint = dof.joint
    tuning = joint_tuning(joint, engine, dof.name)
    reads_mujoco = joint.type in ONE_AXIS and is_read(joint, _SPRING, engine)
    lower, upper = -math.inf, math.inf
    if names := dof.limit_attributes:
        # MuJoCo's limits count from its own zero, at which the authored pose has the position `mjc:ref`.
        shift = _reference_position(dof) if reads_mujoco else 0.0
        lower, upper = _finite(joint, names[0], -math.inf) - shift, _finite(joint, names[1], math.inf) - shift
    drive, target, target_velocity = None, 0.0, 0.0
    if dof.has_drive:
        drive = _drive(dof, engine)
        target = _finite(joint, dof.drive_attribute("targetPosition"), 0.0)
        target_velocity = _finite(joint, dof.drive_attribute("targetVelocity"), 0.0)
    drive, actuators = _merged(drive, actuators_of(joint, engine))
    friction = tuning[Quantity.FRICTION]
    return Controls(
        axis=dof.name,
        turns=dof.turns,
        lower=lower,
        upper=upper,
        start=dof.start_position(engine),
        armature=_in_si(joint, tuning[Quantity.ARMATURE]),
        friction=0.0 if friction.source == COEFFICIENT else _in_si(joint, friction),
        passive_stiffness=max(_finite(joint, _SPRING, 0.0), 0.0) if reads_mujoco else 0.0,
        passive_damping=_in_si(joint, tuning[Quantity.DAMPING]),
        drive=drive,
        target=target,
        target_velocity=target_velocity,
        actuators=actuators,
        effort_limit=mjc_limit(joint, MJC_JOINT_FORCE_RANGE, "mjc:actuatorfrclimited") if reads_mujoco else math.inf,
    )


def _in_solver(controls: Controls, joint: Prim, engine: Engine) -> Controls:
    """Take away what the engine imports and its solver then ignores."""
    for quantity in _ignored_quantities(target_solver(joint.scene).solver.name, joint.type, engine):
        if quantity in _FIELDS:
            controls = controls._replace(**{_FIELDS[quantity]: 0.0})  # type: ignore[arg-type]
        else:
            drive = controls.drive and controls.drive._replace(max_force=math.inf)
            actuators = (
                each if each.outside_solver else each._replace(max_force=math.inf) for each in controls.actuators
            )
            controls = controls._replace(drive=drive, actuators=tuple(actuators), effort_limit=math.inf)
    return controls


@cache
def _ignored_quantities(solver: str, joint_type: str, engine: Engine) -> list[str]:
    quantities = (*_FIELDS, "effort limit") if engine.does("lets the user choose a solver") else ()
    return [quantity for quantity in quantities if solver_ignores(SOLVERS[solver], quantity, joint_type)]


def drive_gain_factor(dof: Dof, per_inertia: bool) -> float:
    """Return what turns a drive's stiffness and damping, as they are written, into SI units."""
    if per_inertia:
        return math.degrees(1) if dof.turns else 1.0
    return si_factor(dof.joint, dof.drive_attribute("stiffness"))


def _drive(dof: Dof, engine: Engine) -> Motor:
    joint, type_name = dof.joint, dof.drive_attribute("type")
    per_inertia = joint.token(type_name) == "acceleration" and is_read(joint, type_name, engine)
    factor = drive_gain_factor(dof, per_inertia)
    stiffness, damping = (factor * (joint.number(dof.drive_attribute(name)) or 0) for name in ("stiffness", "damping"))
    max_force = _finite(joint, dof.drive_attribute("maxForce"), math.inf)
    return Motor(joint.path, stiffness, damping, max_force, per_inertia=per_inertia)


def _merged(drive: Motor | None, actuators: tuple[Motor, ...]) -> tuple[Motor | None, tuple[Motor, ...]]:
    """Make one motor of a drive and a plain MuJoCo position actuator, as Newton does.

    It has the actuator's stiffness, and the damping of the drive if that has any gain.
    """
    if drive is None or len(actuators) != 1:
        return drive, actuators
    actuator = actuators[0]
    is_plain = not (actuator.outside_solver or actuator.shared or actuator.damping_ratio) and actuator.gearing == 1
    if not is_plain or not actuator.stiffness > 0:
        return drive, actuators
    max_force = min(drive.max_force, actuator.max_force)
    if drive.has_gain:
        return drive._replace(stiffness=actuator.stiffness, max_force=max_force), ()
    return None, (actuator._replace(max_force=max_force),)


def _reference_position(dof: Dof) -> float:
    position = dof.joint.number("mjc:ref")
    if not position:
        return 0.0
    settings = physics_scene(dof.joint.scene)
    in_radians = settings is not None and settings.token("mjc:compiler:angle") == "radian"
    return math.radians(position) if dof.turns and not in_radians else position


def _finite(joint: Prim, name: str, fallback: float) -> float:
    """Return a finite number in SI units, or the fallback."""
    number = si_number(joint, name, fallback)
    return number if math.isfinite(number) else fallback


def _in_si(joint: Prim, effective: Effective) -> float:
    """Convert a tuning value. One that is invalid has a finding of its own, and counts as 0."""
    if effective.source is None or not 0 < effective.value < math.inf:
        return 0.0
    return effective.value * si_factor(joint, effective.source)
