"""The outline of a text, and the search for prims by name."""

import heapq
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cache
from itertools import islice
from typing import NamedTuple

from newton_lsp.ide.navigation.layer import is_over
from newton_lsp.ide.navigation.mentions import name_span
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.paths import child_path
from newton_lsp.syntax.text import Encoding
from newton_lsp.syntax.tree import CONTAINERS, PROPERTIES, Cursor, NodeKind

MAX_OUTLINE = 3000
"""The outline must stay small, since an editor asks for it after every edit."""
MAX_DEPTH = 50
"""Nested replies go no deeper, since encoding and decoding JSON are recursive."""
MAX_MATCHES = 300


class Role(Enum):
    PRIM = auto()
    OVER = auto()
    CLASS = auto()
    SCOPE = auto()
    JOINT = auto()
    VARIANT_SET = auto()
    VARIANT = auto()
    ATTRIBUTE = auto()
    RELATIONSHIP = auto()


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str
    detail: str
    role: Role
    span: Span
    name_span: Span
    children: list["Symbol"] = field(default_factory=list)


class SymbolEntry(NamedTuple):
    """An entry is a prim in the workspace's index. It has a position, so that its file's text need not be kept."""

    name: str
    parent: str
    role: Role
    start: tuple[int, int]
    end: tuple[int, int]


def outline(document: Document, limit: int = MAX_OUTLINE) -> list[Symbol]:
    """Return the tree of symbols. Over the limit, the properties are left out, and then the deepest prims."""
    statements = list(islice(breadth_first(document.root, CONTAINERS | PROPERTIES), limit + 1))
    if len(statements) > limit:
        statements = list(islice(breadth_first(document.root, CONTAINERS), limit))
    top: list[Symbol] = []
    children = {document.root: (top, 1)}
    for statement in statements:
        assert statement.parent
        siblings, depth = children[statement] = children[statement.parent.spec]
        name = statement.part(NodeKind.NAME)
        # The protocol forbids an empty name. What a prim holds while its name is being typed goes to its parent.
        if name is None or not statement.name.strip():
            continue
        label = f"{statement.name}.{statement.suffix}" if statement.suffix else statement.name
        siblings.append(Symbol(label, _detail(statement), _role(statement), statement.span, name_span(document, name)))
        if depth < MAX_DEPTH:
            children[statement] = siblings[-1].children, depth + 1
    return top


def breadth_first(root: Cursor, kinds: Collection[NodeKind]) -> Iterator[Cursor]:
    """Yield the statements of these kinds in the root's body, then those in their bodies, and so on."""
    pending = [root]
    for holder in pending:
        if body := holder.part(NodeKind.BODY):
            for index, node in enumerate(body.node.children):
                if node.kind in kinds:
                    pending.append(body.child(index))
                    yield pending[-1]


def entries_of(document: Document, encoding: Encoding) -> list[SymbolEntry]:
    entries, paths = [], {document.root: "/"}
    for statement in breadth_first(document.root, CONTAINERS):
        assert statement.parent
        parent = paths[statement.parent.spec]
        paths[statement] = child_path(parent, statement.kind, statement.name)
        if statement.kind is NodeKind.PRIM and statement.name.strip() and (name := statement.part(NodeKind.NAME)):
            start, end = (document.text.position(offset, encoding) for offset in name_span(document, name))
            entries.append(SymbolEntry(statement.name, parent, _role(statement), start, end))
    return entries


def search(index: Mapping[str, Sequence[SymbolEntry]], query: str) -> list[tuple[str, SymbolEntry]]:
    """Return the best matches with their layers. Letters must come in order; a query with a slash searches paths."""
    query = query.strip().casefold()
    in_order = re.compile("".join(f"[^{letter}]*+{letter}" for letter in map(re.escape, query)))

    @cache
    def distance(name: str) -> int | None:
        name = name.casefold()
        tests = (name == query, name.startswith(query), query in name, bool(in_order.match(name)))
        return tests.index(True) if any(tests) else None

    def path_distance(entry: SymbolEntry) -> int | None:
        path = child_path(entry.parent, NodeKind.PRIM, entry.name).casefold()
        return int(not path.endswith(query)) if query in path else None

    matches = (
        ((rank, entry.role is Role.OVER), layer, entry)
        for layer, entries in index.items()
        for entry in entries
        if (rank := path_distance(entry) if "/" in query else distance(entry.name)) is not None
    )
    return [(layer, entry) for _, layer, entry in heapq.nsmallest(MAX_MATCHES, matches, key=lambda match: match[0])]


def _role(statement: Cursor) -> Role:
    if statement.kind is not NodeKind.PRIM:
        return Role[statement.kind.name]
    if is_over(statement):
        return Role.OVER
    if statement.keywords == ["class"]:
        return Role.CLASS
    if statement.type_name.endswith("Joint"):
        return Role.JOINT
    return Role.SCOPE if statement.type_name == "Scope" else Role.PRIM


def _detail(statement: Cursor) -> str:
    if statement.kind is NodeKind.VARIANT:
        return "variant"
    return " ".join(word for word in (*statement.keywords, statement.type_name) if word and word != "def")
