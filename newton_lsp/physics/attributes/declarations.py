"""Finds the schema declaration behind an authored name, for rules, hover, hints and completion alike."""

import itertools
from functools import cache, lru_cache

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Kind, Property
from newton_lsp.stage.derived import per_scene
from newton_lsp.stage.types import Prim, Scene


def meanings(prim: Prim, name: str) -> tuple[Property, ...]:
    return declarations_on(prim.scene.catalog, prim.kind, name)


def declaration_on(catalog: Catalog, kind: Kind, name: str) -> Property | None:
    """Return the declaration that a name most likely stands for on such a prim, even if its API is not applied."""
    return next(iter(declarations_on(catalog, kind, name)), None)


@lru_cache(maxsize=16384)
def declarations_on(catalog: Catalog, kind: Kind, name: str) -> tuple[Property, ...]:
    """Return the prim's own declaration of a name, or else those of the physics schemas, the likeliest first."""
    if declared := kind.properties.get(name):
        return (declared,)
    if ":" not in name:  # A name without a namespace, such as `radius`, means nothing away from its own prim type.
        return ()

    def rank(prop: Property) -> tuple[bool, bool]:
        """Names that are read without their API come first, and then those of UsdPhysics."""
        schema = catalog.schemas.get(prop.schema.partition(":")[0])
        return not prop.bare, schema is None or schema.engine is not None

    props = sorted(catalog.declarations(name), key=rank)
    return tuple([prop for prop in props if catalog.fits(prop.schema, kind)] or props)


def is_physics(catalog: Catalog, prop: Property) -> bool:
    schema = catalog.schemas.get(prop.schema.partition(":")[0])
    return schema is None or schema.physics


_WITH_OWN_RULE = frozenset(
    {
        "NewtonJointAPI",
        "NewtonPointsDeformableSimAPI",
        "NewtonSDFCollisionAPI",
        "PhysicsCurvesDeformableSimAPI",
        "PhysicsSurfaceDeformableSimAPI",
        "PhysicsVolumeDeformableSimAPI",
        "PhysxContactReportAPI",
    }
)


@cache
def misfits(catalog: Catalog, kind: Kind) -> tuple[str, ...]:
    """Return the applied physics APIs that do not fit the prim's type. Engines read a typeless prim as an Xform."""
    as_read = kind if kind.type else catalog.kind("Xform", ())
    schemas = ((api, catalog.schemas.get(api.partition(":")[0])) for api in kind.applied if api in kind.schemas)
    return tuple(
        api
        for api, schema in schemas
        if schema and schema.physics and schema.name not in _WITH_OWN_RULE and not catalog.fits(api, as_read)
    )


def properties_of(prim: Prim, api: str) -> list[str]:
    """Return the authored properties of an applied API. `api` includes the instance name, if it has one."""
    declared = prim.kind.properties
    return [name for name in prim.opinions if name in declared and declared[name].schema == api]


@per_scene
def declared_to_newton(scene: Scene) -> frozenset[str]:
    """Return the custom attributes that a physics scene declares to Newton in their `customData`."""
    return frozenset(
        name
        for prim in scene.prims("PhysicsScene")
        for name, opinions in prim.opinions.items()
        if any({"assignment", "frequency"} <= opinion.custom_data.keys() for opinion in opinions)
    )


@lru_cache(maxsize=16384)
def unapplied_declarations(catalog: Catalog, kind: Kind, name: str) -> tuple[Property, ...]:
    """Return the declarations of a name that the prim lacks, those that fit it first; none if it is read anyway."""
    props = catalog.declarations(name) if ":" in name else ()
    if name.startswith("newton:") and catalog.is_open(kind):
        return ()
    for prop in props:
        fits = (
            catalog.fits(prop.schema, kind) if prop.schema else not prop.applies_to or kind.schemas & {*prop.applies_to}
        )
        # Deprecated names, and Newton's joint tuning on other prims, have rules of their own.
        if prop.deprecation or (fits and (prop.bare or not prop.schema)) or prop.schema == "NewtonJointAPI":
            return ()
    return tuple(sorted(props, key=lambda prop: not can_apply(catalog, kind, prop)))


def can_apply(catalog: Catalog, kind: Kind, prop: Property) -> bool:
    """Whether the API that declares a property is current, and could be applied to this kind of prim."""
    api, _, instance = prop.schema.partition(":")
    schema = catalog.schemas.get(api)
    if not schema or not schema.is_api or schema.deprecation or not catalog.fits(api, kind):
        return False
    return not schema.instances or instance in catalog.instances_for(api, kind)


def bears_on_physics(prim: Prim) -> bool:
    """Whether the prim has physics, or may place one that has. A light, a shader or a visual does not."""
    schemas = prim.scene.catalog.schemas
    return any(
        not each.complete or any(schemas[name].physics for name in each.kind.schemas if name in schemas)
        for each in itertools.chain([prim], prim.descendants())
    )
