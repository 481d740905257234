"""Completion of metadata: keys, their values, and variant selections."""

from collections.abc import Iterator

from newton_lsp.catalog.entries import MetadataField
from newton_lsp.ide.completion.assets import asset_paths
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.completion.items import MOST_ITEMS, Candidate, Category, Offer
from newton_lsp.ide.completion.schemas import api_names
from newton_lsp.ide.completion.targets import arc_targets
from newton_lsp.ide.completion.templates import END, Slot, Template, value_template
from newton_lsp.ide.completion.values import booleans, strings
from newton_lsp.ide.reference import Topic
from newton_lsp.syntax.changes import Value
from newton_lsp.syntax.tree import Cursor, NodeKind

_PLACES = {
    NodeKind.LAYER: "layer",
    NodeKind.PRIM: "prim",
    NodeKind.VARIANT: "prim",
    NodeKind.ATTRIBUTE: "attribute",
    NodeKind.RELATIONSHIP: "relationship",
}
_BLANKS: dict[str, Value] = {"string": "", "token": "", "asset": "", "float": 0.0}
_FIRST_ITEMS = {"reference[]": ("@", "@"), "path[]": ("<", ">"), "int64[]": ("[", "]")}
_FOR_SIMULATION: dict[str, Value] = {"upAxis": "Z", "metersPerUnit": 1.0}
"""These replace USD's defaults, which are made for film, with what the engines' own assets have."""


def metadata_keys(context: Context) -> Offer:
    statement = context.statement
    holder = statement.parent and statement.parent.parent
    if holder is None or holder.kind not in _PLACES:
        return Offer(())
    written = {field.name for field in holder.fields if field.operation in ("", statement.operation or "prepend")}
    return Offer(
        Candidate(
            name,
            Category.FIELD,
            _field(context, field),
            field.type,
            topic=Topic("field", name),
            leads_on=field.list_op and context.ends_statement,
        )
        for name, field in context.snapshot.catalog.metadata.items()
        if _PLACES[holder.kind] in field.applies_to and name not in written
        if field.list_op or not statement.operation
    )


def metadata_values(context: Context) -> Offer:
    statement = context.statement
    field = context.snapshot.catalog.metadata.get(statement.name)
    if field is None or _PLACES.get(statement.spec.kind) not in field.applies_to:
        return Offer(())
    if field.name == "apiSchemas":
        return api_names(context) if context.opener in ("", '"', "'") else Offer(())
    if field.type == "path[]" or (field.type == "reference[]" and context.opener == "<"):
        return arc_targets(context)
    if field.type in ("reference[]", "asset[]", "asset"):
        return asset_paths(context, layers_only=field.name in ("references", "payload", "subLayers"))
    if field.type == "bool":
        return Offer(booleans(context, field.default))
    if field.name == "defaultPrim":
        return Offer(strings(context, _children(context.snapshot.document.root, NodeKind.PRIM)))
    if field.name == "variantSets":
        return Offer(strings(context, _children(statement.spec, NodeKind.VARIANT_SET), listed=True))
    return Offer(strings(context, field.tokens, field.default))


def variant_selections(context: Context) -> Offer:
    """Offer, inside `variants = { … }`, a whole entry for each variant set, or the variants of one set."""
    entry, sets = context.statement, _variant_sets(context)
    if context.node.kind not in (NodeKind.TYPE, NodeKind.NAME):
        return Offer(strings(context, sets.get(entry.name, ())))
    if context.opener or entry.parent is None:
        return Offer(())
    selected = {each.name for each in entry.parent.children}
    candidates = (
        Candidate(name, Category.FIELD, _selection(context, name, variants), ", ".join(variants))
        for name, variants in sets.items()
        if variants and name not in selected and name.isidentifier()
    )
    return Offer(candidates, entry.start)


def _field(context: Context, field: MetadataField) -> Template:
    if not context.ends_statement:
        return (field.name,)
    if field.type in ("dictionary", "relocates"):
        return f"{field.name} = {{\n\t", END, "\n}"
    if field.list_op:
        # OpenUSD refuses an empty list after `prepend`, so there is no valid value to start from.
        opener, closer = _FIRST_ITEMS.get(field.type, ('["', '"]'))
        return f"{'' if context.statement.operation else 'prepend '}{field.name} = {opener}", Slot(), closer
    if field.name == "defaultPrim" and (roots := _children(context.snapshot.document.root, NodeKind.PRIM)):
        return "defaultPrim = ", *value_template(roots[0], field.type, roots[:MOST_ITEMS])
    initial = _FOR_SIMULATION.get(field.name, field.default)
    if initial is None:
        initial = field.tokens[0] if field.tokens else _BLANKS.get(field.type)
    if isinstance(initial, bool):
        initial = not initial
    return f"{field.name} = ", *value_template(initial, field.type, field.tokens)


def _selection(context: Context, name: str, variants: list[str]) -> Template:
    if not context.ends_statement:
        return (f"string {name}",)
    return f"string {name} = ", *value_template(variants[0], "string", variants)


def _variant_sets(context: Context) -> dict[str, list[str]]:
    """Map each of the prim's variant sets to its variants, from every layer that writes some."""
    sets: dict[str, dict[str, None]] = {}
    for spec in _specs(context):
        for each in spec.statements:
            if each.kind is NodeKind.VARIANT_SET:
                sets.setdefault(each.name, {}).update(dict.fromkeys(_children(each, NodeKind.VARIANT)))
    return {name: list(variants) for name, variants in sets.items()}


def _specs(context: Context) -> Iterator[Cursor]:
    assert context.owner
    yield context.owner.cursor
    if context.owner.facts is None:
        return
    for layer, path in context.owner.facts.specs:
        if document := context.snapshot.document_of(layer):
            yield from document.root.find(path)


def _children(spec: Cursor, kind: NodeKind) -> list[str]:
    return [each.name for each in spec.statements if each.kind is kind]
