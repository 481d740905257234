"""Hover: what the thing under the pointer means, and what the engines make of it."""

from typing import NamedTuple

from newton_lsp.ide.dynamics import describe_dynamics
from newton_lsp.ide.hover.prims import describe_prim, describe_target
from newton_lsp.ide.hover.properties import describe_statement, length_of
from newton_lsp.ide.markup import Block, Paragraph, Strong, UsdaBlock
from newton_lsp.ide.prims import owner_of
from newton_lsp.ide.reference import describe_field, describe_schema
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.tree import PROPERTIES, STATEMENTS, Cursor, NodeKind

_GAPS = STATEMENTS | {NodeKind.LAYER, NodeKind.BODY, NodeKind.METADATA, NodeKind.DICTIONARY}


class Hover(NamedTuple):
    span: Span
    blocks: list[Block]


def hover(snapshot: Snapshot, offset: int) -> Hover | None:
    node = snapshot.document.root.at(offset)
    if node.kind in _GAPS or (statement := node.statement) is None:
        return None
    blocks = _describe(snapshot, node, statement)
    return Hover(node.span, blocks) if blocks else None


def _describe(snapshot: Snapshot, node: Cursor, statement: Cursor) -> list[Block]:
    owner = owner_of(snapshot, node)
    if statement.kind in PROPERTIES and owner:
        if node.kind is NodeKind.PATH:
            return describe_target(snapshot, node)
        if node != statement.value and node.parent != statement:
            length = length_of(statement.value)
            return [Paragraph([length])] if length else []
        return describe_statement(snapshot, owner, statement)
    if statement.kind is NodeKind.PRIM and owner:
        if node.kind is NodeKind.TYPE:
            return _schema(snapshot, node.name)
        return describe_prim(snapshot, owner.path, owner.kind) + describe_dynamics(snapshot, owner)
    if statement.kind is not NodeKind.FIELD:
        return []
    if statement.name == "apiSchemas" and node.kind is NodeKind.STRING:
        return _schema(snapshot, node.name)
    field = snapshot.catalog.metadata.get(statement.name)
    if field is None or node.kind not in (NodeKind.NAME, NodeKind.KEYWORD):
        return []
    return [UsdaBlock([f"{field.type} {field.name}"]), *describe_field(field)]


def _schema(snapshot: Snapshot, name: str) -> list[Block]:
    blocks = describe_schema(snapshot.catalog, name)
    return [Paragraph([Strong(name)]), *blocks] if blocks else []
