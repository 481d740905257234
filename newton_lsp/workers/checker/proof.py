"""Decides which of the fixes that rules propose as safe are so, by comparing the built robot before and after them.

Fixes are tried together. A value that changes is blamed on the fix that reaches it, and only where several do are
they tried again in halves. So the number of compositions hardly grows with the number of fixes.
"""

import contextlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from newton_lsp.base.findings import Fix
from newton_lsp.base.proposals import Claims, Proposal
from newton_lsp.base.settings import Options
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import meanings
from newton_lsp.physics.attributes.parameters import Parameter
from newton_lsp.physics.robot.build import build_robot
from newton_lsp.physics.robot.compare import Difference, Key, differing_values, values_of
from newton_lsp.physics.robot.reach import reach_of
from newton_lsp.physics.robot.restoring import ARCS, is_restored, reversed_item
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.reporting import join
from newton_lsp.stage.changing import CannotChange, changed, patches_of
from newton_lsp.stage.layers import Layers
from newton_lsp.stage.live_scene import LiveScene
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change, Patch, SetValue
from newton_lsp.workers.checker.combinations import Combination, Combinations, prims_of
from newton_lsp.workers.checker.spreading import further_changes, with_change

_Values: TypeAlias = dict[Key, Parameter[object]]


@dataclass
class _Witness:
    """One combination of one asset, with the physics that it must keep. Fixes are known by their index."""

    combination: Combination
    reach: dict[int, frozenset[str]]
    """For each fix that shows here, the paths of the prims that it may affect."""
    values: dict[Engine, _Values] = field(default_factory=dict)
    promised: dict[tuple[int, Engine], _Values] = field(default_factory=dict)
    """The values that a fix is to bring about, where they can be known beforehand."""


class _Harm(NamedTuple):
    """A difference that no fix claims to restore."""

    suspects: list[int]
    description: str


