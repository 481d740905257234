"""Turning changes to specs into small edits of the text."""

from collections import defaultdict
from collections.abc import Sequence

from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import AddChild, ApplyApi, Change, Remove, Rename, Retype, SetValue, TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit import layout
from newton_lsp.syntax.literals import format_value, quote
from newton_lsp.syntax.locate import (
    find_entries,
    find_fields,
    find_holders,
    find_sample,
    has_targets,
    statements_of,
    winning,
)
from newton_lsp.syntax.tree import PROPERTIES, STATEMENTS, Cursor, NodeKind

_VARIABILITIES = ("uniform", "config")
_ADDING = ("", "prepend", "append", "add")


class _NotWritten(Exception):
    """A change names something that the text does not have."""


def edits_for(document: Document, changes: Sequence[Change]) -> list[TextEdit] | None:
    """Return sorted, separate edits that make all the changes, or None if one names a spec that is not written."""
    plan = _Plan(document, changes)
    try:
        # Removals go first, so that the other changes can see what is left.
        for change in sorted(changes, key=lambda change: not isinstance(change, Remove)):
            plan.make(change)
    except _NotWritten:
        return None
    return _merged(plan.finish())


class _Plan:
    """Collects what to replace, remove and add. It lays the text out last, when it is known what remains."""

    def __init__(self, document: Document, changes: Sequence[Change]) -> None:
        self.document = document
        self.text = document.text
        self.names = {change.path: change.name for change in changes if isinstance(change, Rename)}
        self.edits: dict[object, TextEdit] = {}
        self.removed: set[Cursor] = set()
        self.added: defaultdict[Cursor, dict[object, str]] = defaultdict(dict)
        """This maps brackets to their new children, and a spec without parentheses to its new fields."""
        self.gathered: defaultdict[Cursor, dict[str, str]] = defaultdict(dict)
        """This holds the quoted names for each `apiSchemas` list that is itself new."""
        self.children: defaultdict[Cursor, list[str]] = defaultdict(list)
        """This maps a body, or the layer, to the lines of its new prims."""

    def make(self, change: Change) -> None:
        match change:
            case Remove(address):
                self.remove(address)
            case Rename(path, name):
                for statement in self.statements(path):
                    self.replace(statement.part(NodeKind.NAME), name if statement.kind in PROPERTIES else quote(name))
            case Retype():
                for statement in self.statements(change.path):
                    self.retype(statement, change.type)
            case ApplyApi(path, api):
                self.apply_api(self.statements(path)[-1], api)
            case AddChild():
                self.add_child(change)
            case SetValue(address) if address.part is Part.METADATA:
                self.set_field(change)
            case SetValue(address) if address.part is Part.SAMPLE:
                self.set_sample(change)
            case SetValue():
                self.set_default(change)

    def statements(self, path: str) -> list[Cursor]:
        if statements := statements_of(self.document, path):
            return statements
        raise _NotWritten

    def remaining(self, cursors: list[Cursor]) -> list[Cursor]:
        return [cursor for cursor in cursors if self.removed.isdisjoint(cursor.chain)]

    def replace(self, cursor: Cursor | None, new: str) -> None:
        if cursor is None:
            raise _NotWritten
        self.edits[cursor] = TextEdit(cursor.start, cursor.end, new)

    def remove(self, address: Address) -> None:
        statements = self.statements(address.path)
        if address.part is Part.SAMPLE:
            self.removed.update(filter(None, [find_sample(statements, address.key)]))
        elif address.part is Part.NAME:
            self.removed.update(statement for statement in statements if statement.parent)
        elif address.entry is not None:
            entries = find_entries(find_holders(statements, address), address.entry)
            added = [entry for entry in entries if not entry.statement or entry.statement.operation != "delete"]
            self.removed.update(added or entries)
        elif address.part is Part.METADATA:
            self.removed.update(find_fields(statements, address.key))
        else:
            self.removed.update(filter(None, (statement.value for statement in statements if not statement.suffix)))

    def retype(self, statement: Cursor, type_name: str) -> None:
        written, name = statement.part(NodeKind.TYPE), statement.part(NodeKind.NAME)
        if name and not written:
            self.edits[statement, NodeKind.TYPE] = TextEdit(name.start, name.start, f"{type_name} ")
        else:
            self.replace(written, type_name)

    def apply_api(self, prim: Cursor, api: str) -> None:
        fields = self.remaining(find_fields([prim], "apiSchemas"))
        self.removed.update(find_entries([field for field in fields if field.operation == "delete"], api))
        adding = [field for field in fields if field.operation in _ADDING]
        if written := find_entries(adding, api):
            self.removed.difference_update(written)
            return
        value = adding[-1].value if adding else None
        if value and value.kind is NodeKind.LIST:
            self.added[value][api] = quote(api)
        elif value:
            self.replace(value, f"[{self.gather(value, api)}]")
        else:
            self.add_field(prim, "apiSchemas", f"prepend apiSchemas = [{self.gather(prim, api)}]")

    def add_child(self, child: AddChild) -> None:
        body = self.document.root if child.path == "/" else self.statements(child.path)[-1].part(NodeKind.BODY)
        if body is None or (body.parent and self.text.slice(body.end - 1, body.end) != "}"):
            raise _NotWritten
        lines = self.children[body]
        if lines or body.node.children or body in self.added:
            lines.append("")
        lines += _definition(child)

    def gather(self, owner: Cursor, api: str) -> str:
        self.gathered[owner][api] = quote(api)
        return ", ".join(self.gathered[owner].values())

    def add_field(self, spec: Cursor, key: object, field: str) -> None:
        self.added[spec.part(NodeKind.METADATA) or spec][key] = field

    def set_field(self, change: SetValue) -> None:
        path, _, key, entry, _ = change.address
        statements = self.statements(path)
        fields = self.remaining(find_holders(statements, change.address))
        if entry is not None:
            self.set_entry(fields, entry, change)
            return
        value = format_value(change.value, change.type)
        if fields:
            self.set_whole(fields, value)
            return
        holders = [statement for statement in statements if not (statement.suffix or statement.operation)]
        if holders or statements[0].kind not in PROPERTIES:
            self.add_field((holders or statements)[-1], key, f"{key} = {value}")
        else:
            self.add_property(path, statements[-1].type_name, False, f" ({key} = {value})", key)

    def set_entry(self, holders: list[Cursor], entry: str, change: SetValue) -> None:
        entries = self.remaining(find_entries(holders, entry))
        if not entries:
            raise _NotWritten
        for item in entries:
            target = item.value if item.kind is NodeKind.ENTRY else item
            if item.kind is NodeKind.REFERENCE:
                target = item.child(0) if item.name == entry else item.part(NodeKind.PATH)
            spellings = {NodeKind.PATH: "rel", NodeKind.ASSET: "asset"}
            type_name = change.type if item.kind is NodeKind.ENTRY else change.type.removesuffix("[]")
            self.replace(target, format_value(change.value, spellings.get((target or item).kind, type_name)))

    def set_whole(self, holders: list[Cursor], value: str) -> None:
        """Write the value in the last holder, and drop the other list operations that would add to it."""
        last = holders[-1]
        self.replace(last.value, value)
        self.removed.update(holder for holder in holders[:-1] if holder.operation)
        if last.operation and (last.operation not in _ADDING or value == "[]"):
            self.edits[last, NodeKind.KEYWORD] = TextEdit(last.start, last.child(1).start, "")

    def set_default(self, change: SetValue) -> None:
        path, _, _, entry, _ = change.address
        statements = self.remaining(statements_of(self.document, path))
        if entry is not None:
            self.set_entry([statement for statement in statements if has_targets(statement)], entry, change)
            return
        targets = change.value if change.type == "rel" and isinstance(change.value, list) else []
        value = format_value(targets[0] if len(targets) == 1 else change.value, change.type)
        plain = [statement for statement in statements if not statement.suffix and statement.kind in PROPERTIES]
        name = winning(plain).part(NodeKind.NAME) if plain else None
        if holders := find_holders(plain, change.address):
            self.removed.discard(holders[-1].value)
            self.set_whole(holders, value)
        elif name:
            self.edits[name, Part.VALUE] = TextEdit(name.end, name.end, f" = {value}")
        else:
            self.add_property(path, change.type, change.uniform, f" = {value}", Part.VALUE)

    def set_sample(self, change: SetValue) -> None:
        sample = find_sample(self.remaining(self.statements(change.address.path)), change.address.key)
        if sample is None:
            raise _NotWritten
        self.removed.discard(sample)
        self.replace(sample.value, format_value(change.value, change.type))

    def add_property(self, path: str, type_name: str, uniform: bool, rest: str, slot: object) -> None:
        """Add a statement that agrees with the property's others, as they will be."""
        owner, dot, name = path.rpartition(".")
        body = self.statements(owner)[-1].part(NodeKind.BODY) if dot and owner != "/" and "}" not in name else None
        if body is None:
            raise _NotWritten
        if others := self.remaining(statements_of(self.document, path)):
            type_name, uniform = others[-1].type_name, any(word in _VARIABILITIES for word in others[-1].keywords)
        self.added[body][name, slot] = f"{_declaration(type_name, uniform)} {self.names.get(path, name)}{rest}"

    def finish(self) -> list[TextEdit]:
        """Lay out removals and additions from the innermost brackets outwards, as emptied ones go too."""
        edits = list(self.edits.values())
        pending = {cursor.parent for cursor in self.removed if cursor.parent} | set(self.added)
        while pending:
            block = max(pending, key=lambda cursor: (len(cursor.chain), -cursor.start))
            pending.remove(block)
            edits += self.lay_out(block)
            if block in self.removed and block.parent:
                pending.add(block.parent)
        return edits + [layout.add_last_lines(self.text, body, lines) for body, lines in self.children.items()]

    def lay_out(self, block: Cursor) -> list[TextEdit]:
        text, added = self.text, list(self.added.get(block, {}).values())
        gone = [child for child in block.children if child in self.removed]
        if block.kind in STATEMENTS or block.kind is NodeKind.LAYER:
            return self.lay_out_statement(block, added, bool(gone))
        emptied = len(gone) == len(block.node.children) and not added
        if emptied and block.kind is NodeKind.METADATA:
            if edit := layout.remove_metadata(text, block):
                return [edit]
        elif emptied and block.kind is not NodeKind.BODY:
            self.removed.add(block)
            return []
        if block.kind in (NodeKind.LIST, NodeKind.MAP):
            return layout.edit_items(text, block, added, self.removed)
        edits = [layout.removal(text, child) for child in gone]
        return [*edits, layout.add_statements(text, block, added, self.removed)] if added else edits

    def lay_out_statement(self, statement: Cursor, fields: list[str], loses_value: bool) -> list[TextEdit]:
        edits = [layout.new_metadata(self.text, statement, fields)] if fields else []
        name, value = statement.part(NodeKind.NAME), statement.value
        if loses_value and name and value and (fields or self.remaining(statement.fields)):
            return [TextEdit(name.end, value.end, ""), *edits]
        if loses_value:
            self.removed.add(statement)
        return edits


