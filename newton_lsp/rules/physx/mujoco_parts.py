"""MuJoCo's actuators and tendons in an asset that only PhysX will simulate."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.joints.actuators import MJC_ACTUATOR, transmissions
from newton_lsp.physics.joints.axes import DRIVE
from newton_lsp.physics.target.porting import missing_tendon_counterparts
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import warning
from newton_lsp.stage.types import Prim


@rule("PHYSX.JT.106", "physx-ignores-mujoco-parts", on=(MJC_ACTUATOR, "MjcTendon"), engine=Engine.PHYSX)
def mujoco_parts(prim: Prim) -> Iterator[Finding]:
    """PhysX does not read MuJoCo's actuators and tendons, so a robot that was converted from MJCF is limp there.

    It is reported once for each of the two, where PhysX is the only target and the robot has nothing of PhysX's in
    their place.

    Bad:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["PhysxSceneAPI"])
    {
    }
    def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
    }
    def PhysicsRevoluteJoint "elbow"
    {
        rel physics:body1 = </arm>
    }
    def MjcActuator "motor"
    {
        rel mjc:target = </elbow>
    }
    ```

    Good:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["PhysxSceneAPI"])
    {
    }
    def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
    }
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        rel physics:body1 = </arm>
    }
    ```
    """
    if target_of(prim.scene).engines != {Engine.PHYSX}:
        return
    if prim.has(MJC_ACTUATOR):
        limp = next((each.joint for each in transmissions.at(prim) or () if not each.joint.has(DRIVE)), None)
        if limp:
            message = f"PhysX does not read an MjcActuator, so {limp.name} has no motor; give the joint a {DRIVE}"
            yield replace(warning(prim.site(), message), cause="actuator", is_said_once=True)
    elif len(prim.targets("mjc:path")) > 1 and (counterpart := missing_tendon_counterparts.at(prim)):
        message = f"PhysX does not read an MjcTendon, so what {prim.name} couples moves freely; use {counterpart}"
        yield replace(warning(prim.site(), message), cause=counterpart, is_said_once=True)