class Proof:
    def __init__(self, layers: Layers, roots: Mapping[str, Options], proposals: Sequence[Proposal]) -> None:
        self._layers = layers
        self._assets = [Combination(layers.graph(root, each), each) for root, each in roots.items()]
        self._sdf_layers = {name: layer for asset in self._assets for name, layer in asset.graph.layers.items()}
        self._witnesses: list[_Witness] = []
        self._refusals: dict[int, str] = {}
        self._kept: list[int] = []
        self._current: list[dict[Engine, _Values]] = []
        """The values of each witness once the kept fixes are made."""
        self._tried: set[int] = set()
        self._proposals = list(proposals)

    @property
    def tried(self) -> dict[SpecKey, Patch]:
        """The parts of specs that were changed, and changed back."""
        return patches_of(pair for index in self._tried for pair in self._proposals[index].changes)

    @property
    def unreadable(self) -> frozenset[str]:
        """The layers of its assets that exist and cannot be read."""
        graphs = [asset.graph for asset in self._assets]
        links = (link for graph in graphs for each in graph.links.values() for link in each.values())
        roots = (graph.root for graph in graphs if graph.unreadable)
        return frozenset([*roots, *(link.layer for link in links if link.unreadable and not link.missing)])

    def judge(self) -> list[Fix]:
        """Return the fixes with their changes to other specs. Only those that pass are still safe."""
        while self._survey():
            pass
        pending = sorted({index for witness in self._witnesses for index in witness.reach} - self._refusals.keys())
        while pending:
            together, pending = self._without_rivals(pending)
            self._kept, self._current = [], [dict(witness.values) for witness in self._witnesses]
            # What one fix restores must not hide the harm of another, so those that name nothing go first.
            self._settle([index for index in together if not self._proposals[index].fix.restores.names])
            self._settle([index for index in together if self._proposals[index].fix.restores.names])
        return [
            replace(each.fix, safe=False, refusal=self._refusals[index]) if index in self._refusals else each.fix
            for index, each in enumerate(self._proposals)
        ]

    def _survey(self) -> bool:
        """Note the physics of each combination. Return whether a fix has spread, so that there is more to survey."""
        self._witnesses, self._refusals = [], {}
        by_layer: dict[str, list[tuple[SpecKey, int]]] = {}
        for index, proposal in enumerate(self._proposals):
            for spec in patches_of(proposal.changes):
                by_layer.setdefault(spec.layer, []).append((spec, index))
        before = list(self._proposals)
        for asset in self._assets:
            self._survey_asset(asset, [pair for layer in asset.graph.layers for pair in by_layer.get(layer, ())])
        return self._proposals != before

    def _survey_asset(self, asset: Combination, edited: Sequence[tuple[SpecKey, int]]) -> None:
        if not edited:
            return
        combinations = Combinations(asset, {spec for spec, _ in edited})
        for combination, scene in combinations:
            prims: dict[int, list[Prim]] = {}
            for spec, index in edited:
                for prim in prims_of(scene, spec):
                    prims.setdefault(index, []).append(prim)
            for index in prims:
                self._spread(index, scene)
            on_trial = {i: each for i, each in prims.items() if _may_do_harm(self._proposals[i], each)}
            if on_trial:
                self._witnesses.append(_witness(combination, scene, on_trial, self._proposals))
        for spec, index in edited:
            if spec in combinations.incomplete and _needs_trial(self._proposals[index].fix):
                name = os.path.basename(asset.graph.root)
                self._refusals[index] = f"{name} has more combinations of variants than can be tried"

    def _spread(self, index: int, scene: LiveScene) -> None:
        targets = {_target_of(*pair) for pair in self._proposals[index].changes}
        for pair in further_changes(self._proposals[index], scene):
            if _target_of(*pair) not in targets:
                targets.add(_target_of(*pair))
                self._proposals[index] = with_change(self._proposals[index], *pair)

    def _without_rivals(self, indices: Iterable[int]) -> tuple[list[int], list[int]]:
        """Split off the fixes that would change something which an earlier one changes in another way."""
        claims = Claims()
        together: list[int] = []
        rivals: list[int] = []
        for index in indices:
            (together if claims.take(self._proposals[index].changes) else rivals).append(index)
        return together, rivals

    def _settle(self, indices: list[int]) -> None:
        """Keep or refuse each of these fixes."""
        while indices and (harms := self._try(indices)):
            blamed = {harm.suspects[0]: harm.description for harm in reversed(harms) if len(harm.suspects) == 1}
            if not blamed:
                # Fixes of one prim come in a row, so this parts the suspects of all the harms at once.
                self._settle(indices[0::2])
                self._settle(indices[1::2])
                return
            self._refusals.update(blamed)
            indices = [index for index in indices if index not in blamed]

    def _try(self, indices: list[int]) -> list[_Harm]:
        """Make these fixes on top of those that are kept, and return the harm. If there is none, keep them too."""
        changes = [pair for index in (*self._kept, *indices) for pair in self._proposals[index].changes]
        self._tried.update(indices)
        harms: list[_Harm] = []
        outcome = []
        try:
            with changed(self._layers, self._sdf_layers, changes):
                for witness, current in zip(self._witnesses, self._current, strict=True):
                    after, found = _compare(witness, current, {i: self._proposals[i].fix for i in indices})
                    outcome.append(after)
                    harms += found
        except CannotChange:
            return [_Harm(indices, "its effect could not be tried")]
        if not harms:
            self._kept, self._current = [*self._kept, *indices], outcome
        return harms


def _target_of(layer: str, change: Change) -> object:
    """Return what a change is to. A value that a fix already sets is not set again by its spreading."""
    return layer, change.address if isinstance(change, SetValue) else change


def _needs_trial(fix: Fix) -> bool:
    return fix.safe and ARCS.isdisjoint(fix.restores.names)


def _may_do_harm(proposal: Proposal, prims: Sequence[Prim]) -> bool:
    """Return whether comparing built robots could speak against a fix of these prims.

    It cannot if the fix edits just the property that it restores, or a name that no engine knows, and no other spec has
    an opinion to hide: whatever changes then follows from that property. This spares most corrected spellings the cost.
    """
    if not _needs_trial(proposal.fix):
        return False
    restored, patches = proposal.fix.restores.names, patches_of(proposal.changes)
    if len(restored) != 1 or any(patch.header for patch in patches.values()):
        return True
    others = {name for patch in patches.values() for name in patch.properties} - {*restored}
    return any(
        any(meanings(prim, name) for name in others)
        or any(opinion.owner not in patches for opinion in prim.opinions.get(restored[0], ()))
        or (bool(others) and restored[0] in prim.opinions)
        for prim in prims
    )


