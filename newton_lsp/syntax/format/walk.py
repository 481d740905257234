"""Walks a document token by token, and says how each is to be spaced and indented."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.errors.findings import WARNINGS
from newton_lsp.syntax.format.spacing import CLOSERS, OPENERS, UNTOUCHED, Piece, Spacing, spacing_between
from newton_lsp.syntax.parser.tokens import ASSET_PATH, BLOCK_COMMENT, LINE_COMMENT, PATH, QUOTED
from newton_lsp.syntax.tree import STATEMENTS, Cursor, NodeKind

LONG_ARRAY = 1000
"""An array of more characters than this stays as it is."""

_PUNCTUATION = re.compile(
    rf"(?P<comment>{LINE_COMMENT}|{BLOCK_COMMENT})|{QUOTED}|{ASSET_PATH}|{PATH.pattern}|[-+.\w]++|[^ \t\r\n]"
)
"""This matches what the tree has no node for: a comment, a mark, or an item of a plain tuple or array."""
_TIDY_NUMBERS = re.compile(r"\[?+(?:\(?+[-+.\w]++\)?+(?:, (?=[-+.\w(]))?+)*+\]?+")
_TIDY_STATEMENT = re.compile(rf'(?:[\w:]++(?:\[\])?+ )++= (?:"[^"\\]*+"|{PATH.pattern}|{_TIDY_NUMBERS.pattern})')
_BRACKETED = frozenset(
    {NodeKind.BODY, NodeKind.METADATA, NodeKind.DICTIONARY, NodeKind.MAP, NodeKind.LIST, NodeKind.SPLINE}
)


class Token(NamedTuple):
    start: int
    end: int
    spacing: Spacing
    depth: int
    """This many brackets are open around it."""
    is_closer: bool = False


def tokens(root: Cursor, source: str, span: Span) -> Iterator[Token]:
    """Yield the tokens, without the comments. A statement that is broken, or outside the span, is one token."""
    depth, follows_broken = 0, False
    # A stack takes the place of recursion, which the deepest trees allowed would overflow.
    pending = [(Piece(0, len(source), cursor=root), UNTOUCHED)]
    while pending:
        piece, spacing = pending.pop()
        cursor = piece.cursor
        is_broken = cursor is not None and cursor is not root and _is_broken(cursor)
        if cursor and not is_broken and _has_inner_spacing(cursor, source, span):
            pieces = list(_pieces_of(cursor, source))
            spacings = [spacing, *(spacing_between(cursor, *pair) for pair in pairwise(pieces))]
            pending += reversed(list(zip(pieces, spacings, strict=False)))
            continue
        if piece.mark in CLOSERS:
            depth -= 1
        if is_broken:
            spacing = UNTOUCHED
        elif follows_broken:
            spacing = Spacing(None, 0, max(spacing.most_breaks, 1))
        yield Token(piece.start, piece.end, spacing, depth, piece.mark in CLOSERS)
        if piece.mark in OPENERS:
            depth += 1
        follows_broken = is_broken


def _is_broken(cursor: Cursor) -> bool:
    errors = cursor.node.errors
    if errors is None:
        return False
    return errors.broken or bool(errors.mends) or any(finding.code not in WARNINGS for finding in errors.findings)


def _has_inner_spacing(cursor: Cursor, source: str, span: Span) -> bool:
    """Return whether a node has whitespace to look at. Most properties and values are seen to be right at a glance."""
    kind, start, end = cursor.kind, cursor.start, cursor.end
    if kind in STATEMENTS:
        return start <= span.end and span.start <= end and not _is_tidy(_TIDY_STATEMENT, source, start, end)
    if kind is NodeKind.ARRAY or kind is NodeKind.TUPLE:
        return end - start <= LONG_ARRAY and not _is_tidy(_TIDY_NUMBERS, source, start, end)
    if kind is NodeKind.TYPE:
        return source.endswith("]", start, end)
    return bool(cursor.node.children) or kind in _BRACKETED


def _is_tidy(pattern: re.Pattern[str], source: str, start: int, end: int) -> bool:
    return end - start <= LONG_ARRAY and pattern.fullmatch(source, start, end) is not None


def _pieces_of(cursor: Cursor, source: str) -> Iterator[Piece]:
    children = cursor.children
    if cursor.kind is NodeKind.LAYER:  # Its body has no braces, and so no whitespace of its own.
        children = [*children[:-1], *children[-1].children]
    position = children[0].start if cursor.kind is NodeKind.LAYER else cursor.start  # This spares a byte order mark.
    for child in children:
        yield from _marks(source, position, child.start)
        position = child.end
        yield Piece(child.start, position, cursor=child)
    yield from _marks(source, position, cursor.end)


def _marks(source: str, start: int, end: int) -> Iterator[Piece]:
    for match in _PUNCTUATION.finditer(source, start, end):
        if not match["comment"]:
            yield Piece(*match.span(), match[0])
