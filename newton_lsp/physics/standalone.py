"""What PhysX counts as part of an articulation."""

from newton_lsp.physics.mechanism import Mechanism, joints, mechanisms
from newton_lsp.stage.types import Prim

ENABLED = "physxArticulation:articulationEnabled"
_ALWAYS_STANDALONE = ("PhysicsDistanceJoint", "PhysxPhysicsGearJoint", "PhysxPhysicsRackAndPinionJoint")


def enabled_roots(prim: Prim) -> list[Prim]:
    """Return the roots that make an articulation of a body's or joint's mechanism."""
    mechanism = mechanisms.at(prim)
    roots = mechanism.roots if mechanism else ()
    return [root for root in roots if not (root.has("PhysxArticulationAPI") and root.flag(ENABLED) is False)]


def rootless_mechanism(joint: Prim) -> Mechanism | None:
    """Return a joint's mechanism, if a root is all that the joint lacks to be in an articulation."""
    mechanism = mechanisms.at(joint)
    return mechanism if mechanism and not mechanism.roots and not joint.has(*_ALWAYS_STANDALONE) else None


def why_standalone(prim: Prim) -> str | None:
    """Return why a joint is in no articulation, as a clause that follows "because". Return None if it may be in one."""
    joint = joints.at(prim)
    if joint is None or not joint.certain or not joint.enabled:
        return None
    if prim.has(*_ALWAYS_STANDALONE):
        return f"{prim.described} is never part of an articulation"
    if joint.excluded:
        return "physics:excludeFromArticulation keeps this joint out of the articulation"
    mechanism = mechanisms.at(prim)
    if mechanism is None or not mechanism.certain or enabled_roots(prim):
        return None
    if mechanism.roots:
        return f"{ENABLED} is false on {mechanism.roots[0].path}"
    return "no PhysicsArticulationRootAPI makes an articulation of this joint's bodies"
