"""Reads the data in `schemas/` and lays it over what the schema packages declare."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from newton_lsp.base.data import read_data
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import INSTANCE, Deprecation, MetadataField, Property, Range, Schema, Sentinel
from newton_lsp.catalog.units import parse_unit
from newton_lsp.syntax.changes import Value

Facts: TypeAlias = Mapping[str, Any]

_SHARED_KEYS = ("unread", "bare", "consequence")
_INTERVAL = re.compile(r"([\[(])\s*([-+\w.]+)\s*,\s*([-+\w.]+)\s*([\])])")
_FALLBACK_MEANINGS = {-math.inf: "the engine's default", math.inf: "no limit"}


def schema_facts() -> dict[str, Facts]:
    files = ["usd", *(file for engine in Engine for file in engine.table.schema_files)]
    return {name: facts for file in files for name, facts in read_data(file).items()}


def property_facts(facts: Facts) -> dict[str, Facts]:
    """Return the `properties` table of a schema, with `*` spelled as USD spells an instance name."""
    return {name.replace("*", INSTANCE): entry for name, entry in facts.get("properties", {}).items()}


def parse_range(text: str) -> Range | None:
    """Parse an interval such as `[0, inf)` at the start of the text."""
    match = _INTERVAL.match(text)
    if match is None:
        return None
    try:
        return Range(float(match[2]), float(match[3]), match[1] == "(", match[4] == ")")
    except ValueError:
        return None


def undeclared_schema(name: str, facts: Facts, bases: tuple[str, ...]) -> Schema:
    """Build a schema that an engine knows, or once knew, and that is not registered with USD."""
    is_api = name.endswith("API")
    return Schema(
        name,
        is_api,
        properties={},
        doc=facts.get("doc", ""),
        concrete=not is_api and not facts.get("abstract", False),
        multiple=any(INSTANCE in each for each in property_facts(facts)),
        bases=bases,
        includes=tuple(facts.get("includes", ())),
        physics=True,
        engine=Engine(facts["known_to"]),
    )


def enrich_schema(schema: Schema, facts: Facts) -> Schema:
    """Return the schema with our facts added to it and to the properties that it declares itself."""
    entries = {name: _in_force(entry, schema) for name, entry in property_facts(facts).items()}
    added = {name: _declare(name, schema.name, entry) for name, entry in entries.items() if "type" in entry}
    shared = {key: facts[key] for key in _SHARED_KEYS if key in facts}
    if "known_to" in facts and "deprecated" in facts:
        shared["deprecated"] = {}
    properties = {
        name: _enrich(prop, {**shared, **entries.get(name, {})}, _readers(schema, name))
        for name, prop in {**added, **schema.properties}.items()
    }
    by_joint = {joint: tuple(names) for joint, names in facts.get("instances", {}).items()}
    return replace(
        schema,
        properties=properties,
        applies_to=tuple(facts.get("applies_to", schema.applies_to)),
        instances=tuple(dict.fromkeys(name for names in by_joint.values() for name in names)) or schema.instances,
        joint_instances=by_joint,
        deprecation=_deprecation(facts),
        open=facts.get("open", False),
    )


def schemaless_properties(engine: Engine, entries: Mapping[str, Facts]) -> Iterator[Property]:
    for template, entry in entries.items():
        for axis in entry.get("axes", [""]):
            name = template.replace("*", axis)
            yield _enrich(_declare(name, "", entry), {"bare": True, **entry}, [engine])


def metadata_fields() -> dict[str, MetadataField]:
    return {
        name: MetadataField(
            name,
            entry["type"],
            entry["doc"],
            frozenset(entry["on"]),
            tuple(entry.get("tokens", ())),
            entry.get("list_op", False),
            entry.get("default"),
        )
        for name, entry in read_data("metadata").items()
    }


def _in_force(entry: Facts, declared: Schema) -> Facts:
    """Drop a `once_declared` deprecation from the entry while the installed package lacks the replacement."""
    deprecated = entry.get("deprecated", {})
    if deprecated.get("once_declared") and deprecated["use"] not in declared.properties:
        return {key: value for key, value in entry.items() if key != "deprecated"}
    return entry


def _readers(schema: Schema, name: str) -> Iterator[Engine]:
    """Yield the engines that read a property. Each reads UsdPhysics and its own schemas, unless its table differs."""
    name = name.replace(INSTANCE, "*")
    for engine in Engine:
        is_usual = schema.physics and schema.engine in (None, engine)
        is_read = is_usual or name in engine.imported_names or name in engine.table.reads.get(schema.name, ())
        if is_read and name not in engine.ignored_names:
            yield engine


def _declare(name: str, schema: str, entry: Facts) -> Property:
    type_name = entry["type"].removeprefix("uniform ")
    return Property(
        name,
        schema,
        type_name,
        uniform=type_name != entry["type"],
        default=_value(entry.get("default"), type_name),
        applies_to=tuple(entry.get("applies_to", ())),
    )


def _enrich(prop: Property, entry: Facts, readers: Iterable[Engine]) -> Property:
    valid = parse_range(entry["range"]) if "range" in entry else prop.range
    if valid and "multiple_of" in entry:
        valid = replace(valid, multiple_of=entry["multiple_of"])
    tokens = tuple(dict.fromkeys((*prop.tokens, *entry.get("tokens", ()))))
    blank = _blank(prop.type, tokens, valid) if prop.default is None else None
    return replace(
        prop,
        doc=entry.get("doc", prop.doc),
        tokens=tokens,
        range=valid,
        sentinels=_sentinels(prop.default, valid, entry),
        placeholder=_value(entry.get("placeholder", blank), prop.type),
        unit=parse_unit(entry["unit"]) if "unit" in entry else prop.unit,
        readers=frozenset() if entry.get("unread") else frozenset(readers),
        bare=entry.get("bare", False),
        deprecation=_deprecation(entry),
        consequence=entry.get("consequence", ""),
        other_consequences=tuple(entry.get("other_consequences", {}).items()),
    )


def _blank(type_name: str, tokens: tuple[str, ...], valid: Range | None) -> Value | None:
    """Return the plainest valid value for an attribute without a default. Arrays and targets have none."""
    number = 0 if valid is None or valid.holds(0) else 1
    if type_name in ("token", "string", "asset"):
        return tokens[0] if tokens else ""
    if type_name in ("float", "double", "half"):
        return float(number)
    if type_name in ("int", "uint", "int64", "uint64"):
        return number
    if vector := re.fullmatch(r"(?:float|double|int|point|vector|normal|color)([234])[fdh]?", type_name):
        return (number,) * int(vector[1])
    return False if type_name == "bool" else None


def _sentinels(default: Value | None, valid: Range | None, entry: Facts) -> tuple[Sentinel, ...]:
    """Return the listed sentinels. A fallback that is infinite or outside the range is one too."""
    meanings = {float(number): meaning for number, meaning in entry.get("sentinels", {}).items()}
    if valid and isinstance(default, int | float) and (math.isinf(default) or not valid.holds(default)):
        meanings.setdefault(default, _FALLBACK_MEANINGS.get(default, "the engine's default"))
    writable = entry.get("fallback_writable", True)
    return tuple(Sentinel(number, meaning, writable or number != default) for number, meaning in meanings.items())


def _deprecation(entry: Facts) -> Deprecation | None:
    if "deprecated" not in entry:
        return None
    details = entry["deprecated"]
    return Deprecation(
        details.get("use"), details.get("warns", False), details.get("on_material", False), details.get("since", "")
    )


def _value(written: Any, type_name: str) -> Value | None:
    """Convert a TOML value to a USD one. Lists become tuples, apart from the outer list of an array."""
    if not isinstance(written, list):
        scalar: Value | None = written
        return scalar
    items = [tuple(item) if isinstance(item, list) else item for item in written]
    return items if type_name.endswith("[]") else tuple(items)
