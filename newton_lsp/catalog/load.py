"""Builds the catalog from USD's schema registry and our data, each schema when it is first asked for."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from pxr import Gf, Plug, Sdf, Tf, Usd

from newton_lsp.base.data import read_data
from newton_lsp.catalog import facts
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import INSTANCE, Property, Schema, Unit
from newton_lsp.catalog.plugins import register_schemas
from newton_lsp.catalog.units import axis_unit, parse_unit
from newton_lsp.syntax.changes import Value

_PHYSICS_PLUGINS = {"usdPhysics": None} | {plugin: engine for engine in Engine for plugin in engine.table.plugins}
_CUT_SHORT = re.compile(r"[\s,(]+(?:\w\.){2,}$")
"""USD's generator ends a brief at the first full stop, even that of "e.g."."""
_FACT_LINE = re.compile(r"^[ \t]*(Range|Units):[ \t]*(.*)$", re.MULTILINE)
_WRAPPED_LINE = re.compile(r"(?<=\S)\n(?![\n*-]|\d\.)")


@cache
def load_catalog() -> Catalog:
    register_schemas()
    schemas = _Schemas(facts.schema_facts())
    files = {engine: read_data(engine.table.schemaless_file) for engine in Engine if engine.table.schemaless_file}
    schemaless = (prop for engine in files for prop in facts.schemaless_properties(engine, files[engine]["properties"]))
    open_prefixes = tuple(prefix for file in files.values() for prefix in file["open_prefixes"])
    return Catalog(schemas, schemas.declarers(), {prop.name: prop for prop in schemaless}, open_prefixes)


class _Schemas(Mapping[str, Schema]):
    """Every schema by name. It pickles as a plain dictionary."""

    def __init__(self, schema_facts: Mapping[str, facts.Facts]) -> None:
        self._facts = schema_facts
        self._registry = Usd.SchemaRegistry()
        infos = map(self._registry.FindSchemaInfo, Tf.Type.FindByName("UsdSchemaBase").GetAllDerivedTypes())
        self._infos = {info.identifier: info for info in infos if info}
        undeclared = (name for name, entry in schema_facts.items() if "known_to" in entry)
        self._built: dict[str, Schema | None] = dict.fromkeys(sorted({*self._infos, *undeclared}))

    def __getitem__(self, name: str) -> Schema:
        schema = self._built[name]
        if schema is None:
            schema = self._built[name] = self._build(name)
        return schema

    def __contains__(self, name: object) -> bool:
        return name in self._built

    def __iter__(self) -> Iterator[str]:
        return iter(self._built)

    def __len__(self) -> int:
        return len(self._built)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)

    def declarers(self) -> dict[str, tuple[str, ...]]:
        found: dict[str, tuple[str, ...]] = {}
        for schema in self:
            if schema in self._infos and _plugin(self._infos[schema]).name not in _PHYSICS_PLUGINS:
                continue
            added = [
                name for name, entry in facts.property_facts(self._facts.get(schema, {})).items() if "type" in entry
            ]
            for name in dict.fromkeys((*self._own_names(schema), *added)):
                found[name] = (*found.get(name, ()), schema)
        return found

    def _own_names(self, name: str) -> list[str]:
        """Return the properties that a registered schema declares and its base does not."""
        if name not in self._infos:
            return []
        inherited = {each for base in self._bases(name)[:1] for each in self._spec_names(base)}
        return [each for each in self._spec_names(name) if each not in inherited]

    def _spec(self, name: str) -> Any:
        # Not the prim definition, which lists the properties of included APIs among the schema's own.
        layer = _schema_layer(_plugin(self._infos[name]).resourcePath)
        return layer and layer.GetPrimAtPath(f"/{name}")

    def _spec_names(self, name: str) -> list[str]:
        spec = self._spec(name)
        return list(spec.properties.keys()) if spec else []

    def _bases(self, name: str) -> tuple[str, ...]:
        if name not in self._infos:
            base = self._facts[name].get("base")
            return (base, *self._bases(base)) if base else ()
        if not self._registry.IsTyped(self._infos[name].type):
            return ()
        infos = map(self._registry.FindSchemaInfo, self._infos[name].type.GetAllAncestorTypes()[1:])
        return tuple(info.identifier for info in infos if info and info.identifier in self._infos)

    def _build(self, name: str) -> Schema:
        entry = self._facts.get(name, {})
        declared = (
            self._declared(name) if name in self._infos else facts.undeclared_schema(name, entry, self._bases(name))
        )
        schema = facts.enrich_schema(declared, entry)
        if not schema.bases:
            return schema
        base = self[schema.bases[0]]
        own = {
            key: prop
            for key, prop in schema.properties.items()
            if key not in base.properties or _declaration(prop) != _declaration(base.properties[key])
        }
        return replace(schema, properties={**base.properties, **own}, open=schema.open or base.open)

    def _declared(self, name: str) -> Schema:
        info, spec = self._infos[name], self._spec(name)
        plugin = _plugin(info)
        instances = plugin.GetMetadataForType(info.type).get("apiSchemaAllowedInstanceNames", ())
        return Schema(
            name,
            is_api=not self._registry.IsTyped(info.type),
            properties={each.name: _property(each, name) for each in self._property_specs(name)},
            doc=_unwrap(_doc(spec)) if spec else "",
            concrete=info.kind == Usd.SchemaKind.ConcreteTyped,
            multiple=info.kind == Usd.SchemaKind.MultipleApplyAPI,
            bases=self._bases(name),
            includes=self._includes(name),
            applies_to=tuple(map(self._schema_name, self._registry.GetAPISchemaCanOnlyApplyToTypeNames(name))),
            instances=tuple(instances),
            physics=plugin.name in _PHYSICS_PLUGINS,
            engine=_PHYSICS_PLUGINS.get(plugin.name),
        )

    def _definition(self, name: str) -> Any:
        return self._registry.FindConcretePrimDefinition(name) or self._registry.FindAppliedAPIPrimDefinition(name)

    def _property_specs(self, name: str) -> Iterator[Any]:
        """Yield the spec of each property. The prim definition's is preferred, because it has overrides merged in."""
        definition, spec = self._definition(name), self._spec(name)
        for declared in spec.properties if spec else ():
            yield (definition and definition.GetSchemaPropertySpec(declared.name)) or declared

    def _includes(self, name: str) -> tuple[str, ...]:
        definition = self._definition(name)
        entries = definition.GetAppliedAPISchemas() if definition else ()
        return tuple(entry for entry in entries if entry not in (name, f"{name}:{INSTANCE}"))

    def _schema_name(self, type_name: str) -> str:
        """Plugins name a schema by its identifier or by its C++ class."""
        return self._registry.GetSchemaTypeName(self._registry.GetTypeFromName(type_name)) or type_name


