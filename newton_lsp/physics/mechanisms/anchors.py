"""The joints that tie a mechanism to the world, and the bodies that they hold still."""

from newton_lsp.base.groups import Groups
from newton_lsp.physics.mechanisms.mechanism import FIXED_JOINT, Joint, Mechanism, joints_in
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table
from newton_lsp.stage.types import Prim


def anchors_of(mechanism: Mechanism) -> list[Joint]:
    """Return the mechanism's joints that have a body at one end only."""
    return [joint for joint in mechanism.joints if len(joint.bodies) == 1]


@Table
def immobile_bodies(assembly: Assembly) -> dict[Prim, bool]:
    """Mark each body that a chain of fixed joints welds to the world."""
    welds = [joint for joint in joints_in(assembly) if joint.enabled and joint.prim.has(FIXED_JOINT)]
    welded: Groups[Prim | None] = Groups()
    for joint in welds:
        welded.join(joint.body0, joint.body1)
    return {body: True for joint in welds for body in joint.bodies if welded.find(body) is welded.find(None)}
