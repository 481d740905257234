"""Edits that add and remove statements and list items in the style of the text around them."""

import re
from collections.abc import Collection, Sequence

from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.parser.tokens import INLINE, end_of
from newton_lsp.syntax.text import Text
from newton_lsp.syntax.tree import PROPERTIES, Cursor, NodeKind

_NEARBY = 400
_FIRST_INDENT = re.compile(r"\n(\t| +)[^\s*]")
_LINE_BREAK = re.compile(r"\r\n?|\n|\Z")


def indent_at(text: Text, offset: int) -> str:
    start = offset - text.position(offset)[1]
    line = text.slice(start, min(offset, start + 4 * _NEARBY))
    return line[: len(line) - len(line.lstrip(" \t"))]


def starts_line(text: Text, offset: int) -> bool:
    return len(indent_at(text, offset)) == text.position(offset)[1]


def removal(text: Text, cursor: Cursor, separator: str = ";") -> TextEdit:
    """Remove a node and its separator, with its line if nothing else is on it."""
    start, end = cursor.start, _past(text, cursor.end, separator)
    rest = text.slice(end, end + _NEARBY)
    spaces = len(rest) - len(rest.lstrip(" \t"))
    line_break = _LINE_BREAK.match(rest, spaces)
    if line_break and starts_line(text, start):
        return TextEdit(start - len(indent_at(text, start)), end + line_break.end(), "")
    return TextEdit(space_before(text, start) if line_break else start, end + spaces, "")


def space_before(text: Text, offset: int) -> int:
    before = text.slice(offset - _NEARBY, offset)
    return offset - len(before) + len(before.rstrip(" \t"))


def remove_metadata(text: Text, block: Cursor) -> TextEdit | None:
    """Remove parentheses whose fields all go, unless they hold a comment."""
    bounds = [block.start + 1, *(offset for field in block.children for offset in field.span), block.end - 1]
    if any(text.slice(a, b).strip(" \t\r\n;") for a, b in zip(bounds[::2], bounds[1::2], strict=True)):
        return None
    if starts_line(text, block.start):
        return removal(text, block)
    return TextEdit(space_before(text, block.start), block.end, "")


def new_metadata(text: Text, spec: Cursor, fields: Sequence[str]) -> TextEdit:
    """Add parentheses to a spec that has none."""
    newline, indent = text.newline, indent_at(text, spec.start)
    block = f"({newline}{_lines(text, indent + _indent_step(text), fields)}{indent})"
    if spec.kind is NodeKind.LAYER:
        header = spec.part(NodeKind.HEADER)
        return TextEdit(header.end, header.end, newline + block) if header else TextEdit(0, 0, block + newline)
    name = spec.part(NodeKind.NAME)
    at = name.end if name and spec.kind not in PROPERTIES else spec.end
    return TextEdit(at, at, " " + block)


def add_statements(text: Text, block: Cursor, statements: Sequence[str], removed: Collection[Cursor]) -> TextEdit:
    """Add to a body after its properties, or to the end of metadata or a dictionary."""
    peers = [child for child in block.children if block.kind is not NodeKind.BODY or child.kind in PROPERTIES]
    outer = indent_at(text, block.start)
    anchor = _past(text, peers[-1].end, ";") if peers else block.start + 1
    if (below := _next_line(text, anchor)) is not None:
        model = peers[-1] if peers else block.child(0) if block.node.children else None
        own_line = model is not None and starts_line(text, model.start)
        indent = indent_at(text, model.start) if model and own_line else outer + _indent_step(text)
        return TextEdit(below, below, _lines(text, indent, statements))
    if not text.slice(block.start + 1, min(block.end - 1, block.start + _NEARBY)).strip():
        lines = _lines(text, outer + _indent_step(text), statements)
        return TextEdit(block.start + 1, max(block.start + 1, block.end - 1), text.newline + lines + outer)
    kept = [peer for peer in peers if peer not in removed]
    if kept:
        return TextEdit(kept[-1].end, kept[-1].end, "".join(f"; {statement}" for statement in statements))
    return TextEdit(block.start + 1, block.start + 1, "".join(f" {statement};" for statement in statements))


def add_last_lines(text: Text, body: Cursor, lines: Sequence[str]) -> TextEdit:
    """Add lines before a body's closing brace, or at a layer's end. A tab in them stands for a step of indentation."""
    if body.kind is NodeKind.LAYER:
        indented = [line.replace("\t", _indent_step(text)) for line in lines]
        return TextEdit(len(text), len(text), _lines(text, "", indented))
    outer, step, brace = indent_at(text, body.start), _indent_step(text), body.end - 1
    indented = [outer + step + line.replace("\t", step) if line else "" for line in lines]
    if starts_line(text, brace):
        start = brace - len(indent_at(text, brace))
        return TextEdit(start, start, _lines(text, "", indented))
    return TextEdit(brace, brace, text.newline + _lines(text, "", indented if lines[0] else indented[1:]) + outer)


def edit_items(text: Text, block: Cursor, added: Sequence[str], removed: Collection[Cursor]) -> list[TextEdit]:
    """Add to the end of a comma-separated list, and remove from it."""
    items = block.children
    if not items:
        return [TextEdit(block.start + 1, block.start + 1, ", ".join(added))]
    kept = [item for item in items if item not in removed]
    edits = []
    if not kept:
        kept, edits, added = items[:1], [TextEdit(*items[0].span, added[0])], added[1:]
    last, kept_indexes = kept[-1], {item.index for item in kept}
    for item in items:
        if item.index in kept_indexes:
            continue
        if item.index < last.index or starts_line(text, item.start):
            edits.append(removal(text, item, ","))
        else:
            edits.append(TextEdit(items[item.index - 1].end, item.end, ""))
    return edits + _append_items(text, last, added) if added else edits


def _append_items(text: Text, last: Cursor, added: Sequence[str]) -> list[TextEdit]:
    after_comma = _past(text, last.end, ",")
    below = _next_line(text, after_comma)
    if below is None or not starts_line(text, last.start):
        return [TextEdit(last.end, last.end, "".join(f", {item}" for item in added))]
    has_comma = after_comma > last.end
    lines = [f"{item}," for item in added[:-1]] + [f"{added[-1]}," if has_comma else added[-1]]
    addition = TextEdit(below, below, _lines(text, indent_at(text, last.start), lines))
    return [addition] if has_comma else [TextEdit(last.end, last.end, ","), addition]


def _past(text: Text, offset: int, separator: str) -> int:
    """Return the offset after the separator that follows, or `offset` if none does."""
    rest = text.slice(offset, offset + _NEARBY)
    at = end_of(INLINE, rest, 0)
    return offset + at + 1 if rest.startswith(separator, at) else offset


def _next_line(text: Text, offset: int) -> int | None:
    """Return the start of the next line, or None if more than a comment comes before it."""
    line = text.position(offset)[0]
    rest = text.slice(offset, min(text.line_span(line).end, offset + _NEARBY))
    rest = rest[end_of(INLINE, rest, 0) :]
    if line + 1 == text.line_count or (rest and not rest.startswith(("#", "//"))):
        return None
    return text.line_span(line + 1).start


def _indent_step(text: Text) -> str:
    first = _FIRST_INDENT.search(text.slice(0, 10 * _NEARBY))
    return first[1] if first else "    "


def _lines(text: Text, indent: str, lines: Sequence[str]) -> str:
    return "".join(indent + line + text.newline for line in lines)
