"""The catalog: every schema, and the questions that rules and the editor ask about them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from newton_lsp.catalog.entries import INSTANCE, Kind, MetadataField, Property, Schema
from newton_lsp.catalog.facts import metadata_fields


@dataclass(frozen=True, eq=False, repr=False)
class Catalog:
    schemas: Mapping[str, Schema]
    declarers: Mapping[str, tuple[str, ...]]
    """The physics schemas that have each property name or template, so that a look-up builds only those."""
    schemaless: Mapping[str, Property]
    """The names that an engine reads although no schema has them."""
    open_prefixes: tuple[str, ...]
    _kinds: dict[tuple[str, tuple[str, ...]], Kind] = field(default_factory=dict)
    _declarations: dict[str, tuple[Property, ...]] = field(default_factory=dict)

    @cached_property
    def metadata(self) -> Mapping[str, MetadataField]:
        return metadata_fields()

    def kind(self, type_name: str, applied: tuple[str, ...]) -> Kind:
        """Return the schemas and properties of a prim with this type and these APIs. Unknown names add no property."""
        key = (type_name, applied)
        if key not in self._kinds:
            self._kinds[key] = self._build_kind(type_name, applied)
        return self._kinds[key]

    def declarations(self, property_name: str) -> tuple[Property, ...]:
        """Return every physics declaration of the name, on any prim. A template matches with any instance name."""
        if property_name not in self._declarations:
            self._declarations[property_name] = tuple(self._find_declarations(property_name))
        return self._declarations[property_name]

    def physics_names(self) -> Collection[str]:
        """Return all physics property names, with templates expanded over the known instances."""
        return self._physics_names

    def is_open_name(self, name: str) -> bool:
        """Whether the name is in a namespace where a Newton solver registers attributes of its own."""
        return name.startswith(self.open_prefixes)

    def is_open(self, kind: Kind) -> bool:
        """Whether any `newton:` name may be read on such a prim: an actuator or a power supply."""
        return any(self.schemas[name].open for name in kind.schemas if name in self.schemas)

    def fits(self, api: str, kind: Kind) -> bool:
        """Whether the API, with or without its instance name, is meant for the prim's type. An unknown one fits."""
        schema = self.schemas.get(api.partition(":")[0])
        return schema is None or not schema.applies_to or not kind.schemas.isdisjoint(schema.applies_to)

    def instances_for(self, api: str, kind: Kind) -> tuple[str, ...]:
        """Return the instances that are read on this joint type. For any other prim, return all that the API has."""
        schema = self.schemas.get(api.partition(":")[0])
        if schema is None:
            return ()
        if schema.joint_instances and "PhysicsJoint" in kind.schemas:
            return schema.joint_instances.get(kind.type, ())
        return schema.instances

    def _build_kind(self, type_name: str, applied: tuple[str, ...]) -> Kind:
        names = {type_name} - {""}
        properties: dict[str, Property] = {}
        built_in: tuple[str, ...] = ()
        typed = self.schemas.get(type_name)
        if typed and not typed.is_api:
            names.update(typed.bases)
            properties.update(typed.properties)
            built_in = typed.includes
        elif typed:
            names.clear()
        for entry in self._expand((*built_in, *applied), set()):
            api, _, instance = entry.partition(":")
            schema = self.schemas.get(api)
            # USD ignores a type listed as an API, and an entry with an instance name too many or too few.
            if schema and (not schema.is_api or schema.multiple != bool(instance)):
                continue
            names.update((entry, api))
            for template in schema.properties.values() if schema else ():
                prop = self._instantiate(template, instance)
                properties.setdefault(prop.name, prop)
        return Kind(type_name, applied, frozenset(names), properties)

    def _expand(self, entries: Iterable[str], seen: set[str]) -> Iterator[str]:
        """Yield each API and then those that it includes, strongest first, as USD composes them."""
        for entry in entries:
            if entry in seen:
                continue
            seen.add(entry)
            yield entry
            api, _, instance = entry.partition(":")
            schema = self.schemas.get(api)
            if schema and schema.is_api and schema.multiple == bool(instance):
                yield from self._expand((each.replace(INSTANCE, instance) for each in schema.includes), seen)

    def _instantiate(self, template: Property, instance: str) -> Property:
        if not instance:
            return template
        entry = f"{template.schema}:{instance}"
        readers = frozenset(engine for engine in template.readers if entry not in engine.table.ignored_instances)
        return replace(template, name=template.name.replace(INSTANCE, instance), schema=entry, readers=readers)

    def _find_declarations(self, name: str) -> Iterator[Property]:
        yield from self._declared_as(name)
        namespace = name.partition(":")[0]
        for prefix, suffix in self._templates.get(namespace, ()):
            instance = name[len(prefix) : len(name) - len(suffix)]
            if instance and name == prefix + instance + suffix:
                yield from (self._instantiate(prop, instance) for prop in self._declared_as(prefix + INSTANCE + suffix))
        if name in self.schemaless:
            yield self.schemaless[name]

    def _declared_as(self, name: str) -> Iterator[Property]:
        for schema in self.declarers.get(name, ()):
            prop = self.schemas[schema].properties[name]
            if prop.schema == schema:
                yield prop

    @cached_property
    def _templates(self) -> Mapping[str, list[tuple[str, str]]]:
        by_namespace: dict[str, list[tuple[str, str]]] = {}
        for name in self.declarers:
            prefix, found, suffix = name.partition(INSTANCE)
            if found:
                by_namespace.setdefault(prefix.partition(":")[0], []).append((prefix, suffix))
        return by_namespace

    @cached_property
    def _physics_names(self) -> frozenset[str]:
        names = set(self.schemaless)
        for name, schemas in self.declarers.items():
            if INSTANCE in name:
                names.update(name.replace(INSTANCE, each) for api in schemas for each in self.schemas[api].instances)
            else:
                names.add(name)
        return frozenset(names)
