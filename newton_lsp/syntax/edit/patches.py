"""Telling OpenUSD what an edit changed, in small layers that can be copied into the live one."""

from collections.abc import Collection

from newton_lsp.syntax.changes import Patch
from newton_lsp.syntax.errors.blanking import source_for_usd
from newton_lsp.syntax.literals import quote
from newton_lsp.syntax.nodes import Node, combine_errors
from newton_lsp.syntax.parser.reparse import Splice, TextChange
from newton_lsp.syntax.signatures import HEADER
from newton_lsp.syntax.text import Text
from newton_lsp.syntax.tree import CONTAINERS, PROPERTIES, Cursor, NodeKind


def patches_for(splice: Splice, root: Cursor, edit: TextChange) -> list[Patch] | None:
    """Return the patches for an edit, or None if no patch can express it. `root` is the tree after the edit."""
    body = root
    for step in splice.body.chain[1:]:
        body = body.child(step.index)
    around = [cursor for cursor in body.chain if cursor.kind in CONTAINERS]
    if any(cursor.node.broken for cursor in around):
        return []
    old, new = _changed(splice, body, edit)
    if any(_is_ambiguous(cursor) for cursor in (*around, *old, *new) if cursor.kind in CONTAINERS):
        return None
    if splice.header_only and len(old) == len(new) == 1 and old[0].name == new[0].name:
        return [_header_patch(edit.text, new[0])]
    changed = [*old, *new]
    if all(cursor.kind in PROPERTIES or cursor.kind is NodeKind.PRIM for cursor in changed):
        properties = {cursor.name: None for cursor in changed if cursor.kind in PROPERTIES}
        children = {cursor.name: None for cursor in changed if cursor.kind is NodeKind.PRIM}
        return [_body_patch(edit.text, body, properties, children)] if changed else []
    # A patch cannot name a variant or an order, so the whole prim around them is sent.
    prim = body.enclosing((NodeKind.PRIM,))
    return [_body_patch(edit.text, prim.parent, (), (prim.name,))] if prim and prim.parent else None


def _changed(splice: Splice, body: Cursor, edit: TextChange) -> tuple[list[Cursor], list[Cursor]]:
    """Return the unbroken statements that went and came, without those that were read again and found the same."""
    old, new = [splice.body.child(i) for i in splice.old], [body.child(i) for i in splice.new]
    while old and new and old[0].end <= edit.start and old[0].start == new[0].start and old[0].node == new[0].node:
        del old[0], new[0]
    return [c for c in old if _reaches_usd(c)], [c for c in new if _reaches_usd(c)]


def _reaches_usd(statement: Cursor) -> bool:
    return statement.kind is not NodeKind.ERROR and not statement.node.broken


def _is_ambiguous(container: Cursor) -> bool:
    """Return whether the statement has no name or shares it with a sibling, so that no path names it alone."""
    namesakes = container.parent.named(container.name) if container.parent else []
    return not container.name or sum(c.kind is container.kind and not c.node.broken for c in namesakes) > 1


def _body_patch(text: Text, body: Cursor, properties: Collection[str], children: Collection[str]) -> Patch:
    statements = [cursor for name in properties for cursor in body.named(name) if cursor.kind in PROPERTIES]
    statements += [cursor for name in children for cursor in body.named(name) if cursor.kind is NodeKind.PRIM]
    source = "".join(source_for_usd(text, cursor) + "\n" for cursor in statements if not cursor.broken)
    siblings = body.node.children if children else ()
    order = {node.name: None for node in siblings if node.kind is NodeKind.PRIM and not node.broken}
    return Patch(body.path, _layer_around(body, source), tuple(properties), tuple(children), tuple(order))


def _header_patch(text: Text, owner: Cursor) -> Patch:
    node = owner.node
    parts = node.children[:-1]
    header = Node(node.kind, node.starts[-1], node.name, parts, node.starts[:-1], combine_errors(node.errors, parts))
    source = source_for_usd(text, Cursor(header, owner.start)) + "{\n}\n"
    return Patch(owner.path, _layer_around(owner.parent or owner, source), header=True)


def _layer_around(body: Cursor, source: str) -> str:
    forms = {NodeKind.PRIM: "over {} {{\n", NodeKind.VARIANT_SET: "variantSet {} = {{\n", NodeKind.VARIANT: "{} {{\n"}
    openings = [forms[cursor.kind].format(quote(cursor.name)) for cursor in body.chain if cursor.kind in forms]
    return "".join([HEADER, "\n", *openings, source, "}\n" * len(openings)])