def _definition(child: AddChild) -> list[str]:
    """Return the lines of a new prim, indented with tabs."""
    lines = [f"def {child.type} {quote(child.name)}"]
    fields = [f"\tprepend apiSchemas = [{', '.join(map(quote, child.apis))}]"] if child.apis else []
    fields += [f"\tprepend references = {format_value(child.reference, 'asset')}"] if child.reference else []
    if fields:
        lines = [f"{lines[0]} (", *fields, ")"]
    properties = (
        f"\t{_declaration(type_name, uniform)} {name} = {format_value(value, type_name)}"
        for name, type_name, value, uniform in child.properties
    )
    return [*lines, "{", *properties, "}"]


def _declaration(type_name: str, uniform: bool) -> str:
    return f"uniform {type_name}" if uniform and type_name != "rel" else type_name


def _merged(edits: list[TextEdit]) -> list[TextEdit]:
    """Sort the edits, join those that share a start or overlap, and drop those inside text that goes anyway."""
    merged: list[TextEdit] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end > edit.start, -edit.end)):
        last = merged[-1] if merged else None
        if last is None or (edit.start >= last.end and edit.start > last.start):
            merged.append(edit)
        elif edit.end > last.end or last.start == last.end:
            merged[-1] = TextEdit(last.start, edit.end, last.text + edit.text)
    return merged
