"""A line or a joint that is missing, where the rest of the robot shows that it was meant to be there."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.dynamics.controls import controls_of, controls_of_robot, leaders
from newton_lsp.physics.joints.axes import AXIS, DRIVE, ONE_AXIS
from newton_lsp.physics.mechanisms.articulations import parallel_joints, written_axes_around
from newton_lsp.physics.mechanisms.loose_links import loose_frames, loose_link
from newton_lsp.physics.mechanisms.mechanism import BODY, ROOT
from newton_lsp.physics.target.mujoco import is_refused_as_massless
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import info, warning
from newton_lsp.stage.types import Prim

_LEAST_OTHERS = 2
"""It takes this many other joints to show an author's habit."""


@rule("PHYSICS.JT.009", "axis-left-out", on=tuple(ONE_AXIS))
def axis_left_out(prim: Prim) -> Iterator[Finding]:
    """One joint of a robot has no `physics:axis`, although all the others have.

    The joint then moves about X. That is reported if the robot has at least two other joints, and some of them name
    another axis. X may be meant, so it is an info.

    Bad:

    ```usda
    def Cube "thigh" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "shin" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "hip"
    {
        rel physics:body1 = </thigh>
        uniform token physics:axis = "Y"
    }
    def PhysicsRevoluteJoint "knee"
    {
        rel physics:body0 = </thigh>
        rel physics:body1 = </shin>
    }
    def PhysicsRevoluteJoint "ankle"
    {
        rel physics:body0 = </shin>
        rel physics:body1 = </foot>
        uniform token physics:axis = "Y"
    }
    ```

    Good:

    ```usda
    def Cube "thigh" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "shin" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "hip"
    {
        rel physics:body1 = </thigh>
        uniform token physics:axis = "Y"
    }
    def PhysicsRevoluteJoint "knee"
    {
        rel physics:body0 = </thigh>
        rel physics:body1 = </shin>
        uniform token physics:axis = "Y"
    }
    def PhysicsRevoluteJoint "ankle"
    {
        rel physics:body0 = </shin>
        rel physics:body1 = </foot>
        uniform token physics:axis = "Y"
    }
    ```
    """
    if prim.authored(AXIS) or _is_half_written(prim, AXIS):
        return
    axes = written_axes_around(prim)
    # This joint is among those that name no axis, unless it shares its bodies with another.
    is_habit = axes.count(None) == (0 if parallel_joints.at(prim) else 1)
    others = [axis for axis in axes if axis is not None]
    if is_habit and len(others) >= _LEAST_OTHERS and any(axis != "X" for axis in others):
        yield info(
            prim.site(),
            f"{prim.name} has no {AXIS}, unlike the {len(others)} other joints of this robot, so its axis is X; if "
            "another is meant, write it",
        )


@rule("PHYSICS.DRV.005", "stiffness-left-out", on=DRIVE)
def stiffness_left_out(prim: Prim) -> Iterator[Finding]:
    """A drive has a damping, but no line for the stiffness that it seems meant to have.

    It then only brakes its joint, and holds no position. That is reported if the drive states a target position, or
    if the joint has limits and all other drives of the robot, at least two, have a stiffness. Followers and drives
    that state a target velocity are left out. A plain damper may be meant, so it is an info.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:damping = 1
        float drive:angular:physics:targetPosition = 0
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:stiffness = 20
        float drive:angular:physics:damping = 1
        float drive:angular:physics:targetPosition = 0
    }
    ```
    """
    engine = target_of(prim.scene).engine
    for dof, controls in controls_of(prim, engine).items():
        name, drive = dof.drive_attribute("stiffness"), controls.drive
        if not drive or not drive.damping > 0 or drive.stiffness or prim.authored(name) or _is_half_written(prim, name):
            continue
        # A target away from the start has its own finding.
        has_other_purpose = controls.actuators or controls.passive_stiffness or leaders.at(prim)
        if has_other_purpose or (controls.target and not controls.starts_at_target) or controls.target_velocity:
            continue
        others = [each.drive for other, each in controls_of_robot(prim, engine).items() if other != dof and each.drive]
        is_habit = len(others) >= _LEAST_OTHERS and all(each.stiffness > 0 for each in others)
        aims, runs = (prim.authored(dof.drive_attribute(each)) for each in ("targetPosition", "targetVelocity"))
        if (aims and not runs) or (is_habit and controls.upper - controls.lower < math.inf):
            yield info(
                prim.name_site(dof.drive_attribute("damping")),
                f"the drive of {prim.name} has a damping but no {name}, so it holds no position; write the stiffness, "
                "or 0 if it is meant only to brake",
            )


@rule("PHYSICS.ART.005", "joint-left-out", on=ROOT)
def joint_left_out(prim: Prim) -> Iterator[Finding]:
    """A robot is in two pieces: no joint holds one of its links, which falls off.

    An articulation root holds two groups of bodies, of which one is tied neither to the other nor to the world. That
    is reported if the two lie side by side in the prim tree and nearly touch: the gap between two of their links is
    below a quarter of the smaller one's size. A root that holds more groups is taken for a scene with loose objects.
    If the body is an object that the robot handles, move it out from under the root. A body without any shape is no
    object, so each of those is reported wherever it lies.

    Bad:

    ```usda
    def Xform "robot" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
            double3 xformOp:translate = (0, 0, 2)
            uniform token[] xformOpOrder = ["xformOp:translate"]
        }
        def PhysicsFixedJoint "mount"
        {
            rel physics:body1 = </robot/base>
        }
    }
    ```

    Good:

    ```usda
    def Xform "robot" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
            double3 xformOp:translate = (0, 0, 2)
            uniform token[] xformOpOrder = ["xformOp:translate"]
        }
        def PhysicsFixedJoint "mount"
        {
            rel physics:body1 = </robot/base>
        }
        def PhysicsRevoluteJoint "shoulder"
        {
            rel physics:body0 = </robot/base>
            rel physics:body1 = </robot/arm>
            point3f physics:localPos0 = (0, 0, 2)
        }
    }
    ```
    """
    if loose := loose_link(prim):
        yield warning(
            loose.link.site(),
            f"{loose.link.name} is part of {prim.name} and lies against {loose.neighbour.name}, but no joint holds it, "
            "so it falls off; add the joint, or move it out of the robot",
            related=[Related(loose.neighbour.site(), "the nearest link of the rest")],
        )


@check("PHYSICS.ART.005", on=BODY)
def frame_left_loose(prim: Prim) -> Iterator[Finding]:
    root = loose_frames.at(prim)
    if root and not is_refused_as_massless(prim):
        site = prim.site(BODY)
        message = f"{prim.name} is a rigid body of {root.name}, but no joint holds it, so it falls away"
        yield warning(site, f"{message}; add a fixed joint, or make it a plain Xform below its link")


def _is_half_written(prim: Prim, name: str) -> bool:
    """Whether the attribute may be there, but misspelt, half typed or in a layer that is missing."""
    return bool(prim.doubt) or not prim.complete or name in prim.opinions
