"""The shape of an articulation: a tree of joints, with one root."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related, Site
from newton_lsp.physics.mechanisms.articulations import (
    MERGEABLE,
    extra_roots,
    joints_anchored_to,
    loop_closers,
    parallel_joints,
    root_home,
    wrong_root_place,
)
from newton_lsp.physics.mechanisms.guests import guests
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import (
    BODY,
    EXCLUDE,
    JOINT,
    ROOT,
    articulation_of,
    joints,
    mechanisms,
)
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, exclusion, fix
from newton_lsp.rules.mounting import ROOT_APIS, mounting_fix, root_removal
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, info, join, warning
from newton_lsp.stage.types import Prim


@rule("PHYSICS.ART.001", "articulation-loop", on=JOINT)
def articulation_loop(prim: Prim) -> Iterator[Finding]:
    """A joint closes a loop inside an articulation.

    An articulation is a tree. Newton refuses an asset with a loop, also one that runs through the world, and PhysX
    drops a joint of its own choosing. Exclude one joint of the loop: it still holds, as a separate constraint. A joint
    without a drive is the best choice.

    A gripper that is mounted on an arm often still has its own joint to the world. That joint is reported, and the fix
    switches it off and removes the gripper's root.

    Bad:

    ```usda
    def Xform "gate" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "a" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "b" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "c" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "left" { rel physics:body0 = </gate/c>; rel physics:body1 = </gate/a>; }
        def PhysicsRevoluteJoint "right" { rel physics:body0 = </gate/c>; rel physics:body1 = </gate/b>; }
        def PhysicsRevoluteJoint "middle"
        {
            rel physics:body0 = </gate/a>
            rel physics:body1 = </gate/b>
        }
    }
    ```

    Good:

    ```usda
    def Xform "gate" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "a" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "b" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "c" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "left" { rel physics:body0 = </gate/c>; rel physics:body1 = </gate/a>; }
        def PhysicsRevoluteJoint "right" { rel physics:body0 = </gate/c>; rel physics:body1 = </gate/b>; }
        def PhysicsRevoluteJoint "middle"
        {
            rel physics:body0 = </gate/a>
            rel physics:body1 = </gate/b>
            uniform bool physics:excludeFromArticulation = true
        }
    }
    ```
    """
    if (joint := loop_closers.at(prim)) and not doubt_about(prim):
        site = prim.site()
        if guest := guests.at(prim):
            message = (
                f"{prim.name} ties {joint.bodies[0].name} to the world, although {guest.mount.prim.name} mounts it on "
                f"{guest.mount.bodies[0].name}, so the joints between them cannot move; switch {prim.name} off"
            )
            related = [Related(guest.mount.prim.site(), "the mount")]
            yield error(site, message, mounting_fix(guest, site), related=related)
            return
        start, end = (body.name if body else "the world" for body in (joint.body0, joint.body1))
        yield error(
            site,
            f"{prim.name} closes a loop, as other joints already connect {start} to {end}, and an articulation must be "
            f"a tree; set {EXCLUDE} on one joint of the loop",
            exclusion(prim, site),
        )


@rule("PHYSICS.ART.002", "joints-on-one-pair", on=JOINT)
def joints_on_one_pair(prim: Prim) -> Iterator[Finding]:
    """Several joints of an articulation connect the same two bodies, and the engine cannot combine them.

    Newton merges revolute and prismatic joints that have the same `body0` and `body1` into one joint with all their
    axes, as MuJoCo's converter expects, and refuses any other mix. PhysX takes them for a loop, and keeps only one:
    a fixed joint before a revolute one, that before a prismatic or spherical one, and of two alike the first by name.
    For MuJoCo's joints that is merely worth knowing, unless `target` names PhysX.

    Bad:

    ```usda
    def Xform "leg" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "hip" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "thigh" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "pitch" { rel physics:body0 = </leg/hip>; rel physics:body1 = </leg/thigh>; }
        def PhysicsFixedJoint "lock" { rel physics:body0 = </leg/hip>; rel physics:body1 = </leg/thigh>; }
    }
    ```

    Good:

    ```usda
    def Xform "leg" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "hip" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "thigh" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "pitch" { rel physics:body0 = </leg/hip>; rel physics:body1 = </leg/thigh>; }
    }
    ```
    """
    partners = parallel_joints.at(prim)
    if not partners or partners[0].prim is prim or doubt_about(prim):
        return
    first, joint = partners[0], next(each for each in partners if each.prim is prim)
    report, is_loop = error, True
    ways_out = f"use one joint with all the axes, put a link between them, or set {EXCLUDE}"
    if not (first.prim.has(*MERGEABLE) and prim.has(*MERGEABLE)):
        effect = "Newton merges only revolute and prismatic joints, while PhysX keeps just one"
    elif len(joint.bodies) == 2 and joint.body0 is not first.body0:
        effect = "with body0 and body1 exchanged they are a loop to every engine"
    elif engine := target_of(prim.scene).engine_that("keeps only one parallel joint"):
        effect = f"{engine.label} keeps just one of them, although Newton merges them"
        # Their axes are meant to add up, and an excluded joint would lock those of the other.
        ways_out, is_loop = "use one joint with all the axes, or put a link between them", False
        # Tools add PhysxSceneAPI to scenes that only ever run in MuJoCo.
        if prim.has("MjcJointAPI") and prim.scene.options.target == "auto":
            report = info
    else:
        return
    site = prim.site()
    yield report(
        site,
        f"{prim.name} connects the same bodies as {first.prim.name}, and {effect}; {ways_out}",
        exclusion(prim, site) if is_loop else None,
        related=[Related(first.prim.site(), "the first joint on these bodies")],
    )


@rule("PHYSICS.ART.003", "several-articulation-roots", on=ROOT)
def several_roots(prim: Prim) -> Iterator[Finding]:
    """An articulation root lies inside another, or claims bodies that another has claimed.

    Newton imports every body once for each root, and all but one copy have no collider. PhysX rejects a nested root.
    This is common after a gripper with a root of its own is joined to an arm.

    Bad:

    ```usda
    def Xform "robot" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI"]) {}
    }
    ```

    Good:

    ```usda
    def Xform "robot" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    }
    ```
    """
    refuser = target_of(prim.scene).engine_that("refuses nested roots")
    if other := extra_roots.at(prim):
        reason = (
            f"{other.name} is already the root of these bodies, so Newton imports them twice and PhysX drops a root"
        )
    elif refuser and (other := next((each for each in prim.ancestors() if each.has(ROOT)), None)):
        reason = f"it lies inside the root {other.name}, and {refuser.label} rejects nested roots"
    else:
        return
    imports_disabled = target_of(prim.scene).engine_that("imports disabled articulations")
    if not imports_disabled and any(_is_switched_off(root) for root in (prim, other)):
        return
    site, guest = prim.api_site(ROOT), guests.at(prim)
    yield error(
        site,
        f"{prim.name} has {ROOT}, but {reason}; keep one of the two",
        mounting_fix(guest, site) if guest and guest.anchor else root_removal(prim, site),
        related=[Related(other.api_site(ROOT), "the other root")],
    )


@rule("PHYSICS.ART.004", "articulation-root-without-bodies", on=ROOT)
def root_without_bodies(prim: Prim) -> Iterator[Finding]:
    """An articulation root is where it reaches no body.

    A root works on a body, on a prim above the bodies, and on the joint that ties the base to the world. On any other
    joint, on a group of joints, or on a disabled body that joints are anchored to, it makes no articulation.

    Bad:

    ```usda
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def PhysicsRevoluteJoint "shoulder" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        rel physics:body0 = </base>
        rel physics:body1 = </arm>
    }
    ```

    Good:

    ```usda
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI"]) {}
    def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI"]) {}
    def PhysicsRevoluteJoint "shoulder"
    {
        rel physics:body0 = </base>
        rel physics:body1 = </arm>
    }
    ```
    """
    if not (place := wrong_root_place(prim)):
        return
    site = prim.api_site(ROOT)
    below = (each for each in (prim, *prim.descendants()) if (row := joints.at(each)) and len(row.bodies) == 2)
    rootless = {each: mechanism for each in below if (mechanism := mechanisms.at(each)) and not mechanism.roots}
    if prim.has(BODY):
        yield _on_disabled_body(prim, site)
        return
    taken, move = root_removal(prim, site), None
    if not rootless and (real := next(filter(None, map(articulation_of, (prim, *prim.descendants()))), None)):
        message = f"{ROOT} is on {place}, where it does nothing; remove it, since {real.name} is already the root"
        yield warning(site, message, taken, related=[Related(real.api_site(ROOT), "the root")])
        return
    if rootless and taken and [api for api in prim.kind.applied if api in ROOT_APIS] == [ROOT]:
        homes = dict.fromkeys(map(root_home, rootless.values()))
        applied = (Edit(home, site).apply(ROOT) for home in homes)
        move = fix(f"Move {ROOT} to {join([home.name for home in homes], 'and')}", *applied, *taken.changes)
    refuser = target_of(prim.scene).engine_that("refuses joints that a root misses") if rootless else None
    consequence = f" and {refuser.label} refuses the joints" if refuser else ""
    yield (error if refuser else warning)(
        site,
        f"{ROOT} is on {place}, where it makes no articulation{consequence}; move it to "
        "the base link, to a prim above the links, or to the joint to the world",
        move,
        taken,
        related=[Related(each.site(), "left without an articulation") for each in list(rootless)[:5]],
    )


def _on_disabled_body(root: Prim, site: Site) -> Finding:
    anchored = joints_anchored_to(root)
    has_links = any(len(mechanism.bodies) > 1 for mechanism in filter(None, map(mechanisms.at, anchored)))
    refuser = target_of(root.scene).engine_that("refuses joints that a root misses") if has_links else None
    consequence = f" and {refuser.label} refuses the joints" if refuser else ""
    return (error if refuser else warning)(
        site,
        f"{ROOT} is on a disabled body, where it makes no articulation{consequence}; for a fixed base, enable "
        f"{root.name} and tie it to the world with a fixed joint",
        related=[Related(each.site(), "left without an articulation") for each in anchored[:5]],
    )


def _is_switched_off(root: Prim) -> bool:
    return root.flag("physxArticulation:articulationEnabled") is False
