"""Keeps a missing closing brace from moving every later prim into the one that lacks it.

The prim that lacks the brace takes its parent's, which takes the next one out, and the outermost is left unclosed.
The indentation of those braces shows the way down to the culprit, and each can then be given back to its owner.
"""

from collections.abc import Sequence
from dataclasses import replace

from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.edit.layout import indent_at, starts_line
from newton_lsp.syntax.errors.duplicates import find_conflicts
from newton_lsp.syntax.errors.findings import TextFinding, error, excerpt, rewrite
from newton_lsp.syntax.nodes import Node, NodeErrors, combine_errors
from newton_lsp.syntax.text import Text
from newton_lsp.syntax.tree import CONTAINERS, Cursor, NodeKind


def with_brace_supplied(root: Cursor, text: Text) -> Node:
    """Return the tree as it would be with its one missing brace in place, or as it is if that place is not clear."""
    layer = root.part(NodeKind.BODY)
    if not layer or not layer.node.errors or not layer.node.children:
        return root.node
    top = layer.child(-1).part(NodeKind.BODY)
    if not top or not top.node.unclosed or not top.node.children:
        return root.node
    inner = top.child(-1).part(NodeKind.BODY)
    if (inner and inner.node.unclosed) or _indent(text, top.child(0).start) <= _indent(text, top.spec.start):
        return root.node
    body = body_lacking_brace(text, top)
    owners = [cursor for cursor in body.chain if cursor.kind in CONTAINERS]
    if any(owner.kind is not NodeKind.PRIM or owner.node.broken for owner in owners):
        return root.node
    at = _place_of_brace(text, body)
    if at is None:
        return root.node

    finding, end = missing_brace(text, body).shifted(-body.start), at - body.start
    own = NodeErrors((finding,), mends=(TextEdit(end, end, "}\n"),))
    mended = _body(body, [child for child in body.children if child.start < at], at, own)
    freed = [child for child in body.children if child.start >= at]
    for owner in reversed(owners):
        assert owner.parent
        around = owner.parent
        if around.spec.kind is NodeKind.LAYER and any(each.kind is not NodeKind.PRIM for each in freed):
            return root.node
        siblings = list(around.children)
        statements = [*siblings[: owner.index], Cursor(_with_body(owner.node, mended), owner.start), *freed]
        mended, freed = _body(around, statements, owner.end), siblings[owner.index + 1 :]
    return _with_body(root.node, mended)


def body_lacking_brace(text: Text, body: Cursor) -> Cursor:
    """Return the body, at or below an unclosed one, that really lacks its brace."""
    while thief := next(filter(None, (_body_with_outer_brace(text, child) for child in body.children)), None):
        body = thief
    return body


def missing_brace(text: Text, body: Cursor) -> TextFinding:
    owner = body.spec
    at, lead = _place_of_brace(text, body), ""
    if at is None:
        at, lead = len(text), ("" if starts_line(text, len(text)) else text.newline)
        if not lead:
            at -= _indent(text, at)
    line = f"{lead}{indent_at(text, owner.start)}}}{text.newline}"
    fix = rewrite(at, at, line, "Add the closing `}`", safe=False)
    return error(body.start, body.start + 1, f'missing closing `}}` for "{excerpt(owner.name)}"', fix)


def _body_with_outer_brace(text: Text, statement: Cursor) -> Cursor | None:
    """Return the statement's body if its closing brace is indented less than the statement."""
    body = statement.part(NodeKind.BODY) if statement.kind in CONTAINERS else None
    if body is None or body.node.unclosed or _indent(text, body.end - 1) >= _indent(text, statement.start):
        return None
    return body if starts_line(text, body.end - 1) else None


def _place_of_brace(text: Text, body: Cursor) -> int | None:
    """Return the start of the line before which the brace belongs, or None for the end of the text."""
    indent = _indent(text, body.spec.start)
    is_indented = indent > 0  # In a text without any indentation, the properties say nothing.
    starts = (child.start for child in body.children if child.kind in CONTAINERS or is_indented)
    at = next((start for start in starts if starts_line(text, start) and _indent(text, start) <= indent), None)
    if at is None and body.node.unclosed:
        return None
    at = body.end - 1 if at is None else at
    return at - _indent(text, at)


def _indent(text: Text, offset: int) -> int:
    return len(indent_at(text, offset))


def _body(old: Cursor, statements: Sequence[Cursor], end: int, own: NodeErrors | None = None) -> Node:
    children = tuple(each.node for each in statements)
    starts = tuple(each.start - old.start for each in statements)
    errors = combine_errors(own, children, find_conflicts(children))
    return Node(NodeKind.BODY, end - old.start, "", children, starts, errors)


def _with_body(owner: Node, body: Node) -> Node:
    children = (*owner.children[:-1], body)
    errors = combine_errors(owner.errors, children)
    return replace(owner, length=owner.starts[-1] + body.length, children=children, errors=errors, index=None)
