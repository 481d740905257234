"""PhysX's mimic joints."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.joints.actuation import LEADER, MIMIC_API
from newton_lsp.physics.joints.axes import LIMITS, ONE_AXIS
from newton_lsp.physics.joints.dofs import is_newton_follower
from newton_lsp.physics.mechanisms.articulations import (
    enabled_roots,
    lacks_root,
    root_home,
    rootless_mechanism,
    why_standalone,
)
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import JOINT, ROOT, Mechanism, mechanisms
from newton_lsp.physics.target.precedence import FLT_MAX
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix, removal
from newton_lsp.rules.physx.articulation_joints import OUT_OF_REACH
from newton_lsp.rules.physx.joint_axes import change_instance
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, join, show, warning
from newton_lsp.stage.types import Prim

API = "PhysxMimicJointAPI"


@rule("PHYSX.JT.009", "physx-mimic-instance", on=API)
def mimic_instance(prim: Prim) -> Iterator[Finding]:
    """The instance name of `PhysxMimicJointAPI` must be `rotX`, `rotY` or `rotZ`.

    That holds for a prismatic joint too: on a joint with one degree of freedom, any of the three means that one. Under
    another name PhysX makes no coupling, and the joint moves freely.

    Bad:

    ```usda
    def Xform "hand" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "right" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsPrismaticJoint "left_joint"
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/left>
        }
        def PhysicsPrismaticJoint "right_joint" (prepend apiSchemas = ["PhysxMimicJointAPI:transY"])
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/right>
            rel physxMimicJoint:transY:referenceJoint = </hand/left_joint>
        }
    }
    ```

    Good:

    ```usda
    def Xform "hand" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "right" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsPrismaticJoint "left_joint"
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/left>
        }
        def PhysicsPrismaticJoint "right_joint" (prepend apiSchemas = ["PhysxMimicJointAPI:rotX"])
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/right>
            rel physxMimicJoint:rotX:referenceJoint = </hand/left_joint>
        }
    }
    ```
    """
    if not prim.has(JOINT):
        return
    valid = prim.scene.catalog.instances_for(API, prim.kind)
    one_axis = prim.has(*ONE_AXIS)
    for instance in prim.kind.instances(API):
        entry = f"{API}:{instance}"
        if instance in valid:
            continue
        site = prim.api_site(entry)
        removed = removal(prim, site, [entry])
        if not valid:
            message = f"PhysX cannot couple {prim.described}; {API} needs a revolute, prismatic or generic joint"
            yield error(site, message, removed)
            continue
        same_but_case = [each for each in valid if each.lower() == instance.lower()]
        candidates = same_but_case or (valid[:1] if one_axis else valid)
        free = [each for each in candidates if not prim.has(f"{API}:{each}")]
        yield error(
            site,
            f"the instance name of {entry} must be {join([show(each) for each in valid])}"
            f"{', even on a prismatic joint' if prim.has('PhysicsPrismaticJoint') else ''}, or PhysX makes no coupling",
            *(change_instance(prim, API, instance, each, safe=bool(same_but_case)) for each in free),
            removed,
        )


@rule("PHYSX.JT.010", "physx-mimic-reference", on=API)
def mimic_reference(prim: Prim) -> Iterator[Finding]:
    """A PhysX mimic joint needs a reference joint in its own articulation.

    Without one, PhysX makes no coupling. Only a revolute, prismatic or generic joint can lead.

    Bad:

    ```usda
    def Xform "hand" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "right" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsPrismaticJoint "left_joint"
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/left>
        }
        def PhysicsPrismaticJoint "right_joint" (prepend apiSchemas = ["PhysxMimicJointAPI:rotX"])
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/right>
            float physxMimicJoint:rotX:gearing = -1
        }
    }
    ```

    Good:

    ```usda
    def Xform "hand" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "right" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsPrismaticJoint "left_joint"
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/left>
        }
        def PhysicsPrismaticJoint "right_joint" (prepend apiSchemas = ["PhysxMimicJointAPI:rotX"])
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/right>
            float physxMimicJoint:rotX:gearing = -1
            rel physxMimicJoint:rotX:referenceJoint = </hand/left_joint>
        }
    }
    ```
    """
    if not prim.has(JOINT):
        return
    for instance in prim.scene.catalog.instances_for(API, prim.kind):
        entry, name = f"{API}:{instance}", f"physxMimicJoint:{instance}:referenceJoint"
        if not prim.has(entry):
            continue
        paths = prim.targets(name)
        if not paths and not any(opinion.targets for opinion in prim.opinions.get(name, ())):
            site = prim.api_site(entry)
            yield warning(
                site,
                f"{entry} has no {name}, so it couples nothing; name the joint to follow",
                removal(prim, site, [entry]),
            )
        leader = prim.scene.prim(paths[0]) if paths else None
        if leader and leader.has(JOINT) and (mechanism := rootless_mechanism(prim)):
            yield from _without_root(prim, mechanism, prim.target_site(name, leader.path))
        elif leader and leader.complete and leader.has_known_type and (reason := _why_uncoupled(prim, leader)):
            message = f"PhysX makes no coupling with {leader.path} because {reason}"
            yield replace(error(prim.target_site(name, leader.path), message), cause=message)


def _without_root(prim: Prim, mechanism: Mechanism, site: Site) -> Iterator[Finding]:
    """Report a missing root on the first follower. Where Newton is a target, it is reported as Newton's refusal."""
    followers = [each.prim for each in mechanism.joints if each.prim.has(API)]
    if followers[0] is prim and lacks_root(mechanism) and target_of(prim.scene).engines == {Engine.PHYSX}:
        home = root_home(mechanism)
        yield error(
            site,
            f"these bodies have no {ROOT}, so PhysX drops the coupling of {count(len(followers), 'mimic joint')}; "
            f"apply it to {home.path}",
            fix(f"Apply {ROOT} to {home.name}", Edit(home, site).apply(ROOT)),
        )


