"""Links that have dropped out of their mechanism, whose shape is then no longer the one that was meant."""

from typing import NamedTuple

from newton_lsp.physics.mechanism import BODY, COLLIDER, ENDS, JOINT, ROOT, Joint, joints, mechanisms
from newton_lsp.physics.misspellings import is_misspelt, meant_to_have
from newton_lsp.stage.derived import Derived, Table
from newton_lsp.stage.types import Prim, Scene

SITES = ("NewtonSiteAPI", "MjcSiteAPI")


class End(NamedTuple):
    joint: Joint
    name: str
    """One of `ENDS`."""


class Stray(NamedTuple):
    """A joint's target that is no rigid body, and no anchor either."""

    target: Prim
    ends: tuple[End, ...]
    is_link: bool
    """Whether its place among the joints shows that it was meant to move."""
    pinned: Prim | None
    """The link of an articulation that is tied to the world in its stead."""


def target_of(joint: Prim, end: str) -> Prim | None:
    """The prim that the engine reads for one end."""
    row = joints.at(joint)
    paths = row.targets[ENDS.index(end)] if row else ()
    return joint.scene.prim(paths[0]) if paths else None


def is_torn(prim: Prim) -> bool:
    """Whether a mistake with a finding of its own has taken a link, joint or root from this prim's mechanism."""
    mechanism = mechanisms.at(prim)
    return _has_structural_slip(prim.scene) or bool(mechanism and _torn.at(mechanism.bodies[0]))


@Table
def strays(scene: Scene) -> dict[Prim, Stray]:
    """Each under the first joint that names it."""
    known = [joint for joint in joints(scene).values() if joint.enabled and joint.certain]
    by_target: dict[Prim, list[End]] = {}
    for joint in known:
        for end, body in zip(ENDS, (joint.body0, joint.body1), strict=True):
            if not body and (target := target_of(joint.prim, end)) and _may_be_link(target, End(joint, end)):
                by_target.setdefault(target, []).append(End(joint, end))
    children = {joint.body1 for joint in known if not joint.excluded} if by_target else set()
    found = (_stray(target, ends, children) for target, ends in by_target.items())
    return {stray.ends[0].joint.prim: stray for stray in found if stray}


def _may_be_link(target: Prim, end: End) -> bool:
    if not target.parent or not target.has_known_type or target.nearest(*SITES):
        return False
    if end.joint.bodies:
        return target not in end.joint.bodies[0].ancestors()
    # A joint with no body at all is about the end that should move.
    return end.name == ENDS[1] or not end.joint.targets[1]


def _stray(target: Prim, ends: list[End], children: set[Prim | None]) -> Stray | None:
    in_tree = [end.joint for end in ends if not end.joint.excluded]
    parents = [joint.body0 for joint in in_tree if joint.body0]
    links = [body for body in parents if (mechanism := mechanisms.at(body)) and mechanism.roots]
    pinned = next((body for body in links if body in children), None)
    between = bool(parents) and any(joint.body1 for joint in in_tree)
    if target.nearest(BODY):
        is_link = bool(pinned or (between and links))
        return Stray(target, tuple(ends), True, pinned) if is_link else None
    if target.nearest(COLLIDER) and not between:
        dropped = tuple(end for end in ends if not end.joint.bodies)
        return Stray(target, dropped, False, None) if dropped else None
    return Stray(target, tuple(ends), between or bool(pinned), pinned)


@Table
def _torn(scene: Scene) -> dict[Prim, bool]:
    """By the first body of the mechanism."""
    table = mechanisms(scene)
    ends = (end for stray in strays(scene).values() if stray.is_link for end in stray.ends)
    return {table[body].bodies[0]: True for end in ends for body in end.joint.bodies}


@Derived
def _has_structural_slip(scene: Scene) -> bool:
    """A misspelt body, joint or root could belong to any mechanism."""
    one_of_each_kind = {prim.kind: prim for prim in scene.prims() if prim.live}.values()
    return any(meant_to_have(prim, BODY, JOINT, ROOT) for prim in one_of_each_kind) or any(
        not paths and is_misspelt(prim, end)
        for prim, joint in joints(scene).items()
        for end, paths in zip(ENDS, joint.targets, strict=True)
    )
