"""Composes an asset with each combination of variants that can matter to some specs."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from newton_lsp.base.settings import Options
from newton_lsp.catalog.load import load_catalog
from newton_lsp.physics.robot.reach import partners_of
from newton_lsp.stage.doubt import BlankedSpecs
from newton_lsp.stage.layers import LayerGraph, compose
from newton_lsp.stage.live_scene import LiveScene
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.scene import Prim
from newton_lsp.workers.checker.alternatives import Choice, session_layer

MAX_COMBINATIONS = 64
"""How many combinations are tried of the variant sets that bear on one prim."""
MAX_COMPOSITIONS = 256
"""How often one asset is composed. The variant sets of unrelated prims are varied in the same compositions."""

_Selection: TypeAlias = tuple[Choice, ...]


class Combination(NamedTuple):
    """An asset with some variants selected."""

    graph: LayerGraph
    options: Options
    selection: _Selection = ()

    def compose(self) -> LiveScene:
        """Return the scene as the layers are now. The caller closes it."""
        stage = compose(self.graph, session_layer(self.selection))
        return LiveScene(stage, self.graph, load_catalog(), self.options, BlankedSpecs())


def prims_of(scene: LiveScene, spec: SpecKey) -> list[Prim]:
    """Return the prims that a spec is part of. The metadata of the root layer belongs to the pseudo-root."""
    return [scene.root] if spec == SpecKey(scene.graph.root, "/") else scene.by_spec.get(spec, [])


class Combinations:
    """Selects each variant of an asset once, and every combination of those that bear on the prims of `specs`."""

    def __init__(self, asset: Combination, specs: Collection[SpecKey]) -> None:
        self._asset = asset
        self._specs = specs
        self._seen: set[frozenset[Choice]] = set()
        self._met: set[tuple[tuple[str, str], tuple[SpecKey, ...]]] = set()
        """Each variant set whose variants have been asked for, with the specs that define it."""
        self.incomplete: set[SpecKey] = set()
        """The specs for which a bound kept some combination from being composed."""

    def __iter__(self) -> Iterator[tuple[Combination, LiveScene]]:
        """Yield each combination with its scene, which is closed when the next is asked for."""
        wanted: list[_Selection] = [()]
        for _ in range(MAX_COMPOSITIONS):
            combination = self._asset._replace(selection=_merged(wanted))
            scene = combination.compose()
            try:
                sets = {prim: each for prim in scene.prims() if (each := _variant_sets(prim))}
                selected = {choices[0] for each in sets.values() for choices in each}
                tried = set(combination.selection)
                wanted = [each for each in (*wanted, *self._new(scene, sets)) if not (selected | tried) >= set(each)]
                yield combination, scene
            finally:
                scene.close()
            if not wanted:
                return
        self.incomplete.update(self._specs)

    def _new(self, scene: LiveScene, sets: dict[Prim, list[list[Choice]]]) -> Iterator[_Selection]:
        for selection in itertools.chain(self._combined(scene, sets), self._each_once(sets)):
            if frozenset(selection) not in self._seen:
                self._seen.add(frozenset(selection))
                yield selection

    def _combined(self, scene: LiveScene, sets: dict[Prim, list[list[Choice]]]) -> Iterator[_Selection]:
        if not sets:
            return
        owners: set[frozenset[Prim]] = set()
        for spec in self._specs:
            for prim in prims_of(scene, spec):
                partners = frozenset(partners_of(prim) & sets.keys() if prim.parent else ())
                if math.prod(len(choices) for each in partners for choices in sets[each]) > MAX_COMBINATIONS:
                    self.incomplete.add(spec)
                else:
                    owners.add(partners)
        for prims in sorted(owners, key=lambda each: sorted(prim.path for prim in each)):
            ordered = sorted(prims, key=lambda prim: prim.path)
            yield from itertools.product(*(choices for prim in ordered for choices in sets[prim]))

    def _each_once(self, sets: dict[Prim, list[list[Choice]]]) -> Iterator[_Selection]:
        """Yield a selection for each variant not yet met. It keeps those on its prim and above, which may hold it."""
        for prim, own in sets.items():
            above = [choices[0] for each in (prim, *prim.ancestors()) for choices in sets.get(each, ())]
            for choices in own:
                selected = choices[0]
                specs = tuple(key for key in prim.specs if _defines(prim, key, selected.variant_set))
                if (selected[:2], specs) not in self._met:
                    self._met.add((selected[:2], specs))
                    yield from ((*(each for each in above if each != selected), choice) for choice in choices)


def _defines(prim: Prim, spec: SpecKey, variant_set: str) -> bool:
    return variant_set in prim.scene.sdf_layers[spec.layer].GetPrimAtPath(spec.path).variantSets


def _variant_sets(prim: Prim) -> list[list[Choice]]:
    """List the choices of each of a prim's variant sets, with the selected one first."""
    if not prim.usd.HasVariantSets():
        return []
    # Any of them may be an instance, which would ignore the choice.
    above = tuple(each.path for each in prim.ancestors())
    sets = []
    for name in prim.usd.GetVariantSets().GetNames():
        variants = prim.usd.GetVariantSet(name)
        names = dict.fromkeys([variants.GetVariantSelection(), *variants.GetVariantNames()])
        sets.append([Choice(prim.path, name, variant, above) for variant in names])
    return sets


def _merged(selections: Iterable[_Selection]) -> _Selection:
    """Join the first selection with all that agree with it and with each other."""
    merged: dict[tuple[str, str], Choice] = {}
    for selection in selections:
        if all(merged.get(choice[:2], choice) == choice for choice in selection):
            merged.update((choice[:2], choice) for choice in selection)
    return tuple(merged.values())
