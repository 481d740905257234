"""What the catalog says about a property, a schema or a metadata field, whatever the stage."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import INSTANCE, Deprecation, MetadataField, Property, Range, Schema
from newton_lsp.catalog.wording import describe_range
from newton_lsp.ide.markup import Block, Bullets, Code, Line, Paragraph, Strong, UsdaBlock, code_list, prose
from newton_lsp.rules.reporting import join
from newton_lsp.syntax.changes import Value
from newton_lsp.syntax.literals import format_value

_MOST_PARAGRAPHS = 6


class Topic(NamedTuple):
    """Names a piece of documentation, so that a completion can do without it until it is selected."""

    subject: str
    """One of "property", "schema" and "field"."""
    name: str
    schema: str = ""


def documentation(catalog: Catalog, topic: Topic) -> list[Block]:
    """Return the documentation of a topic, which is empty if the catalog does not have it."""
    if topic.subject == "field":
        return prose(catalog.metadata[topic.name].doc) if topic.name in catalog.metadata else []
    if topic.subject == "schema":
        return describe_schema(catalog, topic.name)
    schema = catalog.schemas.get(topic.schema.partition(":")[0])
    kind = catalog.kind("", (topic.schema,)) if schema and schema.is_api else catalog.kind(topic.schema, ())
    return describe_property(kind.properties[topic.name], None) if topic.name in kind.properties else []


def declaration(prop: Property) -> str:
    return f"uniform {prop.type} {prop.name}" if prop.uniform else f"{prop.type} {prop.name}"


def spelled(value: Value, prop: Property) -> str:
    """Spell a value as USDA text of the property's type."""
    return format_value(value, prop.type)


def default_of(prop: Property) -> str | None:
    """Spell the default, with its meaning if it is a sentinel."""
    if prop.default is None:
        return None
    meaning = meaning_of(prop, prop.default)
    return spelled(prop.default, prop) + (f" ({meaning})" if meaning else "")


def meaning_of(prop: Property, value: Value | None) -> str | None:
    """Return what a sentinel value stands for. A vector is a sentinel when all its components are the same one."""
    numbers = set(value) if isinstance(value, tuple) else {value} if isinstance(value, int | float) else set()
    number = numbers.pop() if len(numbers) == 1 else None
    sentinel = prop.sentinel(number) if isinstance(number, int | float) else None
    return sentinel.meaning if sentinel else None


def is_bounded(valid: Range | None) -> bool:
    """Whether a range says more than that the value is a number."""
    return valid is not None and (valid.low, valid.high, valid.multiple_of) != (Range().low, Range().high, None)


def describe_property(prop: Property, unit: str | None) -> list[Block]:
    return [*_deprecation(prop.deprecation), *_summary(prop.doc), Bullets(list(_property_facts(prop, unit)))]


def describe_schema(catalog: Catalog, entry: str) -> list[Block]:
    """Describe a type, or an API with or without its instance name."""
    name, _, instance = entry.partition(":")
    if (schema := catalog.schemas.get(name)) is None:
        return []
    own = [prop for prop in schema.properties.values() if not prop.deprecation and _is_own(catalog, schema, prop)]
    lines = [_default_line(prop).replace(INSTANCE, instance or "<instance>") for prop in own]
    facts = Bullets(list(_schema_facts(schema, instance or "<instance>")))
    return [*_deprecation(schema.deprecation), *_summary(schema.doc), facts, *([UsdaBlock(lines)] if lines else [])]


def describe_field(field: MetadataField) -> list[Block]:
    facts: list[Line] = [["Values: ", *code_list(field.tokens)]] if field.tokens else []
    if field.default is not None:
        facts.append(["Default: ", Code(format_value(field.default, field.type))])
    return [*prose(field.doc), Bullets(facts)]


def _summary(doc: str) -> list[Block]:
    return prose(doc)[:_MOST_PARAGRAPHS]


def _is_own(catalog: Catalog, schema: Schema, prop: Property) -> bool:
    """Whether a schema's page lists the property. Inherited physics is listed, but not visibility and the like."""
    return prop.schema == schema.name or (schema.physics and catalog.schemas[prop.schema].physics)


def _default_line(prop: Property) -> str:
    return declaration(prop) + ("" if prop.default is None else f" = {spelled(prop.default, prop)}")


def _deprecation(deprecation: Deprecation | None) -> list[Block]:
    if deprecation is None:
        return []
    if deprecation.replacement is None:
        return [Paragraph([Strong("Deprecated.")])]
    where = " on the bound physics material." if deprecation.on_material else "."
    return [Paragraph([Strong("Deprecated."), " Use ", Code(deprecation.replacement), where])]


def _property_facts(prop: Property, unit: str | None) -> Iterator[Line]:
    if prop.default is not None:
        yield ["Default: ", Code(spelled(prop.default, prop))]
    if unit:
        yield [f"Unit: {unit}"]
    if prop.range and is_bounded(prop.range):
        yield [f"Range: {describe_range(prop.range)}"]
    if prop.tokens:
        yield ["Values: ", *code_list(prop.tokens)]
    for sentinel in prop.sentinels:
        caveat = "" if sentinel.writable else " (do not write it; leave the line out)"
        yield [Code(format_value(sentinel.value, "double")), f": {sentinel.meaning}{caveat}"]
    if prop.readers:
        readers = join([engine.label for engine in sorted(prop.readers)], "and")
        others = join([engine.label for engine in Engine if engine not in prop.readers], "or")
        yield [f"Read by {readers}, not by {others}" if others else f"Read by {readers}"]
    yield ["Declared by ", Code(prop.schema)] if prop.schema else ["Declared by no schema"]


def _schema_facts(schema: Schema, instance: str) -> Iterator[Line]:
    if schema.applies_to:
        yield ["Applies to ", *code_list(schema.applies_to)]
    if schema.bases[:1] not in ((), ("Typed",)):
        yield ["A kind of ", Code(schema.bases[0])]
    if schema.includes:
        yield ["Includes ", *code_list(api.replace(INSTANCE, instance) for api in schema.includes)]
    if schema.instances:
        yield ["Instances: ", *code_list(schema.instances)]
