"""Joint targets that are no rigid body, and the doubt about a mechanism that may lack a part."""

from typing import NamedTuple

from newton_lsp.physics.mechanisms.mechanism import (
    BODY,
    COLLIDER,
    ENDS,
    JOINT,
    ROOT,
    Joint,
    articulation_of,
    is_fully_composed,
    joints,
    joints_in,
    joints_of_body,
    mechanisms,
    mechanisms_in,
)
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table
from newton_lsp.stage.doubt import Doubt
from newton_lsp.stage.dropped import undefined_ancestor
from newton_lsp.stage.types import Prim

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


def prim_at_end(joint: Prim, end: str) -> Prim | None:
    """Return the prim that the engine reads for one end of a joint."""
    row = joints.at(joint)
    paths = row.targets[ENDS.index(end)] if row else ()
    return joint.scene.prim(paths[0]) if paths else None


def doubt_about(member: Prim) -> Doubt:
    """Return why the mechanism of a body or a joint may lack a link, a joint or a root."""
    return _doubts.at(member) or Doubt.NONE


@Table
def _doubts(assembly: Assembly) -> dict[Prim, Doubt]:
    # A part that is misspelt or off the stage is in no mechanism, so it may belong to any of the assembly's.
    shared = Doubt.NONE
    for prim in assembly.prims:
        is_misspelt = not prim.misspelt_schemas.isdisjoint((BODY, JOINT, ROOT))
        if prim.live and (is_misspelt or (prim.has(JOINT) and Doubt.SPELLING in prim.doubt_about(*ENDS))):
            shared |= Doubt.SPELLING
        elif not prim.live and prim.has(JOINT) and is_detached(prim):
            shared |= Doubt.COMPOSITION
    causes = [(joint, joint.doubt) for joint in joints_in(assembly) if joint.doubt]
    lost_links = (each for each in non_body_targets.of(assembly).values() if each.is_link)
    causes += [(end.joint, Doubt.LOST_LINK) for each in lost_links for end in each.ends]
    table: dict[Prim, Doubt] = {}
    for mechanism in mechanisms_in(assembly):
        members = [*mechanism.bodies, *(joint.prim for joint in mechanism.joints)]
        doubt = shared if all(map(is_fully_composed, members)) else shared | Doubt.COMPOSITION
        for joint, cause in causes:
            if any(mechanisms.at(body) is mechanism for body in joint.bodies):
                doubt |= cause
        if doubt:
            table.update(dict.fromkeys(members, doubt))
    return table


def is_detached(joint: Prim) -> bool:
    """Whether a joint names a body on the stage, but is not on it because it lies in an `over` that nothing defines."""
    if not undefined_ancestor(joint):
        return False
    targets = (joint.scene.prim(path) for end in ENDS for path in joint.targets(end))
    return any(target and target.live and target.nearest(BODY) for target in targets)


@Table
def non_body_targets(assembly: Assembly) -> dict[Prim, NonBodyTarget]:
    """Map the first joint that names each such target to that target."""
    known = [joint for joint in joints_in(assembly) if joint.enabled and not joint.doubt]
    by_target: dict[Prim, list[End]] = {}
    for joint in known:
        for end, body in zip(ENDS, (joint.body0, joint.body1), strict=True):
            if not body and (target := prim_at_end(joint.prim, end)) and _may_be_link(target, End(joint, end)):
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
    return any(not joint.doubt and joint.body1 is body for joint in in_tree)
