"""Joint targets that are no rigid body, and the mechanisms that lack a link because of one."""

from typing import NamedTuple

from newton_lsp.physics.mechanism import (
    BODY,
    COLLIDER,
    ENDS,
    JOINT,
    ROOT,
    Joint,
    articulation_of,
    assemblies,
    first_body_of,
    joints,
    joints_in,
    joints_of_body,
)
from newton_lsp.physics.misspellings import is_misspelt, missed_schemas
from newton_lsp.stage.derived import Derived, Table
from newton_lsp.stage.dropped import undefined_ancestor
from newton_lsp.stage.grouped import PrimGroup
from newton_lsp.stage.types import Prim, Scene

SITES = ("NewtonSiteAPI", "MjcSiteAPI")


class End(NamedTuple):
    joint: Joint
    name: str
    """One of `ENDS`."""


class NonBodyTarget(NamedTuple):
    """A joint's target that is no rigid body, and no anchor either."""

    target: Prim
    ends: tuple[End, ...]
    is_link: bool
    """Whether its place among the joints shows that it was meant to move."""
    pinned: Prim | None
    """The link of an articulation that is tied to the world instead of to the target."""


def target_of(joint: Prim, end: str) -> Prim | None:
    """Return the prim that the engine reads for one end of a joint."""
    row = joints.at(joint)
    paths = row.targets[ENDS.index(end)] if row else ()
    return joint.scene.prim(paths[0]) if paths else None


def has_lost_part(prim: Prim) -> bool:
    """Whether this prim's mechanism lacks a link, joint or root for a reason that another rule reports."""
    first_body = first_body_of(prim)
    if _has_misspelt_part(prim.scene) or _has_detached_joint(prim.scene):
        return True
    return bool(first_body and _missing_a_link.at(first_body))


def is_detached(joint: Prim) -> bool:
    """Whether a joint names a body on the stage, but is not on it because it lies in an `over` that nothing defines."""
    if not undefined_ancestor(joint):
        return False
    targets = (joint.scene.prim(path) for end in ENDS for path in joint.targets(end))
    return any(target and target.live and target.nearest(BODY) for target in targets)


@assemblies.table
def _joints_short_of_a_body(assembly: PrimGroup) -> dict[Prim, Joint]:
    return {joint.prim: joint for joint in joints_in(assembly) if len(joint.bodies) < len(ENDS)}


@Table
def non_body_targets(scene: Scene) -> dict[Prim, NonBodyTarget]:
    """Map the first joint that names each such target to that target."""
    short = _joints_short_of_a_body(scene)
    in_order = (short[prim] for prim in scene.prims(JOINT) if prim in short)
    known = [joint for joint in in_order if joint.enabled and joint.certain]
    by_target: dict[Prim, list[End]] = {}
    for joint in known:
        for end, body in zip(ENDS, (joint.body0, joint.body1), strict=True):
            if not body and (target := target_of(joint.prim, end)) and _may_be_link(target, End(joint, end)):
                by_target.setdefault(target, []).append(End(joint, end))
    classified = (_classify(target, ends) for target, ends in by_target.items())
    return {each.ends[0].joint.prim: each for each in classified if each}


def _may_be_link(target: Prim, end: End) -> bool:
    if not target.parent or not target.has_known_type or target.nearest(*SITES):
        return False
    if end.joint.bodies:
        return target not in end.joint.bodies[0].ancestors()
    # Of a joint with no body at all, only the end that should move is reported.
    return end.name == ENDS[1] or not end.joint.targets[1]


def _classify(target: Prim, ends: list[End]) -> NonBodyTarget | None:
    """Decide from its joints whether the target was meant to be a link. Return None for a valid anchor."""
    in_tree = [end.joint for end in ends if not end.joint.excluded]
    parents = [joint.body0 for joint in in_tree if joint.body0]
    links = [body for body in parents if articulation_of(body)]
    pinned = next(filter(_is_a_child, links), None)
    between = bool(parents) and any(joint.body1 for joint in in_tree)
    if target.nearest(BODY):
        is_link = bool(pinned or (between and links))
        return NonBodyTarget(target, tuple(ends), True, pinned) if is_link else None
    if target.nearest(COLLIDER) and not between:
        dropped = tuple(end for end in ends if not end.joint.bodies)
        return NonBodyTarget(target, dropped, False, None) if dropped else None
    return NonBodyTarget(target, tuple(ends), between or bool(pinned), pinned)


def _is_a_child(body: Prim) -> bool:
    in_tree = (joint for joint in joints_of_body.at(body) or () if joint.enabled and not joint.excluded)
    return any(joint.certain and joint.body1 is body for joint in in_tree)


@Table
def _missing_a_link(scene: Scene) -> dict[Prim, bool]:
    """Mark the first body of each mechanism in which a link is no rigid body."""
    ends = (end for each in non_body_targets(scene).values() if each.is_link for end in each.ends)
    return {first: True for end in ends for first in map(first_body_of, end.joint.bodies) if first}


@Derived
def _has_misspelt_part(scene: Scene) -> bool:
    """Whether any body, joint or root is misspelt. It could belong to any mechanism."""
    live_kinds = {prim.kind for prim in scene.prims() if prim.live}
    return any(missed_schemas(scene.catalog, kind) & {BODY, JOINT, ROOT} for kind in live_kinds) or any(
        not paths and is_misspelt(prim, end)
        for prim, joint in _joints_short_of_a_body(scene).items()
        for end, paths in zip(ENDS, joint.targets, strict=True)
    )


@Derived
def _has_detached_joint(scene: Scene) -> bool:
    """Whether any joint is detached. One of its ends is often gone too, so it could belong to any mechanism."""
    return any(is_detached(prim) for prim in scene.prims() if not prim.live and prim.has(JOINT))