@rule("PHYSX.JT.101", "physx-mimic-without-limits", on=(API, MIMIC_API), engine=Engine.PHYSX)
def mimic_without_limits(prim: Prim) -> Iterator[Finding]:
    """In PhysX, a revolute mimic joint and a revolute leader both need finite limits.

    Otherwise it makes no coupling. That goes for `NewtonMimicAPI` too, which PhysX also reads. For a joint that turns
    freely, write limits that it never reaches.

    Bad:

    ```usda
    def Xform "hand" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "right" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "left_joint"
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/left>
            float physics:lowerLimit = -45
            float physics:upperLimit = 45
        }
        def PhysicsRevoluteJoint "right_joint" (prepend apiSchemas = ["PhysxMimicJointAPI:rotX"])
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/right>
            rel physxMimicJoint:rotX:referenceJoint = </hand/left_joint>
        }
    }
    ```

    Good:

    ```usda
    def Xform "hand" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "right" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "left_joint"
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/left>
            float physics:lowerLimit = -45
            float physics:upperLimit = 45
        }
        def PhysicsRevoluteJoint "right_joint" (prepend apiSchemas = ["PhysxMimicJointAPI:rotX"])
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/right>
            float physics:lowerLimit = -45
            float physics:upperLimit = 45
            rel physxMimicJoint:rotX:referenceJoint = </hand/left_joint>
        }
    }
    ```
    """
    for relationship in _leader_relationships(prim):
        leader = prim.scene.prim(prim.targets(relationship)[0])
        if leader is None or not leader.complete or _why_uncoupled(prim, leader):
            continue
        unlimited = [joint for joint in (prim, leader) if _is_unlimited_hinge(joint)]
        if not unlimited or doubt_about(prim):
            continue
        site = prim.target_site(relationship, leader.path)
        names = join([joint.name for joint in unlimited], "and")
        changes = (
            Edit(joint, site).set(name, limit)
            for joint in unlimited
            for name, limit in zip(LIMITS, (-OUT_OF_REACH, OUT_OF_REACH), strict=True)
        )
        yield error(
            site,
            f"PhysX makes no coupling with {leader.name}, because a revolute mimic joint and its leader need finite "
            f"limits; set {join(LIMITS, 'and')} on {names}",
            fix(f"Give {names} limits that are out of reach", *changes),
            related=[Related(leader.site(), "the leader has no limits")] if leader in unlimited else (),
        )


def _leader_relationships(prim: Prim) -> list[str]:
    """Return the relationships by which the joint names a leader for PhysX."""
    instances = prim.scene.catalog.instances_for(API, prim.kind)
    names = [f"physxMimicJoint:{instance}:referenceJoint" for instance in instances if prim.has(f"{API}:{instance}")]
    if not names and is_newton_follower(prim):
        return [LEADER]
    return [name for name in names if prim.targets(name)]


def _is_unlimited_hinge(joint: Prim) -> bool:
    """Whether a revolute joint has neither limit. A single limit has a rule of its own."""
    limits = [joint.number(name) for name in LIMITS] if joint.has("PhysicsRevoluteJoint") else [None]
    return all(limit is not None and abs(limit) >= FLT_MAX for limit in limits)


def _why_uncoupled(prim: Prim, leader: Prim) -> str | None:
    if not leader.has(JOINT):
        return f"that is {leader.described}; name a joint"
    if leader is prim and prim.type != JOINT:
        return "that is this joint itself; name the joint to follow"
    if not target_of(prim.scene).engine_that("couples only articulation joints"):
        return None
    if not leader.scene.catalog.instances_for(API, leader.kind):
        return f"that is {leader.described}; name a revolute, prismatic or generic joint"
    if reason := why_standalone(prim):
        return f"{reason}; mimic joints work only within an articulation"
    ours, theirs = enabled_roots(prim), enabled_roots(leader)
    certain = all(mechanisms.at(each) and not doubt_about(each) for each in (prim, leader))
    if ours and (why_standalone(leader) or (certain and set(ours).isdisjoint(theirs))):
        return "the two joints are not in the same articulation"
    return None
