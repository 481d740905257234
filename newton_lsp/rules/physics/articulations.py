"""The shape of an articulation: a tree of joints, with one root."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeAlias

from newton_lsp.catalog.entries import Engine
from newton_lsp.findings import Finding, Fix, Related, Site
from newton_lsp.groups import Groups
from newton_lsp.rules.physics.links import is_torn
from newton_lsp.rules.physics.placement import removal
from newton_lsp.rules.registry import rule
from newton_lsp.rules.repairs import Edit, fix
from newton_lsp.rules.reporting import error, info, join, warning
from newton_lsp.stage.derived import Derived, Table
from newton_lsp.stage.mechanism import BODY, JOINT, ROOT, Joint, Mechanism, joints, mechanisms

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim
    from newton_lsp.stage.scene import Scene

_Pair: TypeAlias = "frozenset[Prim | None]"

EXCLUDE = "physics:excludeFromArticulation"
_DISTANCE = "PhysicsDistanceJoint"
_MERGEABLE = ("PhysicsRevoluteJoint", "PhysicsPrismaticJoint")
_TREE_TYPES = (*_MERGEABLE, JOINT, "PhysicsFixedJoint", "PhysicsSphericalJoint", _DISTANCE)
EQUALITIES = ("MjcEqualityConnectAPI", "MjcEqualityWeldAPI")
"""These turn a joint into a MuJoCo constraint: no part of the tree, and free to start apart."""
_ROOT_APIS = (ROOT, "NewtonArticulationRootAPI", "PhysxArticulationAPI")


@rule("PHYSICS.ART.001", "articulation-loop", on=JOINT)
def articulation_loop(prim: Prim) -> Iterator[Finding]:
    """A joint closes a loop inside an articulation.

    An articulation is a tree. Newton refuses an asset with a loop, also one that runs through the world, and PhysX
    drops a joint of its own choosing. Exclude one joint of the loop: it still holds, as a separate constraint. A joint
    without a drive is the best choice.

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
    if (joint := _loop_closers.at(prim)) and not is_torn(prim):
        site = prim.site()
        start, end = (body.name if body else "the world" for body in (joint.body0, joint.body1))
        yield error(
            site,
            f"{prim.name} closes a loop, as other joints already connect {start} to {end}, and an articulation must be "
            f"a tree; set {EXCLUDE} on one joint of the loop",
            _exclusion(prim, site),
        )


@rule("PHYSICS.ART.002", "joints-on-one-pair", on=JOINT)
def joints_on_one_pair(prim: Prim) -> Iterator[Finding]:
    """Several joints of an articulation connect the same two bodies, and the engine cannot combine them.

    Newton merges revolute and prismatic joints that have the same `body0` and `body1` into one joint with all their
    axes, as MuJoCo's converter expects, and refuses any other mix. PhysX takes them for a loop, and keeps only the
    first. For MuJoCo's joints that is merely worth knowing, unless `target` names PhysX.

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
    if not partners or partners[0].prim is prim or is_torn(prim):
        return
    first, joint = partners[0], next(each for each in partners if each.prim is prim)
    report = error
    if not (first.prim.has(*_MERGEABLE) and prim.has(*_MERGEABLE)):
        effect = "Newton merges only revolute and prismatic joints, while PhysX keeps just the first"
    elif len(joint.bodies) == 2 and joint.body0 is not first.body0:
        effect = "with body0 and body1 exchanged they are a loop to every engine"
    elif Engine.PHYSX in prim.scene.engines:
        effect = "PhysX keeps just the first, although Newton merges them"
        # Tools add PhysxSceneAPI to scenes that only ever run in MuJoCo.
        if prim.has("MjcJointAPI") and prim.scene.options.target == "auto":
            report = info
    else:
        return
    site = prim.site()
    yield report(
        site,
        f"{prim.name} connects the same bodies as {first.prim.name}, and {effect}; use one joint with all the axes, "
        f"put a link between them, or set {EXCLUDE}",
        _exclusion(prim, site) if report is error else None,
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
    engines = prim.scene.engines
    if rival := _rival_roots.at(prim):
        fault = f"{rival.name} is already the root of these bodies, so Newton imports them twice and PhysX drops a root"
    elif Engine.PHYSX in engines and (rival := next((each for each in prim.ancestors() if each.has(ROOT)), None)):
        fault = f"it lies inside the root {rival.name}, and PhysX rejects nested roots"
    else:
        return
    if Engine.NEWTON not in engines and any(_is_switched_off(root) for root in (prim, rival)):
        return
    site = prim.api_site(ROOT)
    yield error(
        site,
        f"{prim.name} has {ROOT}, but {fault}; keep one of the two",
        _root_removal(prim, site),
        related=[Related(rival.api_site(ROOT), "the other root")],
    )


@rule("PHYSICS.ART.004", "articulation-root-without-bodies", on=ROOT)
def root_without_bodies(prim: Prim) -> Iterator[Finding]:
    """An articulation root is where it reaches no body.

    A root works on a body, on a prim above the bodies, and on the joint that ties the base to the world. On any other
    joint, or on a group of joints, it makes no articulation.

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
    if not (place := _wrong_place(prim)):
        return
    site = prim.api_site(ROOT)
    below = (each for each in (prim, *prim.descendants()) if (row := joints.at(each)) and len(row.bodies) == 2)
    orphans = {each: mechanism for each in below if (mechanism := mechanisms.at(each)) and not mechanism.roots}
    taken, move = _root_removal(prim, site), None
    if orphans and taken and [api for api in prim.kind.applied if api in _ROOT_APIS] == [ROOT]:
        homes = dict.fromkeys(map(root_home, orphans.values()))
        applied = (Edit(home, site).apply(ROOT) for home in homes)
        move = fix(f"Move {ROOT} to {join([home.name for home in homes], 'and')}", *applied, *taken.changes)
    refused = bool(orphans) and Engine.NEWTON in prim.scene.engines
    yield (error if refused else warning)(
        site,
        f"{ROOT} is on {place}, where it makes no articulation{' and Newton refuses the joints' * refused}; move it to "
        "the base link, to a prim above the links, or to the joint to the world",
        move,
        taken,
        related=[Related(each.site(), "left without an articulation") for each in list(orphans)[:5]],
    )


