"""New prims, which an action puts inside or beside the prim that it is on, and the paths by which they name others."""

from collections.abc import Mapping, Sequence
from itertools import count

from newton_lsp.base.findings import Site
from newton_lsp.rules.fixes import as_written
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import AddChild, NewProperty, Value
from newton_lsp.syntax.paths import absolute

_NOT_IN_SCHEMAS = {"xformOp:translate": "double3", "xformOp:scale": "float3"}


def unused_name(parent: Prim, name: str) -> str:
    """Return the name, with a number if a child of the prim has it already."""
    taken = {child.name for child in parent.children}
    names = (f"{name}{number if number > 1 else ''}" for number in count(1))
    return next(each for each in names if each not in taken)


def new_child(
    parent: Prim, site: Site, type: str, name: str, values: Mapping[str, Value], apis: Sequence[str] = ()
) -> AddChild | None:
    """Return the change that defines a child, or None in an instance, where OpenUSD would ignore it."""
    if any(child.is_inside_instance for child in parent.children):
        return None
    declared = parent.scene.catalog.kind(type, tuple(apis)).properties
    properties = [
        NewProperty(key, declared[key].type, value, declared[key].uniform)
        if key in declared
        else NewProperty(key, _NOT_IN_SCHEMAS[key], value)
        for key, value in values.items()
    ]
    return AddChild(site.owner, type, name, tuple(apis), tuple(properties))


def parent_site(prim: Prim, site: Site) -> Site | None:
    """Return the site of the spec around the prim's, or None if a prim that is added there would not be its sibling."""
    parent, path = prim.parent, site.owner.removesuffix(prim.name).rstrip("/") or "/"
    if parent is None or path == site.owner:
        return None
    is_sibling = (site.layer, path) in parent.specs if parent.parent else path == "/"
    return Site(site.layer, Address(path)) if is_sibling else None


def own_path(site: Site) -> str:
    """Return the path by which the site's layer names the prim at the site. It is empty for the layer itself."""
    return "" if site.owner == "/" else absolute(".", site.owner)


def path_in_layer(other: Prim, prim: Prim, site: Site) -> str | None:
    """Return the path by which the layer of the prim's site names another prim, or None if it cannot name it."""
    return as_written(other.path, prim.path, own_path(site))
