"""Finds the places in one text that name a prim or property."""

import re
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.tree import PROPERTIES, Cursor, NodeKind

Names: TypeAlias = tuple[str, ...]
"""These are the steps of a path, without variant selections. A property is a last step that starts with a dot."""

_STEP = re.compile(r"\{[^}]*\}|\.\.|\.?[^/.{}]+")
_UNCLOSED_PATH = re.compile(r"(?:@([^@]*)@[ \t]*)?<([^<>\s,\])]*)")
_EXPRESSION_PATH = re.compile(r"(?<![^\s(+&~%-])(?:/\w++(?![*?\[]))+")
_LOOKAROUND = 4096


class Mention(NamedTuple):
    span: Span
    """It covers one name, without quotes, slashes or dot."""
    path: Names
    asset: str = ""
    """If the mention is in the prim path of a reference or payload, this is that arc's asset path."""
    spec: Cursor | None = None
    """If the mention is the name of a statement, this is the statement."""


def spelled(path: Names) -> str:
    return "".join(name if name.startswith(".") else f"/{name}" for name in path) or "/"


def names_of(cursor: Cursor) -> Names:
    """Return the path of the prim that a node is in."""
    return tuple(each.name for each in cursor.chain if each.kind is NodeKind.PRIM)


def parse_path(path: str, anchor: Names = ()) -> Names:
    return [(), *(names for _, names in _steps(path, anchor))][-1]


def name_span(document: Document, token: Cursor) -> Span:
    """Return the span of a name or string, without its quotes."""
    written = document.text.slice(*token.span)
    start = token.start + len(written) - len(written.lstrip("\"'"))
    return Span(start, start + len(written.strip("\"'")))


def mention_at(document: Document, offset: int) -> Mention | None:
    cursor = document.root.at(offset)
    parent, statement = cursor.parent, cursor.statement
    if parent is None or statement is None:
        return None
    if cursor.kind is NodeKind.NAME:
        if not cursor.name or not (parent.kind is NodeKind.PRIM or parent.kind in PROPERTIES):
            return None
        own = () if parent.kind is NodeKind.PRIM else (f".{parent.name}",)
        return Mention(name_span(document, cursor), names_of(parent) + own, spec=parent)
    if cursor.kind is NodeKind.PATH:
        asset = parent.part(NodeKind.ASSET) if parent.kind is NodeKind.REFERENCE else None
        return _step_at(offset, cursor.name, cursor.start + 1, names_of(cursor), asset.name if asset else "")
    if cursor.kind is NodeKind.STRING:
        return _in_string(document, offset, cursor, statement)
    if statement.node.broken and not document.comment_at(offset):
        return _in_unclosed_path(document, offset, cursor)
    return None


def mentions_of(document: Document, name: str) -> Iterator[Mention]:
    """Yield the mentions whose path ends in `name`, in the order of the text."""
    word = re.escape(name.removeprefix("."))
    for match in re.finditer(rf"{word}(?!\w)(?<!\w{word})", str(document.text)):
        mention = mention_at(document, match.start())
        if mention and mention.span == match.span() and mention.path[-1] == name:
            yield mention


def _in_string(document: Document, offset: int, string: Cursor, statement: Cursor) -> Mention | None:
    span = name_span(document, string)
    written = document.text.slice(*span)
    if statement.kind is NodeKind.REORDER and written:
        return Mention(span, (*names_of(string), f".{written}" if statement.name == "properties" else written))
    if statement.kind is NodeKind.FIELD and statement.name == "defaultPrim" and statement.spec.kind is NodeKind.LAYER:
        return _step_at(offset, written, span.start, ())
    if statement.kind is NodeKind.ATTRIBUTE and statement.type_name.startswith("pathExpression"):
        for match in _EXPRESSION_PATH.finditer(written):
            if match.start() <= offset - span.start <= match.end():
                return _step_at(offset, match[0], span.start + match.start(), ())
    return None


def _in_unclosed_path(document: Document, offset: int, cursor: Cursor) -> Mention | None:
    """Find the mention by searching the line, as the tree has no node for an unfinished path or one after an error."""
    line = document.text.line_span(document.text.position(offset)[0])
    start = max(line.start, offset - _LOOKAROUND)
    for match in _UNCLOSED_PATH.finditer(document.text.slice(start, min(line.end, offset + _LOOKAROUND))):
        if match.start(2) <= offset - start <= match.end():
            return _step_at(offset, match[2], start + match.start(2), names_of(cursor), match[1] or "")
    return None


def _step_at(offset: int, path: str, start: int, anchor: Names, asset: str = "") -> Mention | None:
    mention = None
    for span, names in _steps(path, anchor):
        mention = Mention(Span(start + span.start, start + span.end), names, asset) if names else None
        if offset <= start + span.end:
            break
    return mention


def _steps(path: str, anchor: Names) -> Iterator[tuple[Span, Names]]:
    """Yield the span of each step of a written path, with the absolute path that it leads to."""
    names = () if path.startswith("/") else anchor
    for match in _STEP.finditer(path.partition("[")[0]):
        if match[0] == "..":
            names = names[:-1]
            yield Span(*match.span()), names
        elif not match[0].startswith("{"):
            names = (*names, match[0])
            yield Span(match.start() + match[0].startswith("."), match.end()), names
