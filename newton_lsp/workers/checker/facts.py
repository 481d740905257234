"""Collects the plain data about a composed prim that hover, hints and completion read."""

from newton_lsp.physics.articulations import why_standalone
from newton_lsp.physics.mechanism import JOINT, articulation_of, body_of
from newton_lsp.stage.protocol import PrimFacts
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Value

_NOTHING: dict[str, int] = {}
"""Most prims have no values. They share this one empty dictionary, which saves memory."""


def facts_of(prim: Prim) -> PrimFacts:
    """Return all but the dynamics."""
    catalog = prim.scene.catalog
    layered = len(prim.specs) > 1
    values: dict[str, Value] = {}
    winners: dict[str, int] = {}
    for name, opinions in prim.opinions.items():
        winner = next((each for each in opinions if each.has_value), None) if layered else opinions[0]
        if winner is None:
            continue
        if layered:
            winners[name] = prim.specs.index(winner.owner)
        if catalog.declarations(name) and isinstance(winner.value, bool | int | float | str | tuple):
            values[name] = winner.value
    body = body_of(prim)
    member = prim if prim.has(JOINT) else body
    root = articulation_of(member) if member else None
    return PrimFacts(
        prim.type,
        prim.kind.applied,
        prim.specs,
        values or _NOTHING,
        winners or _NOTHING,
        body.path if body else None,
        root.path if root else None,
        prim.has(JOINT) and why_standalone(prim) is not None,
    )
