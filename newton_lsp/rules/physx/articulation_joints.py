"""What a joint cannot do in PhysX once it is part of an articulation."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Fix, Site
from newton_lsp.catalog.entries import Engine
from newton_lsp.physics.articulations import is_articulation_joint
from newton_lsp.physics.axes import LIMIT, LIMITS, ONE_AXIS, is_locked
from newton_lsp.physics.effective import tuned
from newton_lsp.physics.mechanism import EXCLUDE, JOINT
from newton_lsp.physics.misspellings import is_misspelt
from newton_lsp.physics.precedence import FLT_MAX
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import join, show, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change

OUT_OF_REACH = 1e6
"""A limit that is finite, as PhysX demands, and that no joint gets to."""
_SLIDES = ("transX", "transY", "transZ")


@rule("PHYSX.JT.103", "physx-locks-sliding-axes", on=JOINT, engine=Engine.PHYSX)
def locked_slides(prim: Prim) -> Iterator[Finding]:
    """In an articulation, PhysX locks the sliding axes of a generic joint.

    Only its rotations stay free. Use a `PhysicsPrismaticJoint` for each sliding axis, with links between them, or
    exclude the joint from the articulation. If it is not meant to slide, lock each axis with a `PhysicsLimitAPI` whose
    `low` is above its `high`.

    Bad:

    ```usda
    def Xform "desk" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "frame" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "drawer" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsJoint "rail" { rel physics:body0 = </desk/frame>; rel physics:body1 = </desk/drawer>; }
    }
    ```

    Good:

    ```usda
    def Xform "desk" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "frame" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "drawer" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsPrismaticJoint "rail" { rel physics:body0 = </desk/frame>; rel physics:body1 = </desk/drawer>; }
    }
    ```
    """
    if prim.type != JOINT:
        return
    slides = [axis for axis in _SLIDES if _can_slide(prim, axis)]
    if not slides or not is_articulation_joint(prim):
        return
    site = prim.site()
    locks = [change for axis in slides for change in _lock(prim, site, axis)]
    yield warning(
        site,
        f"{prim.name} is free along {join(slides, 'and')}, but PhysX locks the sliding axes of a generic joint in an "
        f"articulation; use a PhysicsPrismaticJoint, or set {EXCLUDE}",
        exclusion(prim, site),
        fix(f"Lock {join(slides, 'and')}, as PhysX does", *locks),
    )


@rule("PHYSX.JT.104", "physx-one-sided-limit", on=tuple(ONE_AXIS), engine=Engine.PHYSX)
def one_sided_limit(prim: Prim) -> Iterator[Finding]:
    """PhysX freezes an articulation joint that has only one finite limit.

    It rejects the pair, and both limits stay at 0. Give the open side a limit that the joint never reaches.

    Bad:

    ```usda
    def Xform "leg" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "thigh" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "shin" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "knee"
        {
            rel physics:body0 = </leg/thigh>
            rel physics:body1 = </leg/shin>
            float physics:lowerLimit = 0
        }
    }
    ```

    Good:

    ```usda
    def Xform "leg" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "thigh" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "shin" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "knee"
        {
            rel physics:body0 = </leg/thigh>
            rel physics:body1 = </leg/shin>
            float physics:lowerLimit = 0
            float physics:upperLimit = 150
        }
    }
    ```
    """
    lower, upper = LIMITS
    low, high = prim.number(lower), prim.number(upper)
    if low is None or high is None or not low < high:
        return
    if low == -math.inf and high < FLT_MAX:
        given, missing, stand_in = upper, lower, -OUT_OF_REACH
    elif high == math.inf and low > -FLT_MAX:
        given, missing, stand_in = lower, upper, OUT_OF_REACH
    else:
        return
    if is_articulation_joint(prim) and not is_misspelt(prim, missing):
        site = prim.value_site(given)
        yield warning(
            site,
            f"{given} is {show(prim.get(given))} and {missing} is infinite, so PhysX rejects both and freezes the "
            f"joint at 0; give {missing} a finite value",
            fix(f"Set {missing} to {show(stand_in)}, out of reach", Edit(prim, site).set(missing, stand_in)),
        )


@rule("PHYSX.JT.106", "physx-unbreakable-joint", on=JOINT, engine=Engine.PHYSX)
def unbreakable_joint(prim: Prim) -> Iterator[Finding]:
    """A joint of an articulation never breaks in PhysX.

    `physics:breakForce` and `physics:breakTorque` reach only standalone joints.

    Bad:

    ```usda
    def Xform "plant" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "branch" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Sphere "apple" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsFixedJoint "stem"
        {
            rel physics:body0 = </plant/branch>
            rel physics:body1 = </plant/apple>
            float physics:breakForce = 20
        }
    }
    ```

    Good:

    ```usda
    def Xform "plant" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "branch" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Sphere "apple" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsFixedJoint "stem"
        {
            rel physics:body0 = </plant/branch>
            rel physics:body1 = </plant/apple>
            float physics:breakForce = 20
            uniform bool physics:excludeFromArticulation = true
        }
    }
    ```
    """
    for prop in tuned(prim, ("physics:breakForce", "physics:breakTorque")):
        if is_articulation_joint(prim):
            site = prim.value_site(prop.name)
            yield warning(
                site,
                f"PhysX ignores {prop.name} = {show(prim.get(prop.name))}, because a joint of an articulation never "
                f"breaks; set {EXCLUDE}",
                exclusion(prim, site),
                fix(f"Remove {prop.name}", Edit(prim, site).remove(prop.name)),
            )


def _can_slide(joint: Prim, axis: str) -> bool:
    """Whether the axis has room to move. Equal limits leave it none, although they are no lock."""
    if not joint.has(f"{LIMIT}:{axis}"):
        return True
    low, high = (joint.number(f"limit:{axis}:physics:{bound}") for bound in ("low", "high"))
    return low != high and not is_locked(joint, axis)


def _lock(joint: Prim, site: Site, axis: str) -> Iterator[Change | None]:
    edit = Edit(joint, site)
    if not joint.has(f"{LIMIT}:{axis}"):
        yield edit.apply(f"{LIMIT}:{axis}")
    yield edit.set(f"limit:{axis}:physics:low", 1.0)
    yield edit.set(f"limit:{axis}:physics:high", -1.0)


def exclusion(joint: Prim, site: Site) -> Fix | None:
    return fix(f"Exclude {joint.name} from the articulation", Edit(joint, site).set(EXCLUDE, True))
