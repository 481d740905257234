"""Kinematic bodies, which Newton allows only at the base of an articulation."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.mechanisms.joint_tree import reversed_joints
from newton_lsp.physics.mechanisms.mechanism import (
    EQUALITIES,
    EXCLUDE,
    JOINT,
    KINEMATIC,
    articulation_of,
    is_dynamic,
    joints,
)
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error
from newton_lsp.stage.types import Prim


@rule("NEWTON.BA.102", "newton-kinematic-link", on=JOINT, engine=Engine.NEWTON)
def kinematic_link(prim: Prim) -> Iterator[Finding]:
    """Only the base of an articulation can be kinematic in Newton.

    The import fails if a kinematic body is the child of another link. To tie a link to a body that the program moves,
    exclude that joint from the articulation.

    Bad, with `target = "newton"`:

    ```usda
    def Xform "robot" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
            bool physics:kinematicEnabled = true
        }
        def PhysicsRevoluteJoint "shoulder"
        {
            rel physics:body0 = </robot/base>
            rel physics:body1 = </robot/arm>
        }
    }
    ```

    Good:

    ```usda
    def Xform "robot" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
            bool physics:kinematicEnabled = true
        }
        def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "shoulder"
        {
            rel physics:body0 = </robot/base>
            rel physics:body1 = </robot/arm>
        }
    }
    ```
    """
    joint = joints.at(prim)
    if not (joint and joint.body0 and joint.body1) or joint.body0 is joint.body1 or is_dynamic(joint.body1):
        return
    if not articulation_of(prim) or prim.has(*EQUALITIES) or reversed_joints.at(prim):
        return
    site = joint.body1.value_site(KINEMATIC)
    yield error(
        site,
        f"{KINEMATIC} is true, but {joint.body1.name} is the child of {joint.body0.name}, so Newton's import fails; "
        f"make it dynamic, or set {EXCLUDE} on {prim.name}",
        fix(f"Make {joint.body1.name} dynamic", Edit(joint.body1, site).set(KINEMATIC, False)),
        related=[Related(prim.site(), "the joint to its parent"), Related(joint.body1.site(), "the link")],
    )
