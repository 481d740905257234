"""Rewrites the gap between two tokens, which holds whitespace and comments."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.layout import starts_line
from newton_lsp.syntax.format.spacing import UNTOUCHED, Spacing
from newton_lsp.syntax.format.walk import Token
from newton_lsp.syntax.parser.recovery import comment_spans
from newton_lsp.syntax.parser.tokens import SUPPRESSION_MARK

INDENT = "    "
_LINE_BREAK = re.compile(r"\r\n?|\n")


class Gaps:
    def __init__(self, document: Document, source: str) -> None:
        self._source, self._newline = source, document.text.newline
        self._silenced = _silenced_lines(document)

    def edits(self, start: int, token: Token) -> Iterator[TextEdit]:
        """Yield the edits for the gap from `start` to the token."""
        if token.spacing is UNTOUCHED:
            return
        gap = self._source[start : token.start]
        if not gap.strip(" \t\r\n"):
            yield from self._edit(Span(start, token.start), token.spacing, token.depth)
            return
        comments = [Span(start + first, start + last) for first, last in comment_spans(gap)]
        bounds = [start, *(offset for comment in comments for offset in comment), token.start]
        yield from self._around_comments(list(map(Span, bounds[::2], bounds[1::2])), token)

    def _around_comments(self, blanks: list[Span], token: Token) -> Iterator[TextEdit]:
        """Keep each comment on its line. The line breaks that the token needs go above its own comments."""
        breaks = [self._breaks_in(blank) for blank in blanks]
        first_break = next((index for index, count in enumerate(breaks) if count), len(blanks) - 1)
        missing = token.spacing.fewest_breaks if max(breaks) < token.spacing.fewest_breaks else 0
        for index, blank in enumerate(blanks):
            is_last = index == len(blanks) - 1
            fewest = missing if index == first_break else 0
            if breaks[index] or fewest:
                most = 1 if is_last and token.is_closer and token.spacing.most_breaks < 2 else 2
                depth = token.depth + 1 if token.is_closer and not is_last else token.depth
                yield from self._edit(blank, Spacing("", max(fewest, 1), most), depth)
            elif not is_last and self._source[blank.end - 1] not in " \t\r\n":
                is_block = self._source.startswith("/*", blank.end)
                yield TextEdit(*blank, " " if is_block else "  ")

    def _edit(self, blank: Span, spacing: Spacing, depth: int) -> Iterator[TextEdit]:
        old = self._source[blank.start : blank.end]
        written = self._breaks_in(blank)
        breaks = min(max(written, spacing.fewest_breaks), spacing.most_breaks)
        if breaks != written and self._silenced:
            breaks = self._breaks_that_keep_suppressions(blank, written, breaks)
        if breaks:
            trailing = _LINE_BREAK.split(old)[0] if spacing.trailing_space and written else ""
            new = trailing + self._newline * breaks + INDENT * depth
        elif spacing.space is None:
            new = old[:1].replace("\t", " ")
        else:
            new = " " if spacing.fewest_breaks else spacing.space
        if new != old:
            yield TextEdit(*blank, new)

    def _breaks_that_keep_suppressions(self, blank: Span, written: int, wanted: int) -> int:
        """A suppression comment silences a line, which may therefore be neither split nor joined to another."""
        index = bisect_right(self._silenced, blank.end, key=lambda lines: lines.start) - 1
        if index < 0 or self._silenced[index].end < blank.start:
            return wanted
        lines = self._silenced[index]
        if lines.start <= blank.start and blank.end <= lines.end:
            return written
        silences_blank_line = self._breaks_in(Span(blank.start, lines.end)) > 0 and blank.end > lines.end
        return max(wanted, 2 if silences_blank_line else 1)

    def _breaks_in(self, blank: Span) -> int:
        return len(_LINE_BREAK.findall(self._source, *blank))


def _silenced_lines(document: Document) -> list[Span]:
    """Return in order the span of each line with a suppression comment. One that stands alone takes in the next."""
    text = document.text
    spans: list[Span] = []
    for comment in document.comments(SUPPRESSION_MARK):
        first, last = text.position(comment.start)[0], text.position(comment.end)[0]
        if "ignore-file" in text.slice(*comment) and text.slice(*comment).count(SUPPRESSION_MARK) == 1:
            continue
        if starts_line(text, comment.start):
            last += 1
        span = Span(text.line_span(first).start, text.line_span(last).end)
        if spans and span.start <= spans[-1].end:
            span = Span(spans.pop().start, span.end)
        spans.append(span)
    return spans
