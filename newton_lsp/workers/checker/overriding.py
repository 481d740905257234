"""Translates fixes into overrides: opinions in a stronger root layer that give the stage what the fixes would."""

from collections.abc import Iterator, Sequence
from typing import Any

from newton_lsp.base.findings import Site
from newton_lsp.base.proposals import Proposal, address_of
from newton_lsp.base.settings import Options
from newton_lsp.physics.attributes.blocks import is_misread_if_blocked
from newton_lsp.rules.schema.types import stores_alike
from newton_lsp.stage.dropped import api_replacement
from newton_lsp.stage.layers import LayerGraph
from newton_lsp.stage.live_scene import LiveScene
from newton_lsp.stage.opinions import Opinion
from newton_lsp.stage.placing import Place, instances_above, prims_and_places, target_on_stage
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import AddChild, ApplyApi, Change, Remove, Rename, Retype, SetValue
from newton_lsp.syntax.literals import format_value
from newton_lsp.workers.checker.combinations import Combination, Combinations

_Override = tuple[Address, str | None]
"""None stands for a stronger opinion, which the fix would not change and an override must not hide."""
_ARCS = ("references", "payload")


class Inexpressible(Exception):
    """No override does what a change does. The argument says why, as a clause."""


def overrides_for(
    graph: LayerGraph, options: Options, proposals: Sequence[Proposal], only_for: Sequence[str | None] = ()
) -> list[dict[Address, str] | str]:
    """Return for each fix what `syntax.edit.overrides` must add to the asset's root layer, or why nothing will do.

    A fix holds for every prim that has its spec, unless `only_for` gives the path of one prim for it.
    """
    by_spec = [_by_spec(proposal) for proposal in proposals]
    found: list[dict[Address, str | None]] = [{} for _ in proposals]
    reasons: dict[int, str] = {}
    for _, scene in Combinations(Combination(graph, options), {spec for each in by_spec for spec in each}):
        for index, changes in enumerate(by_spec):
            only = only_for[index] if only_for else None
            try:
                for address, text in _in_scene(scene, changes, proposals[index].fix.migrates, only).items():
                    if found[index].setdefault(address, text) != text:
                        raise Inexpressible("an override would hide the value that some variant gives")
            except Inexpressible as error:
                reasons[index] = str(error)
    return [
        reasons.get(index) or {address: text for address, text in each.items() if text is not None}
        for index, each in enumerate(found)
    ]


def _by_spec(proposal: Proposal) -> dict[SpecKey, list[Change]]:
    by_spec: dict[SpecKey, list[Change]] = {}
    for layer, change in proposal.changes:
        by_spec.setdefault(SpecKey(layer, Site(layer, address_of(change)).owner), []).append(change)
    return by_spec


def _in_scene(
    scene: LiveScene, changes: dict[SpecKey, list[Change]], migrates: str, only: str | None
) -> dict[Address, str | None]:
    overrides: dict[Address, str | None] = {}
    for spec, own in changes.items():
        if spec.path == "/":
            overrides.update(_of_layer(scene, spec.layer, change) for change in own)
            continue
        for prim, place in prims_and_places(scene, spec):
            if only and prim.path != only:
                continue
            for address, text in _Translation(prim, spec, place, own, migrates).overrides().items():
                if text or address not in overrides:
                    overrides[address] = text
    return overrides


def _of_layer(scene: LiveScene, layer: str, change: Change) -> _Override:
    """Add stage metadata that the asset lacks. What it has stays, or its layers would disagree with the root."""
    is_new = scene.metadata(str(address_of(change).key)) is None
    if layer != scene.graph.root or not isinstance(change, SetValue) or not is_new:
        raise Inexpressible("it changes the metadata or sublayers of the asset's own layers")
    return change.address, format_value(change.value, change.type)


