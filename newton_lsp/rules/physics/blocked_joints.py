"""Joints and drives whose settings defeat each other, so that they cannot move as they were meant to."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.dynamics.controls import controls_of, leaders
from newton_lsp.physics.dynamics.figures import effort_unit, figure, travel
from newton_lsp.physics.joints.axes import DRIVE, LIMITS, ONE_AXIS
from newton_lsp.physics.mechanisms.mechanism import FIXED_JOINT, JOINT, JOINT_ENABLED, mechanisms
from newton_lsp.physics.target.effective import joint_tuning
from newton_lsp.physics.target.precedence import Quantity
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import info, show, warning
from newton_lsp.stage.types import Prim

_LOCKED = "PHYSICS.JT.020"
_PHYSX_SPEED_LIMITS = tuple(
    f"{prefix}:maxJointVelocity" for prefix in ("physxJoint", "physxJointAxis:angular", "physxJointAxis:linear")
)
_JUMP_ANGLE, _JUMP_METERS = math.radians(10), 0.01


@rule(_LOCKED, "joint-cannot-move", on=tuple(ONE_AXIS))
def joint_cannot_move(prim: Prim) -> Iterator[Finding]:
    """A joint's limits are equal, or its speed limit is 0, so it cannot move.

    URDF exporters write 0 for a limit that nobody filled in, and converters keep it. In USD a limit that is not written
    is no limit, and 0 is 0. Equal limits are also a way to lock a joint, so they are a warning only if a drive or an
    actuator is meant to move it, or if they lock every joint of a robot.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "wheel"
    {
        float physics:lowerLimit = 0
        float physics:upperLimit = 0
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "wheel"
    {
    }
    ```
    """
    if not _is_locked(prim):
        return
    mechanism = mechanisms.at(prim)
    moving = [each.prim for each in mechanism.joints if not each.prim.has(FIXED_JOINT)] if mechanism else []
    is_frozen = len(moving) > 1 and all(map(_is_locked, moving))
    is_driven = any(controls.motors for controls in controls_of(prim, target_of(prim.scene).engine).values())
    site, others = prim.value_site(LIMITS[1]), ", and neither can any other joint of the robot" if is_frozen else ""
    finding = (warning if is_driven or is_frozen else info)(
        site,
        f"both limits are {show(prim.number(LIMITS[0]))}, so {prim.name} cannot move{others}; give it its range, "
        "remove the limits to have none, or use a PhysicsFixedJoint",
        fix("Remove both limits", *map(Edit(prim, site).remove, LIMITS)),
        related=[Related(prim.value_site(LIMITS[0]), "the lower limit")],
    )
    yield replace(finding, cause=f"limits{others}", is_said_once=is_frozen)


def _is_locked(joint: Prim) -> bool:
    lower, upper = map(joint.number, LIMITS) if joint.type in ONE_AXIS else (None, None)
    return lower is not None and lower == upper and math.isfinite(lower) and joint.flag(JOINT_ENABLED) is not False


@check(_LOCKED, on=tuple(ONE_AXIS))
def speed_limit_of_zero(prim: Prim) -> Iterator[Finding]:
    for name in _PHYSX_SPEED_LIMITS:
        if name not in prim.opinions or prim.number(name) != 0:
            continue
        used = (joint_tuning(prim, engine)[Quantity.VELOCITY_LIMIT] for engine in target_of(prim.scene).engines)
        if any(limit.source == name for limit in used):
            site = prim.value_site(name)
            finding = warning(
                site,
                f"{name} is 0, so an engine that limits speeds holds {prim.name} still; give it a limit above 0, or "
                "remove this to have none",
                fix("Remove the limit", Edit(prim, site).remove(name)),
            )
            yield replace(finding, cause="speed", is_said_once=True)


@rule("PHYSICS.DRV.010", "friction-beats-drive", on=JOINT)
def friction_beats_drive(prim: Prim) -> Iterator[Finding]:
    """A joint's friction is at least all that its drive can exert.

    Friction is an effort, and not a coefficient. In `SolverMuJoCo` a joint with 0.95 times its force limit as friction
    still reaches its target, and one with 1.05 times only creeps.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "finger" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:stiffness = 0.1
        float drive:angular:physics:maxForce = 0.5
        float newton:friction = 0.7
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "finger" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:stiffness = 0.1
        float drive:angular:physics:maxForce = 0.5
        float newton:friction = 0.01
    }
    ```
    """
    engine = target_of(prim.scene).engine
    for dof, controls in controls_of(prim, engine).items():
        if not 0 < controls.max_force <= controls.friction or not controls.motors or leaders.at(prim):
            continue
        if name := joint_tuning(prim, engine, dof.name)[Quantity.FRICTION].source:
            unit = effort_unit(dof.turns)
            yield warning(
                prim.value_site(name),
                f"{name} is {figure(controls.friction)} {unit}, but {prim.name} is driven with at most "
                f"{figure(controls.max_force)} {unit}, so it sticks; lower the friction, or raise the force limit",
            )


@rule("PHYSICS.DRV.011", "spring-holds-velocity-drive", on=DRIVE)
def spring_holds_velocity_drive(prim: Prim) -> Iterator[Finding]:
    """A drive has a target velocity and also a stiffness, so it stops instead of running on.

    The stiffness pulls the joint back to its target position, which is 0 unless it is written. A wheel or a conveyor
    needs a stiffness of 0. A drive with a target position of its own is not reported.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "wheel" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:targetVelocity = 360
        float drive:angular:physics:damping = 1
        float drive:angular:physics:stiffness = 100
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "wheel" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:targetVelocity = 360
        float drive:angular:physics:damping = 1
    }
    ```
    """
    if not any(name.endswith("targetVelocity") and prim.number(name) for name in prim.opinions):
        return
    for dof, controls in controls_of(prim, target_of(prim.scene).engine).items():
        drive = controls.drive
        if not drive or not 0 < abs(controls.target_velocity) < math.inf or controls.target:
            continue
        name, velocity = dof.drive_attribute("stiffness"), dof.drive_attribute("targetVelocity")
        if drive.stiffness > 0 and drive.damping > 0 and prim.number(name):
            site = prim.value_site(name)
            finding = warning(
                site,
                f"{name} is {show(prim.number(name))}, so it holds {prim.name} near 0 against the targetVelocity of "
                f"{show(prim.number(velocity))}; set it to 0",
                fix("Set the stiffness to 0", Edit(prim, site).set(name, 0.0)),
                related=[Related(prim.value_site(velocity), "the target velocity")],
            )
            yield replace(finding, cause="stiffness")


@rule("PHYSICS.DRV.012", "drive-leaves-start-pose", on=DRIVE)
def drive_leaves_start_pose(prim: Prim) -> Iterator[Finding]:
    """A joint has a start position, but its drive still aims at 0.

    The start position does not set the target, so the robot snaps out of its pose in the first steps. Programs often
    set the targets before that, so this is an info. It is given from 10°, or from 1 cm.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI:angular", "PhysicsJointStateAPI:angular"])
    {
        float state:angular:physics:position = 90
        float drive:angular:physics:stiffness = 10
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI:angular", "PhysicsJointStateAPI:angular"])
    {
        float state:angular:physics:position = 90
        float drive:angular:physics:stiffness = 10
        float drive:angular:physics:targetPosition = 90
    }
    ```
    """
    if not any(name.endswith(":position") for name in prim.opinions):
        return
    for dof, controls in controls_of(prim, target_of(prim.scene).engine).items():
        if not controls.leaves_start or controls.target or controls.target_velocity or leaders.at(prim):
            continue
        name, start = dof.drive_attribute("targetPosition"), dof.start_attribute
        is_in_range = all(controls.clamped(each) == each for each in (0.0, controls.start))
        is_far = abs(controls.start) > (_JUMP_ANGLE if dof.turns else _JUMP_METERS)
        if start and is_far and is_in_range:
            site = prim.value_site(name if prim.authored(name) else start)
            finding = info(
                site,
                f"{prim.name} starts at {travel(controls.start, dof.turns)}, but {name} is 0, so the drive snaps it "
                "out of that pose at once; set the target to the start",
                fix("Aim the drive at the start position", Edit(prim, site).set(name, prim.get(start))),
            )
            yield replace(finding, cause="target")
