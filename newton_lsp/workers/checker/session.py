"""The stage worker's state, and the functions that the workspace calls in it.

What only some requests need is imported by them, since the worker's start is most of a small check.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from newton_lsp.base.files import is_python
from newton_lsp.base.findings import Finding, Fix, Severity, Site
from newton_lsp.base.proposals import Proposal, Verdicts
from newton_lsp.base.settings import Options
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.load import load_catalog
from newton_lsp.lab.opening import layers_with_configs
from newton_lsp.lab.relocating import relocated
from newton_lsp.physics.attributes.sources import has_text, source_site
from newton_lsp.physics.dynamics.joint import JointTable, joint_table
from newton_lsp.physics.mechanisms.mounts import mechanism_in, places_to_mount
from newton_lsp.physics.target.scene import has_physics, target_of
from newton_lsp.rules.actions import actions_on
from newton_lsp.rules.registry import all_rules
from newton_lsp.rules.tool import NOT_ALL_CHECKED
from newton_lsp.rules.usda import UNREADABLE
from newton_lsp.stage.doubt import BlankedSpecs, Doubt
from newton_lsp.stage.live_scene import LiveScene
from newton_lsp.stage.placing import header_over
from newton_lsp.stage.protocol import BufferEdit, CheckRequest, ReadError, SpecKey
from newton_lsp.stage.read_errors import UnreadableLayer
from newton_lsp.stage.reading import parse_layer
from newton_lsp.stage.types import Prim, Scene
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import Blanked
from newton_lsp.workers.answers import CheckResult, Recheck, Rewrite, TuningPlan
from newton_lsp.workers.checker.alternatives import choices_of
from newton_lsp.workers.checker.asset import Asset, spec_of
from newton_lsp.workers.checker.overridden import as_overridden, is_overridden_in
from newton_lsp.workers.checker.runner import LayerEdit

if TYPE_CHECKING:
    from newton_lsp.physics.drawing.data import DrawingUpdate, SentDrawing
    from newton_lsp.physics.drawing.requests import JointPosition, ViewedAsset
    from newton_lsp.physics.tuning.data import Wishes


class _AssetKey(NamedTuple):
    root: str
    options: Options
    partial: bool
    with_facts: bool
    varied: frozenset[str] | None = None


class Session:
    """Each public method is a request. It takes positional arguments and returns plain data."""

    def __init__(self) -> None:
        self.layers = layers_with_configs()
        self._blanked = BlankedSpecs()
        self._assets: dict[_AssetKey, Asset] = {}
        self._users: dict[str, set[_AssetKey]] = {}
        self._sent: SentDrawing | None = None
        self._last_findings: tuple[Finding, ...] = ()

    def catalog(self) -> Catalog:
        return load_catalog()

    def load(self, path: str, text: str, blanked: Blanked) -> ReadError | None:
        """Put a whole text in place of a file."""
        self._close_assets_of({path})
        self._record_blanked(path, blanked)
        try:
            self.layers.set_text(path, text)
        except UnreadableLayer as error:
            return error.read_error
        return None

    def patch(self, edit: BufferEdit) -> bool:
        """Apply edits to a loaded text. Return False if Sdf refuses one, and the whole text must be loaded."""
        path, patches, blanked = edit
        try:
            sources = [parse_layer(patch.text) for patch in patches]
        except UnreadableLayer:
            return False
        # Composition follows a new arc at once, so it must not see one whose file has not been vetted.
        named = {asset for source in sources for asset in source.GetCompositionAssetDependencies()}
        graphs = (asset.graph for asset in self._assets.values() if path in asset.graph.links)
        if any(named.difference(["", *graph.assets[path]]) for graph in graphs):
            self._close_assets_of({path})
        self._close_assets_of(
            {each.graph.root for each in self._assets.values() if each.graph.config and path in each.graph.names}
        )
        properties, headers = self._record_blanked(path, blanked)
        subtrees: list[tuple[SpecKey, str | None]] = [(key, None) for key in headers]
        for patch, source in zip(patches, sources, strict=True):
            self.layers.patch(path, patch, source)
            owner = SpecKey(path, patch.owner)
            properties.setdefault(owner, set()).update(patch.properties)
            subtrees += [(owner, child) for child in patch.children]
            if patch.header:
                subtrees.append((owner, None))
        for asset in self._assets.values():
            if path in asset.graph.layers:
                asset.follow(LayerEdit(properties, subtrees))
        return True

    def release(self, path: str) -> None:
        """Forget a closed file: its text, and the assets that only it needed."""
        if self.layers.is_buffer(path):
            self._close_assets_of({path})
            self.layers.drop(path)
        self._record_blanked(path, Blanked())
        self._users.pop(path, None)
        self._close_unused_assets()

    def check(self, request: CheckRequest) -> CheckResult:
        self._close_assets_of(self.layers.refresh())
        self._users[request.path] = set()
        result = self._judge_configs(request) if is_python(request.path) else self._judge(request)
        self._close_unused_assets()
        return result

    def recheck(self, request: CheckRequest, repeats: bool) -> Recheck:
        """Do a `check`. With `repeats`, the caller still has the last findings, so those are not sent again."""
        result = self.check(request)
        last, self._last_findings = self._last_findings if repeats else (), result.findings
        numbers = {id(finding): number for number, finding in enumerate(last)}
        return Recheck(replace(result, findings=()), [numbers.get(id(each), each) for each in result.findings])

    def prove(self, proposals: Sequence[Proposal], roots: Mapping[str, Options]) -> Verdicts:
        """Try fixes in the assets with these root layers, and leave the layers as they were."""
        from newton_lsp.workers.checker.proof import Proof

        self._close_assets_of(self.layers.refresh())
        proof = Proof(self.layers, roots, proposals)
        try:
            return Verdicts(proof.judge(), proof.unreadable)
        finally:
            # OpenUSD has recomposed the open stages around what was tried.
            for asset in self._assets.values():
                if tried := {key: patch for key, patch in proof.tried.items() if key.layer in asset.graph.layers}:
                    headers = [(key, None) for key, patch in tried.items() if patch.header]
                    asset.follow(LayerEdit({key: set(patch.properties) for key, patch in tried.items()}, headers))

    def joints(self, path: str, location: str, options: Options) -> JointTable | str:
        """Return the degrees of freedom of the asset with this root layer, or why the layer cannot be read."""
        self._users.setdefault(path, set())
        asset = self._asset(CheckRequest(path, (location,), options), location, partial=False)
        return asset.graph.unreadable or joint_table(asset.scene_with(()))

    def tuning(self, root: str, options: Options, wishes: Wishes, writable: frozenset[str]) -> TuningPlan | str:
        """Return the gains for an asset's joints and the changes that write them, or why there are none."""
        from newton_lsp.workers.checker.tuning import plan_tuning

        scene = self._whole_scene(root, options)
        return f"it {scene}" if isinstance(scene, str) else plan_tuning(scene, options, wishes, writable)

    def places_to_mount(self, root: str, options: Options, part: str | None) -> list[str]:
        """List the sites and bodies of a layer's stage that are not the part's own."""
        scene = self._whole_scene(root, options)
        if isinstance(scene, str):
            return []
        return [each.path for each in places_to_mount(scene, scene.prim(part) if part else None)]

    def path_for_part(self, root: str, options: Options, name: str, place: str) -> str:
        from newton_lsp.workers.checker.mounting import path_for_part

        scene = self._whole_scene(root, options)
        return f"/{name}" if isinstance(scene, str) else path_for_part(scene, name, place)

    def mount(self, root: str, options: Options, part: str, place: str) -> Rewrite | str:
        """Return the changes to a layer that mount a part of its stage on a body or site, or why there are none."""
        from newton_lsp.workers.checker.mounting import plan_mount

        scene = self._whole_scene(root, options)
        return f"the layer {scene}" if isinstance(scene, str) else plan_mount(scene, part, place)

    def can_mount(self, request: CheckRequest, prim_path: str) -> bool:
        """Return whether a prim of an asset that was checked holds a part, with somewhere to mount it."""
        prim = self._checked_prim(request, prim_path)
        return bool(prim and mechanism_in(prim) and places_to_mount(prim.scene, prim))

    def _whole_scene(self, root: str, options: Options) -> LiveScene | str:
        """Return the stage of a root with the variants that it selects, or why it cannot be read."""
        self._users.setdefault(root, set())
        asset = self._asset(CheckRequest(root, (root,), options), root, partial=False)
        return asset.graph.unreadable or asset.scene_with(())

    def actions(self, request: CheckRequest, prim_path: str, spec_path: str, with_authoring: bool) -> list[Fix]:
        """Return the editor's actions for a prim of an asset that was checked, as edits of one of its specs."""
        from newton_lsp.rules.authoring import authoring_actions

        prim = self._checked_prim(request, prim_path)
        if prim is None or Doubt.SYNTAX in prim.doubt:
            return []
        site = Site(request.path, Address(spec_path))
        found = authoring_actions(prim, site) if with_authoring else []
        # The spec may be part of other prims too, and an action must suit each. One of each kind of parent is asked.
        users = self._users_of(request, spec_path)
        others = {tuple(above.kind for above in each.ancestors()): each for each in users if each.live}
        for other in others.values():
            if found and other is not prim:
                titles = {each.title for each in authoring_actions(other, site)}
                found = [each for each in found if each.title in titles]
        return actions_on(prim, site) + found

    def joins(self, request: CheckRequest, prim_path: str, spec_path: str, most: int) -> list[Fix]:
        """Return the actions that join a body to so many others, if its own actions leave some of those out."""
        from newton_lsp.rules.authoring.joints import PARENTS_IN_MENU, join_to_parents, parents_for

        prim, site = self._checked_prim(request, prim_path), Site(request.path, Address(spec_path))
        if prim is None or prim.doubt or len(self._users_of(request, spec_path)) > 1:
            return []
        has_more = len(parents_for(prim, site)) > PARENTS_IN_MENU
        return list(filter(None, join_to_parents(prim, site, most))) if has_more else []

    def _users_of(self, request: CheckRequest, spec_path: str) -> Collection[Prim]:
        """Return the prims that a spec of the checked layer is part of."""
        asset = self._assets[_AssetKey(request.roots[0], request.options, False, request.with_facts)]
        return asset.main.scene.by_spec.get(SpecKey(request.path, spec_path), ())

    def _checked_prim(self, request: CheckRequest, path: str) -> Prim | None:
        asset = self._assets.get(_AssetKey(request.roots[0], request.options, False, request.with_facts))
        return asset.main.scene.find(path) if asset and not asset.graph.unreadable else None

    def drawing(self, viewed: ViewedAsset, known: str | None, seconds: float) -> DrawingUpdate | str | None:
        """Return what has changed since the revision that a view knows, or why the asset cannot be drawn.

        Return None if that takes more than the seconds. The next call goes on from there.
        """
        from newton_lsp.workers.checker.drawing import update_for

        scene = self._viewed_scene(viewed)
        if isinstance(scene, str):
            return scene
        drawn = update_for(scene, self._sent if self._sent and self._sent.revision == known else None, seconds)
        if drawn is None:
            return None
        update, self._sent = drawn
        return update

    def source(self, viewed: ViewedAsset, prim_path: str, part: str | None, only_text: bool) -> Site | None:
        """Return the place that gives a part of a prim, or None if there is no such prim."""
        scene = self._viewed_scene(viewed)
        prim = None if isinstance(scene, str) else scene.prim(prim_path)
        if prim is None:
            return None
        return relocated(source_site(prim, part, only_text), prim.scene.graph.root, prim.scene.graph.config)

    def start_pose(self, viewed: ViewedAsset, positions: Sequence[JointPosition]) -> list[Proposal] | str:
        """Return the fixes that make joints start at these positions, or why there are none."""
        from newton_lsp.rules.start_pose import start_pose

        scene = self._viewed_scene(viewed)
        if not isinstance(scene, str) and scene.graph.config:
            return "A config gives this robot its start pose. Write it there, in init_state.joint_pos."
        return scene if isinstance(scene, str) else start_pose(scene, positions)

    def overrides(self, proposals: Sequence[Proposal], root: str, options: Options) -> list[dict[Address, str] | str]:
        """Return for each fix the overrides that would make it from the root layer, or why there are none."""
        from newton_lsp.workers.checker.overriding import overrides_for

        return overrides_for(self.layers.graph(root, options), options, proposals)

    def header_over(self, root: str, asset_path: str) -> str | None:
        """Return the text of a new root layer over an asset, or None if that cannot be read."""
        graph = self.layers.graph(root, deep=False)
        return None if graph.unreadable else header_over(graph.layers[graph.root], asset_path)

    def includes(self, path: str) -> list[str] | None:
        """Return the layers that a binary layer names, or None if it cannot be read."""
        self._close_assets_of(self.layers.refresh())
        graph = self.layers.graph(path, deep=False)
        return None if graph.unreadable else [link.layer for link in graph.links[graph.root].values()]

    def listing(self, path: str, options: Options) -> str | None:
        """Return a binary layer as text without its long arrays, or None if it cannot be read."""
        from newton_lsp.workers.checker.listing import listing

        self._close_assets_of(self.layers.refresh())
        return listing(self.layers, path, options)

    def _viewed_scene(self, viewed: ViewedAsset) -> Scene | str:
        """Return the stage that a view shows, or a sentence that says why there is none."""
        request = viewed.check
        self._users.setdefault(request.path, set())
        asset = self._asset(request, request.roots[0], partial=False)
        if asset.graph.unreadable:
            return f"There is nothing to draw: the file {asset.graph.unreadable}."
        return asset.scene_with(tuple(choices_of(asset.main.scene, viewed.variants)))

    def _judge_configs(self, request: CheckRequest) -> CheckResult:
        from newton_lsp.workers.checker.configs import check_configs

        return check_configs(request, self.layers, lambda root: self._asset(request, root, partial=False))

    def _judge(self, request: CheckRequest) -> CheckResult:
        path, partial = request.path, request.partial
        layers: frozenset[str] = frozenset()
        obstacle: tuple[str, str] | None = None
        for root in request.roots:
            asset = self._asset(request, root, partial)
            layers |= asset.graph.names
            if path in asset.graph.layers:
                break
            if asset.graph.unreadable:
                partial, obstacle = True, (asset.graph.root, asset.graph.unreadable)
        else:
            site = Site(path, Address("/"))
            unreadable = Finding(UNREADABLE, Severity.ERROR, site, f"this file {asset.graph.unreadable}")
            return CheckResult(root, (unreadable,), layers=layers)
        findings = [*asset.findings(), *self._findings_on_unused_specs(asset, request)]
        arcs = asset.arcs_from(path, request.shown)
        scene = asset.main.scene
        if len(asset.graph.layers) > 1:
            reported = (finding for finding in findings if finding.site.layer == path or finding.site.layer in arcs)
            findings = [finding for finding in reported if not is_overridden_in(path, finding, asset)]
        if request.with_facts and asset.graph.root != path and not has_text(path):
            findings = [as_overridden(finding, asset) for finding in findings]
        return CheckResult(
            root,
            (
                *relocated(tuple(findings), asset.graph.root, asset.graph.config),
                *_hindered_elsewhere(request, obstacle or asset.lost_sublayer(), arcs),
            ),
            arcs,
            layers,
            target_of(scene),
            has_physics(scene),
            scene.meters_per_unit,
            scene.kilograms_per_unit,
            asset.main.revision,
            asset.main.facts_since(request.known),
        )

    def _findings_on_unused_specs(self, asset: Asset, request: CheckRequest) -> Iterator[Finding]:
        """Yield the findings on the values of the layer's specs that its includer does not use."""
        if asset.graph.root != request.path and (unshown := asset.unshown_roots(request.path)):
            for finding in self._asset(request, request.roots[-1], partial=True, varied=unshown).findings():
                key = spec_of(finding.site)
                if key.path != "/" and not asset.shows(key):
                    yield finding

    def _asset(self, request: CheckRequest, root: str, partial: bool, varied: frozenset[str] | None = None) -> Asset:
        key = _AssetKey(root, request.options, partial, request.with_facts, varied)
        self._users[request.path].add(key)
        if key not in self._assets:
            self._assets[key] = Asset(
                self.layers, root, request.options, self._blanked, partial, request.with_facts, varied
            )
        return self._assets[key]

    def _close_assets_of(self, paths: set[str]) -> None:
        for key in [key for key, asset in self._assets.items() if paths and paths & asset.graph.names]:
            self._assets.pop(key).close()

    def _close_unused_assets(self) -> None:
        for key in self._assets.keys() - set().union(*self._users.values()):
            self._assets.pop(key).close()
        self.layers.keep_only({name for asset in self._assets.values() for name in asset.graph.identifiers})

    def _record_blanked(self, path: str, blanked: Blanked) -> tuple[dict[SpecKey, set[str]], set[SpecKey]]:
        """Note what is blanked in a buffer now. Returns the properties and headers whose state that changes."""
        known = self._blanked
        headers = {key for key in known.headers if key.layer == path} ^ {SpecKey(path, p) for p in blanked.headers}
        known.headers ^= headers
        old = {key: known.properties.pop(key) for key in list(known.properties) if key.layer == path}
        names: dict[str, set[str]] = {}
        for owner, _, name in (prop.rpartition(".") for prop in blanked.properties):
            names.setdefault(owner, set()).add(name)
        new = {SpecKey(path, owner): frozenset(lost) for owner, lost in names.items()}
        known.properties.update(new)
        changes = {key: set(old.get(key, ())) ^ set(new.get(key, ())) for key in old.keys() | new.keys()}
        return {key: names for key, names in changes.items() if names}, headers


def _hindered_elsewhere(
    request: CheckRequest, obstacle: tuple[str, str] | None, arcs: Mapping[str, Site]
) -> Iterator[Finding]:
    """Say that a layer was not fully checked, if the layer that is to blame has no report in which to show."""
    if obstacle and obstacle[0] not in {request.path, *request.shown, *arcs}:
        message = (
            f"only the values of this layer were checked, because it is part of {os.path.basename(obstacle[0])}, "
            f"which {obstacle[1]}"
        )
        yield Finding(NOT_ALL_CHECKED, Severity.WARNING, Site(request.path, Address("/")), message)


@cache
def _session() -> Session:
    return Session()


def warm_up() -> None:
    all_rules()
    load_catalog()


def call(method: str, *arguments: object) -> object:
    """Call a method of this process's session, for `StageClient.session`."""
    return getattr(_session(), method)(*arguments)