def _declaration(prop: Property) -> tuple[object, ...]:
    """Return the parts of a declaration that a subtype can change."""
    return prop.type, prop.uniform, prop.default, prop.tokens


def _plugin(info: Any) -> Any:
    return Plug.Registry().GetPluginForType(info.type)


@cache
def _schema_layer(resource_path: str) -> Any:
    return Sdf.Layer.FindOrOpen(f"{resource_path}/generatedSchema.usda")


def _property(spec: Any, schema: str) -> Property:
    doc = _doc(spec)
    if isinstance(spec, Sdf.RelationshipSpec):
        return Property(spec.name, schema, "rel", doc=_unwrap(doc))
    lines = dict(_FACT_LINE.findall(doc))
    type_name = str(spec.typeName)
    return Property(
        spec.name,
        schema,
        type_name,
        uniform=spec.variability == Sdf.VariabilityUniform,
        default=None if spec.default is None else _plain(spec.default, type_name.endswith("[]")),
        tokens=tuple(spec.allowedTokens),
        doc=_unwrap(_FACT_LINE.sub("", doc)),
        range=facts.parse_range(lines.get("Range", "")),
        unit=parse_unit(lines["Units"]) if "Units" in lines else _physx_unit(schema, spec.name),
    )


def _doc(spec: Any) -> str:
    return str(spec.documentation or _CUT_SHORT.sub(".", spec.customData.get("userDocBrief", "")))


def _unwrap(doc: str) -> str:
    """Join wrapped lines, so that each paragraph or list item is one line."""
    lines = "\n".join(" ".join(line.split()) for line in doc.splitlines())
    return re.sub(r"\n{3,}", "\n\n", _WRAPPED_LINE.sub(" ", lines)).strip()


def _plain(value: Any, is_array: bool = False) -> Value:
    if is_array:
        return [_plain(item) for item in value]
    if isinstance(value, float):
        return _shortest(value)
    if isinstance(value, bool | int | str):
        return value
    if isinstance(value, Sdf.AssetPath):
        return str(value.path)
    if isinstance(value, Gf.Quatf | Gf.Quatd | Gf.Quath):
        return tuple(map(_plain, (value.real, *value.imaginary)))
    if hasattr(value, "__len__"):
        return tuple(map(_plain, value))
    return float(value) if hasattr(value, "__float__") else str(value)


def _shortest(number: float) -> float:
    """Return the decimal that the schema's author wrote, such as 0.1 where USD gives 0.10000000149."""
    short = float(f"{number:.7g}")
    try:
        return short if struct.unpack("f", struct.pack("f", short))[0] == number else number
    except OverflowError:
        return number


@cache
def _physx_units() -> Mapping[str, Any]:
    try:
        from physx_usd_schemas.PhysicsSchemaTools.units_db import usd_db_schemas
    except ImportError:  # The table is not part of the package's public interface.
        return {}
    return dict(usd_db_schemas)


def _physx_unit(schema: str, name: str) -> Unit | None:
    entry = _physx_units().get(schema, {}).get("attributes", {}).get(name.rpartition(INSTANCE + ":")[2])
    if isinstance(entry, dict):
        # A spring can also act as an acceleration; the force form is the default.
        entry = entry.get("Force", entry)
    forms: list[Any] = [entry.get("angular"), entry.get("linear")] if isinstance(entry, dict) else [entry, entry]
    if not all(isinstance(form, tuple) for form in forms):
        return None
    angular, linear = (Unit(mass, length, time, degrees, radians) for mass, length, degrees, time, radians in forms)
    return axis_unit(angular, linear)
