"""What the layers write and composition leaves out without an error: variants, opinions under an instance, APIs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from newton_lsp.base.findings import Site
from newton_lsp.stage.doubt import Doubt
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.sites import is_over, listed, prim_specs, spec_arcs, specs_from
from newton_lsp.stage.types import Prim, Scene
from newton_lsp.syntax.address import Address, Part


class VariantSet(NamedTuple):
    """A variant set that a prim defines, or selects a variant of."""

    name: str
    variants: dict[str, list[SpecKey]]
    """The specs of each variant. It is empty if the prim only has a selection."""
    is_listed: bool
    """Whether `variantSets` names it, without which OpenUSD does not look at it."""
    selection: str | None
    site: Site
    """The strongest selection, or else the set itself."""


class Contents(NamedTuple):
    """What some specs write, taken together."""

    schemas: set[str]
    properties: set[str]
    defines_prims: bool
    bodies: set[str]
    """The names of the prims that they make rigid bodies."""


class Replacement(NamedTuple):
    """An explicit `apiSchemas` list, which discards the lists of the weaker specs."""

    site: Site
    entries: list[str]
    weaker: dict[str, Site]


def variant_sets(prim: Prim) -> list[VariantSet]:
    if not prim.has_variant_sets and not prim.usd.HasAuthoredMetadata("variantSelection"):
        return []
    prim.scene.cache.note_list()  # An edit inside an unselected variant changes no prim.
    variants: dict[str, dict[str, list[SpecKey]]] = {}
    defined_at: dict[str, Site] = {}
    selected_at: dict[str, Site] = {}
    for key, spec in prim.sdf_specs():
        for name in spec.variantSelections.keys():  # noqa: SIM118  # Iterating over Sdf's proxy gives pairs.
            selected_at.setdefault(name, Site(key.layer, Address(key.path, Part.METADATA, "variants", name)))
        for name, group in spec.variantSets.items():
            defined_at.setdefault(name, Site(key.layer, Address(str(group.path))))
            for variant in group.variants.values():
                of_set = variants.setdefault(name, {})
                of_set.setdefault(variant.name, []).append(SpecKey(key.layer, str(variant.path)))
    composed = prim.usd.GetVariantSets()
    names, selections = composed.GetNames(), composed.GetAllVariantSelections()
    return [
        VariantSet(name, variants.get(name, {}), name in names, selections.get(name), site)
        for name, site in sorted((defined_at | selected_at).items())
    ]


def is_as_authored(scene: Scene) -> bool:
    """Whether the stage has the author's own selections, and none that the checker made to see another variant."""
    return bool(scene.stage.GetSessionLayer().empty)


def contents_of(scene: Scene, keys: Iterable[SpecKey]) -> Contents:
    """Return what is written in these specs and below them, and in all the layers that their arcs lead to."""
    scene.cache.note_list()
    specs, assets = [], []
    for key in keys:
        for spec in specs_from([scene.sdf_layers[key.layer].GetPrimAtPath(key.path)]):
            specs.append(spec)
            assets += [(key.layer, arc.asset) for arc in spec_arcs(key.layer, spec)]
    graph = scene.graph
    seen = set()
    for layer, asset in assets:
        link = graph.link(layer, asset)
        if link and link.layer in graph.layers and link.layer not in seen:
            seen.add(link.layer)
            specs += prim_specs(graph.layers[link.layer])
            assets += [(link.layer, more) for more in graph.links[link.layer]]
    return Contents(
        {name for spec in specs for name in (spec.typeName, *listed(spec, "apiSchemas")) if name},
        {prop.name for spec in specs for prop in spec.properties},
        not all(map(is_over, specs)),
        {spec.name for spec in specs if "PhysicsRigidBodyAPI" in listed(spec, "apiSchemas")},
    )


def ignored_children(prim: Prim) -> Iterator[tuple[SpecKey, SpecKey]]:
    """Yield each spec of an instance, paired with each child of it that the instance ignores."""
    if not prim.usd.IsInstance():
        return
    used = {key for child in prim.children for key in child.specs}
    for key, spec in prim.sdf_specs():
        children = (SpecKey(key.layer, str(child.path)) for child in spec.nameChildren)
        yield from ((key, child) for child in children if child not in used)


def can_end_instancing(prim: Prim, key: SpecKey) -> bool:
    """Whether `instanceable = false` in this spec of the prim would win."""
    stronger = prim.sdf_specs()[: prim.specs.index(key)]
    return not any(spec.HasInfo("instanceable") for _, spec in stronger)


def api_replacement(prim: Prim) -> Replacement | None:
    """Return the prim's strongest explicit `apiSchemas` list, if there are weaker specs for it to override."""
    if len(prim.specs) < 2:
        return None
    specs = prim.sdf_specs()
    for index, (key, spec) in enumerate(specs[:-1]):
        if spec.HasInfo("apiSchemas") and spec.GetInfo("apiSchemas").isExplicit:
            below = {(each.layer, each.path) for each, _ in specs[index + 1 :]}
            weaker = {entry: site for entry, site in prim.api_entries() if (site.layer, site.owner) in below}
            site = Site(key.layer, Address(key.path, Part.METADATA, "apiSchemas"))
            return Replacement(site, listed(spec, "apiSchemas"), weaker)
    return None


def undefined_ancestor(prim: Prim) -> Prim | None:
    """Return the `over` that keeps a `def` off the stage, if that lies in a complete prim and nothing defines it."""
    if prim.live or Doubt.COMPOSITION in prim.doubt or not prim.usd.HasDefiningSpecifier() or prim.usd.IsAbstract():
        return None
    if not prim.usd.IsActive():
        return None
    return next((above for above in prim.ancestors() if not above.live and _is_in_complete_prim(above)), None)


def _is_in_complete_prim(prim: Prim) -> bool:
    """Whether its parent is a complete prim. A root prim that is an `over` is a template, or part of an overlay."""
    return bool(prim.parent and prim.parent.parent and prim.parent.complete)
