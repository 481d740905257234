"""Finds the prims that report contacts in PhysX."""

from newton_lsp.physics.mechanisms.articulations import enabled_roots
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, ROOT, body_of
from newton_lsp.stage.types import Prim

API = "PhysxContactReportAPI"
ACTORS = (BODY, COLLIDER, ROOT, "PhysxCharacterControllerAPI", "OmniPhysicsBodyAPI", "PointInstancer")


def body_of_child_collider(prim: Prim) -> Prim | None:
    return body_of(prim) if prim.has(COLLIDER) and not prim.has(BODY, ROOT) else None


def is_actor(prim: Prim) -> bool:
    """Whether PhysX simulates the prim as a thing of its own, and not as a part of a body."""
    return prim.has(*ACTORS) and not body_of_child_collider(prim)


def reporter_of(body: Prim) -> Prim | None:
    """Return the prim whose API makes a body report: the body itself, or the root of its articulation."""
    return next((prim for prim in (body, *enabled_roots(body)) if prim.has(API)), None)
