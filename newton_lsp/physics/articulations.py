"""The shape of an articulation: its tree of joints, its loops and its roots."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeAlias

from newton_lsp.base.groups import Groups
from newton_lsp.physics.engines import engine_that
from newton_lsp.physics.links import has_lost_part, target_of
from newton_lsp.physics.mechanism import (
    BODY,
    ENDS,
    JOINT,
    ROOT,
    ArticulationTable,
    Joint,
    Mechanism,
    assemblies,
    bodies_of_root,
    is_enabled,
    joints,
    joints_in,
    mechanisms,
    mechanisms_in,
    memberships,
)
from newton_lsp.stage.derived import Derived
from newton_lsp.stage.grouped import PrimGroup
from newton_lsp.stage.types import Prim, Scene

_Pair: TypeAlias = frozenset[Prim | None]
_DISTANCE = "PhysicsDistanceJoint"
MERGEABLE = ("PhysicsRevoluteJoint", "PhysicsPrismaticJoint")
_FIXED = "PhysicsFixedJoint"
_TREE_TYPES = (*MERGEABLE, JOINT, _FIXED, "PhysicsSphericalJoint", _DISTANCE)
EQUALITIES = ("MjcEqualityConnectAPI", "MjcEqualityWeldAPI")
"""These turn a joint into a MuJoCo constraint: no part of the tree, and free to start apart."""


def lacks_root(mechanism: Mechanism) -> bool:
    """Whether the mechanism has no root, and no other finding explains why."""
    if mechanism.roots or has_lost_part(mechanism.bodies[0]):
        return False
    around = {each.prim.nearest(ROOT) for each in mechanism.joints}
    anchors = {target_of(each.prim, end) for each in mechanism.joints if len(each.bodies) == 1 for end in ENDS}
    return not any(root and root.has(ROOT) and wrong_root_place(root) for root in around | anchors)


def root_home(mechanism: Mechanism) -> Prim:
    """Return where a root belongs: on the prim that holds just this mechanism, else on its base body."""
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
    """Count, for each ancestor of the prims, how many of them lie below it."""
    return Counter(ancestor for prim in prims for ancestor in prim.ancestors())


def wrong_root_place(root: Prim) -> str | None:
    """Describe the prim that a root is on if it reaches no body from there, else return None."""
    joint = joints.at(root)
    if joint and joint.certain and len(joint.bodies) == 2:
        return "a joint between two bodies"
    if not root.has(JOINT, BODY) and _holds_only_joints(root):
        return "a prim with joints but no body below it"
    if root.has(BODY) and not is_enabled(root) and joints_anchored_to(root):
        return "a disabled body"
    return None


def joints_anchored_to(anchor: Prim) -> list[Prim]:
    """List the joints that tie a mechanism without a root to this prim, which is no rigid body."""
    rootless = (prim for prim in joints(anchor.scene) if rootless_mechanism(prim))
    return [prim for prim in rootless if any(target_of(prim, end) is anchor for end in ENDS)]


@ArticulationTable
def parallel_joints(mechanism: Mechanism) -> dict[Prim, tuple[Joint, ...]]:
    """Map each articulation joint that shares its two bodies with others to all joints on those bodies."""
    return {joint.prim: tuple(group) for group in _by_pair(mechanism).values() if len(group) > 1 for joint in group}


@ArticulationTable
def loop_closers(mechanism: Mechanism) -> dict[Prim, Joint]:
    """Find the joints of articulations whose bodies other joints already connect."""
    connected: Groups[Prim | None] = Groups()
    anchors = {guest.anchor for guest in _guests_in(mechanism)}
    firsts = [group[0] for group in _by_pair(mechanism).values()]
    candidates = _second_parents_last([joint for joint in firsts if joint.prim not in anchors])
    candidates += [joint for joint in firsts if joint.prim in anchors]
    return {joint.prim: joint for joint in candidates if not connected.join(joint.body0, joint.body1)}


@assemblies.table
def extra_roots(assembly: PrimGroup) -> dict[Prim, Prim]:
    """Map each further root of an articulation to the one to keep: its first, unless that is a mounted part's."""
    table = {}
    for mechanism in mechanisms_in(assembly):
        of_guests = {root for guest in _guests_in(mechanism) for root in guest.roots}
        roots = sorted(mechanism.roots, key=of_guests.__contains__)
        table.update(dict.fromkeys(roots[1:], roots[0]) if roots else {})
    return table


class Guest(NamedTuple):
    """A part that is mounted on another by a fixed joint, and still has what it needed to stand alone."""

    mount: Joint
    anchor: Prim | None
    """Its own fixed joint to the world."""
    roots: tuple[Prim, ...]
    """Its own articulation roots, if its host has one too."""


@ArticulationTable
def guests(mechanism: Mechanism) -> dict[Prim, Guest]:
    """Map the anchor and the roots of each guest to it."""
    return {prim: guest for guest in _guests_in(mechanism) for prim in (guest.anchor, *guest.roots) if prim}


