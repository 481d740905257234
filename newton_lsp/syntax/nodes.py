"""The nodes of the syntax tree. They hold no absolute offset, so equal statements and document versions share them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.errors.findings import TextFinding


class NodeKind(IntEnum):
    """These are the kinds of node. The note under each lists its children in order; a broken statement may lack any."""

    LAYER = auto()
    """HEADER, METADATA, BODY (without braces)."""
    PRIM = auto()
    """KEYWORD (the specifier), TYPE, NAME, METADATA, BODY."""
    VARIANT_SET = auto()
    """KEYWORD, NAME, BODY (of VARIANTs)."""
    VARIANT = auto()
    """NAME, METADATA, BODY."""
    BODY = auto()
    """Statements in braces."""
    ATTRIBUTE = auto()
    """KEYWORDs (list operation, `custom`, `uniform`), TYPE, NAME, SUFFIX, a value, METADATA."""
    RELATIONSHIP = auto()
    """As ATTRIBUTE, with `rel` as its TYPE."""
    REORDER = auto()
    """KEYWORD, NAME (`nameChildren`, `properties`, `rootPrims`), a value."""
    METADATA = auto()
    """FIELDs in parentheses."""
    FIELD = auto()
    """KEYWORD (a list operation), NAME, a value. A bare string is the field `comment`, and has no NAME."""
    ENTRY = auto()
    """TYPE, NAME, a value: a statement in a DICTIONARY."""
    PAIR = auto()
    """Two values around a colon: a time sample, a relocation or a substitution."""
    ERROR = auto()
    """Text that begins no statement."""

    HEADER = auto()
    KEYWORD = auto()
    TYPE = auto()
    NAME = auto()
    SUFFIX = auto()
    """`timeSamples`, `connect`, `spline` or `default`, after the dot."""

    NUMBER = auto()
    WORD = auto()
    """A bare word as a value: `true`, `None`, or a misspelling."""
    STRING = auto()
    ASSET = auto()
    PATH = auto()
    TUPLE = auto()
    """A plain tuple of numbers has no children."""
    ARRAY = auto()
    """A list of numbers or of tuples of numbers. It has a `count` and no children."""
    LIST = auto()
    """Any other values in square brackets."""
    REFERENCE = auto()
    """ASSET, PATH, METADATA (offset and scale): a reference, payload or sublayer."""
    DICTIONARY = auto()
    MAP = auto()
    """PAIRs in braces."""
    SPLINE = auto()
    ARRAY_EDIT = auto()


CONTAINERS = frozenset({NodeKind.PRIM, NodeKind.VARIANT_SET, NodeKind.VARIANT})
PROPERTIES = frozenset({NodeKind.ATTRIBUTE, NodeKind.RELATIONSHIP})
STATEMENTS = CONTAINERS | PROPERTIES | {NodeKind.REORDER, NodeKind.FIELD, NodeKind.ENTRY, NodeKind.ERROR}
VALUES = frozenset(kind for kind in NodeKind if kind >= NodeKind.NUMBER)


class Clash(Enum):
    OVERRIDES = auto()
    """OpenUSD keeps the later statement."""
    REDECLARES = auto()
    """OpenUSD refuses the later statement."""


class Conflict(NamedTuple):
    """A conflict holds the indexes of two children of one node that write the same thing."""

    earlier: int
    later: int
    clash: Clash


@dataclass(frozen=True, slots=True)
class NodeErrors:
    """Records what is wrong in a node or below it. Offsets count from the node's start."""

    findings: tuple[TextFinding, ...] = ()
    broken: bool = False
    """True if the whole node is blanked, that is, kept from OpenUSD."""
    mends: tuple[TextEdit, ...] = ()
    """These edits let OpenUSD read the node in spite of its errors. They never reach the user's text."""
    reach: int = 0
    """The parser looked this far ahead to recover. An edit before that offset may change the node."""
    unclosed: bool = False
    """True if this body lacks its closing brace, and so runs to the end of the text."""
    conflicts: tuple[Conflict, ...] = ()
    inside: tuple[int, ...] = ()
    """These are the indexes of the children that have errors."""


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """A node never changes once it is built, apart from the cache behind `named`."""

    kind: NodeKind
    length: int
    name: str = ""
    """This is the name of a statement, or the contents of a token without quotes and escapes."""
    children: tuple["Node", ...] = ()
    starts: tuple[int, ...] = ()
    """Each child starts at this offset from the start of this node."""
    errors: NodeErrors | None = None
    count: int = 0
    index: dict[str, list[int]] | None = None

    @property
    def broken(self) -> bool:
        return self.errors is not None and self.errors.broken

    @property
    def unclosed(self) -> bool:
        return self.errors is not None and self.errors.unclosed

    @property
    def conflicts(self) -> tuple[Conflict, ...]:
        return self.errors.conflicts if self.errors else ()

    def part(self, kind: NodeKind) -> "Node | None":
        for child in self.children:
            if child.kind is kind:
                return child
        return None

    def named(self, name: str) -> Sequence[int]:
        """Return the indexes of the children called `name`."""
        if self.index is None:
            index: dict[str, list[int]] = {}
            for position, child in enumerate(self.children):
                index.setdefault(child.name, []).append(position)
            self.index = index
        return self.index.get(name, ())

    def reach(self) -> int:
        """Return the end of the text that the parser looked at to recover from errors in or below this node."""
        farthest, pending = 0, [(self, 0)]
        while pending:
            node, start = pending.pop()
            if node.errors:
                farthest = max(farthest, node.errors.reach and start + node.errors.reach)
                pending += [(node.children[i], start + node.starts[i]) for i in node.errors.inside]
        return farthest

    def __eq__(self, other: object) -> bool:
        # A loop, because the deepest trees allowed would overflow the stack of a recursive comparison.
        if not isinstance(other, Node):
            return NotImplemented
        pending = [(self, other)]
        while pending:
            a, b = pending.pop()
            if a is not b:
                if a._own() != b._own():
                    return False
                pending += zip(a.children, b.children, strict=True)
        return True

    def __repr__(self) -> str:
        return f"<{self.kind.name} {self.name!r}, {self.length} long>"

    def _own(self) -> tuple[object, ...]:
        return self.kind, self.length, self.name, self.starts, self.errors, self.count


def combine_errors(
    own: NodeErrors | None, children: tuple[Node, ...], conflicts: tuple[Conflict, ...] = ()
) -> NodeErrors | None:
    """Combine a node's own errors with those of its children. Return None if there are none at all."""
    inside = tuple([index for index, child in enumerate(children) if child.errors])
    if own is None or not (own.findings or own.mends or own.broken or own.unclosed):
        return NodeErrors(conflicts=conflicts, inside=inside) if inside or conflicts else None
    return NodeErrors(own.findings, own.broken, own.mends, own.reach, own.unclosed, conflicts, inside)
