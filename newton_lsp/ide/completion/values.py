"""Completion of tokens, booleans and sentinels."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from newton_lsp.catalog.entries import Property
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.completion.items import Candidate, Category, Offer
from newton_lsp.ide.completion.templates import Template
from newton_lsp.ide.reference import meaning_of, spelled
from newton_lsp.physics.attributes.declarations import declaration_on
from newton_lsp.syntax.changes import Value
from newton_lsp.syntax.literals import format_value, quote
from newton_lsp.syntax.tree import PROPERTIES, NodeKind


def attribute_values(context: Context) -> Offer:
    assert context.owner
    statement = context.statement
    prop = declaration_on(context.snapshot.catalog, context.owner.kind, statement.name)
    if statement.type_name == "bool":
        return Offer(booleans(context, prop.default if prop else None))
    if statement.name == "xformOpOrder":
        siblings = (each.name for each in context.owner.cursor.statements if each.kind in PROPERTIES)
        operations = dict.fromkeys(name for name in siblings if name.startswith("xformOp:"))
        return Offer(strings(context, operations, listed=True))
    if prop is None:
        return Offer(())
    if prop.tokens:
        return Offer(strings(context, prop.tokens, prop.default, listed=statement.type_name.endswith("[]")))
    whole = not context.opener and context.node.enclosing({NodeKind.TUPLE, NodeKind.LIST}) is None
    return Offer(_numbers(prop) if whole else ())


def booleans(context: Context, default: Value | None) -> Iterator[Candidate]:
    if context.opener:
        return
    for value in (True, False):
        text = format_value(value, "bool")
        yield Candidate(text, Category.VALUE, (text,), note="default" if value is default else "")


def strings(
    context: Context, names: Iterable[str], default: Value | None = None, listed: bool = False
) -> Iterator[Candidate]:
    """Yield the names as quoted strings. With `listed` they are items of a list, and those in it are left out."""
    if context.opener not in ("", '"', "'"):
        return
    taken = context.listed if listed else set()
    for name in names:
        if name and name not in taken:
            template = quoted(context, (quote(name)[1:-1],), listed)
            yield Candidate(name, Category.VALUE, template, note="default" if name == default else "")


def quoted(context: Context, contents: Template, listed: bool = False, marks: str = '""') -> Template:
    """Return the contents with the delimiters that are not typed yet, and in brackets if they must be `listed`."""
    if context.opener:
        return *contents, context.closer
    literal = marks[0], *contents, marks[1]
    return ("[", *literal, "]") if listed and not context.in_list else literal


def _numbers(prop: Property) -> Iterator[Candidate]:
    """Return the default and the sentinels that may be written."""
    notes: dict[str, str] = {}
    if prop.default is not None and prop.initial == prop.default and prop.default not in ("", []):
        meaning = meaning_of(prop, prop.default)
        notes[spelled(prop.default, prop)] = f"default: {meaning}" if meaning else "default"
    if not isinstance(prop.initial, tuple) and not prop.type.endswith("[]"):
        for sentinel in prop.sentinels:
            if sentinel.writable:
                notes.setdefault(spelled(sentinel.value, prop), sentinel.meaning)
    return (Candidate(text, Category.VALUE, (text,), note, note=note) for text, note in notes.items())
