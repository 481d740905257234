"""Which declaration an authored property answers to, and which rule speaks for its values."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Kind, Property

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim


def meanings(prim: Prim, name: str) -> tuple[Property, ...]:
    """The prim's own declaration of a name, else that of each physics schema that fits. Empty for an unknown name."""
    return _meanings(prim.scene.catalog, prim.kind, name)


@lru_cache(maxsize=16384)
def _meanings(catalog: Catalog, kind: Kind, name: str) -> tuple[Property, ...]:
    if declared := kind.properties.get(name):
        return (declared,)
    # Names without a namespace, such as `radius`, mean nothing away from their own prim type.
    props = sorted(catalog.declarations(name), key=lambda prop: not prop.bare) if ":" in name else []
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
    """The applied physics APIs that do not fit the type. Engines take a prim without one as an Xform at the origin."""
    as_read = kind if kind.type else catalog.kind("Xform", ())
    schemas = ((api, catalog.schemas.get(api.partition(":")[0])) for api in kind.applied if api in kind.schemas)
    return tuple(
        api
        for api, schema in schemas
        if schema and schema.physics and schema.name not in _WITH_OWN_RULE and not catalog.fits(api, as_read)
    )


def properties_of(prim: Prim, api: str) -> list[str]:
    """The authored properties of an applied API, named with its instance if it has one."""
    declared = prim.kind.properties
    return [name for name in prim.opinions if name in declared and declared[name].schema == api]
