"""PhysX's mimic joints."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.physics.articulations import enabled_roots, why_standalone
from newton_lsp.physics.axes import ONE_AXIS
from newton_lsp.physics.engines import engine_that
from newton_lsp.physics.mechanism import JOINT, mechanisms
from newton_lsp.rules.fixes import removal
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
    def PhysicsPrismaticJoint "left" {}

    def PhysicsPrismaticJoint "right" (prepend apiSchemas = ["PhysxMimicJointAPI:transY"])
    {
        rel physxMimicJoint:transY:referenceJoint = </left>
    }
    ```

    Good:

    ```usda
    def PhysicsPrismaticJoint "left" {}

    def PhysicsPrismaticJoint "right" (prepend apiSchemas = ["PhysxMimicJointAPI:rotX"])
    {
        rel physxMimicJoint:rotX:referenceJoint = </left>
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

    Without one, PhysX makes no coupling.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "left" {}

    def PhysicsRevoluteJoint "right" (prepend apiSchemas = ["PhysxMimicJointAPI:rotX"])
    {
        float physxMimicJoint:rotX:gearing = -1
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "left" {}

    def PhysicsRevoluteJoint "right" (prepend apiSchemas = ["PhysxMimicJointAPI:rotX"])
    {
        float physxMimicJoint:rotX:gearing = -1
        rel physxMimicJoint:rotX:referenceJoint = </left>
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
        if leader and leader.complete and leader.has_known_type and (reason := _why_uncoupled(prim, leader)):
            yield error(
                prim.target_site(name, leader.path), f"PhysX makes no coupling with {leader.path} because {reason}"
            )


def _why_uncoupled(prim: Prim, leader: Prim) -> str | None:
    if not leader.has(JOINT):
        return f"that is {leader.described}; name a joint"
    if leader is prim and prim.type != JOINT:
        return "that is this joint itself; name the joint to follow"
    if not engine_that(prim.scene, "couples only articulation joints"):
        return None
    if reason := why_standalone(prim):
        return f"{reason}; mimic joints work only within an articulation"
    ours, theirs = enabled_roots(prim), enabled_roots(leader)
    certain = all(mechanism and mechanism.certain for mechanism in map(mechanisms.at, (prim, leader)))
    if ours and (why_standalone(leader) or (certain and set(ours).isdisjoint(theirs))):
        return "the two joints are not in the same articulation"
    return None
