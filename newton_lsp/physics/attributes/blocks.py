"""Finds the attributes that OpenUSD's physics parser misreads when a layer blocks them with `= None`."""

from newton_lsp.physics.mechanisms.mechanism import COLLIDER
from newton_lsp.stage.types import Prim

_ON_ANY_PRIM = frozenset(
    {
        "physics:lowerLimit",
        "physics:upperLimit",
        "physics:coneAngle0Limit",
        "physics:coneAngle1Limit",
        "physics:minDistance",
        "physics:maxDistance",
        "physics:gravityDirection",
        "physics:gravityMagnitude",
    }
)
_ON_COLLIDERS = frozenset({"size", "radius", "height", "axis"})


def is_misread_if_blocked(prim: Prim, name: str) -> bool:
    """Return whether the parser takes a value of its own, and not the schema's default, where this one is blocked."""
    return (name in _ON_ANY_PRIM or (name in _ON_COLLIDERS and prim.has(COLLIDER))) and name in prim.kind.properties
