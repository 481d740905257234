"""Drives that hold their start pose, but fail once they are sent somewhere else."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.bodies.fit import has_absurd_link
from newton_lsp.physics.dynamics.attributes import MotorAttribute, force_attributes, gain_attributes
from newton_lsp.physics.dynamics.data import DofDynamics
from newton_lsp.physics.dynamics.figures import effort_unit, figure, inertia_unit, travel
from newton_lsp.physics.dynamics.holding import fails_at_rest, heaviest_hold, is_too_heavy, sag_of
from newton_lsp.physics.dynamics.joint import dynamics_by_dof
from newton_lsp.physics.dynamics.response import settling_seconds, travel_seconds
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.joints.motor import Motor
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.physics.target.effective import joint_tuning
from newton_lsp.physics.target.precedence import Quantity
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.gains import gains_fix, settling_damping, site_of
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import info, show, warning
from newton_lsp.stage.types import Prim

_SAG = math.radians(20)
_TURN, _SLIDE = math.pi / 2, 0.5
_TRAVEL_SECONDS = 2.0
_SETTLING_SECONDS = 3.0
_SLOW_SWING = 2.0
"""In hertz. A faster swing is damped by the time step in some solvers."""


@rule("PHYSICS.DRV.004", "drive-fails-in-motion", on=JOINT)
def fails_in_motion(prim: Prim) -> Iterator[Finding]:
    """A position drive holds its start pose, but cannot take its links to another.

    Links that hang straight down, or that turn about a vertical axis, put no load on their joint at the start. A gain
    or a force limit in the wrong unit then shows only in motion. Each joint is judged while the others are held, and
    the first of these is reported:

    - Somewhere between its limits, the weight of its links exceeds its force limit, or makes it sag by 20° or more.
      A hinge without limits may be a pendulum that is meant to swing itself up.
    - At its force limit it needs over 2 s for a quarter turn or half a metre, or for its range if that is shorter.
    - It needs over 3 s to come within 5% of a new target. Either its damping is far above its stiffness, as when the
      two are swapped, or it swings at less than 2 Hz with little damping and no friction.

    A hinge without limits whose damping is far above its stiffness is taken for a wheel, and gets an info.
    Followers, joints on a tendon and drives with a target velocity are left out. A machine that is meant to be this
    slow, such as a crane, can suppress the finding.

    Bad:

    ```usda
    def Cube "table" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double size = 0.2
    }
    def PhysicsPrismaticJoint "feed" (prepend apiSchemas = ["PhysicsDriveAPI:linear"])
    {
        rel physics:body1 = </table>
        float drive:linear:physics:stiffness = 800
        float drive:linear:physics:damping = 20000
    }
    ```

    Good:

    ```usda
    def Cube "table" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double size = 0.2
    }
    def PhysicsPrismaticJoint "feed" (prepend apiSchemas = ["PhysicsDriveAPI:linear"])
    {
        rel physics:body1 = </table>
        float drive:linear:physics:stiffness = 20000
        float drive:linear:physics:damping = 800
    }
    ```
    """
    engine = target_of(prim.scene).engine
    for dof, dynamics in dynamics_by_dof(prim, engine).items():
        motor, controls = dynamics.main_motor, dynamics.controls
        if motor is None or motor.shared or dynamics.leader or controls.target_velocity or controls.max_force <= 0:
            continue
        if not 0 < (dynamics.stiffness or 0) < math.inf or not controls.lower < controls.upper:
            continue
        # A damping that makes the joint diverge in Newton has a finding of its own.
        slowness = (
            None
            if dynamics.instability and Engine.NEWTON in target_of(prim.scene).engines
            else _too_slow(dof, dynamics, motor)
        )
        finding = _too_weak(dof, dynamics, motor) or slowness or _too_soft(dof, dynamics, motor)
        if finding and not fails_at_rest(dof, dynamics, engine) and not has_absurd_link(prim):
            yield finding


def _too_weak(dof: Dof, dynamics: DofDynamics, motor: Motor) -> Finding | None:
    controls = dynamics.controls
    if controls.max_force == math.inf:
        return None
    distance = min(controls.upper - controls.lower, _TURN if dof.turns else _SLIDE)
    hold, seconds = heaviest_hold(dof, dynamics, target_of(dof.joint.scene).engine), travel_seconds(dynamics, distance)
    if hold and is_too_heavy(hold, controls):
        effect = (
            f"it takes {figure(abs(hold.effort))} {effort_unit(dof.turns)} to hold {dof.joint.name} at "
            f"{travel(hold.position, dof.turns)}, so it cannot get there"
        )
    elif seconds and seconds > _TRAVEL_SECONDS:
        effect = (
            f"{dof.joint.name} moves {_inertia(dof, dynamics)}, so it needs {figure(seconds, 2)} s for "
            f"{travel(distance, dof.turns)}"
        )
    else:
        return None
    limit = min(force_attributes(dof, motor), key=lambda each: each.number * each.factor, default=None)
    if limit is None:
        return None
    message = f"{limit.label} is {show(limit.shown)}, but {effect}; raise the limit, or correct what it moves"
    return _of_value(warning(site_of(limit), message, related=_armature_note(dof, dynamics)), limit, "weak")


def _too_slow(dof: Dof, dynamics: DofDynamics, motor: Motor) -> Finding | None:
    seconds, frequency = settling_seconds(dynamics), dynamics.natural_frequency
    if not seconds or not frequency or seconds <= _SETTLING_SECONDS:
        return None
    stiffness, damping = gain_attributes(dof, motor)
    if (dynamics.damping_ratio or 0) > 1:
        if dynamics.controls.passive_damping > (dynamics.damping or 0):
            return None
        if dof.turns and dynamics.controls.upper - dynamics.controls.lower == math.inf:
            return _driven_by_speed(dof, stiffness, damping)
        effect = (
            f"{damping.label} is {show(damping.shown)} beside a stiffness of {show(stiffness.shown)}, so "
            f"{dof.joint.name} creeps and needs {figure(seconds, 2)} s to reach a target; lower it, or swap the two"
        )
        site, blamed = site_of(damping, stiffness), damping
    elif frequency < _SLOW_SWING and not dynamics.controls.friction:
        duration = f"for {figure(seconds, 2)} s" if seconds < math.inf else "without end"
        effect = (
            f"{stiffness.label} is {show(stiffness.shown)}, but {dof.joint.name} moves {_inertia(dof, dynamics)}, so "
            f"it swings about a target at {figure(frequency, 2)} Hz {duration}; raise the gains, or correct what it "
            "moves"
        )
        site, blamed = site_of(stiffness), stiffness
    else:
        return None
    gains = None, settling_damping(dof, dynamics, motor, dynamics.stiffness or 0.0)
    # Critical damping cannot hurry a drive that is this soft.
    is_enough = math.tau * frequency > 1
    repair = gains_fix("Damp it critically", site, dof, dynamics, motor, gains) if is_enough else None
    return _of_value(warning(site, effect, repair, related=_armature_note(dof, dynamics)), blamed, "slow")


def _driven_by_speed(dof: Dof, stiffness: MotorAttribute, damping: MotorAttribute) -> Finding:
    message = (
        f"{damping.label} is far above the stiffness, so {dof.joint.name} follows a speed and only creeps to a "
        "position; for a wheel that is right, and the stiffness can be 0"
    )
    return _of_value(info(site_of(damping, stiffness), message), damping, "damped")


def _too_soft(dof: Dof, dynamics: DofDynamics, motor: Motor) -> Finding | None:
    hold = heaviest_hold(dof, dynamics, target_of(dof.joint.scene).engine)
    sag = sag_of(dynamics, hold, _SAG) if hold and not motor.offsets_load else None
    if not hold or not sag:
        return None
    place = gain_attributes(dof, motor)[0]
    finding = warning(
        site_of(place),
        f"{place.label} is {show(place.shown)}, too soft for the load of {figure(abs(hold.effort))} "
        f"{effort_unit(dof.turns)} that {dof.joint.name} has at {travel(hold.position, dof.turns)}, so it misses that "
        f"by {travel(sag, dof.turns)}; raise the stiffness",
    )
    return _of_value(finding, place, "soft")


def _of_value(finding: Finding, attribute: MotorAttribute, effect: str) -> Finding:
    """Give the finding its cause, so that one number that was copied to many joints is reported once."""
    return replace(finding, cause=f"{attribute.label} = {attribute.number} is too {effect}")


def _inertia(dof: Dof, dynamics: DofDynamics) -> str:
    total = f"{figure(dynamics.effective_inertia or 0.0)} {inertia_unit(dof.turns)}"
    return f"{total}, most of it armature" if _is_mostly_armature(dynamics) else total


def _is_mostly_armature(dynamics: DofDynamics) -> bool:
    return 2 * dynamics.controls.armature > (dynamics.effective_inertia or 0.0)


def _armature_note(dof: Dof, dynamics: DofDynamics) -> list[Related]:
    if not _is_mostly_armature(dynamics):
        return []
    source = joint_tuning(dof.joint, target_of(dof.joint.scene).engine, dof.name)[Quantity.ARMATURE].source
    return [Related(dof.joint.value_site(source), "the armature")] if source else []
