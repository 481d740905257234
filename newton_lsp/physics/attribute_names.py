"""Attributes that are written on a prim whose schemas do not declare them."""

from functools import lru_cache

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Kind, Property
from newton_lsp.stage.derived import Derived
from newton_lsp.stage.types import Scene


@Derived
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
