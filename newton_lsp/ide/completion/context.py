"""Finds where the caret is in the grammar, by parsing the text with a dummy name at the caret."""

import re
from dataclasses import dataclass

from newton_lsp.ide.prims import Owner, owner_of
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.parser.tokens import LOOKAHEAD, end_of
from newton_lsp.syntax.tree import Cursor, NodeKind

_DUMMY = "Zq"
_CLOSERS = {'"': '"', "'": "'", "<": ">", "@": "@"}
_LITERALS = frozenset({NodeKind.STRING, NodeKind.ASSET, NodeKind.PATH})
_WORDS = frozenset({NodeKind.NAME, NodeKind.TYPE, NodeKind.WORD, NodeKind.KEYWORD, NodeKind.SUFFIX})
_NUMERIC_LISTS = frozenset({NodeKind.ARRAY, NodeKind.TUPLE, NodeKind.SPLINE, NodeKind.ARRAY_EDIT})
_REST_OF_TOKEN = re.compile(r"""[^\s"'<>@,;=#()\[\]{}]*+""")


@dataclass(frozen=True, slots=True)
class Context:
    snapshot: Snapshot
    offset: int
    probe: Document
    """This is the text with the dummy name. Offsets up to the caret are the same in the real text."""
    node: Cursor
    """This is the token at the caret in `probe`, or the node around it if the parser gave up before it."""
    statement: Cursor
    owner: Owner | None
    span: Span
    """This covers the token at the caret in the real text, without its quotes or brackets."""
    opener: str
    """The token starts with this quote, `<` or `@`, if with any."""
    closer: str
    """The token still lacks this closing delimiter, if any."""

    @property
    def typed(self) -> str:
        return self.snapshot.document.text.slice(self.span.start, self.offset)

    @property
    def ends_statement(self) -> bool:
        """Return whether the statement has nothing after the token at the caret."""
        return self.statement.end <= self.span.end + len(_DUMMY)

    def real_offset(self, offset: int) -> int:
        """Convert an offset in `probe` to one in the real text."""
        return offset - len(_DUMMY) if offset > self.offset else offset

    @property
    def in_list(self) -> bool:
        return self.statement.part(NodeKind.LIST) is not None

    @property
    def listed(self) -> set[str]:
        """Return the items of the list that the caret is in."""
        items = self.statement.value.items if self.statement.value else []
        return {item.target if item.kind is NodeKind.PATH else item.name for item in items}


def context_at(snapshot: Snapshot, offset: int) -> Context | None:
    """Return the context at `offset`, or None in a comment, among numbers, and wherever else no name can go."""
    before = snapshot.document.root.at(offset)
    if before.kind in _NUMERIC_LISTS and offset > before.start + 1:
        return None
    probe, _ = _worth_parsing(snapshot.document, before).edit(offset, offset, _DUMMY)
    node = probe.root.at(offset + 1)
    statement = node.statement
    if statement is None or probe.comment_at(offset):
        return None
    start = node.start if node.kind in _LITERALS | _WORDS else _unread_from(probe, node, offset)
    opener = probe.text.slice(start, start + 1)
    opener = opener if opener in _CLOSERS else ""
    span, closer = _token(snapshot.document, node, Span(start + len(opener), offset), _CLOSERS.get(opener, ""))
    if span.start > offset or offset - span.start > LOOKAHEAD:
        return None
    return Context(snapshot, offset, probe, node, statement, owner_of(snapshot, node, node.name), span, opener, closer)


def _worth_parsing(document: Document, at: Cursor) -> Document:
    """Return the document, without its prims if the caret is in the layer's metadata, where an edit reparses all."""
    part = at.chain[1] if at.parent else at
    return Document.parse(document.text.slice(0, part.end)) if part.kind is NodeKind.METADATA else document


def _unread_from(probe: Document, node: Cursor, offset: int) -> int:
    """Return the start of a token that the parser would not take, such as `-i` or one without its closing quote."""
    read = max((child.end for child in node.children if child.end <= offset), default=node.start)
    start = max(read, offset - probe.text.position(offset)[1])
    return offset - len(probe.text.slice(start, offset).lstrip(" \t=,["))


def _token(document: Document, node: Cursor, typed: Span, closer: str) -> tuple[Span, str]:
    """Return the span of the whole token that begins with `typed`, and the closing delimiter that it lacks."""
    statement = node.statement
    if node.kind in _WORDS and not closer:
        return Span(typed.start, node.end - len(_DUMMY)), ""
    # In a broken statement, the quote that seems to close a string may be the one that opens the next.
    if node.kind in _LITERALS and statement and not statement.broken:
        end = node.end - len(_DUMMY) - len(closer)
        return Span(typed.start, min(end, document.text.line_span(document.text.position(typed.end)[0]).end)), ""
    end = typed.end + end_of(_REST_OF_TOKEN, document.text.slice(typed.end, typed.end + LOOKAHEAD), 0)
    return Span(typed.start, end), "" if document.text.slice(end, end + 1) == closer else closer
