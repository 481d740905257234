"""Reading the syntax tree with absolute offsets.

Start from `document.root`, `document.root.at(offset)` or `document.root.find(path)`.
`NodeKind` lists each node's children.

    cursor = document.root.at(offset)      # the innermost node
    cursor.kind, cursor.span, cursor.name  # NodeKind.STRING, Span(…), "PhysicsMassAPI"
    cursor.statement.name                  # "apiSchemas"
    cursor.spec.path                       # "/World/link"

Broken statements keep the parts that were read. A lone word in a body is an ATTRIBUTE with only a NAME (or only a
TYPE, if it is one), and a lone word in parentheses is a FIELD.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.nodes import CONTAINERS, PROPERTIES, STATEMENTS, VALUES, Clash, Node, NodeKind
from newton_lsp.syntax.parser.tokens import LIST_OPERATIONS
from newton_lsp.syntax.paths import absolute, child_path, steps_of

__all__ = ["CONTAINERS", "PROPERTIES", "SPECS", "STATEMENTS", "VALUES", "Cursor", "NodeKind"]

SPECS = CONTAINERS | PROPERTIES | {NodeKind.LAYER}


@dataclass(slots=True, eq=False, repr=False)
class Cursor:
    """A cursor is a node at its place in one version of a document. Cursors are cheap, and made on demand."""

    node: Node
    start: int = 0
    parent: "Cursor | None" = None
    index: int = 0
    """This is the node's position among its parent's children."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Cursor) and self.node is other.node and self.start == other.start

    def __hash__(self) -> int:
        return hash((self.start, self.node.kind))

    def __repr__(self) -> str:
        return f"<{self.kind.name} {self.name!r} at {self.start}:{self.end}>"

    @property
    def kind(self) -> NodeKind:
        return self.node.kind

    @property
    def name(self) -> str:
        """Return a statement's name, a token's unquoted contents, a reference's asset or path, or a pair's key."""
        return self.node.name

    @property
    def end(self) -> int:
        return self.start + self.node.length

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def broken(self) -> bool:
        """Return whether this statement is kept from OpenUSD, because it has an error or redeclares a sibling."""
        conflicts = self.parent.node.conflicts if self.parent else ()
        at = bisect_right(conflicts, self.index, key=lambda conflict: conflict.later) - 1
        return self.node.broken or (at >= 0 and conflicts[at][1:] == (self.index, Clash.REDECLARES))

    # Downwards

    def child(self, index: int) -> "Cursor":
        index %= len(self.node.children)
        return Cursor(self.node.children[index], self.start + self.node.starts[index], self, index)

    @property
    def children(self) -> list["Cursor"]:
        return [self.child(index) for index in range(len(self.node.children))]

    def part(self, *kinds: NodeKind) -> "Cursor | None":
        """Return the first child of one of these kinds, as in `part(NodeKind.NAME)`."""
        for index, child in enumerate(self.node.children):
            if child.kind in kinds:
                return self.child(index)
        return None

    def named(self, name: str) -> list["Cursor"]:
        """Return the children called `name`, without visiting the others."""
        return [self.child(index) for index in self.node.named(name)]

    def at(self, offset: int) -> "Cursor":
        """Return the innermost node that holds `offset`, or else ends at it, as a word does at the caret."""
        cursor = self
        while (index := bisect_right(cursor.node.starts, offset - cursor.start) - 1) >= 0:
            child = cursor.child(index)
            if offset > child.end:
                break
            cursor = child
        return cursor

    def walk(self, kinds: Collection[NodeKind] | None = None) -> Iterator["Cursor"]:
        """Yield this node and all below it in the order of the text, or only those of these `kinds`."""
        pending = [self]
        while pending:
            cursor = pending.pop()
            node = cursor.node
            if kinds is None or node.kind in kinds:
                yield cursor
            for index in range(len(node.children) - 1, -1, -1):
                child = node.children[index]
                if kinds is None or child.children or child.kind in kinds:
                    pending.append(Cursor(child, cursor.start + node.starts[index], cursor, index))

    def find(self, path: str) -> list["Cursor"]:
        """Return all the statements, broken ones too, that write the spec at `path`. Call this on the root."""
        found = [self]
        for kind, name in steps_of(path):
            kinds = PROPERTIES if kind is NodeKind.ATTRIBUTE else (kind,)
            bodies = [body for cursor in found if (body := cursor.part(NodeKind.BODY))]
            found = [child for body in bodies for child in body.named(name) if child.kind in kinds]
            if len(found) > 1 and kind is not NodeKind.ATTRIBUTE:
                found = [cursor for cursor in found if not cursor.broken] or found
        return found

    # Upwards

    @property
    def chain(self) -> list["Cursor"]:
        """Return the nodes from the layer down to this one."""
        chain = [self]
        while chain[-1].parent:
            chain.append(chain[-1].parent)
        return chain[::-1]

    def enclosing(self, kinds: Collection[NodeKind]) -> "Cursor | None":
        """Return the nearest node of one of these kinds, starting with this one and going outwards."""
        cursor: Cursor | None = self
        while cursor and cursor.node.kind not in kinds:
            cursor = cursor.parent
        return cursor

    @property
    def statement(self) -> "Cursor | None":
        return self.enclosing(STATEMENTS)

    @property
    def spec(self) -> "Cursor":
        """Return the property, prim, variant, variant set or layer that this node is, or is part of."""
        return self.enclosing(SPECS) or self

    @property
    def path(self) -> str:
        """Return the path of `spec`, as Sdf spells it."""
        path = "/"
        for cursor in self.chain[1:]:
            if cursor.node.kind in SPECS:
                path = child_path(path, cursor.node.kind, cursor.node.name)
        return path

    # The parts of a statement

    @property
    def statements(self) -> list["Cursor"]:
        """Return the statements in the body of a layer, prim, variant set or variant."""
        return body.children if (body := self.part(NodeKind.BODY)) else []

    @property
    def fields(self) -> list["Cursor"]:
        """Return the metadata fields of a spec."""
        block = self.part(NodeKind.METADATA)
        return [field for field in block.children if field.kind is NodeKind.FIELD] if block else []

    @property
    def keywords(self) -> list[str]:
        """Return a prim's specifier, or the list operation, `custom` and `uniform` of a statement."""
        return [child.name for child in self.node.children if child.kind is NodeKind.KEYWORD]

    @property
    def operation(self) -> str:
        """Return the list operation, such as "prepend", or "" for a plain assignment."""
        return next((word for word in self.keywords if word in LIST_OPERATIONS), "")

    @property
    def type_name(self) -> str:
        """Return the type, such as "Xform", "float[]" or "rel", or "" if there is none."""
        return part.name if (part := self.node.part(NodeKind.TYPE)) else ""

    @property
    def suffix(self) -> str:
        """Return the word after the dot, such as "timeSamples" or "connect", or "" for a default value."""
        return part.name if (part := self.node.part(NodeKind.SUFFIX)) else ""

    @property
    def value(self) -> "Cursor | None":
        """Return what follows the `=` of a statement, or the colon of a pair."""
        if self.kind is NodeKind.PAIR:
            return self.child(1) if len(self.node.children) > 1 else None
        return self.part(*VALUES)

    # The parts of a value

    @property
    def items(self) -> list["Cursor"]:
        """Return the items of a list, dictionary or map. `None` has none, and any other value is its own only item."""
        if self.kind in (NodeKind.LIST, NodeKind.DICTIONARY, NodeKind.MAP):
            return self.children
        return [] if self.kind is NodeKind.WORD and self.name == "None" else [self]

    @property
    def count(self) -> int:
        """Return the number of elements of an ARRAY or LIST."""
        return self.node.count or len(self.node.children)

    @property
    def target(self) -> str:
        """Return the absolute form of a PATH."""
        return self.name if self.name.startswith("/") else absolute(self.name, self.path)
