"""Collects the plain data about a composed prim that hover, hints and completion read."""

from functools import lru_cache
from typing import Any, TypeVar, cast

from newton_lsp.physics.dynamics.joint import dynamics_at
from newton_lsp.physics.mechanisms.articulations import why_standalone
from newton_lsp.physics.mechanisms.mechanism import JOINT, articulation_of, body_of
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Value
from newton_lsp.workers.answers import PrimFacts

T = TypeVar("T")


def facts_of(prim: Prim) -> PrimFacts:
    body = body_of(prim)
    member = prim if prim.has(JOINT) else body
    root = articulation_of(member) if member else None
    return PrimFacts(
        prim.type,
        prim.kind.applied,
        prim.specs,
        *_values_and_winners(prim),
        body.path if body else None,
        root.path if root else None,
        prim.has(JOINT) and why_standalone(prim) is not None,
        dynamics_at(prim),
        tuple(prim.get("xformOpOrder") or ()) if len(prim.specs) > 1 else (),
    )


@per_prim
def _values_and_winners(prim: Prim) -> tuple[dict[str, Value], dict[str, int]]:
    layered = len(prim.specs) > 1
    values: dict[str, Value] = {}
    winners: dict[str, int] = {}
    for name, opinions in prim.opinions.items():
        winner = next((each for each in opinions if each.has_value), None) if layered else opinions[0]
        if winner is None:
            continue
        if layered:
            winners[name] = prim.specs.index(winner.owner)
        if prim.scene.catalog.declarations(name) and isinstance(winner.value, bool | int | float | str | tuple):
            values[name] = winner.value
    return _shared(values), _shared(winners)


def _shared(table: dict[str, T]) -> dict[str, T]:
    """Return one dictionary for all the prims whose own would be the same, which saves memory."""
    known = _table_written_as(repr(table))
    known.update(table)
    return cast("dict[str, T]", known)


@lru_cache(1024)
def _table_written_as(_: str) -> dict[str, Any]:
    return {}
