"""Adds overrides to a layer's text, with the `over` and variant statements that hold them. Nothing else changes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import TypeAlias

from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import Retype, TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit import layout
from newton_lsp.syntax.edit.text_edits import edits_for
from newton_lsp.syntax.literals import quote
from newton_lsp.syntax.locate import find_entries, find_fields, statements_of
from newton_lsp.syntax.paths import child_path, steps_of
from newton_lsp.syntax.text import apply_edits
from newton_lsp.syntax.tree import Cursor, NodeKind

Overrides: TypeAlias = Mapping[Address, str]
"""For a property, its whole statement. For a prim's type or a metadata field, its spelling. For an entry of a list,
the operation that it is listed under: "prepend", "append" or "delete". For a variant set, the variant to select. For
a prim's entry in `relocates`, its new path."""

_Tree: TypeAlias = "dict[tuple[NodeKind, str], _Tree]"
_HEADINGS = {NodeKind.PRIM: "over {}", NodeKind.VARIANT_SET: "variantSet {} = {{", NodeKind.VARIANT: "{} {{"}


def is_written(document: Document, address: Address) -> bool:
    """Return whether the text has a say on this already, so that an override would have to change it."""
    statements = statements_of(document, address.path)
    if address.part is Part.TYPE:
        return any(each.part(NodeKind.TYPE) for each in statements)
    if address.part is not Part.METADATA:
        return bool(statements)
    fields = find_fields(statements, address.key)
    return any(not each.operation for each in fields) or bool(address.entry and find_entries(fields, address.entry))


def with_overrides(document: Document, overrides: Overrides, comments: Mapping[Address, str]) -> Document:
    """Return the text with the overrides added, and each property's comment after it. None may be written already."""
    for step in (_new_specs, _types, _fields, partial(_properties, comments=comments)):
        if edits := sorted(step(document, overrides), key=lambda edit: edit[:2]):
            document = Document.parse(apply_edits(str(document.text), edits))
    return document


def with_specs(document: Document, paths: Iterable[str]) -> Document:
    """Return the text with an empty `over` for each of these prims that it lacks."""
    edits = sorted(_new_specs(document, dict.fromkeys(map(Address, paths), "")), key=lambda edit: edit[:2])
    return Document.parse(apply_edits(str(document.text), edits)) if edits else document


def _owner(address: Address) -> str:
    return address.path.rpartition(".")[0] if address.part is Part.VALUE else address.path


def _new_specs(document: Document, overrides: Overrides) -> Iterator[TextEdit]:
    tree: _Tree = {}
    for address in overrides:
        branch = tree
        for step in steps_of(_owner(address)):
            branch = branch.setdefault(step, {})
    pending = [("/", tree)]
    for path, branch in pending:
        blocks = []
        for (kind, name), below in branch.items():
            if statements_of(document, child_path(path, kind, name)):
                pending.append((child_path(path, kind, name), below))
            else:
                blocks.append(list(_block(kind, name, below)))
        if blocks:
            yield _append(document, statements_of(document, path)[-1], blocks)


def _block(kind: NodeKind, name: str, tree: _Tree) -> Iterator[str]:
    yield _HEADINGS[kind].format(quote(name))
    if kind is NodeKind.PRIM:
        yield "{"
    for index, (step, below) in enumerate(tree.items()):
        if index:
            yield ""
        yield from (line and f"    {line}" for line in _block(*step, below))
    yield "}"


def _append(document: Document, parent: Cursor, blocks: list[list[str]]) -> TextEdit:
    """Add blocks of lines at the end of the layer, or of a body."""
    text = document.text
    body = None if parent.kind is NodeKind.LAYER else parent.part(NodeKind.BODY)
    outer = layout.indent_at(text, parent.start)
    indent = outer + "    " if body else ""
    lines = "".join((line and indent + line) + text.newline for block in blocks for line in ("", *block))
    if body is None:
        return TextEdit(len(text), len(text), lines)
    closer = body.end - 1
    end = "" if layout.starts_line(text, closer) else outer
    start = layout.space_before(text, closer)
    return TextEdit(start, start, lines + end)


def _types(document: Document, overrides: Overrides) -> list[TextEdit]:
    changes = [Retype(address.path, name) for address, name in overrides.items() if address.part is Part.TYPE]
    return edits_for(document, changes) or []


def _fields(document: Document, overrides: Overrides) -> Iterator[TextEdit]:
    fields: defaultdict[str, list[str]] = defaultdict(list)
    lists: defaultdict[tuple[str, object, str], list[str]] = defaultdict(list)
    dictionaries: defaultdict[tuple[str, object], list[str]] = defaultdict(list)
    for (path, part, key, entry, _), spelling in overrides.items():
        if entry and key == "variants":
            name = entry if entry.isidentifier() else quote(entry)
            dictionaries[path, key].append(f"string {name} = {quote(spelling)}")
        elif entry and key == "relocates":
            dictionaries[path, key].append(f"<{entry}>: {spelling}")
        elif entry:
            lists[path, key, spelling].append(f"<{entry}>" if key in ("references", "payload") else quote(entry))
        elif part is Part.METADATA:
            fields[path].append(f"{key} = {spelling}")
    for (path, name_of_field), items in dictionaries.items():
        fields[path].append(f"{name_of_field} = {{{(', ' if name_of_field == 'relocates' else '; ').join(items)}}}")
    for (path, list_key, operation), items in lists.items():
        written = (
            each.value for each in find_fields(statements_of(document, path), list_key) if each.operation == operation
        )
        value = next(written, None)
        if value is None:
            fields[path].append(f"{operation} {list_key} = [{', '.join(items)}]")
        elif value.kind is NodeKind.LIST:
            yield from layout.edit_items(document.text, value, items, ())
        else:
            one_item = (
                [document.text.slice(*value.span)]
                if value.kind in (NodeKind.STRING, NodeKind.PATH, NodeKind.REFERENCE)
                else []
            )
            yield TextEdit(value.start, value.end, f"[{', '.join(one_item + items)}]")
    for path, new in fields.items():
        spec = statements_of(document, path)[-1]
        block = spec.part(NodeKind.METADATA)
        yield (
            layout.add_statements(document.text, block, new, ())
            if block
            else layout.new_metadata(document.text, spec, new)
        )


def _properties(document: Document, overrides: Overrides, comments: Mapping[Address, str]) -> Iterator[TextEdit]:
    by_owner: defaultdict[str, list[Address]] = defaultdict(list)
    for address in sorted(each for each in overrides if each.part is Part.VALUE):
        by_owner[_owner(address)].append(address)
    for path, addresses in by_owner.items():
        body = statements_of(document, path)[-1].part(NodeKind.BODY)
        assert body
        edit = layout.add_statements(
            document.text, body, [f"{overrides[each]}  # {comments[each]}" for each in addresses], ()
        )
        if document.text.newline not in edit.text:  # In a body on one line, a comment would hide the rest of it.
            edit = layout.add_statements(document.text, body, [overrides[each] for each in addresses], ())
        yield edit
