"""The edits that format a whole document, some of its lines, or what was just typed."""

from collections.abc import Iterator

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.layout import indent_at
from newton_lsp.syntax.format.gaps import INDENT, Gaps
from newton_lsp.syntax.format.spacing import NEXT_LINE_OR_BLANK
from newton_lsp.syntax.format.walk import Token, tokens
from newton_lsp.syntax.tree import Cursor, NodeKind


def obstacle_to_formatting(document: Document) -> str | None:
    """Say why nothing in the document can be formatted, or return None."""
    if not document.tree.part(NodeKind.HEADER):
        return "it does not start as USDA does"
    if document.text.newline == "\r":
        return "its lines end in a lone CR"
    for statement in Cursor(document.as_written).statements:
        if statement.node.errors:
            body = statement.node.part(NodeKind.BODY)
            # One brace too few or too many would shift all the lines after it.
            if (body and body.unclosed) or document.text.slice(statement.start, statement.start + 1) == "}":
                return "its braces do not match"
    return None


def format_document(document: Document) -> list[TextEdit]:
    return list(_edits(document, Span(0, len(document.text))))


def format_lines(document: Document, span: Span) -> list[TextEdit]:
    """Format the lines that the span touches, and no others."""
    text = document.text
    last, column = text.position(span.end)
    if column == 0 and span.end > span.start:  # A selection of whole lines ends at the start of the next.
        last -= 1
    lines = Span(text.line_span(text.position(span.start)[0]).start, text.line_span(last).end)
    clipped = (_within(document, edit, lines) for edit in _edits(document, lines))
    return [edit for edit in clipped if edit and edit.text != text.slice(edit.start, edit.end)]


def format_typed(document: Document, offset: int, typed: str) -> list[TextEdit]:
    """Format the statement that a closing brace ends, or the line before a break and the indentation after it."""
    text = document.text
    if typed == "}":
        cursor = document.root.at(offset - 1)
        statement = cursor.statement
        return format_lines(document, statement.span) if statement and cursor.end == offset else []
    line = text.position(offset)[0]
    if line == 0 or obstacle_to_formatting(document):
        return []
    # Lines stay whole, so that the text does not jump about under the caret.
    above = [edit for edit in format_lines(document, text.line_span(line - 1)) if "\n" not in edit.text]
    return [*above, *_indentation(document, text.line_span(line))]


def _edits(document: Document, span: Span) -> Iterator[TextEdit]:
    if obstacle_to_formatting(document):
        return
    source = str(document.text)
    gaps, position = Gaps(document, source), 0
    for token in tokens(document.root, source, span):
        if span.start <= token.start and position <= span.end:
            yield from gaps.edits(position, token)
        position = token.end
    # OpenUSD ends a file with a blank line, and most editors without one.
    yield from gaps.edits(position, Token(len(source), len(source), NEXT_LINE_OR_BLANK, 0))


def _within(document: Document, edit: TextEdit, lines: Span) -> TextEdit | None:
    """Cut an edit down to its part in these lines: the indentation of the first, or the spaces that end the last."""
    if edit.end < lines.start or edit.start > lines.end:
        return None
    if edit.start < lines.start:
        is_indentation = "\n" in edit.text and document.text.position(edit.end)[1] == edit.end - lines.start
        return TextEdit(lines.start, edit.end, edit.text.rpartition("\n")[2]) if is_indentation else None
    return TextEdit(edit.start, lines.end, "") if edit.end > lines.end else edit


def _indentation(document: Document, line: Span) -> Iterator[TextEdit]:
    """Yield the edit that indents a line, even an empty one, unless it starts inside a token or a comment."""
    start = line.start + len(indent_at(document.text, line.end))
    token = next((each for each in tokens(document.root, str(document.text), line) if each.end > start), None)
    comment = document.comment_at(line.start)
    if token is None or token.start < start or (comment and comment.start < line.start):
        return
    depth = token.depth + 1 if token.is_closer and token.start > start else token.depth
    if document.text.slice(line.start, start) != INDENT * depth:
        yield TextEdit(line.start, start, INDENT * depth)
