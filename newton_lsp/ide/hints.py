"""Inlay hints after values: a unit, the meaning of a sentinel, that another value is used, or a drive's dynamics."""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from newton_lsp.catalog.units import unit_label
from newton_lsp.ide.dynamics import dynamics_hints
from newton_lsp.ide.engines import outcomes
from newton_lsp.ide.prims import Owner, owner_of, place_of, scales_of
from newton_lsp.ide.quantities import numbers_at
from newton_lsp.ide.reference import meaning_of
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.physics.attributes.declarations import declaration_on
from newton_lsp.physics.target.precedence import Cause
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.tree import CONTAINERS, Cursor, NodeKind

MOST_ATTRIBUTES = 2000
"""Some editors ask for the whole file after every key."""


class Hint(NamedTuple):
    offset: int
    label: str


def hints(snapshot: Snapshot, span: Span) -> list[Hint]:
    found = []
    owners: dict[Cursor | None, Owner | None] = {}
    dynamics: dict[Cursor | None, dict[str, str]] = {}
    for statement in islice(_attributes(snapshot.document.root, span), MOST_ATTRIBUTES):
        value = statement.value
        if value is None or statement.broken or statement.suffix or not span.start <= value.end <= span.end:
            continue
        if statement.parent not in owners:
            owner = owners[statement.parent] = owner_of(snapshot, statement)
            dynamics[statement.parent] = dynamics_hints(snapshot, owner) if owner else {}
        owner = owners[statement.parent]
        if owner and (label := _overridden(snapshot, owner, statement.name) or _meaning(snapshot, owner, statement)):
            found.append(Hint(value.end, label))
        if label := dynamics[statement.parent].get(statement.name):
            found.append(Hint(value.end, label))
    return found


def _attributes(root: Cursor, span: Span) -> Iterator[Cursor]:
    """Yield the attribute statements that touch `span`, in the order of the text."""
    pending = [_touching(root, span)]
    while pending:
        statement = next(pending[-1], None)
        if statement is None:
            pending.pop()
        elif statement.kind in CONTAINERS:
            pending.append(_touching(statement, span))
        elif statement.kind is NodeKind.ATTRIBUTE:
            yield statement


def _touching(spec: Cursor, span: Span) -> Iterator[Cursor]:
    if body := spec.part(NodeKind.BODY):
        first = max(bisect_left(body.node.starts, span.start - body.start) - 1, 0)
        yield from map(body.child, range(first, bisect_right(body.node.starts, span.end - body.start)))


def _overridden(snapshot: Snapshot, owner: Owner, name: str) -> str | None:
    if stronger := owner.stronger(name):
        if stronger.layer == snapshot.path:
            return f"overridden by {place_of(snapshot, stronger, name)}"
        # The hint names no line, because finding it would mean reading the other layer.
        return f"overridden by {os.path.basename(stronger.layer)}"
    results = [outcome.effective for outcome in outcomes(snapshot, owner, name)]
    causes = [next((loss.cause for loss in result.lost if loss.name == name), None) for result in results]
    if None in causes or Cause.OVERRIDDEN not in causes:
        return None
    source = results[causes.index(Cause.OVERRIDDEN)].source
    return f"overridden by {source}" if source else None


def _meaning(snapshot: Snapshot, owner: Owner, statement: Cursor) -> str | None:
    prop = declaration_on(snapshot.catalog, owner.kind, statement.name)
    numbers = numbers_at(snapshot.document, statement.value) if prop and prop.readers else None
    if prop is None or numbers is None:
        return None
    if meaning := meaning_of(prop, numbers):
        return meaning
    unit = unit_label(prop, owner.kind, *scales_of(snapshot))
    # Zero needs no unit, and nobody wonders about a position in metres.
    plain = not any(numbers) or unit == "m" if isinstance(numbers, tuple) else numbers == 0
    return None if plain or unit is None or " or " in unit else unit
