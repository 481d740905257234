"""Drives that cannot do what they are asked: too weak or too soft for their own links, or without a gain."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.dynamics.attributes import force_attributes, gain_attributes
from newton_lsp.physics.dynamics.controls import controls_of, controls_of_robot, leaders
from newton_lsp.physics.dynamics.data import Controls, DofDynamics
from newton_lsp.physics.dynamics.figures import effort_unit, figure, travel
from newton_lsp.physics.dynamics.holding import SAG_ANGLE, Hold, holds_of, is_too_heavy, least_sag, sag_of
from newton_lsp.physics.dynamics.joint import dynamics_by_dof
from newton_lsp.physics.joints.axes import DRIVE
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.joints.motor import Motor
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.gains import NEW_FREQUENCY, gains_fix, rounded_up, settling_damping, site_of
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import info, show, warning
from newton_lsp.stage.types import Prim

_FORCE_MARGIN = 2
_FIXED_SAG = 0.1
"""A fix leaves this share of the sag that would be reported."""


@rule("PHYSICS.DRV.001", "weak-drive", on=JOINT)
def weak_drive(prim: Prim) -> Iterator[Finding]:
    """A drive's force limit is below the weight of its own links, so the joint falls.

    The load is gravity's effort on the joint and its mimic followers at the start pose, less the joint's friction. If
    no other drive has somewhere to go, the load at the drive's target counts too. The limit is `maxForce`, or that of
    an actuator. The threshold is the load itself: in `SolverMuJoCo` an arm holds at 1.05 times its load, and falls at
    0.95 times. A limit of 0 is a way to make a joint passive, so it is an info, unless every drive of a robot has it.

    Nothing is said of a joint on a loop, which shares its load, nor of one that outweighs a floating base. A drive
    without gains may be meant to be limp, so it gets an info. The fix allows twice the load.

    Bad:

    ```usda
    def Cube "door" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double size = 0.2
    }
    def PhysicsPrismaticJoint "lift" (prepend apiSchemas = ["PhysicsDriveAPI:linear"])
    {
        rel physics:body1 = </door>
        uniform token physics:axis = "Z"
        float drive:linear:physics:stiffness = 20000
        float drive:linear:physics:maxForce = 50
    }
    ```

    Good:

    ```usda
    def Cube "door" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double size = 0.2
    }
    def PhysicsPrismaticJoint "lift" (prepend apiSchemas = ["PhysicsDriveAPI:linear"])
    {
        rel physics:body1 = </door>
        uniform token physics:axis = "Z"
        float drive:linear:physics:stiffness = 20000
        float drive:linear:physics:maxForce = 200
    }
    ```
    """
    engine = target_of(prim.scene).engine
    for dof, dynamics in dynamics_by_dof(prim, engine).items():
        motor, controls = dynamics.main_motor, dynamics.controls
        if motor is None or motor.shared or dynamics.leader or not 0 <= controls.max_force < math.inf:
            continue
        if not controls.max_force:
            if motor.has_gain:
                yield from _report_switched_off(dof, motor)
            continue
        heaviest = max(holds_of(dof, dynamics, engine), key=lambda hold: abs(hold.effort), default=None)
        if heaviest and is_too_heavy(heaviest, controls) and (motor.has_gain or motor is controls.drive):
            yield from _report_weak(dof, controls, motor, heaviest)


@rule("PHYSICS.DRV.002", "soft-drive", on=JOINT)
def soft_drive(prim: Prim) -> Iterator[Finding]:
    """A drive is so soft that the weight of its own links pulls the joint far from its target.

    A drive is a spring, and gives way until its stiffness times the error equals the load. The usual cause is a gain
    that was divided by 57 once too often, or copied from a lighter robot. Links that stand upright put no load on their
    joint, but topple if the stiffness is below their weight times the height of their centre.

    The sag is computed for one joint while the others are held, and is then within a degree of `SolverMuJoCo`'s. It is
    reported from 10°, or for a sliding joint from a tenth of its stroke or 5 cm, which is well above the give of a
    compliant hand. Nothing is said where a loop, an integral gain, a constant effort or a target that is set off
    against the load makes up for it. The fix leaves a tenth of that threshold, and damps the drive critically.

    Bad:

    ```usda
    def Cube "door" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double size = 0.2
    }
    def PhysicsPrismaticJoint "lift" (prepend apiSchemas = ["PhysicsDriveAPI:linear"])
    {
        rel physics:body1 = </door>
        uniform token physics:axis = "Z"
        float drive:linear:physics:stiffness = 200
    }
    ```

    Good:

    ```usda
    def Cube "door" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double size = 0.2
    }
    def PhysicsPrismaticJoint "lift" (prepend apiSchemas = ["PhysicsDriveAPI:linear"])
    {
        rel physics:body1 = </door>
        uniform token physics:axis = "Z"
        float drive:linear:physics:stiffness = 20000
    }
    ```
    """
    engine = target_of(prim.scene).engine
    for dof, dynamics in dynamics_by_dof(prim, engine).items():
        motor, controls, stiffness = dynamics.main_motor, dynamics.controls, dynamics.stiffness
        if motor is None or motor.shared or motor.offsets_load or not stiffness or not 0 < stiffness < math.inf:
            continue
        holds, least = holds_of(dof, dynamics, engine), least_sag(controls)
        if not holds or not least > 0 or not controls.max_force or any(is_too_heavy(each, controls) for each in holds):
            continue
        preload = stiffness * (controls.target - controls.start)
        is_preloaded = abs(preload + holds[0].effort) < min(abs(preload) / 4, stiffness * least)
        if not is_preloaded and (sag := sag_of(dynamics, holds[-1], least)):
            yield _report_soft(dof, dynamics, motor, holds[-1], sag)


@rule("PHYSICS.DRV.003", "target-without-gain", on=DRIVE)
def target_without_gain(prim: Prim) -> Iterator[Finding]:
    """A drive has a target, but not the gain that would take it there.

    A drive's effort is `stiffness × (targetPosition - position) + damping × (targetVelocity - velocity)`. So a target
    position does nothing without stiffness, and a target velocity does nothing without damping.

    Gains of 0 alone are fine, as programs often set them. For the same reason, a robot that has several targets and no
    gain at all gets one info. A target position that the joint starts at, or one beside a working target velocity, is
    not reported. The fix picks a stiffness for 10 Hz at the joint's inertia, with critical damping.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "door" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:targetPosition = 45
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "door" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:targetPosition = 45
        float drive:angular:physics:stiffness = 2
    }
    ```
    """
    engine = target_of(prim.scene).engine
    for dof, controls in controls_of(prim, engine).items():
        idle = _idle_target(dof, controls)
        if idle is None:
            continue
        robot = controls_of_robot(prim, engine)
        alike = [other for other, each in robot.items() if _idle_target(other, each)]
        if len(alike) == 1 or any(motor.has_gain for each in robot.values() for motor in each.motors):
            yield _report_idle(dof, *idle)
        elif dof == alike[0]:
            yield info(
                prim.value_site(dof.drive_attribute(idle[0])),
                f"{len(alike)} drives of this robot have targets, but none has a gain, so they do nothing unless a "
                "program sets the gains",
            )


def _report_weak(dof: Dof, controls: Controls, motor: Motor, hold: Hold) -> Iterator[Finding]:
    load, unit = abs(hold.effort), effort_unit(dof.turns)
    limits = [each for each in force_attributes(dof, motor) if each.number * each.factor < load * _FORCE_MARGIN]
    if not limits:
        return
    lowest = min(limits, key=lambda each: each.number * each.factor)
    site = site_of(lowest)
    raised = {each: rounded_up(load * _FORCE_MARGIN / each.factor) for each in limits}
    changes = (Edit(each.prim, site).set(each.name, number) for each, number in raised.items())
    where = "its start" if hold.position == controls.start else f"its target of {travel(hold.position, dof.turns)}"
    yield (warning if motor.has_gain else info)(
        site,
        f"{lowest.label} is {show(lowest.shown)}, but it takes {figure(load)} {unit} to hold {dof.joint.name} at "
        f"{where}, so gravity overpowers the drive; allow more than {figure(load / lowest.shown_factor)}",
        fix(f"Allow twice the load: {show(raised[lowest])}", *changes),
    )


def _report_switched_off(dof: Dof, motor: Motor) -> Iterator[Finding]:
    limit = next((each for each in force_attributes(dof, motor) if not each.number), None)
    if limit is None:
        return
    site, robot = site_of(limit), controls_of_robot(dof.joint, target_of(dof.joint.scene).engine)
    removal = fix("Remove the limit", Edit(limit.prim, site).remove(limit.name))
    limits = [each.max_force for each in robot.values() if each.motors]
    if len(limits) > 1 and not any(limits):
        message = f"{limit.label} is 0 on all {len(limits)} drives, so the whole robot is limp; give each a limit"
        yield replace(warning(site, message, removal), cause="limp", is_said_once=True)
    else:
        message = f"{limit.label} is 0, so {dof.joint.name} is passive; if it should be driven, give it a limit above 0"
        yield info(site, message, removal)


def _report_soft(dof: Dof, dynamics: DofDynamics, motor: Motor, hold: Hold, sag: float) -> Finding:
    controls, load = dynamics.controls, dynamics.coupled_load
    assert load
    place = gain_attributes(dof, motor)[0]
    site = site_of(place)
    tilted_load = math.hypot(load.gravity, load.gravity_slope) * math.sin(SAG_ANGLE)
    stiffness = max(abs(hold.effort), tilted_load) / (least_sag(controls) * _FIXED_SAG)
    damping = settling_damping(dof, dynamics, motor, stiffness)
    gains = stiffness, damping if damping > (dynamics.damping or 0.0) else None
    if abs(hold.effort) < tilted_load:
        effect = f"to balance the links that stand on {dof.joint.name}, so they topple"
    else:
        effect = f"for the load of {figure(abs(hold.effort))} {effort_unit(dof.turns)} on {dof.joint.name}, so it sags"
    amount = "to a limit" if sag >= controls.upper - controls.lower else f"by {travel(sag, dof.turns)}"
    return warning(
        site,
        f"{place.label} is {show(place.shown)}, too soft {effect} {amount}; raise the stiffness",
        gains_fix("Stiffen it for its load", site, dof, dynamics, motor, gains),
    )


def _idle_target(dof: Dof, controls: Controls) -> tuple[str, str] | None:
    """Return the names of the drive's target that has no effect, and of the gain that it lacks."""
    drive = controls.drive
    if drive is None or controls.actuators or leaders.at(dof.joint):
        return None
    if controls.target_velocity and not drive.damping:
        target, gain = "targetVelocity", "damping"
    elif controls.target and not (controls.target_velocity or drive.stiffness or controls.starts_at_target):
        target, gain = "targetPosition", "stiffness"
    else:
        return None
    name = dof.drive_attribute(gain)
    # A gain that is misspelt or of the wrong type has a finding of its own.
    return None if dof.joint.number(name) is None else (target, gain)


def _report_idle(dof: Dof, target: str, gain: str) -> Finding:
    joint, target_name, gain_name = dof.joint, dof.drive_attribute(target), dof.drive_attribute(gain)
    site = joint.value_site(gain_name if joint.authored(gain_name) else target_name)
    dynamics = dynamics_by_dof(joint, target_of(joint.scene).engine).get(dof)
    repair = None
    if dynamics and dynamics.controls.drive and dynamics.effective_inertia:
        drive, rate = dynamics.controls.drive, math.tau * NEW_FREQUENCY
        stiffness = dynamics.effective_inertia * rate**2
        gains: tuple[float | None, float] = stiffness, settling_damping(dof, dynamics, drive, stiffness)
        if gain == "damping":
            gains = None, dynamics.effective_inertia * rate
        repair = gains_fix(f"Tune it for {NEW_FREQUENCY} Hz", site, dof, dynamics, drive, gains)
    return warning(
        site,
        f"{gain_name} is 0, so the {target} of {show(joint.number(target_name))} has no effect; give the drive a "
        f"{gain}, or remove the target",
        repair,
        related=[Related(joint.value_site(target_name), "the target")] if joint.authored(gain_name) else [],
    )
