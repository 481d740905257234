"""The shape of an articulation: its tree of joints, its loops and its roots."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeAlias

from newton_lsp.base.groups import Groups
from newton_lsp.physics.joints.axes import AXIS, ONE_AXIS
from newton_lsp.physics.mechanisms.guests import guests_in
from newton_lsp.physics.mechanisms.joint_tree import trees
from newton_lsp.physics.mechanisms.links import doubt_about, prim_at_end
from newton_lsp.physics.mechanisms.mechanism import (
    BODY,
    ENDS,
    EQUALITIES,
    FIXED_JOINT,
    JOINT,
    ROOT,
    Joint,
    Mechanism,
    articulation_table,
    first_body_of,
    is_enabled,
    joints,
    joints_in,
    mechanisms,
    mechanisms_in,
)
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table, per_prim, per_scene
from newton_lsp.stage.doubt import Doubt
from newton_lsp.stage.types import Prim, Scene

_Pair: TypeAlias = frozenset[Prim | None]
_DISTANCE = "PhysicsDistanceJoint"
MERGEABLE = ("PhysicsRevoluteJoint", "PhysicsPrismaticJoint")
_TREE_TYPES = (*MERGEABLE, JOINT, FIXED_JOINT, "PhysicsSphericalJoint", _DISTANCE)


def lacks_root(mechanism: Mechanism) -> bool:
    """Whether the mechanism has no root, and no other finding explains why."""
    if mechanism.roots or doubt_about(mechanism.bodies[0]):
        return False
    around = {each.prim.nearest(ROOT) for each in mechanism.joints}
    anchors = {prim_at_end(each.prim, end) for each in mechanism.joints if len(each.bodies) == 1 for end in ENDS}
    return not any(root and root.has(ROOT) and wrong_root_place(root) for root in around | anchors)


def root_home(mechanism: Mechanism) -> Prim:
    """Return where a root belongs: on the prim that holds just this mechanism, else on its base body."""
    held = _bodies_and_roots_held(mechanism.bodies[0].scene)
    for ancestor, own in _held_by_ancestors(mechanism.bodies).items():
        alone = own == held[ancestor] == len(mechanism.bodies)
        if alone and ancestor.has("Xformable") and not ancestor.nearest(BODY, ROOT):
            return ancestor
    return mechanism.base


@per_scene
def _bodies_and_roots_held(scene: Scene) -> Counter[Prim]:
    return _held_by_ancestors(scene.prims(BODY, ROOT))


def _held_by_ancestors(prims: Iterable[Prim]) -> Counter[Prim]:
    """Count, for each ancestor of the prims, how many of them lie below it."""
    return Counter(ancestor for prim in prims for ancestor in prim.ancestors())


def wrong_root_place(root: Prim) -> str | None:
    """Describe the prim that a root is on if it reaches no body from there, else return None."""
    joint = joints.at(root)
    if joint and not joint.doubt and len(joint.bodies) == 2:
        return "a joint between two bodies"
    if not root.has(JOINT, BODY) and _holds_only_joints(root):
        return "a prim with joints but no body below it"
    if root.has(BODY) and not is_enabled(root) and joints_anchored_to(root):
        return "a disabled body"
    return None


def joints_anchored_to(anchor: Prim) -> list[Prim]:
    """List the joints that tie a mechanism without a root to this prim, which is no rigid body."""
    rootless = (prim for prim in anchor.scene.prims(JOINT) if rootless_mechanism(prim))
    return [prim for prim in rootless if any(prim_at_end(prim, end) is anchor for end in ENDS)]


@articulation_table
def parallel_joints(mechanism: Mechanism) -> dict[Prim, tuple[Joint, ...]]:
    """Map each articulation joint that shares its two bodies with others to all joints on those bodies."""
    return {joint.prim: tuple(group) for group in _by_pair(mechanism).values() if len(group) > 1 for joint in group}


@articulation_table
def loop_closers(mechanism: Mechanism) -> dict[Prim, Joint]:
    """Find the joints that the engine would put in the tree, although the tree connects their bodies already."""
    tree = trees.at(mechanism.bodies[0])
    if tree is None or doubt_about(mechanism.bodies[0]):
        return {}
    connected: Groups[Prim | None] = Groups()
    for branch in tree.branches.values():
        if branch.joints:
            connected.join(branch.parent, branch.body)
    left_over = (group[0] for group in _by_pair(mechanism).values() if all(each in tree.loops for each in group))
    return {joint.prim: joint for joint in left_over if not connected.join(joint.body0, joint.body1)}


@Table
def extra_roots(assembly: Assembly) -> dict[Prim, Prim]:
    """Map each further root of an articulation to the one to keep: its first, unless that is a mounted part's."""
    table = {}
    for mechanism in mechanisms_in(assembly):
        of_guests = {root for guest in guests_in(mechanism) for root in guest.roots}
        roots = sorted(mechanism.roots, key=of_guests.__contains__)
        table.update(dict.fromkeys(roots[1:], roots[0]) if roots else {})
    return table


