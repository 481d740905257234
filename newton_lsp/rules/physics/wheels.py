"""A wheel whose collider does not turn about the wheel's own axis."""

import math
from collections.abc import Iterator, Sequence

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.bodies.bounds import shapes_of
from newton_lsp.physics.bodies.shapes import ShapeType, shape_of
from newton_lsp.physics.dynamics.controls import controls_of
from newton_lsp.physics.joints.axes import AXIS, AXIS_INDEX
from newton_lsp.physics.joints.frames import joint_frame
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import joints, joints_of_body
from newton_lsp.physics.space.geometry import Vector, degrees_from_cosine, dot
from newton_lsp.physics.space.gravity import up_index
from newton_lsp.physics.space.poses import pose_and_scale
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.types import Prim

_ALIGNED = math.cos(math.radians(20))


@rule("PHYSICS.FIT.016", "wheel-across-its-axle", on="PhysicsRevoluteJoint")
def wheel_across_its_axle(prim: Prim) -> Iterator[Finding]:
    """A wheel's cylinder lies across the axis of its joint, so it tumbles instead of rolling.

    A `Cylinder` without an `axis` lies flat, along Z, and a joint without a `physics:axis` turns about X. A wheel is a
    last link on a driven joint without limits, whose only collider is a cylinder around the joint that is wider than it
    is long. Up to 20° between the two axes is not reported.

    Bad:

    ```usda
    def Cube "chassis" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cylinder "wheel" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double height = 0.5
    }
    def PhysicsRevoluteJoint "axle" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        rel physics:body0 = </chassis>
        rel physics:body1 = </wheel>
        uniform token physics:axis = "X"
        float drive:angular:physics:damping = 10
    }
    ```

    Good:

    ```usda
    def Cube "chassis" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cylinder "wheel" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        uniform token axis = "X"
        double height = 0.5
    }
    def PhysicsRevoluteJoint "axle" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        rel physics:body0 = </chassis>
        rel physics:body1 = </wheel>
        uniform token physics:axis = "X"
        float drive:angular:physics:damping = 10
    }
    ```
    """
    collider = _only_collider_of_wheel(prim)
    shape = shape_of(collider) if collider else None
    if not (collider and shape and shape.type is ShapeType.CYLINDER and shape.size[2] < shape.size[0]):
        return
    frame, index = joint_frame(prim, 1), AXIS_INDEX.get(prim.token(AXIS) or "")
    if not (frame and frame.axes) or index is None:
        return
    origin = [each * prim.scene.meters_per_unit for each in frame.origin]
    axle, own = frame.axes[index], shape.pose.axes[2]
    if math.dist(origin, shape.pose.position) > shape.size[0] or abs(dot(axle, own)) > _ALIGNED or doubt_about(prim):
        return
    message = (
        f"{prim.name} turns about an axis that is {degrees_from_cosine(abs(dot(axle, own))):.0f}° from that of the "
        f"cylinder {collider.name}, so the wheel tumbles instead of rolling; give both the same axis"
    )
    of_joint, of_collider = prim.value_site(AXIS), collider.value_site("axis")
    if abs(own[up_index(prim.scene)]) < _ALIGNED:  # The wheel stands upright, so the joint is the likelier slip.
        name = _axis_along(frame.axes, own)
        turn = fix(f"Turn about {show(name)}", Edit(prim, of_joint).set(AXIS, name)) if name else None
        yield warning(of_joint, message, turn, related=[Related(of_collider, "the cylinder")])
    else:
        name = _axis_along(pose_and_scale(collider)[0].axes, axle)
        turn = fix(f"Set axis to {show(name)}", Edit(collider, of_collider).set("axis", name)) if name else None
        yield warning(of_collider, message, turn, related=[Related(of_joint, "the joint's axis")])


def _only_collider_of_wheel(prim: Prim) -> Prim | None:
    """Return the one collider of the last link that a joint turns, if the joint is driven and has no limits."""
    joint = joints.at(prim)
    if not (joint and joint.enabled and joint.body0 and joint.body1):
        return None
    controls = controls_of(prim, target_of(prim.scene).engine).values()
    if not any(each.motors and each.upper - each.lower == math.inf for each in controls):
        return None
    colliders = shapes_of(joint.body1).colliders
    return colliders[0] if len(colliders) == len(joints_of_body.at(joint.body1) or ()) == 1 else None


def _axis_along(axes: Sequence[Vector], direction: Vector) -> str | None:
    return next((name for name, index in AXIS_INDEX.items() if abs(dot(axes[index], direction)) > _ALIGNED), None)
