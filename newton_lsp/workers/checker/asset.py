"""One asset under check: the stage of its root layer, and one more for each variant that this leaves unselected."""

import functools
import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from operator import attrgetter

from newton_lsp.base.findings import Finding, Severity, Site
from newton_lsp.base.settings import Options
from newton_lsp.catalog.load import load_catalog
from newton_lsp.rules.tool import NOT_ALL_CHECKED
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.doubt import BlankedSpecs
from newton_lsp.stage.layers import LayerGraph, Layers, compose
from newton_lsp.stage.live_scene import LiveScene
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.sites import layer_arcs, prim_specs
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.address import Address
from newton_lsp.workers.checker.alternatives import Choice, brought_into_view, choices, described, session_layer
from newton_lsp.workers.checker.runner import LayerEdit, Runner

MAX_ALTERNATIVES = 200
MAX_ALTERNATIVE_PRIMS = 500_000
_MOST_CHECKED_PRIMS, _MOST_EDITED_PRIMS = 1000, 50_000
"""Past this size, a scene leaves out the children of repeats. In the editor, that makes edits slow."""


class Asset:
    def __init__(
        self,
        layers: Layers,
        root: str,
        options: Options,
        blanked: BlankedSpecs,
        partial: bool,
        with_facts: bool,
        varied: frozenset[str] | None = None,
    ) -> None:
        """With `varied`, only the variants at and below the root prims of those names are tried."""
        self._varied = varied
        self._layers = layers
        self._root = root
        self._options = options
        self._blanked = blanked
        self._partial = partial
        self._with_facts = with_facts
        self.graph: LayerGraph = layers.graph(root, options)
        self._runners: dict[tuple[Choice, ...], Runner] = {}
        self._viewed: dict[tuple[Choice, ...], Runner] = {}
        """The stage with the variants that a view chose, if it chose any. No rule runs on it."""
        self._owners: dict[str, Asset] = {}
        """The referenced layers whose unselected variants have findings, each as an asset of its own."""
        self._by_code: dict[str, list[Finding]] = {}
        """The findings as they are reported. Those of one code do not depend on those of another."""
        self._current_codes: set[str] = set()
        self._settled = False
        self.variants_left_out = 0
        self._arcs: dict[str, dict[str, Site]] = {}
        self._unshown: dict[str, frozenset[str]] = {}

    @property
    def main(self) -> Runner:
        self._settle()
        return self._runners[()]

    def scene_with(self, made: tuple[Choice, ...]) -> LiveScene:
        """Return the whole stage with these choices. It follows edits until one with other choices is asked for."""
        is_main = not made and not self.main.scene.repeats
        if made not in self._viewed:
            for runner in self._viewed.values():
                runner.close()
            self._viewed = {} if is_main else {made: Runner(self._scene(made, math.inf))}
        return self.main.scene if is_main else self._viewed[made].scene

    def close(self) -> None:
        for runner in (*self._runners.values(), *self._viewed.values()):
            runner.close()
        for owner in self._owners.values():
            owner.close()
        self._runners, self._viewed, self._owners = {}, {}, {}

    def follow(self, edit: LayerEdit) -> None:
        """Take in an edit that is already made to the layers."""
        for owner in self._owners.values():
            owner.follow(edit)
        if edit.subtrees:
            self._settled = False
            if any(self.graph.assets.values()):  # An edit that adds an arc closes the asset, so a lone layer stays one.
                self.graph = self._layers.graph(self._root, self._options)
            self._arcs.clear()
            self._unshown.clear()
        for runners in (self._runners, self._viewed):
            for made, runner in list(runners.items()):
                runner.scene.graph = self.graph
                if not runner.follow(edit):
                    runners.pop(made).close()
                    self._settled = False

    def findings(self) -> Iterator[Finding]:
        """Yield each finding once, however many prims or variants repeat it."""
        codes = self._run_rules()
        for code in codes:
            if code not in self._current_codes:
                self._current_codes.add(code)
                self._by_code[code] = list(self._confirmed_findings(code))
        yield from sorted((each for code in codes for each in self._by_code[code]), key=attrgetter("prim"))
        if self.variants_left_out:
            message = (
                f"{self.variants_left_out} variants were not checked, because the asset has more than can be composed "
                "at once; name those that need no check in the ignore-variants setting"
            )
            yield Finding(NOT_ALL_CHECKED, Severity.WARNING, Site(self.graph.root, Address("/")), message)

    def lost_sublayer(self) -> tuple[str, str] | None:
        """Return a layer of the root's stack that has a sublayer which cannot be read, with a clause that says so."""
        scene = self.main.scene
        for layer in () if scene.root.complete else scene.layer_stack(self.graph.root):
            for arc in scene.sublayers(layer):
                if (link := self.graph.link(layer, arc.asset)) and link.unreadable:
                    return layer, f"has the sublayer {arc.asset} that {link.unreadable}"
        return None

    def shows(self, key: SpecKey) -> bool:
        """Return whether the spec is part of any of its stages."""
        self._settle()
        return any(key in runner.scene.by_spec for runner in self._runners.values())

    def prims_of(self, key: SpecKey) -> Iterator[Prim]:
        """Yield the prims that a spec is part of, on each of its stages."""
        self._settle()
        return (prim for runner in self._runners.values() for prim in runner.scene.by_spec.get(key, ()))

    def unshown_roots(self, layer: str) -> frozenset[str]:
        """Return the names of a layer's root prims that have a spec which none of its stages shows."""
        if layer not in self._unshown:
            paths = (str(spec.path) for spec in prim_specs(self.graph.layers[layer]))
            self._unshown[layer] = frozenset(_root_name(path) for path in paths if not self.shows(SpecKey(layer, path)))
        return self._unshown[layer]

    def arcs_from(self, layer: str, shown: frozenset[str]) -> dict[str, Site]:
        """Map each layer that `layer` brings in to the first arc that leads there without passing `shown`."""
        links = self.graph.links
        if layer not in self._arcs:
            self._arcs[layer] = {}
            arcs, unseen = layer_arcs(layer, self.graph.layers[layer]), set(links[layer])
            while unseen and (arc := next(arcs, None)):
                if arc.asset in unseen:
                    unseen.remove(arc.asset)
                    self._arcs[layer].setdefault(links[layer][arc.asset].layer, arc.site)
        reached: dict[str, Site] = {}
        pending = list(self._arcs[layer].items())
        for name, site in pending:
            if name != layer and name not in shown and name not in reached:
                reached[name] = site
                pending.extend((link.layer, site) for link in links.get(name, {}).values())
        return reached

    def _run_rules(self) -> list[str]:
        """Bring the findings of each stage up to date, and return their codes."""
        self._settle()
        for made, runner in self._runners.items():
            changed = runner.run()
            if changed and (expanded := runner.repeats_with_own_findings()):
                runner.close()
                self._runners[made] = self._start(made, expanded)
                changed = self._runners[made].run()
            self._current_codes -= changed
        if self._owners:
            self._current_codes.clear()
        return sorted({code for runner in self._runners.values() for code in runner.codes})

    def _distinct_findings(self, code: str) -> Iterator[tuple[tuple[Choice, ...], Finding]]:
        """Yield each finding of a code once, with the choices of the first stage that has it.

        On an alternative, only what the last choice brings into view is judged. A choice that breaks what was there
        without it, such as a variant that turns physics off, is an option that the author offers on purpose.
        """
        seen: set[tuple[Site, int]] = set()
        for made, runner in self._runners.items():
            shown_before = [self._runners[made[:count]].scene.by_spec for count in range(len(made))]
            for of_prim in runner.findings(code):
                for index, finding in enumerate(of_prim):
                    # One prim may have several findings on one place.
                    key = finding.site, index and sum(each.site == finding.site for each in of_prim[:index])
                    was_shown = shown_before and any(spec_of(finding.site) in specs for specs in shown_before)
                    if key not in seen and not was_shown:
                        seen.add(key)
                        yield made, finding

    def _confirmed_findings(self, code: str) -> Iterator[Finding]:
        """Leave out the findings in a referenced asset's unselected variant that this asset does not have alone.

        A scene poses and tunes the variant that it selects, and its overrides need not fit the others.
        """
        own_layers = self.main.scene.layer_stack(self.graph.root)
        found_alone = functools.cache(self._found_alone)
        for made, finding in self._distinct_findings(code):
            is_own = (
                not made or not made[0].variant_set or made[0].layer in own_layers or finding.site.layer in own_layers
            )
            if is_own or finding.site in found_alone(made[0].layer, code):
                yield replace(finding, message=finding.message + _when(made)) if made else finding

    def _found_alone(self, layer: str, code: str) -> set[Site]:
        if layer not in self._owners:
            self._owners[layer] = Asset(self._layers, layer, self._options, self._blanked, self._partial, False)
        self._owners[layer]._run_rules()
        return {finding.site for _, finding in self._owners[layer]._distinct_findings(code)}

    def _settle(self) -> None:
        """Have a runner for the stage and for each alternative, keeping those that an edit left valid."""
        if self._settled:
            return
        old, self._runners = self._runners, {}
        tried: set[SpecKey] = set()
        pending: list[tuple[Choice, ...]] = [()]
        prims = self.variants_left_out = 0
        for made in pending:
            if len(self._runners) > MAX_ALTERNATIVES or prims > MAX_ALTERNATIVE_PRIMS:
                self.variants_left_out += 1
                continue
            runner = self._runners[made] = old.pop(made) if made in old else self._start(made)
            prims += len(runner.scene.prims()) if made else 0
            if not self.graph.config:  # A config says which variants run.
                for choice in choices(runner.scene, _scope(made), tried):
                    if self._varied is None or _root_name(choice.path) in self._varied:
                        pending.append((*made, choice))
        for runner in old.values():
            runner.close()
        if old or len(self._runners) > 1:  # Which stage shows a spec may have changed.
            self._current_codes.clear()
        self._settled = True

    def _start(self, made: tuple[Choice, ...], expanded: Collection[str] = ()) -> Runner:
        self._current_codes.clear()
        most_prims = _MOST_EDITED_PRIMS if self._with_facts and not made else _MOST_CHECKED_PRIMS
        wanted_in = functools.partial(self._brought_into_view, made) if made else None
        scene = self._scene(made, most_prims)
        scene.expand(expanded)
        return Runner(scene, wanted_in, self._with_facts and not made)

    def _scene(self, made: tuple[Choice, ...], most_prims: float) -> LiveScene:
        stage = compose(self.graph, session_layer(made))
        # No engine will see what is under an inactive prim, so only its values are judged.
        partial = self._partial or any(not choice.variant_set for choice in made)
        return LiveScene(stage, self.graph, load_catalog(), self._options, self._blanked, partial, most_prims)

    def _brought_into_view(self, made: tuple[Choice, ...], assembly: Assembly) -> list[Prim]:
        shown_before = [self._runners[made[:count]].scene.by_spec for count in range(len(made))]
        return brought_into_view(made[-1], shown_before, assembly)

    def variant_scenes(self) -> Iterator[tuple[tuple[Choice, ...], LiveScene, list[Prim]]]:
        """Yield the stage of each unselected variant, with its choices and the prims that they bear on."""
        self._settle()
        for made, runner in self._runners.items():
            if made and all(choice.variant_set for choice in made):
                assemblies = dict.fromkeys(prim.assembly for prim in runner.scene.prims())
                yield made, runner.scene, [prim for each in assemblies for prim in self._brought_into_view(made, each)]


def spec_of(site: Site) -> SpecKey:
    return SpecKey(site.layer, site.owner)


def _root_name(path: str) -> str:
    return path.split("/")[1].partition("{")[0]


def _scope(made: tuple[Choice, ...]) -> str:
    return made[-1].path if made else "/"


def _when(made: tuple[Choice, ...]) -> str:
    return f" (with variant {selections})" if (selections := described(made)) else ""