def _by_pair(mechanism: Mechanism) -> dict[_Pair, list[Joint]]:
    """Group the joints that the engine tries to build the tree from by their two bodies."""
    scene = mechanism.bodies[0].scene
    pairs: dict[_Pair, list[Joint]] = {}
    for joint in mechanism.joints:
        prim = joint.prim
        if joint.doubt or joint.body0 is joint.body1 or prim.type not in _TREE_TYPES or prim.has(*EQUALITIES):
            continue
        # PhysX keeps distance joints, and all joints to the world but one, out of the tree by itself.
        if (prim.type != _DISTANCE and len(joint.bodies) == 2) or target_of(scene).engine_that(
            "puts every joint in the tree"
        ):
            pairs.setdefault(frozenset((joint.body0, joint.body1)), []).append(joint)
    return pairs


def _holds_only_joints(root: Prim) -> bool:
    found = False
    for prim in root.descendants():
        if prim.has(BODY) or not prim.complete:
            return False
        joint = joints.at(prim)
        found = found or bool(joint and joint.bodies)
    return found


@per_scene
def articulation_roots(scene: Scene) -> tuple[Prim, ...] | None:
    """Return the roots, or None if there are none but a part that could not be composed may hold one."""
    roots = tuple(scene.prims(ROOT))
    return roots if roots or all(Doubt.COMPOSITION not in prim.doubt for prim in scene.prims()) else None


@Table
def rootless_joints(assembly: Assembly) -> dict[Prim, tuple[Prim, ...]]:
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
        if child not in articulated and not (doubt_about(parent) or doubt_about(child)):
            by_base.setdefault(table[child].bodies[0], []).append(joint.prim)
    return {found[0]: tuple(found) for found in by_base.values()}


ARTICULATION_ENABLED = "physxArticulation:articulationEnabled"
_ALWAYS_STANDALONE = ("PhysicsDistanceJoint", "PhysxPhysicsGearJoint", "PhysxPhysicsRackAndPinionJoint")


def enabled_roots(prim: Prim) -> list[Prim]:
    """Return the roots that make an articulation of a body's or joint's mechanism."""
    mechanism = mechanisms.at(prim)
    roots = mechanism.roots if mechanism else ()
    return [
        root for root in roots if not (root.has("PhysxArticulationAPI") and root.flag(ARTICULATION_ENABLED) is False)
    ]


def rootless_mechanism(joint: Prim) -> Mechanism | None:
    """Return a joint's mechanism, if a root is all that the joint lacks to be in an articulation."""
    mechanism = mechanisms.at(joint)
    return mechanisms.at(joint) if mechanism and not mechanism.roots and not joint.has(*_ALWAYS_STANDALONE) else None


def is_articulation_joint(prim: Prim) -> bool:
    """Whether a joint is sure to connect two links of an articulation."""
    joint = joints.at(prim)
    if joint is None or joint.doubt or len(joint.bodies) != 2:
        return False
    return bool(enabled_roots(prim)) and why_standalone(prim) is None


def why_standalone(prim: Prim) -> str | None:
    """Return why a joint is in no articulation, as a clause that follows "because". Return None if it may be in one."""
    joint = joints.at(prim)
    if joint is None or joint.doubt or not joint.enabled:
        return None
    if prim.has(*_ALWAYS_STANDALONE):
        return f"{prim.described} is never part of an articulation"
    if joint.excluded:
        return "physics:excludeFromArticulation keeps this joint out of the articulation"
    mechanism = mechanisms.at(prim)
    if mechanism is None or doubt_about(prim):
        return None
    if roots := enabled_roots(prim):
        if len(joint.bodies) == 1 and all(root.has(BODY) for root in roots):
            return "a joint to the world stays outside an articulation whose root is on a link"
        return None
    if mechanism.roots:
        return f"{ARTICULATION_ENABLED} is false on {mechanism.roots[0].path}"
    return "no PhysicsArticulationRootAPI makes an articulation of this joint's bodies"


def written_axes_around(joint: Prim) -> tuple[str | None, ...]:
    """List the axis that each one-axis joint of this joint's mechanism authors, or None for one that authors none.

    Joints on one pair of bodies are left out, since they must name their axes to differ.
    """
    first_body = first_body_of(joint)
    return _written_axes(first_body) if first_body else ()


@per_prim
def _written_axes(first_body: Prim) -> tuple[str | None, ...]:
    mechanism = mechanisms.at(first_body)
    prims = [each.prim for each in mechanism.joints if each.prim.type in ONE_AXIS] if mechanism else []
    alone = (prim for prim in prims if not parallel_joints.at(prim))
    return tuple((prim.token(AXIS) or "") if prim.authored(AXIS) else None for prim in alone)
