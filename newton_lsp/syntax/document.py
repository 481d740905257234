"""One version of a USDA text, with its tree."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import Blanked, Patch
from newton_lsp.syntax.edit.patches import patches_for
from newton_lsp.syntax.errors.blanking import source_for_usd
from newton_lsp.syntax.errors.collect import collect_blanked, collect_findings
from newton_lsp.syntax.errors.findings import TextFinding
from newton_lsp.syntax.errors.missing_brace import with_brace_supplied
from newton_lsp.syntax.nodes import Node
from newton_lsp.syntax.parser.outline import parse_layer
from newton_lsp.syntax.parser.recovery import comment_spans
from newton_lsp.syntax.parser.reparse import TextChange, reparse, reparse_preamble, splice_between
from newton_lsp.syntax.text import Text
from newton_lsp.syntax.tree import Cursor, NodeKind


@dataclass(frozen=True, eq=False)
class Document:
    text: Text
    as_written: Node
    """The tree that the braces give, even if one is missing."""

    @classmethod
    def parse(cls, source: str) -> "Document":
        return cls(Text(source), parse_layer(source))

    @cached_property
    def tree(self) -> Node:
        return with_brace_supplied(Cursor(self.as_written), self.text)

    @property
    def root(self) -> Cursor:
        return Cursor(self.tree)

    @cached_property
    def findings(self) -> Sequence[TextFinding]:
        """Return the parser's findings, in the order of the text."""
        return tuple(collect_findings(self.root, self.text))

    def edit(self, start: int, end: int, new: str) -> tuple["Document", list[Patch] | None]:
        """Return the next version with patches for OpenUSD, or with None if `text_for_usd` must be sent again."""
        start = max(0, min(start, len(self.text)))
        end = max(start, min(end, len(self.text)))
        # With the line break that follows, a new line typed at the end of a statement is seen to come after it.
        following = self.text.slice(end, end + 2)
        old, written = self.text.slice(start, end), new
        if old == new:
            return self, []
        text = self.text.replace(start, end, new)
        if new.startswith(("\r", "\n")):
            old, written = old + following, new + following
        prefix = _common_prefix(old, written)
        suffix = _common_prefix(old[prefix:][::-1], written[prefix:][::-1])
        moves_braces = _braces_opened(old) != _braces_opened(written)
        edit = TextChange(start + prefix, start + len(old) - suffix, len(written) - len(old), text, moves_braces)
        if (reparsed := reparse(Cursor(self.as_written), edit)) is None:
            tree = reparse_preamble(Cursor(self.as_written), edit)
            document = Document(text, tree or parse_layer(str(text)))
            return document, [] if tree and self._differs_only_in_comments(document) else None
        document, splice = Document(text, reparsed[0]), reparsed[1]
        if any(each.tree is not each.as_written for each in (self, document)):
            splice = splice_between(self.root.child(-1), document.root.child(-1), edit)
        return document, patches_for(splice, document.root, edit)

    def _differs_only_in_comments(self, other: "Document") -> bool:
        """Return whether an edit of the header or the layer's metadata changed only comments and documentation.

        No rule reads those, so OpenUSD may keep the old ones.
        """

        def contents(document: Document) -> object:
            *preamble, body = document.root.children or [document.root]
            parts = [
                each for part in preamble for each in (part.children if part.kind is NodeKind.METADATA else [part])
            ]
            return [document.text.slice(*part.span) for part in parts if not _is_prose(part)], body.node.children

        return contents(self) == contents(other) and not any(each.tree.errors for each in (self, other))

    def text_for_usd(self, also_blank: Sequence[int] = ()) -> str:
        """Return the text with spaces in place of broken statements, and of those that hold the offsets `also_blank`.

        Lines and columns stay as they are, except just after a missing header, line break, quote or bracket that had
        to be supplied.
        """
        return source_for_usd(self.text, self.root, list(filter(None, map(self._statement_at, also_blank))))

    def blanked(self, also_blank: Sequence[int] = ()) -> Blanked:
        """Return the paths of the specs that lose something in `text_for_usd`."""
        return collect_blanked(self.root, filter(None, map(self._statement_at, also_blank)))

    def statement_span(self, offset: int) -> Span:
        """Return the span of the innermost statement at `offset`, or of its line if it is in none."""
        statement = self._statement_at(offset)
        return statement.span if statement else self.text.line_span(self.text.position(offset)[0])

    def comments(self, needle: str) -> Iterator[Span]:
        """Yield the spans of the comments that contain `needle`."""
        gap: Span | None = None
        for offset in self.text.find_all(needle):
            if (gap is None or offset >= gap.end) and (gap := self._gap_at(offset)):
                yield from (span for span in self._comments_in(gap) if needle in self.text.slice(*span))

    def comment_at(self, offset: int) -> Span | None:
        """Return the span of the comment that holds the character at `offset`, if any does."""
        gap = self._gap_at(offset)
        return next((span for span in self._comments_in(gap) if span.start <= offset < span.end), None) if gap else None

    def _gap_at(self, offset: int) -> Span | None:
        """Return the span between two nodes that holds `offset`, or None inside a token."""
        cursor = self.root.at(offset)
        while cursor.parent and offset >= cursor.end:
            cursor = cursor.parent
        if cursor.kind in (NodeKind.STRING, NodeKind.ASSET, NodeKind.PATH, NodeKind.NAME) or not self.tree.children:
            return None
        starts = cursor.node.starts
        index = bisect_right(starts, offset - cursor.start)
        start = cursor.child(index - 1).end if index else cursor.start
        return Span(start, cursor.start + starts[index] if index < len(starts) else cursor.end)

    def _comments_in(self, gap: Span) -> Iterator[Span]:
        return (Span(gap.start + start, gap.start + end) for start, end in comment_spans(self.text.slice(*gap)))

    def _statement_at(self, offset: int) -> Cursor | None:
        """Return the statement at `offset`. The indentation and the comment on its line count as part of it."""
        cursor = self.root.at(offset)
        if cursor.kind in (NodeKind.BODY, NodeKind.METADATA, NodeKind.DICTIONARY):
            line = self.text.line_span(self.text.position(offset)[0])
            after = bisect_right(cursor.node.starts, offset - cursor.start)
            nearest = map(cursor.child, range(max(after - 1, 0), min(after + 1, len(cursor.node.starts))))
            cursor = next((child for child in nearest if line.start < child.end and child.start < line.end), cursor)
        return cursor.statement


def _is_prose(field: Cursor) -> bool:
    """Whether a field of the metadata is a `doc` or a bare comment string."""
    kinds = [part.kind for part in field.node.children]
    return kinds == [NodeKind.STRING] or (field.name == "doc" and kinds == [NodeKind.NAME, NodeKind.STRING])


def _braces_opened(text: str) -> int:
    return text.count("{") - text.count("}")


def _common_prefix(a: str, b: str) -> int:
    low, high = 0, min(len(a), len(b))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if a[low:middle] == b[low:middle] else (low, middle - 1)
    return low
