"""Which declaration an authored property answers to, and which rule speaks for its values."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Kind, Property
from newton_lsp.rules.registry import Rule, all_rules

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


def claimant(prop: Property, kind: Kind) -> Rule | None:
    return next((rule for rule in all_rules().values() if rule.claims and rule.claims(prop, kind)), None)
