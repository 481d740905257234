"""Reads a layer's specs and arcs from its text. Every variant counts, whether it is selected or not."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from newton_lsp.base.files import file_of
from newton_lsp.ide.navigation.mentions import Names, names_of, parse_path
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.listing import Listing
from newton_lsp.syntax.locate import find_fields
from newton_lsp.syntax.text import offsets_of
from newton_lsp.syntax.tree import PROPERTIES, Cursor, NodeKind

CLASS_ARCS = ("inherits", "specializes")
RELOCATES = "relocates"
_ARCS = ("references", "payload", *CLASS_ARCS, RELOCATES)


class WrittenArc(NamedTuple):
    key: str
    owner: Names
    """The arc brings its target to this prim."""
    asset: str
    target: Names
    """It is empty if the arc names the default prim."""


class Destination(NamedTuple):
    layer: str
    document: Document | None = None
    """It is None for a file as a whole, and for a binary layer that the editor cannot show."""
    span: Span = Span(0, 0)


@dataclass(eq=False)
class Layer:
    path: str
    location: str
    document: Document
    """A binary layer has its listing here, and one that cannot be read has an empty text."""
    is_shown: bool = True
    """Whether the editor can show the document."""
    is_readable: bool = True
    _holders: dict[Names, list[Cursor]] = field(default_factory=dict)

    @property
    def is_text(self) -> bool:
        return not isinstance(self.document, Listing)

    def place(self, span: Span) -> Destination:
        return Destination(self.path, self.document, span) if self.is_shown else Destination(file_of(self.path))

    def sublayers(self) -> list[str]:
        return [item.name for item in self._setting("subLayers") if item.kind is NodeKind.REFERENCE and item.name]

    def default_prim(self) -> Names:
        return next(
            (parse_path(item.name) for item in self._setting("defaultPrim") if item.kind is NodeKind.STRING), ()
        )

    def arcs(self) -> Iterator[WrittenArc]:
        # Searching the text is many times quicker than walking a large tree.
        source = str(self.document.text)
        for key in _ARCS:
            for offset in offsets_of(source, key):
                name = self.document.root.at(offset)
                statement = name.parent
                if name.kind is NodeKind.NAME and name.name == key and statement and statement.kind is NodeKind.FIELD:
                    yield from _arcs_in(statement)

    def specs(self, path: Names) -> list[Cursor]:
        """Return the statements that write the prim or property at `path`."""
        name = path[-1]
        kinds = PROPERTIES if name.startswith(".") else (NodeKind.PRIM,)
        bodies = [body for holder in self.holders(path[:-1]) if (body := holder.part(NodeKind.BODY))]
        return [child for body in bodies for child in body.named(name.removeprefix(".")) if child.kind in kinds]

    def holders(self, path: Names) -> list[Cursor]:
        """Return the statements that can hold children of the prim at `path`: its own and its variants'."""
        known = next((length for length in range(len(path), -1, -1) if path[:length] in self._holders), -1)
        for length in range(known + 1, len(path) + 1):
            holders = self.specs(path[:length]) if length else [self.document.root]
            for holder in holders:
                holders += [variant for group in variant_sets(holder) for variant in group.statements]
            self._holders[path[:length]] = holders
        return self._holders[path]

    def _setting(self, key: str) -> list[Cursor]:
        values = [each.value for each in find_fields([self.document.root], key) if each.value]
        return values[-1].items if values else []


def variant_sets(holder: Cursor) -> list[Cursor]:
    body = holder.part(NodeKind.BODY)
    if body is None:
        return []
    return [body.child(index) for index, node in enumerate(body.node.children) if node.kind is NodeKind.VARIANT_SET]


def is_over(spec: Cursor) -> bool:
    return spec.kind is NodeKind.PRIM and spec.keywords == ["over"]


def _arcs_in(statement: Cursor) -> Iterator[WrittenArc]:
    if statement.value is None or statement.operation in ("delete", "reorder"):
        return
    key, owner = statement.name, names_of(statement)
    for item in statement.value.items:
        if item.kind is NodeKind.PAIR and item.value:
            source, moved = parse_path(item.child(0).name, owner), parse_path(item.value.name, owner)
            if source and moved:
                yield WrittenArc(key, moved, "", source)
        elif item.kind is NodeKind.PATH and owner and (target := parse_path(item.name, owner)):
            yield WrittenArc(key, owner, "", target)
        elif item.kind is NodeKind.REFERENCE and owner:
            asset, path = item.part(NodeKind.ASSET), item.part(NodeKind.PATH)
            yield WrittenArc(key, owner, asset.name if asset else "", parse_path(path.name) if path else ())