def _witness(
    combination: Combination, scene: LiveScene, edited: Mapping[int, list[Prim]], proposals: Sequence[Proposal]
) -> _Witness:
    reach = {index: _reach(proposals[index], scene) for index in edited}
    witness = _Witness(combination, reach)
    for engine in sorted(target_of(scene).engines or Engine):
        witness.values[engine] = values_of(build_robot(scene, engine, frozenset().union(*reach.values())))
    for index, prims in edited.items():
        if proposals[index].fix.restores.joint_direction:
            for engine in witness.values:
                robot = build_robot(scene, engine, {prim.path for prim in prims})
                turned = replace(robot, joints=tuple(map(reversed_item, robot.joints)))
                witness.promised[index, engine] = values_of(turned)
    for version in {proposals[index].fix.restores.physx_version for index in edited} - {""}:
        fixes = {i: proposals[i].fix for i in edited if proposals[i].fix.restores.physx_version == version}
        _promise_values_of_version(witness, version, fixes)
    return witness


def _reach(proposal: Proposal, scene: LiveScene) -> frozenset[str]:
    patches = patches_of(proposal.changes).items()
    reached = (each for spec, patch in patches for prim in prims_of(scene, spec) for each in reach_of(prim, patch))
    return frozenset(["/", *(prim.path for prim in reached)])


def _promise_values_of_version(witness: _Witness, version: str, fixes: Mapping[int, Fix]) -> None:
    """Hold each migration to the values that its property gave under the earlier version of PhysX."""
    options = replace(witness.combination.options, physx_version=version)  # type: ignore[arg-type]
    with contextlib.closing(witness.combination._replace(options=options).compose()) as scene:
        for index, fix in fixes.items():
            for engine in witness.values:
                values = values_of(build_robot(scene, engine, witness.reach[index])).items()
                witness.promised[index, engine] = {
                    key: value for key, value in values if value.site and value.site.property_name == fix.migrates
                }


def _compare(
    witness: _Witness, current: Mapping[Engine, _Values], fixes: Mapping[int, Fix]
) -> tuple[dict[Engine, _Values], list[_Harm]]:
    """Compose the witness as the layers are now. Return its values, and how they depart from the current ones."""
    shown = [index for index in witness.reach if index in fixes]
    reaching: dict[str, list[int]] = {}
    for index in shown:
        for path in witness.reach[index]:
            reaching.setdefault(path, []).append(index)
    outcome, harms = dict(current), []
    if not shown:
        return outcome, []
    with contextlib.closing(witness.combination.compose()) as scene:
        for engine, before in current.items():
            expected = {key: value for key, value in before.items() if key.prim in reaching}
            for index in shown:
                expected.update(witness.promised.get((index, engine), {}))
            after = values_of(build_robot(scene, engine, reaching))
            outcome[engine] = {key: value for key, value in before.items() if key.prim not in reaching} | after
            for difference in differing_values(expected, after):
                suspects = reaching[difference.key.prim]
                if not any(is_restored(difference, fixes[i].restores.names, scene.catalog) for i in suspects):
                    harms.append(_Harm(suspects, _describe(difference, witness.combination)))
    return outcome, harms


def _describe(difference: Difference, combination: Combination) -> str:
    (prim, quantity), old, new = difference
    amounts = ""
    if old and new and isinstance(old.value, float) and isinstance(new.value, float):
        amounts = f" to {new.value:.6g} {new.unit}".rstrip() + f" instead of {old.value:.6g}"
    variants = join([f'{choice.variant_set} = "{choice.variant}"' for choice in combination.selection[:3]], "and")
    where = os.path.basename(combination.graph.root) + (f" with variant {variants}" if variants else "")
    return f"it changes the {quantity} of {prim}{amounts} in {where}"
