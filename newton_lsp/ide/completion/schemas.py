"""The APIs that suit a prim, and the completion of API names and prim types."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from newton_lsp.catalog import entries
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Engine, Schema
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.completion.items import Candidate, Category, Offer
from newton_lsp.ide.completion.templates import Slot, Template
from newton_lsp.ide.completion.values import quoted
from newton_lsp.ide.prims import target_engines
from newton_lsp.ide.reference import Topic
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.syntax.tree import Kind

_COMMON_TYPES = ("Xform", "Scope", "Mesh", "Cube", "Sphere", "Capsule", "Cylinder", "Cone", "Plane", "Material")
_NOT_APPLIED = frozenset({"APISchemaBase", "ClipsAPI", "ConnectableAPI", "ModelAPI", "PrimvarsAPI", "XformCommonAPI"})
"""Interfaces of USD's C++ that are no entries of `apiSchemas`."""


class Target(NamedTuple):
    """What the asset is for, as far as that changes the candidates."""

    engines: tuple[Engine, ...]
    physx_version: str

    @staticmethod
    def of(snapshot: Snapshot) -> "Target":
        return Target(tuple(target_engines(snapshot)), snapshot.settings.options.physx_version)


class Suited(NamedTuple):
    entry: str
    """With its instance name, unless that is the user's to choose."""
    schema: Schema
    rank: int


@lru_cache(maxsize=64)
def suited_apis(catalog: Catalog, kind: entries.Kind, target: Target) -> list[Suited]:
    """The APIs that such a prim could take, the likeliest first. Any suits a prim whose type is not known."""
    suited = []
    for schema in catalog.schemas.values():
        if not schema.is_api or not _is_current(schema, target):
            continue
        demands = _demands(catalog, schema)
        if kind.type in catalog.schemas and any(kind.schemas.isdisjoint(types) for types in demands):
            continue
        foreign = schema.engine is not None and schema.engine not in target.engines
        rank = 4 if not schema.physics else 3 if not demands else 2 if foreign else 1
        suited += [Suited(entry, schema, rank) for entry in _entries(catalog, schema, kind)]
    return sorted(suited, key=lambda each: (each.rank, each.schema.engine is not None))


def api_names(context: Context) -> Offer:
    assert context.owner
    catalog, kind = context.snapshot.catalog, context.owner.kind
    if context.statement.operation in ("delete", "reorder"):
        applied = context.owner.facts.apis if context.owner.facts else ()
        return Offer(
            Candidate(api, Category.API, _entry(context, api), topic=Topic("schema", api))
            for api in applied
            if api not in context.listed
        )
    # Cached by type alone, since the list that is being typed makes a new kind with every key.
    suited = suited_apis(catalog, catalog.kind(kind.type, ()), Target.of(context.snapshot))
    return Offer(
        Candidate(
            entry,
            Category.API,
            _entry(context, entry, Slot("name") if schema.multiple and entry == schema.name else None),
            _summary(schema),
            rank,
            topic=Topic("schema", entry),
        )
        for entry, schema, rank in suited
        if entry not in kind.applied
    )


def prim_types(context: Context) -> Offer:
    rest: Template = ()
    if context.ends_statement and context.statement.part(Kind.NAME) is None:
        rest = (' "', Slot("name"), '"\n{\n\t', Slot(), "\n}")
    target = Target.of(context.snapshot)
    return Offer(
        Candidate(name, Category.TYPE, (name, *rest), _summary(schema), _type_rank(schema), topic=Topic("schema", name))
        for name, schema in context.snapshot.catalog.schemas.items()
        if schema.concrete and _is_current(schema, target)
    )


def _type_rank(schema: Schema) -> int:
    return 0 if schema.name in _COMMON_TYPES else 3 if not schema.physics else 2 if schema.engine else 1


def _is_current(schema: Schema, target: Target) -> bool:
    dropped = schema.name == "PhysxJointAPI" and target.physx_version != "0.6"
    return not (schema.deprecation or dropped or schema.name in _NOT_APPLIED)


def _demands(catalog: Catalog, schema: Schema) -> list[tuple[str, ...]]:
    """For the API and each that it includes, the types of which the prim must be one."""
    family = [schema, *(catalog.schemas[api.partition(":")[0]] for api in schema.includes)]
    # USD lets a material API go on any prim, but engines look for it on a Material.
    usual = ("Material",) if schema.physics and schema.name.endswith("MaterialAPI") else ()
    return [types for types in (usual, *(each.applies_to for each in family)) if types]


def _entries(catalog: Catalog, schema: Schema, kind: entries.Kind) -> Iterator[str]:
    if schema.multiple and schema.instances:
        yield from (f"{schema.name}:{instance}" for instance in catalog.instances_for(schema.name, kind))
    else:
        yield schema.name


def _entry(context: Context, api: str, instance: Slot | None = None) -> Template:
    return quoted(context, (api, ":", instance) if instance else (api,), listed=True)


def _summary(schema: Schema) -> str:
    """The first sentence of the documentation."""
    return schema.doc.partition("\n")[0].partition(". ")[0].replace("`", "").rstrip(".")
