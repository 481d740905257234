"""OpenUSD's layout: which whitespace goes between two neighbours in a node."""

from typing import NamedTuple

from newton_lsp.syntax.tree import Cursor, NodeKind

OPENERS = frozenset("([{")
CLOSERS = frozenset(")]}")


class Spacing(NamedTuple):
    """The whitespace before a token. Within the bounds, the author's number of line breaks stays."""

    space: str | None
    """What stands there without a line break. With None, a space stays a space and nothing stays nothing."""
    fewest_breaks: int = 0
    most_breaks: int = 0
    trailing_space: bool = False
    """Whether OpenUSD ends the line before with spaces, which may then stay."""


TOUCHING = Spacing("")
SPACE = Spacing(" ")
NEXT_LINE = Spacing("", 1, 1)
NEXT_LINE_OR_BLANK = Spacing("", 1, 2)
BLANK_LINE = Spacing("", 2, 2)
AS_WRITTEN = Spacing(None, 0, 2)
UNTOUCHED = Spacing(None, -1, -1)
"""This goes around a broken statement, whose extent may depend on its lines."""


class Piece(NamedTuple):
    """A child of a node, or the punctuation between two children."""

    start: int
    end: int
    mark: str = ""
    cursor: Cursor | None = None

    @property
    def kind(self) -> NodeKind | None:
        return self.cursor.kind if self.cursor else None


def spacing_between(owner: Cursor, before: Piece, after: Piece) -> Spacing:
    spacing = _spacing(owner, before, after)
    return spacing._replace(trailing_space=True) if _leaves_trailing_space(owner, before) else spacing


def _leaves_trailing_space(owner: Cursor, before: Piece) -> bool:
    """OpenUSD writes spaces after a relocation's comma, an empty `symmetryFunction` and a relationship's default."""
    if before.cursor is None:
        is_field = owner.parent is not None and owner.parent.kind is NodeKind.FIELD
        return before.mark == "," and owner.kind is NodeKind.MAP and is_field
    if before.kind is NodeKind.RELATIONSHIP:
        return before.cursor.suffix == "default"
    return before.kind is NodeKind.FIELD and before.cursor.name == "symmetryFunction" and not before.cursor.value


def _spacing(owner: Cursor, before: Piece, after: Piece) -> Spacing:
    kind = owner.kind
    in_spline = owner.parent is not None and owner.parent.kind is NodeKind.SPLINE
    if in_spline or kind in (NodeKind.SPLINE, NodeKind.ARRAY_EDIT):
        return AS_WRITTEN
    if after.mark == ";" or kind is NodeKind.TYPE:
        return TOUCHING
    if kind is NodeKind.LAYER:
        return NEXT_LINE if after.kind is NodeKind.METADATA else BLANK_LINE
    if kind is NodeKind.BODY:
        return _in_body(owner, before, after)
    if kind in (NodeKind.METADATA, NodeKind.DICTIONARY, NodeKind.MAP, NodeKind.LIST) and _takes_lines(owner):
        return _in_block(before, after)
    if kind in (NodeKind.METADATA, NodeKind.LIST, NodeKind.ARRAY, NodeKind.TUPLE):
        return _in_brackets(before, after)
    if kind is NodeKind.PRIM and after.kind is NodeKind.BODY:
        return NEXT_LINE
    is_reference = before.kind is NodeKind.ASSET and after.kind is NodeKind.PATH
    return TOUCHING if is_reference or after.mark in (".", ":", "[", "]") or before.mark in (".", "[") else SPACE


def _in_body(body: Cursor, before: Piece, after: Piece) -> Spacing:
    owner = body.parent.kind if body.parent else None
    if after.mark == "}":
        if owner is NodeKind.VARIANT_SET and before.mark == "{":
            return TOUCHING  # OpenUSD refuses an empty variant set with anything between its braces.
        return NEXT_LINE_OR_BLANK if owner is NodeKind.VARIANT else NEXT_LINE
    if before.mark == "{":
        return NEXT_LINE
    return BLANK_LINE if after.kind is NodeKind.PRIM and before.kind is not NodeKind.REORDER else NEXT_LINE_OR_BLANK


def _takes_lines(block: Cursor) -> bool:
    """Return whether OpenUSD gives each item in these brackets a line of its own."""
    children = block.node.children
    if block.kind is NodeKind.LIST:
        return any(child.kind in (NodeKind.PATH, NodeKind.REFERENCE) for child in children)
    if block.kind is NodeKind.METADATA:
        if block.parent and block.parent.kind is NodeKind.REFERENCE:
            return any(child.name == "customData" for child in children)
        return bool(children)
    return True


def _in_block(before: Piece, after: Piece) -> Spacing:
    if after.mark == ",":
        return TOUCHING
    return NEXT_LINE if before.mark in OPENERS or after.mark in CLOSERS else NEXT_LINE_OR_BLANK


def _in_brackets(before: Piece, after: Piece) -> Spacing:
    """Return the spacing among values that OpenUSD writes on one line. An author may break that line."""
    if after.mark == ",":
        return TOUCHING
    opens_row = before.mark == "(" and (after.mark == "(" or after.kind is NodeKind.TUPLE)
    closes_row = after.mark == ")" and (before.mark == ")" or before.kind is NodeKind.TUPLE)
    is_matrix = opens_row or closes_row
    touches = (before.mark in OPENERS or after.mark in CLOSERS) and not is_matrix
    return Spacing("" if touches else " ", 0, 2)