class _Translation:
    """The overrides for the changes to one spec, on one of the prims that it is part of."""

    def __init__(self, prim: Prim, spec: SpecKey, place: Place, changes: Sequence[Change], migrates: str) -> None:
        self._prim = prim
        self._spec = spec
        self._changes = changes
        self._migrates = migrates
        self._place = place

    def overrides(self) -> dict[Address, str | None]:
        # What a fix takes away comes first, since it may write the same name again.
        overrides = dict(pair for change in self._changes for pair in self._taken_away(change))
        for change in sorted(self._changes, key=lambda each: isinstance(each, SetValue)):
            overrides.update(self._written(change))
        if any(overrides.values()):
            instances = list(instances_above(self._prim))
            overrides |= {Address(each.path, Part.METADATA, "instanceable"): "false" for each in instances}
            listed = (pair for each in (self._place, *instances) for pair in each.variant_sets)
            overrides |= {Address(path, Part.METADATA, "variantSets", name): "append" for path, name in listed}
        return overrides

    def _taken_away(self, change: Change) -> Iterator[_Override]:
        address = address_of(change)
        name = Site("", address).property_name
        if isinstance(change, AddChild):
            raise Inexpressible("it defines a new prim")
        if address.key == "apiSchemas" and address.entry is None:
            yield from ((self._api(api), "prepend") for api in self._replaced_apis())
        elif address.key == "apiSchemas":
            yield self._api(address.entry), "delete"
        elif address.key in _ARCS and isinstance(change, Remove):
            yield self._without_arc(address)
        elif address.key == "variants" and address.entry:
            return
        elif address.part is Part.SAMPLE:
            raise Inexpressible("an override replaces all the time samples of an attribute, and not one")
        elif address.part is Part.METADATA or (isinstance(change, Remove | Rename) and not name):
            raise Inexpressible(f"an override cannot change {address.key or 'a prim itself'} where it is written")
        elif isinstance(change, Remove | Rename) and not address.entry:
            yield self._without_own(name, shows_weaker=isinstance(change, Remove) and name != self._migrates)

    def _written(self, change: Change) -> Iterator[_Override]:
        name = Site("", address_of(change)).property_name
        match change:
            case ApplyApi(_, api) | SetValue(Address(_, _, "apiSchemas"), str(api)):
                yield self._api(api), "prepend"
            case SetValue(Address(_, _, "variants", str(variant_set)), str(variant)):
                yield Address(self._place.path, Part.METADATA, "variants", variant_set), variant
            case Retype(_, type_name) if not name:
                yield Address(self._place.path, Part.TYPE), type_name
            case Retype(_, type_name):
                yield self._statement(name, type_name, self._value_of(self._own(name)))
            case Rename(_, new_name):
                own = self._own(name)
                if not self._stronger(name):
                    yield self._statement(new_name, own.type, self._value_of(own), own.uniform)
            case SetValue(Address(entry=str(entry))) | Remove(Address(entry=str(entry))) if name:
                new = [self._target(str(change.value))] if isinstance(change, SetValue) else []
                old = [each for each in self._prim.targets(name) if each != self._target(entry)]
                yield self._statement(name, "rel", old + new)
            case SetValue(_, value, "rel"):
                targets = value if isinstance(value, list) else [value]
                yield self._statement(name, "rel", [self._target(str(each)) for each in targets])
            case SetValue(_, value, type_name, uniform):
                yield self._statement(name, type_name, value, uniform)

    def _without_arc(self, address: Address) -> _Override:
        """Take away an arc that leads nowhere. Only its own layer stack can delete it; others can remove its prim."""
        prim, scene = self._prim, self._prim.scene
        arcs = [each for each in prim.arcs() if each.site.address == address]
        if self._spec.layer in scene.layer_stack(scene.graph.root) and self._spec.path == self._place.path:
            if all(arc.is_plain and arc.target and not arc.asset for arc in arcs):
                return Address(self._place.path, Part.METADATA, address.key, address.entry), "delete"
        elif not (prim.children or prim.kind.applied or prim.has("Gprim") or any(instances_above(prim))):
            return Address("/", Part.METADATA, "relocates", prim.path), "<>"
        raise Inexpressible("an override cannot take this arc away")

    def _without_own(self, name: str, shows_weaker: bool) -> _Override:
        """Give a property what it would have without this spec's opinion: that of a weaker one, or none."""
        own = self._own(name)
        opinions = self._prim.opinions[name]
        weaker = [each for each in opinions if each.has_value and self._rank(each.owner) > self._rank(self._spec)]
        value = self._value_of(weaker[0]) if weaker and shows_weaker else None
        declared = self._prim.kind.properties.get(name)
        if value is not None and declared and not stores_alike(weaker[0].type, declared.type):
            raise Inexpressible("it would have to copy a value of the wrong type")
        if value is None and declared and not own.is_relationship:
            default = declared.default if is_misread_if_blocked(self._prim, name) else None
            return self._statement(name, declared.type, default, own.uniform)
        return self._statement(name, own.type if value is None else weaker[0].type, value, own.uniform)

    def _statement(self, name: str, type_name: str, value: Any, uniform: bool = False) -> _Override:
        address = Address(f"{self._place.path}.{name}", Part.VALUE)
        if self._stronger(name):
            return address, None
        if type_name == "rel" and value and len(value) == 1:
            value = value[0]
        spelling = "None" if value is None else format_value(value, type_name)
        declared = self._prim.kind.properties.get(name)
        is_uniform = (uniform or (declared and declared.uniform)) and type_name != "rel"
        return address, f"{'uniform ' if is_uniform else ''}{type_name} {name} = {spelling}"

    def _api(self, api: str | None) -> Address:
        return Address(self._place.path, Part.METADATA, "apiSchemas", api)

    def _replaced_apis(self) -> list[str]:
        """List the APIs of weaker specs that this one's explicit list discards."""
        replacement = api_replacement(self._prim)
        deleted = self._prim.deleted_apis()
        return [api for api in replacement.weaker if api not in deleted] if replacement else []

    def _rank(self, spec: SpecKey) -> int:
        """Return a spec's place from the strongest. One that is not written yet yields to any other."""
        specs = self._prim.specs
        return specs.index(spec) if spec in specs else len(specs)

    def _stronger(self, name: str) -> bool:
        winner = self._prim.opinion(name)
        if winner is None or not winner.has_value or winner.owner == self._spec:
            return False
        return not self._prim.outranks(self._spec, winner.owner)

    def _own(self, name: str) -> Opinion:
        return next(each for each in self._prim.opinions[name] if each.owner == self._spec)

    def _value_of(self, opinion: Opinion) -> Any:
        if opinion.is_relationship:
            return [self._target(each, opinion.owner) for each in opinion.targets]
        if any(part is Part.SAMPLE for part, _, _ in opinion.values()):
            raise Inexpressible("it would have to copy time samples")
        return opinion.value.tolist() if hasattr(opinion.value, "tolist") else opinion.value

    def _target(self, written: str, spec: SpecKey | None = None) -> str:
        target = target_on_stage(self._prim, spec or self._spec, written)
        if target is None:
            raise Inexpressible(f"<{written}> has no path on this stage")
        return target
