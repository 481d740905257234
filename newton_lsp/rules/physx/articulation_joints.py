"""What a joint cannot do in PhysX once it is part of an articulation."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.joints.axes import LIMIT, LIMITS, ONE_AXIS, is_locked
from newton_lsp.physics.mechanisms.articulations import is_articulation_joint
from newton_lsp.physics.mechanisms.mechanism import EXCLUDE, JOINT
from newton_lsp.physics.target.precedence import FLT_MAX
from newton_lsp.rules.fixes import Edit, exclusion, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import join, show, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change

OUT_OF_REACH = 1e6
"""A limit that is finite, as PhysX demands, and that no joint gets to."""
_SLIDES = ("transX", "transY", "transZ")
_TURNS = ("rotX", "rotY", "rotZ")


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


@rule("PHYSX.JT.104", "physx-one-sided-limit", on=JOINT, engine=Engine.PHYSX)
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
    for lower, upper in _limit_pairs(prim):
        low, high = prim.number(lower), prim.number(upper)
        if low is None or high is None or not low < high:
            continue
        if low == -math.inf and high < FLT_MAX:
            given, missing, stand_in = upper, lower, -OUT_OF_REACH
        elif high == math.inf and low > -FLT_MAX:
            given, missing, stand_in = lower, upper, OUT_OF_REACH
        else:
            continue
        if is_articulation_joint(prim):
            site = prim.value_site(given)
            yield warning(
                site,
                f"{given} is {show(prim.get(given))} and {missing} is infinite, so PhysX rejects both and freezes the "
                f"axis at 0; give {missing} a finite value",
                fix(f"Set {missing} to {show(stand_in)}, out of reach", Edit(prim, site).set(missing, stand_in)),
            )


def _limit_pairs(joint: Prim) -> list[tuple[str, str]]:
    """Return the names of the lower and upper limit of each axis that can move in an articulation."""
    if joint.has(*ONE_AXIS):
        return [LIMITS]
    axes = [axis for axis in _TURNS if joint.type == JOINT and joint.has(f"{LIMIT}:{axis}")]
    return [(f"limit:{axis}:physics:low", f"limit:{axis}:physics:high") for axis in axes]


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
