"""Finds the link at which a robot has come apart for want of a joint."""

from itertools import product
from typing import NamedTuple

from newton_lsp.physics.bodies.bounds import Box, around, whole_box
from newton_lsp.physics.bodies.mass import parts_of
from newton_lsp.physics.mechanisms.anchors import anchors_of
from newton_lsp.physics.mechanisms.articulations import loop_closers
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import (
    Mechanism,
    is_dynamic,
    joints_in,
    joints_of_body,
    mechanisms,
    mechanisms_in,
)
from newton_lsp.physics.space.poses import pose_and_scale
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table
from newton_lsp.stage.types import Prim

_GAP_SHARE = 0.25


class LooseLink(NamedTuple):
    link: Prim
    neighbour: Prim
    """The link of the other piece that is nearest to it."""


def loose_link(root: Prim) -> LooseLink | None:
    """Return the base of a piece that nothing holds, if the root has just two pieces and they nearly touch."""
    pieces = _two_pieces.at(root)
    if not pieces or any(doubt_about(piece.bodies[0]) for piece in pieces):
        return None
    # A joint that has lost its child leads to the world instead, and is reported for the loop that this closes.
    if any(loop_closers.at(joint.prim) for piece in pieces for joint in piece.joints if len(joint.bodies) == 1):
        return None
    # If neither piece is held, the smaller one has come off the larger.
    larger, smaller = sorted(pieces, key=lambda piece: -len(piece.bodies))
    for rest, piece in ((larger, smaller), (smaller, larger)):
        children = {joint.body1 for joint in piece.joints}
        base = next((body for body in piece.bodies if body not in children), None)
        if base is None or anchors_of(piece) or not all(map(is_dynamic, piece.bodies)):
            continue
        if neighbour := _neighbour(base, rest):
            return LooseLink(base, neighbour)
    return None


@Table
def loose_frames(assembly: Assembly) -> dict[Prim, Prim]:
    """Map to its root each body that has no shape and no joint, beside the links of a robot. It is no object either."""
    with_joints = {root for each in mechanisms_in(assembly) if each.joints for root in each.roots}
    alone = (each for each in mechanisms_in(assembly) if not each.joints and with_joints.intersection(each.roots))
    return {
        body: mechanism.roots[0]
        for mechanism in alone
        for body in mechanism.bodies
        if is_dynamic(body) and not joints_of_body.at(body) and not doubt_about(body) and _is_shapeless(body)
    }


def _is_shapeless(body: Prim) -> bool:
    return not any(part.doubt or not part.has_known_type or part.has("Gprim") for part in parts_of(body))


@Table
def _two_pieces(assembly: Assembly) -> dict[Prim, tuple[Mechanism, Mechanism]]:
    """Map each root that claims just two mechanisms to them, unless a joint outside the articulation ties the two."""
    claimed: dict[Prim, list[Mechanism]] = {}
    for mechanism in mechanisms_in(assembly):
        for root in mechanism.roots:
            claimed.setdefault(root, []).append(mechanism)
    tied = {body for joint in joints_in(assembly) if not mechanisms.at(joint.prim) for body in joint.bodies}
    return {
        root: (pieces[0], pieces[1])
        for root, pieces in claimed.items()
        if len(pieces) == 2
        and any(piece.joints for piece in pieces)
        and all(piece.roots == (root,) for piece in pieces)
        and any(tied.isdisjoint(piece.bodies) for piece in pieces)
    }


def _neighbour(link: Prim, rest: Mechanism) -> Prim | None:
    own, gaps = _world_box(link), {}
    for other in rest.bodies:
        box = _world_box(other) if other.parent is link.parent else None
        if own and box and own.distance(box) < _GAP_SHARE * min(own.diagonal, box.diagonal):
            gaps[other] = own.distance(box)
    return min(gaps, key=gaps.__getitem__, default=None)


def _world_box(body: Prim) -> Box | None:
    box, pose = whole_box(body), pose_and_scale(body)[0]
    if box is None:
        return None
    corners = map(pose.to_world, product(*zip(box.low, box.high, strict=True)))
    return around(Box(corner, corner) for corner in corners)
