"""Where a part can be mounted, where that puts it, and which bodies it then touches."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

from newton_lsp.physics.bodies.bounds import Box, around, box_of, shapes_of
from newton_lsp.physics.mechanisms.links import SITES, doubt_about
from newton_lsp.physics.mechanisms.mechanism import BODY, Mechanism, bodies_of_root, body_of, mechanisms
from newton_lsp.physics.space.poses import Pose, pose_and_scale
from newton_lsp.stage.types import Prim, Scene

_SELF_COLLISION = ("newton:selfCollisionEnabled", "physxArticulation:enabledSelfCollisions")
_TOUCHING = 0.001
"""Two boxes touch if they are nearer than this, in metres."""


def mechanism_in(part: Prim) -> Mechanism | None:
    """Return the mechanism of a prim that holds all of one and nothing else, and that can be moved as a whole."""
    bodies = bodies_of_root(part) if part.has("Xformable") and not part.is_inside_instance else []
    mechanism = mechanisms.at(bodies[0]) if bodies else None
    if mechanism is None or set(mechanism.bodies) != set(bodies) or doubt_about(mechanism.bodies[0]):
        return None
    return None if any(body.is_inside_instance for body in bodies) else mechanism


def places_to_mount(scene: Scene, part: Prim | None) -> list[Prim]:
    """List the sites, and then the bodies from the last to the first, that are not the part's own."""
    places = (*scene.prims(*SITES), *reversed(scene.prims(BODY)))
    own = {part, *part.descendants()} if part else set()
    return [each for each in places if each.live and each not in own and body_of(each) and not each.is_inside_instance]


def motion_onto(base: Prim, place: Pose) -> Pose:
    """Return the motion of the world that takes a body to a pose."""
    return place.compose(pose_and_scale(base)[0].inverse())


def pairs_to_filter(part: Prim, bodies: Sequence[Prim], motion: Pose, host: Prim) -> Iterator[tuple[Prim, Prim]]:
    """Yield the pairs that would newly collide once a part has made a motion and become a part of its host's robot.

    Those are the pairs that then touch, and the part's own if only its own root kept them apart.
    """
    own, robot = mechanisms.at(bodies[0]), mechanisms.at(host)
    assert own and robot
    yield from _touching(bodies, motion, [each for each in robot.bodies if each not in bodies])
    inner = [root for root in own.roots if root is part or root.is_below(part)]
    if _keeps_apart(inner) and not _keeps_apart([root for root in robot.roots if root not in inner]):
        jointed = {frozenset(joint.bodies) for joint in own.joints}
        solid = [body for body in bodies if shapes_of(body).colliders]
        yield from (pair for pair in combinations(solid, 2) if frozenset(pair) not in jointed)


def _keeps_apart(roots: Sequence[Prim]) -> bool:
    return any(root.flag(name) is False for root in roots for name in _SELF_COLLISION)


def _touching(moved: Sequence[Prim], motion: Pose, others: Sequence[Prim]) -> Iterator[tuple[Prim, Prim]]:
    """Yield each pair of a moved body and another whose colliders' boxes touch, as seen from both."""
    boxes = {body: box for body in (*moved, *others) if (box := box_of(body, shapes_of(body).colliders))}
    for body, other in product(moved, others):
        if body in boxes and other in boxes:
            seen = pose_and_scale(other)[0].inverse().compose(motion.compose(pose_and_scale(body)[0]))
            if _reaches(boxes[body], seen, boxes[other]) and _reaches(boxes[other], seen.inverse(), boxes[body]):
                yield body, other


def _reaches(box: Box, pose: Pose, other: Box) -> bool:
    corners = map(pose.to_world, product(*zip(box.low, box.high, strict=True)))
    return around(Box(corner, corner) for corner in corners).distance(other) < _TOUCHING
