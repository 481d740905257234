"""Joints whose `body0` is the child link, which Newton refuses."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Fix, Restores, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.joints.axes import AXIS, ONE_AXIS
from newton_lsp.physics.joints.frames import LOCAL_POSITIONS, LOCAL_ROTATIONS, with_axis_reversed
from newton_lsp.physics.mechanisms.joint_tree import reversed_joints
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import ENDS, JOINT, joints
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, tidy
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change


@rule("NEWTON.DJ.101", "newton-reversed-joint", on=JOINT, engine=Engine.NEWTON)
def reversed_joint(prim: Prim) -> Iterator[Finding]:
    """In Newton, `physics:body0` of an articulation joint must be the parent link.

    Newton's import fails if a body is `physics:body1` of joints from two different sides, the world included. PhysX
    accepts either direction. The fix swaps the two ends. On a revolute or prismatic joint it also turns both frames
    round, so that limits, drives and couplings keep their sign.

    Bad:

    ```usda
    def Xform "arm" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

        def PhysicsFixedJoint "anchor"
        {
            rel physics:body1 = </arm/base>
        }

        def PhysicsRevoluteJoint "shoulder"
        {
            rel physics:body0 = </arm/link>
            rel physics:body1 = </arm/base>
        }
    }
    ```

    Good:

    ```usda
    def Xform "arm" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

        def PhysicsFixedJoint "anchor"
        {
            rel physics:body1 = </arm/base>
        }

        def PhysicsRevoluteJoint "shoulder"
        {
            rel physics:body0 = </arm/base>
            rel physics:body1 = </arm/link>
        }
    }
    ```
    """
    if not reversed_joints.at(prim) or doubt_about(prim):
        return
    joint = joints.at(prim)
    if joint and joint.body0 and joint.body1:
        site = prim.value_site(ENDS[0])
        yield error(
            site,
            f"{ENDS[0]} is {joint.body0.name}, the child of {joint.body1.name}, so Newton's import fails;"
            " swap the joint's ends to make body0 the parent",
            _swap(prim, site),
        )


def _swap(prim: Prim, site: Site) -> Fix | None:
    edit = Edit(prim, site)
    ends = [prim.opinion(end) for end in ENDS]
    one_axis = prim.has(*ONE_AXIS)
    # A rename reaches the positions that other variants and layers give, and a new value would not.
    by_renaming = any(each.owner.path != site.owner for name in LOCAL_POSITIONS for each in prim.opinions.get(name, ()))
    changes: list[Change | None] = []
    for side, end in enumerate(ends):
        other = 1 - side
        position, rotation = prim.vector(LOCAL_POSITIONS[side]), prim.vector(LOCAL_ROTATIONS[side], 4)
        # Targets are copied as they are spelt, which holds only within one spec.
        if not (end and position and rotation) or end.owner.path != site.owner or end.owner.layer != site.layer:
            return None
        if one_axis:
            rotation = with_axis_reversed(rotation, prim.token(AXIS) or "X")
        changes.append(edit.set(ENDS[other], [*end.targets]))
        values = {LOCAL_ROTATIONS[other]: rotation}
        if not by_renaming:
            values[LOCAL_POSITIONS[other]] = position
        elif LOCAL_POSITIONS[side] in prim.opinions:
            changes.append(edit.rename(LOCAL_POSITIONS[side], LOCAL_POSITIONS[other]))
        changes += [
            edit.set(name, tuple(map(tidy, value))) for name, value in values.items() if value != prim.get(name)
        ]
    safe = one_axis or prim.has("PhysicsFixedJoint")
    return fix("Swap the joint's ends", *changes, safe=safe, restores=Restores(joint_direction=True))
