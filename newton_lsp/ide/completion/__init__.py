"""Completion works out where the caret is in the grammar, and offers what could stand there."""

from newton_lsp.ide.completion import assets, header, metadata, properties, schemas, targets, values
from newton_lsp.ide.completion.context import Context, context_at
from newton_lsp.ide.completion.items import Completions, Offer, completions_from
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.tree import NodeKind

TRIGGERS = (":", '"', "<", "/", "@", "#")


def complete(snapshot: Snapshot, offset: int, snippets: bool = True) -> Completions:
    """Return the completions at `offset`. With `snippets`, their texts are in LSP's snippet syntax."""
    if found := header.header_completions(snapshot.document.text, offset, snippets):
        return found
    context = context_at(snapshot, offset)
    return completions_from(context, _offer(context), snippets) if context else Completions(Span(offset, offset))


def _offer(context: Context) -> Offer:
    statement, part = context.statement, context.node.kind
    match statement.kind:
        case NodeKind.ATTRIBUTE | NodeKind.RELATIONSHIP if context.owner:
            return _in_property(context)
        case NodeKind.ERROR if statement.spec.kind is NodeKind.LAYER and statement.start == context.span.start > 0:
            return properties.root_statements(context) if context.ends_statement else Offer(())
        case NodeKind.PRIM if part is NodeKind.TYPE:
            return schemas.prim_types(context)
        case NodeKind.PRIM if part is NodeKind.NAME and context.opener:
            return targets.overridable_children(context)
        case NodeKind.FIELD if part is NodeKind.NAME:
            return metadata.metadata_keys(context)
        case NodeKind.FIELD if _after_equals(context):
            return metadata.metadata_values(context)
        case NodeKind.ENTRY if (
            context.owner and (field := statement.enclosing({NodeKind.FIELD})) and field.name == "variants"
        ):
            return metadata.variant_selections(context)
    return Offer(())


def _in_property(context: Context) -> Offer:
    statement = context.statement
    match context.node.kind:
        case NodeKind.NAME:
            return properties.properties(context)
        case NodeKind.TYPE:
            return properties.value_types()
        case NodeKind.SUFFIX if statement.kind is NodeKind.ATTRIBUTE:
            return properties.suffixes()
    if not _after_equals(context) or statement.suffix in ("connect", "spline"):
        return Offer(())
    if statement.kind is NodeKind.RELATIONSHIP:
        return targets.relationship_targets(context)
    if statement.type_name.removesuffix("[]") == "asset":
        return assets.asset_paths(context)
    return values.attribute_values(context)


def _after_equals(context: Context) -> bool:
    """Return whether the caret is where a value or one of its items goes, and not after a finished value."""
    name, value = context.statement.part(NodeKind.NAME), context.statement.value
    if name is None:
        return False
    if value and value.start <= context.span.start:
        in_sample = (
            context.node.parent is not None and context.node.parent.kind is NodeKind.PAIR and context.node.index > 0
        )
        inside = value.kind in (NodeKind.LIST, NodeKind.REFERENCE) or context.offset < value.end
        return in_sample if value.kind is NodeKind.MAP else inside
    return "=" in context.probe.text.slice(name.end, context.span.start)
