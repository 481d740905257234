"""Extends a rename, a migration or a port to the other specs that have an opinion on the same property."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Fix, Site
from newton_lsp.base.proposals import Proposal, address_of
from newton_lsp.physics.target.porting import sources_of, translated
from newton_lsp.rules.reporting import tidy
from newton_lsp.stage.live_scene import LiveScene
from newton_lsp.stage.opinions import Opinion
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.sites import listed
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import ApplyApi, Change, Remove, Rename, SetValue
from newton_lsp.syntax.nodes import NodeKind
from newton_lsp.syntax.paths import steps_of


def further_changes(proposal: Proposal, scene: LiveScene) -> Iterator[tuple[str, Change]]:
    """Yield the changes that belong with the fix in this scene, each with its layer. Some it may have already."""
    # A change in a variant that this scene leaves out belongs to the prim too, if the fix also edits it outside.
    prims: dict[SpecKey, dict[Prim, None]] = {}
    for layer, change in proposal.changes:
        shown = scene.by_spec.get(SpecKey(layer, Site(layer, address_of(change)).owner), ())
        prims.setdefault(_without_variants(layer, change), {}).update(dict.fromkeys(shown))
    for layer, change in proposal.changes:
        site = Site(layer, address_of(change))
        for prim in prims.get(_without_variants(layer, change), ()):
            match change:
                case Rename(_, name):
                    for opinion in prim.opinions.get(site.property_name, ()):
                        if not _writes(scene, opinion.owner, name) or _renames(proposal.fix, name):
                            yield opinion.owner.layer, Rename(opinion.path, name)
                case SetValue(Address(_, Part.METADATA, "apiSchemas", str())):
                    yield from _renamed_entries(prim, change)
                case SetValue() if proposal.fix.ports:
                    yield from _ports(prim, proposal.fix.ports, change, scene)
                case Remove() if site.property_name == proposal.fix.migrates:
                    opinions = prim.opinions.get(site.property_name, ())
                    for opinion in opinions:
                        yield from _migration(proposal, opinion, scene, is_weakest=opinion is opinions[-1])


def with_change(proposal: Proposal, layer: str, change: Change) -> Proposal:
    fix = proposal.fix
    if layer == proposal.layer:
        return proposal._replace(fix=replace(fix, changes=(*fix.changes, change)))
    return proposal._replace(fix=replace(fix, elsewhere=(*fix.elsewhere, (layer, change))))


def _without_variants(layer: str, change: Change) -> SpecKey:
    steps = steps_of(address_of(change).path)
    return SpecKey(layer, "/" + "/".join(name for kind, name in steps if kind is NodeKind.PRIM))


def _writes(scene: LiveScene, spec: SpecKey, name: str) -> bool:
    return bool(scene.sdf_layers[spec.layer].GetPropertyAtPath(f"{spec.path}.{name}"))


def _renames(fix: Fix, name: str) -> bool:
    """Return whether the fix frees this name by renaming the property that has it."""
    return any(isinstance(change, Rename) and change.path.endswith(f".{name}") for change in fix.changes)


def _renamed_entries(prim: Prim, change: SetValue) -> Iterator[tuple[str, Change]]:
    """Yield the same change for each spec that applies the old API, or that deletes it."""
    for key in prim.specs:
        spec = prim.scene.sdf_layers[key.layer].GetPrimAtPath(key.path)
        if change.address.entry in (*listed(spec, "apiSchemas"), *spec.GetInfo("apiSchemas").deletedItems):
            yield key.layer, replace(change, address=change.address._replace(path=key.path))


def _migration(
    proposal: Proposal, opinion: Opinion, scene: LiveScene, is_weakest: bool
) -> Iterator[tuple[str, Change]]:
    """Yield the rule's own changes once more, for another opinion and with its value."""
    layer, path = opinion.owner
    template = proposal.fix.changes
    written = {Site("", each.address).property_name: each for each in template if isinstance(each, SetValue)}
    if is_weakest:  # The stronger specs get the API from this one.
        yield from ((layer, ApplyApi(path, each.api)) for each in template if isinstance(each, ApplyApi))
    is_one_value = [part for part, _, _ in opinion.values()] == [Part.VALUE]
    if is_one_value and (layer, Remove(Address(opinion.path))) not in proposal.changes:
        for name, change in written.items():
            if not _writes(scene, opinion.owner, name):
                yield layer, replace(change, address=Address(f"{path}.{name}", Part.VALUE), value=opinion.value)
        yield layer, Remove(Address(opinion.path))


def _ports(prim: Prim, source: str, change: SetValue, scene: LiveScene) -> Iterator[tuple[str, Change]]:
    """Yield the same change for each spec that gives the quantity a value of its own, with that value."""
    own = Site("", change.address).property_name
    by_spec: dict[SpecKey, Opinion] = {}
    for name in sources_of(prim, source, own):
        for opinion in prim.opinions.get(name, ()):
            if opinion.has_value and not _writes(scene, opinion.owner, own):
                by_spec.setdefault(opinion.owner, opinion)
    for (layer, path), opinion in by_spec.items():
        value = translated(prim, opinion.name, own, prim.get(opinion.name) if opinion.value is None else opinion.value)
        if value is not None:
            address = Address(f"{path}.{own}", Part.VALUE)
            yield layer, replace(change, address=address, value=tidy(value) if isinstance(value, float) else value)
