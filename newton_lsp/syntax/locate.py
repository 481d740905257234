"""Finds the text that an address names."""

from newton_lsp.syntax.address import Address, Part, Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.tree import PROPERTIES, Cursor, NodeKind


def locate(document: Document, address: Address) -> Span | None:
    """Return the narrowest span for `address`, or for the nearest written part. Return None if the spec is absent."""
    if address.span:
        return address.span if address.span.end <= len(document.text) + 1 else None
    statements = statements_of(document, address.path)
    if not statements:
        return _declared_variant_set(document, address.path)
    if found := find_part(statements, address):
        return found.span
    if address.part is Part.METADATA and address.path != "/" and (field := find_fields(statements, address.key)):
        return field[-1].span
    if statements[0].kind is NodeKind.LAYER:
        return document.text.line_span(0)
    statement = winning(statements)
    return (statement.part(NodeKind.NAME) or statement).span


def statements_of(document: Document, path: str) -> list[Cursor]:
    """Return the statements of a spec that OpenUSD sees, or else the broken ones."""
    statements = document.root.find(path)
    return [statement for statement in statements if not statement.broken] or statements


def winning(statements: list[Cursor]) -> Cursor:
    """Return the last statement that gives a default value or targets, or else the last that has no suffix."""
    return max(reversed(statements), key=lambda statement: (not statement.suffix, statement.value is not None))


def has_targets(statement: Cursor) -> bool:
    return statement.kind is NodeKind.RELATIONSHIP or statement.suffix == "connect"


def find_part(statements: list[Cursor], address: Address) -> Cursor | None:
    """Return the node for a type, value, sample or field. For an entry that is not written, return its list."""
    if address.part is Part.TYPE:
        return winning(statements).part(NodeKind.TYPE)
    if address.part is Part.SAMPLE:
        sample = find_sample(statements, address.key)
        return sample and (sample.value or sample)
    if address.part is Part.NAME:
        return None
    holders = find_holders(statements, address)
    if address.entry is not None and (entries := find_entries(holders, address.entry)):
        entry = entries[-1]
        if entry.kind is NodeKind.REFERENCE:
            return entry.child(0) if entry.name == address.entry else entry.part(NodeKind.PATH)
        return (entry.value or entry) if entry.kind is NodeKind.ENTRY else entry
    return next((holder.value for holder in reversed(holders) if holder.value), None)


def find_holders(statements: list[Cursor], address: Address) -> list[Cursor]:
    """Return the statements whose values make up a field or a property's value. The most important comes last."""
    if address.part is Part.METADATA:
        holders = find_fields(statements, address.key)
    else:
        holders = [statement for statement in statements if statement.kind in PROPERTIES and statement.value]
        if address.entry is not None:
            holders = [holder for holder in holders if has_targets(holder)] or holders
    return sorted(holders, key=lambda holder: (holder.operation not in ("delete", "reorder"), not holder.suffix))


def find_fields(statements: list[Cursor], key: object) -> list[Cursor]:
    fields = [field for statement in statements for field in statement.fields if field.name == key]
    return [field for field in fields if not field.broken] or fields


def find_entries(holders: list[Cursor], entry: str) -> list[Cursor]:
    """Return the list items or dictionary entries called `entry`. A key such as "a:b" leads into nested ones."""
    values = [holder.value for holder in holders if holder.value]
    found = [item for value in values for item in value.items if entry in _names(item)]
    outer, _, inner = entry.partition(":")
    if found or not inner:
        return found
    return find_entries([item for item in find_entries(holders, outer) if item.kind is NodeKind.ENTRY], inner)


def find_sample(statements: list[Cursor], time: object) -> Cursor | None:
    samples = next((statement.value for statement in reversed(statements) if statement.suffix == "timeSamples"), None)
    matches = samples.named(repr(time + 0.0)) if samples and isinstance(time, int | float) else []
    return matches[-1] if matches else None


def _declared_variant_set(document: Document, path: str) -> Span | None:
    """Return the span of a variant set's name in `variantSets`, which is enough to make the set exist."""
    if not path.endswith("=}"):
        return None
    owner, _, name = path.removesuffix("=}").rpartition("{")
    entries = find_entries(find_fields(statements_of(document, owner), "variantSets"), name)
    return entries[-1].span if entries else None


def _names(item: Cursor) -> list[str]:
    if item.kind is NodeKind.REFERENCE:
        return [part.name for part in item.children if part.kind is not NodeKind.METADATA]
    return [item.target if item.kind is NodeKind.PATH else item.name]