def lacks_root(mechanism: Mechanism) -> bool:
    """Whether it has no root, and that is not the result of another mistake."""
    if mechanism.roots or is_torn(mechanism.bodies[0]):
        return False
    return not any(root and _wrong_place(root) for root in {each.prim.nearest(ROOT) for each in mechanism.joints})


def root_home(mechanism: Mechanism) -> Prim:
    """Where a root belongs: on the prim that holds just this mechanism, else on its base body."""
    held = _bodies_and_roots_held(mechanism.bodies[0].scene)
    for ancestor, own in _held_by_ancestors(mechanism.bodies).items():
        alone = own == held[ancestor] == len(mechanism.bodies)
        if alone and ancestor.has("Xformable") and not ancestor.nearest(BODY, ROOT):
            return ancestor
    children = {joint.body1 for joint in mechanism.joints if joint.body0}
    return next((body for body in mechanism.bodies if body not in children), mechanism.bodies[0])


@Derived
def _bodies_and_roots_held(scene: Scene) -> Counter[Prim]:
    return _held_by_ancestors(scene.prims(BODY, ROOT))


def _held_by_ancestors(prims: Iterable[Prim]) -> Counter[Prim]:
    return Counter(ancestor for prim in prims for ancestor in prim.ancestors())


def _wrong_place(root: Prim) -> str | None:
    joint = joints.at(root)
    if joint and joint.certain and len(joint.bodies) == 2:
        return "a joint between two bodies"
    if not root.has(JOINT, BODY) and _holds_only_joints(root):
        return "a prim with joints but no body below it"
    return None


@Table
def parallel_joints(scene: Scene) -> dict[Prim, tuple[Joint, ...]]:
    """For each joint of an articulation that shares its two bodies with others, all of them."""
    groups = (tuple(group) for each in _articulations(scene) for group in _by_pair(each, scene).values())
    return {joint.prim: group for group in groups if len(group) > 1 for joint in group}


@Table
def _loop_closers(scene: Scene) -> dict[Prim, Joint]:
    closers = {}
    for mechanism in _articulations(scene):
        connected: Groups[Prim | None] = Groups()
        for joint in _tree_first([group[0] for group in _by_pair(mechanism, scene).values()]):
            if not connected.join(joint.body0, joint.body1):
                closers[joint.prim] = joint
    return closers


@Table
def _rival_roots(scene: Scene) -> dict[Prim, Prim]:
    return {root: each.roots[0] for each in _articulations(scene) for root in each.roots[1:]}


def _articulations(scene: Scene) -> list[Mechanism]:
    return [each for prim, each in mechanisms(scene).items() if each.roots and prim is each.bodies[0]]


def _by_pair(mechanism: Mechanism, scene: Scene) -> dict[_Pair, list[Joint]]:
    """The joints that the engine tries to build the tree from, by their two bodies."""
    pairs: dict[_Pair, list[Joint]] = {}
    for joint in mechanism.joints:
        prim = joint.prim
        if not joint.certain or joint.body0 is joint.body1 or prim.type not in _TREE_TYPES or prim.has(*EQUALITIES):
            continue
        # PhysX keeps distance joints, and all joints to the world but one, out of the tree by itself.
        if (prim.type != _DISTANCE and len(joint.bodies) == 2) or Engine.NEWTON in scene.engines:
            pairs.setdefault(frozenset((joint.body0, joint.body1)), []).append(joint)
    return pairs


def _tree_first(candidates: list[Joint]) -> list[Joint]:
    """Joints that give a body a second parent go last: without them, the rest still point away from the base."""
    first: dict[Prim, Joint] = {}
    later = []
    for joint in sorted(candidates, key=lambda each: (each.prim.type == _DISTANCE, not each.body1, len(each.bodies))):
        if first.setdefault(joint.bodies[-1], joint) is not joint:
            later.append(joint)
    return [*first.values(), *later]


def _holds_only_joints(root: Prim) -> bool:
    found = False
    for prim in root.descendants():
        if prim.has(BODY) or not prim.complete:
            return False
        joint = joints.at(prim)
        found = found or bool(joint and joint.bodies)
    return found


def _is_switched_off(root: Prim) -> bool:
    return root.flag("physxArticulation:articulationEnabled") is False


def _exclusion(joint: Prim, site: Site) -> Fix | None:
    return fix(f"Exclude {joint.name} from the articulation", Edit(joint, site).set(EXCLUDE, True))


def _root_removal(root: Prim, site: Site) -> Fix | None:
    return removal(root, site, [api for api in root.kind.applied if api in _ROOT_APIS])
