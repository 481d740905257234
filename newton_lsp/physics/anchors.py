"""The joints that tie a mechanism to the world, and the bodies that they hold still."""

from newton_lsp.base.groups import Groups
from newton_lsp.physics.mechanism import Joint, Mechanism, assemblies, joints_in
from newton_lsp.stage.grouped import PrimGroup
from newton_lsp.stage.types import Prim

FIXED_JOINT = "PhysicsFixedJoint"


def anchors_of(mechanism: Mechanism) -> list[Joint]:
    """Return the mechanism's joints that have a body at one end only."""
    return [joint for joint in mechanism.joints if len(joint.bodies) == 1]


@assemblies.table
def immobile_bodies(assembly: PrimGroup) -> dict[Prim, bool]:
    """Mark each body that a chain of fixed joints welds to the world."""
    welds = [joint for joint in joints_in(assembly) if joint.enabled and joint.prim.has(FIXED_JOINT)]
    welded: Groups[Prim | None] = Groups()
    for joint in welds:
        welded.join(joint.body0, joint.body1)
    return {body: True for joint in welds for body in joint.bodies if welded.find(body) is welded.find(None)}
