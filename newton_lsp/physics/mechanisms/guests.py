"""Finds a part, such as a gripper, that is mounted on a robot and still has its own anchor or root."""

from collections.abc import Iterator
from typing import NamedTuple

from newton_lsp.base.groups import Groups
from newton_lsp.physics.mechanisms.mechanism import (
    EQUALITIES,
    FIXED_JOINT,
    Joint,
    Mechanism,
    articulation_table,
    bodies_of_root,
)
from newton_lsp.stage.types import Prim


class Guest(NamedTuple):
    """A part that is mounted on another by a fixed joint, and still has what it needed to stand alone."""

    mount: Joint
    anchor: Prim | None
    """Its own fixed joint to the world."""
    roots: tuple[Prim, ...]
    """Its own articulation roots, if its host has one too."""
    bodies: tuple[Prim, ...]


@articulation_table
def guests(mechanism: Mechanism) -> dict[Prim, Guest]:
    """Map the anchor and the roots of each guest to it."""
    return {prim: guest for guest in guests_in(mechanism) for prim in (guest.anchor, *guest.roots) if prim}


def guests_in(mechanism: Mechanism) -> Iterator[Guest]:
    to_world = [joint for joint in mechanism.joints if not joint.doubt and len(joint.bodies) == 1]
    if len(to_world) < 2 and len(mechanism.roots) < 2:
        return
    for mount in mechanism.joints:
        host, base = mount.body0, mount.body1
        if not (host and base and mount.prim.has(FIXED_JOINT)) or mount.prim.has(*EQUALITIES):
            continue
        roots = tuple(root for root in mechanism.roots if base in (held := bodies_of_root(root)) and host not in held)
        roots = roots if len(roots) < len(mechanism.roots) else ()
        anchor = next((each.prim for each in to_world if each.bodies == [base] and each.prim.has(FIXED_JOINT)), None)
        if roots or (anchor and len(to_world) > 1):
            yield Guest(mount, anchor, roots, _bodies_beyond(mechanism, mount, base))


def _bodies_beyond(mechanism: Mechanism, mount: Joint, base: Prim) -> tuple[Prim, ...]:
    connected: Groups[Prim] = Groups()
    for joint in mechanism.joints:
        if joint is not mount:
            connected.join(joint.bodies[0], joint.bodies[-1])
    return next(tuple(group) for group in connected.split(mechanism.bodies) if base in group)
