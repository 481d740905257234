"""Works out what the target's solver uses of each built axis, and which joints follow which."""

import math
from functools import cache
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.solvers import Solver
from newton_lsp.physics.dynamics.data import Controls
from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.joints.motor import Motor
from newton_lsp.physics.mechanisms.mechanism import JOINT, body_of, mechanisms
from newton_lsp.physics.robot.axes import axes_of, coupling_of
from newton_lsp.physics.robot.data import JointAxis, Number
from newton_lsp.physics.target.effective import COEFFICIENT
from newton_lsp.physics.target.reading import solver_ignores
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table, per_prim
from newton_lsp.stage.types import Prim


class Following(NamedTuple):
    """A joint that moves `gearing` times as far as its leader, in SI units."""

    follower: Prim
    leader: Prim
    gearing: float


@per_prim
def controls_of(joint: Prim, engine: Engine) -> dict[Dof, Controls]:
    """Return the controls of each of the joint's axes. A value that is invalid, or ignored by the solver, is unset."""
    ignored = _ignored_quantities(target_of(joint.scene).solver, joint.type, engine)
    return {dof: _controls(joint, axis, ignored) for dof, axis in axes_of(joint, engine).items()}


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
        coupling = coupling_of(joint) if joint.has(JOINT) else None
        leader = joint.scene.prim(coupling.leader.value or "") if coupling else None
        if coupling and leader and leader is not joint:
            table[joint] = Following(joint, leader, coupling.gearing.value)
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


@cache
def _ignored_quantities(solver: Solver, joint_type: str, engine: Engine) -> frozenset[str]:
    quantities = (
        ("armature", "friction", "damping", "effort limit") if engine.does("lets the user choose a solver") else ()
    )
    return frozenset(quantity for quantity in quantities if solver_ignores(solver, quantity, joint_type))


def _controls(joint: Prim, axis: JointAxis, ignored: frozenset[str]) -> Controls:
    drive, target, target_velocity = None, 0.0, 0.0
    if built := axis.drive:
        gains = built.stiffness.value, built.damping.value
        drive = Motor(joint.path, *gains, _finite(built.max_force, math.inf), per_inertia=built.per_inertia)
        target, target_velocity = _finite(built.target_position, 0.0), _finite(built.target_velocity, 0.0)
    drive, actuators = _merged(drive, axis.actuators)
    if "effort limit" in ignored:
        drive = drive and drive._replace(max_force=math.inf)
        actuators = tuple(each if each.outside_solver else each._replace(max_force=math.inf) for each in actuators)
    is_coefficient = axis.friction.site is not None and axis.friction.site.property_name == COEFFICIENT
    return Controls(
        axis=axis.name,
        turns=axis.turns,
        lower=_finite(axis.lower_limit, -math.inf),
        upper=_finite(axis.upper_limit, math.inf),
        start=axis.start_position.value,
        armature=0.0 if "armature" in ignored else _amount(axis.armature.value),
        friction=0.0 if "friction" in ignored or is_coefficient else _amount(axis.friction.value),
        passive_stiffness=_amount(axis.spring_stiffness),
        passive_damping=0.0 if "damping" in ignored else _amount(axis.damping.value),
        drive=drive,
        target=target,
        target_velocity=target_velocity,
        actuators=actuators,
        effort_limit=math.inf if "effort limit" in ignored else axis.effort_limit,
    )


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


def _finite(number: Number, fallback: float) -> float:
    return number.value if math.isfinite(number.value) else fallback


def _amount(value: float) -> float:
    """Return 0 for an amount that is negative or not finite, which has a finding of its own."""
    return value if 0 < value < math.inf else 0.0


def awaits_start_pose(first: Prim | None, second: Prim | None, engine: Engine) -> bool:
    """Whether two prims are parts of one robot that starts outside its limits, in a pose that nobody can mean."""
    bodies = [body_of(prim) if prim else None for prim in (first, second)]
    if bodies[0] is None or bodies[1] is None or mechanisms.at(bodies[0]) is not mechanisms.at(bodies[1]):
        return False
    return any(controls.starts_outside for controls in controls_of_robot(bodies[0], engine).values())