def _guests_in(mechanism: Mechanism) -> Iterator[Guest]:
    to_world = [joint for joint in mechanism.joints if joint.certain and len(joint.bodies) == 1]
    if len(to_world) < 2 and len(mechanism.roots) < 2:
        return
    for mount in mechanism.joints:
        host, base = mount.body0, mount.body1
        if not (host and base and mount.prim.has(_FIXED)) or mount.prim.has(*EQUALITIES):
            continue
        roots = tuple(root for root in mechanism.roots if base in (held := bodies_of_root(root)) and host not in held)
        roots = roots if len(roots) < len(mechanism.roots) else ()
        anchor = next((each.prim for each in to_world if each.bodies == [base] and each.prim.has(_FIXED)), None)
        if roots or (anchor and len(to_world) > 1):
            yield Guest(mount, anchor, roots)


def _by_pair(mechanism: Mechanism) -> dict[_Pair, list[Joint]]:
    """Group the joints that the engine tries to build the tree from by their two bodies."""
    scene = mechanism.bodies[0].scene
    pairs: dict[_Pair, list[Joint]] = {}
    for joint in mechanism.joints:
        prim = joint.prim
        if not joint.certain or joint.body0 is joint.body1 or prim.type not in _TREE_TYPES or prim.has(*EQUALITIES):
            continue
        # PhysX keeps distance joints, and all joints to the world but one, out of the tree by itself.
        if (prim.type != _DISTANCE and len(joint.bodies) == 2) or engine_that(scene, "puts every joint in the tree"):
            pairs.setdefault(frozenset((joint.body0, joint.body1)), []).append(joint)
    return pairs


def _second_parents_last(candidates: list[Joint]) -> list[Joint]:
    """Order last the joints that give a body a second parent. The rest then still point away from the base."""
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


@Derived
def articulation_roots(scene: Scene) -> tuple[Prim, ...] | None:
    """Return the roots, or None if there are none but a part that could not be composed may hold one."""
    roots = tuple(scene.prims(ROOT))
    return roots if roots or all(prim.resolved for prim in scene.prims()) else None


@assemblies.table
def rootless_joints(assembly: PrimGroup) -> dict[Prim, tuple[Prim, ...]]:
    """Group the joints between two bodies that are in no articulation by mechanism, under the first of each."""
    table = {body: each for each in mechanisms_in(assembly) for body in each.bodies}
    between_bodies = [
        (joint, joint.body0, joint.body1)
        for joint in joints_in(assembly)
        if joint.enabled
        and joint.body0
        and joint.body1
        and joint.body0 is not joint.body1
        and not joint.prim.has(*EQUALITIES)
    ]
    # The UsdPhysics parser lists both ends of an excluded joint with the articulation of either.
    articulated = {body for _, *ends in between_bodies if any(table[end].roots for end in ends) for body in ends}
    by_base: dict[Prim, list[Prim]] = {}
    for joint, parent, child in between_bodies:
        if child not in articulated and table[parent].certain and table[child].certain:
            by_base.setdefault(table[child].bodies[0], []).append(joint.prim)
    return {found[0]: tuple(found) for found in by_base.values()}


ARTICULATION_ENABLED = "physxArticulation:articulationEnabled"
_ALWAYS_STANDALONE = ("PhysicsDistanceJoint", "PhysxPhysicsGearJoint", "PhysxPhysicsRackAndPinionJoint")


def enabled_roots(prim: Prim) -> list[Prim]:
    """Return the roots that make an articulation of a body's or joint's mechanism."""
    membership = memberships.at(prim)
    roots = membership.roots if membership else ()
    return [
        root for root in roots if not (root.has("PhysxArticulationAPI") and root.flag(ARTICULATION_ENABLED) is False)
    ]


def rootless_mechanism(joint: Prim) -> Mechanism | None:
    """Return a joint's mechanism, if a root is all that the joint lacks to be in an articulation."""
    membership = memberships.at(joint)
    return mechanisms.at(joint) if membership and not membership.roots and not joint.has(*_ALWAYS_STANDALONE) else None


def is_articulation_joint(prim: Prim) -> bool:
    """Whether a joint is sure to connect two links of an articulation."""
    joint = joints.at(prim)
    if joint is None or not joint.certain or len(joint.bodies) != 2:
        return False
    return bool(enabled_roots(prim)) and why_standalone(prim) is None


def why_standalone(prim: Prim) -> str | None:
    """Return why a joint is in no articulation, as a clause that follows "because". Return None if it may be in one."""
    joint = joints.at(prim)
    if joint is None or not joint.certain or not joint.enabled:
        return None
    if prim.has(*_ALWAYS_STANDALONE):
        return f"{prim.described} is never part of an articulation"
    if joint.excluded:
        return "physics:excludeFromArticulation keeps this joint out of the articulation"
    membership = memberships.at(prim)
    if membership is None or not membership.certain:
        return None
    if roots := enabled_roots(prim):
        if len(joint.bodies) == 1 and all(root.has(BODY) for root in roots):
            return "a joint to the world stays outside an articulation whose root is on a link"
        return None
    if membership.roots:
        return f"{ARTICULATION_ENABLED} is false on {membership.roots[0].path}"
    if has_lost_part(prim):
        return None
    return "no PhysicsArticulationRootAPI makes an articulation of this joint's bodies"
