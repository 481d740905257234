"""What a prim in the newest text is, with what the other layers add to it."""

import os
from dataclasses import dataclass
from typing import NamedTuple

from newton_lsp.catalog import entries
from newton_lsp.catalog.engines import Engine
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.locate import find_fields, locate
from newton_lsp.syntax.paths import absolute
from newton_lsp.syntax.tree import Cursor, NodeKind
from newton_lsp.workers.answers import PrimFacts
from newton_lsp.workspace.composition import Composition

OWNERS = frozenset({NodeKind.PRIM, NodeKind.VARIANT})


class Scales(NamedTuple):
    meters_per_unit: float
    kilograms_per_unit: float


@dataclass(frozen=True, slots=True)
class Owner:
    """A prim or variant statement, and the composed prim that it is part of."""

    cursor: Cursor
    key: SpecKey
    path: str
    """The composed path."""
    facts: PrimFacts | None
    kind: entries.Kind

    @property
    def local_path(self) -> str:
        """The path as a target in this layer would spell it."""
        return absolute(".", self.key.path)

    def stronger(self, name: str) -> SpecKey | None:
        """Return the stronger spec whose value for the property overrides the one here, if there is one."""
        if not self.facts or self.key not in self.facts.specs or name not in self.facts.winners:
            return None
        winner = self.facts.winners[name]
        return self.facts.specs[winner] if winner < self.facts.specs.index(self.key) else None


def owner_of(snapshot: Snapshot, cursor: Cursor, unfinished: str = "") -> Owner | None:
    """Return the prim or variant at or around `cursor`. `unfinished` is a name that is still being typed."""
    spec = cursor.enclosing(OWNERS)
    if spec is None:
        return None
    key = SpecKey(snapshot.path, spec.path)
    path = composed_path(snapshot, spec)
    facts = snapshot.composition.prims.get(path)
    # The facts may be older than the text, so they count only where they know of more than this statement.
    others = facts if facts and facts.specs != (key,) else None
    type_name, apis = (others.type, others.apis) if others else ("", ())
    statements = [spec]
    while statements[-1].kind is NodeKind.VARIANT and (outer := _owner_around(statements[-1])):
        statements.append(outer)
    for statement in reversed(statements):
        type_name, apis = statement.type_name or type_name, written_apis(statement, apis)
    if type_name == unfinished:
        type_name = ""
    kind = snapshot.catalog.kind(type_name, tuple(api for api in apis if api != unfinished))
    return Owner(spec, key, path, facts, kind)


def composed_path(snapshot: Snapshot, spec: Cursor) -> str:
    """Return the stage path of a prim or variant. One that no check has seen yet is put under its parent."""
    names: list[str] = []
    current: Cursor | None = spec
    while current:
        if known := _known_path(snapshot.composition, SpecKey(snapshot.path, current.path)):
            return "/".join([known, *reversed(names)])
        if current.kind is NodeKind.PRIM:
            names.append(current.name)
        current = _owner_around(current)
    return "/" + "/".join(reversed(names))


def written_apis(spec: Cursor, others: tuple[str, ...] = ()) -> tuple[str, ...]:
    """Return `others` with the APIs that the statement adds and without those that it deletes."""
    added: list[str] = []
    deleted: list[str] = []
    for field in spec.fields:
        if field.name == "apiSchemas" and field.value and field.operation != "reorder":
            names = (item.name for item in field.value.items if item.kind is NodeKind.STRING)
            (deleted if field.operation == "delete" else added).extend(names)
    return tuple(dict.fromkeys([*added, *(api for api in others if api not in deleted)]))


def scales_of(snapshot: Snapshot) -> Scales:
    """Return the stage's units. Before the first check, return those that this layer states."""
    composition = snapshot.composition
    if composition.root:
        return Scales(composition.meters_per_unit, composition.kilograms_per_unit)
    return Scales(_layer_number(snapshot, "metersPerUnit"), _layer_number(snapshot, "kilogramsPerUnit"))


def target_engines(snapshot: Snapshot) -> list[Engine]:
    """Return the engines that the asset is meant for, or all of them if it names none."""
    return sorted(snapshot.target.engines or Engine)


def number_at(value: Cursor | None) -> float | None:
    return float(value.name) if value and value.kind is NodeKind.NUMBER else None


def _known_path(composition: Composition, key: SpecKey) -> str | None:
    """Return the stage path that the last check gave a spec. If several prims share it, its own path is preferred."""
    own = absolute(".", key.path)
    facts = composition.prims.get(own)
    return own if facts and key in facts.specs else composition.paths.get(key)


def _layer_number(snapshot: Snapshot, key: str) -> float:
    written = [number_at(field.value) for field in find_fields([snapshot.document.root], key)]
    fallback = snapshot.catalog.metadata[key].default
    assert isinstance(fallback, float)
    return (written[-1] if written else None) or fallback


def _owner_around(spec: Cursor) -> Cursor | None:
    return spec.parent.enclosing(OWNERS) if spec.parent else None


def place_of(snapshot: Snapshot, spec: SpecKey, name: str) -> str:
    """Return a place such as "tuning.usda line 12". A binary layer gets no line, and the edited one no name."""
    own = spec.layer == snapshot.path
    document = snapshot.document if own else snapshot.document_of(spec.layer)
    span = document and locate(document, Address(f"{spec.path}.{name}", Part.VALUE))
    if not document or not span:
        return os.path.basename(spec.layer)
    line = f"line {document.text.position(span.start)[0] + 1}"
    return line if own else f"{os.path.basename(spec.layer)} {line}"
