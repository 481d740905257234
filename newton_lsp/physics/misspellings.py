"""What a prim was meant to have where a name is misspelt, so that rules report the name and not its consequences."""

from functools import lru_cache

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Kind
from newton_lsp.catalog.spelling import guess_schema, near_miss
from newton_lsp.stage.types import Prim


def is_misspelt(prim: Prim, name: str) -> bool:
    """Whether a property that is absent was probably written under a wrong name, which is reported as such."""
    declared, catalog = prim.kind.properties, prim.scene.catalog
    unknown = (each for each in prim.opinions if each not in declared and not catalog.declarations(each))
    return near_miss(name, unknown, 2 if ":" in name else 1) is not None


def meant_to_have(prim: Prim, *schemas: str) -> bool:
    """Whether the prim lacks one of these types or APIs only because a name is misspelt."""
    return not missed_schemas(prim.scene.catalog, prim.kind).isdisjoint(schemas)


@lru_cache(maxsize=4096)
def missed_schemas(catalog: Catalog, kind: Kind) -> frozenset[str]:
    """Return the types and APIs that a kind of prim lacks only because a name is misspelt."""

    def respelt(entry: str, is_api: bool) -> str:
        name, colon, instance = entry.partition(":")
        guess = guess_schema(catalog, name, is_api) if name and name not in catalog.schemas else None
        return guess.name + colon + instance if guess else entry

    meant = catalog.kind(respelt(kind.type, False), tuple(respelt(entry, True) for entry in kind.applied))
    return meant.schemas - kind.schemas
