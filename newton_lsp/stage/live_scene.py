"""Builds a scene's prims from a composed stage, and keeps them in step with edits of its layers."""

import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pxr import Sdf, Usd

from newton_lsp.base.settings import Options
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.stage.layers import LayerGraph, name_of
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.scene import BINDING, TRANSFORM, CompositionError, Prim, Scene, Schemas, select
from newton_lsp.stage.tracking import Reach, Reader, SceneEdit, TreeInput

_EVERY_PRIM = Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)
_INHERITED = (TRANSFORM, BINDING, "collection:")


@dataclass(slots=True)
class BlankedSpecs:
    """The broken statements that were kept from OpenUSD. Rules say nothing about what is absent there."""

    headers: set[SpecKey] = field(default_factory=set)
    properties: dict[SpecKey, frozenset[str]] = field(default_factory=dict)


class LiveScene(Scene):
    def __init__(
        self,
        stage: Any,
        graph: LayerGraph,
        catalog: Catalog,
        options: Options,
        blanked: BlankedSpecs,
        partial: bool = False,
    ) -> None:
        super().__init__(stage, graph, catalog, options, partial)
        self.errors = composition_errors(stage)
        self.by_spec: dict[SpecKey, list[Prim]] = {}
        self._blanked = blanked
        self._layer_names: dict[Any, str] = {}
        self.root = self._add_root()
        self.root.adopt([self._add_tree(child, self.root) for child in self._usd_children(self.root)])

    def find(self, path: str) -> Prim | None:
        return self._prims.get(path)

    def prims_with_specs_in(self, top: SpecKey) -> list[Prim]:
        """List the prims that have this spec, or one that is written inside it."""
        inside = (f"{top.path}/", f"{top.path}{{")
        keys = [key for key in self.by_spec if key.path.startswith(inside) and key.layer == top.layer]
        return [prim for key in (top, *keys) for prim in self.by_spec.get(key, ())]

    def trim(self, checked: str) -> None:
        """Save memory in a large scene, after a prim has been checked."""
        self.results.trim()
        if (prim := self.find(checked)) and not prim.children:
            prim.forget_transform()

    def close(self) -> None:
        """Free the stage and the layers now. Prims refer to each other, and would keep them until a collection."""
        for prim in self._prims.values():
            prim.adopt(())
        self.__dict__.clear()

    def update(self, properties: Mapping[SpecKey, set[str]], resynced: Sequence[str], edit: SceneEdit) -> Reach:
        """Follow an edit of some properties and subtrees. Return the prims whose findings may have changed."""
        reach = Reach()
        for path in resynced:
            if path in self._prims:
                self._remove_subtree(self._prims[path], edit, reach)
        for path in resynced:
            if parent := self._prims.get(path.rpartition("/")[0] or "/"):
                self._insert_subtree(path, parent, edit, reach)
        for key, names in properties.items():
            if key not in self.by_spec:
                reach.wholly |= self._instances_around(key)
            elif names:
                self._change_properties(key, names, edit, reach)
        reach.add(self.tracker.refresh(self, edit))
        return self.results.refresh(reach, exists=lambda prim: self.find(prim.path) is prim)

    def _change_properties(self, key: SpecKey, names: set[str], edit: SceneEdit, reach: Reach) -> None:
        inherited = any(name.startswith(_INHERITED) for name in names)
        names = names | {TRANSFORM, BINDING} if inherited else names
        readers: set[Reader] = set()
        for prim in self.by_spec[key]:
            if edit.keeps_outlines:
                prim.forget_values(names)
            else:
                prim.forget_outline()
            prim.blanked = self._blanked_names(prim.specs)
            for reached in prim.subtree() if inherited else [prim]:
                edit.prims.add(reached)
                readers |= reached.dependents(of_values=True)
                if inherited:
                    reached.forget_transform()
        before, self.last_edited = self.last_edited, self.by_spec[key][0]
        if before:
            before.forget_opinions()
        edit.names |= names
        if edit.keeps_outlines:
            for name in names:
                reach.partly[name] |= readers
        else:
            reach.wholly |= readers

    def _remove_subtree(self, top: Prim, edit: SceneEdit, reach: Reach) -> None:
        removed = top.subtree()
        edit.prims.update(removed)
        for old in removed:
            reach.wholly |= old.dependents()
            del self._prims[old.path]
            for key in set(old.specs):
                self.by_spec[key] = [prim for prim in self.by_spec[key] if prim is not old]
                if not self.by_spec[key]:
                    del self.by_spec[key]
        for schemas, listed, gone in self._lists_with(removed, edit):
            start = listed.index(gone[0])
            self._lists[schemas] = listed[:start] + listed[start + len(gone) :]

    def _insert_subtree(self, path: str, parent: Prim, edit: SceneEdit, reach: Reach) -> None:
        """Add what the stage now has at a path, if anything, and put the parent's children in the stage's order."""
        usd = self.stage.GetPrimAtPath(path)
        added = self._add_tree(usd, parent).subtree() if usd else []
        reach.wholly.update(prim.path for prim in (parent, *added))
        reach.partly[TreeInput.CHILDREN] |= parent.dependents()
        edit.prims.add(parent)
        old_order = parent.children
        siblings = (self._prims.get(child.GetPath().pathString) for child in self._usd_children(parent))
        parent.adopt([sibling for sibling in siblings if sibling])
        both = set(old_order).intersection(parent.children)
        if [*filter(both.__contains__, old_order)] != [*filter(both.__contains__, parent.children)]:
            edit.prims.update(parent.subtree())
            edit.lists.update(self._lists)
            self._lists.clear()
        for schemas, listed, come in self._lists_with(added, edit):
            start = bisect.bisect(listed, _place(come[0]), key=_place)
            self._lists[schemas] = listed[:start] + come + listed[start:]

    def _lists_with(self, prims: list[Prim], edit: SceneEdit) -> Iterator[tuple[Schemas, list[Prim], list[Prim]]]:
        """Yield each list of `prims` in which some of these belong, with those, and note that the edit changes it."""
        for schemas, listed in self._lists.items():
            if belonging := select(prims, schemas) if schemas else prims:
                edit.lists.add(schemas)
                yield schemas, listed, belonging

    def _usd_children(self, prim: Prim) -> Any:
        return prim.usd.GetFilteredChildren(_EVERY_PRIM)

    def _add_root(self) -> Prim:
        root = self._prims["/"] = Prim(self, self.stage.GetPseudoRoot(), "/", None, self.catalog.kind("", ()), ())
        has_blanked_header = any(
            SpecKey(name, "/") in self._blanked.headers for name in self.layer_stack(self.graph.root)
        )
        needs_other_resolver = any(
            asset not in self.graph.links[name]
            for name in self.layer_stack(self.graph.root)
            for asset in self.graph.layers[name].subLayerPaths
        )
        root.resolved = root.complete = root.fully_known = not (
            self.partial or has_blanked_header or needs_other_resolver or "/" in self.errors
        )
        return root

    def _add_tree(self, top: Any, parent: Prim) -> Prim:
        first = self._add(top, parent)
        pending = [first]
        while pending:
            prim = pending.pop()
            if children := [self._add(child, prim) for child in self._usd_children(prim)]:
                prim.adopt(children)
                pending.extend(children)
        return first

    def _add(self, usd: Any, parent: Prim) -> Prim:
        path = usd.GetPath().pathString
        keys = (self._key(spec, path) for spec in usd.GetPrimStack())
        specs = tuple(key for key in keys if key.layer)
        kind = self.catalog.kind(usd.GetTypeName(), tuple(usd.GetPrimTypeInfo().GetAppliedAPISchemas()))
        prim = self._prims[path] = Prim(self, usd, path, parent, kind, specs)
        prim.live = usd.IsDefined() and usd.IsActive() and not usd.IsAbstract()
        prim.resolved = parent.resolved and path not in self.errors
        prim.complete = prim.live and prim.resolved and self._blanked.headers.isdisjoint(specs)
        prim.fully_known = prim.complete and (parent.fully_known or parent is self.root)
        prim.has_variant_sets = usd.HasVariantSets()
        prim.blanked = self._blanked_names(specs)
        for key in specs:
            self.by_spec.setdefault(key, []).append(prim)
        return prim

    def _key(self, spec: Any, composed: str) -> SpecKey:
        layer = spec.layer
        name = self._layer_names.get(layer)
        if name is None:
            name = self._layer_names[layer] = "" if layer.anonymous else name_of(layer)
            self.sdf_layers[name] = layer
        path = spec.path.pathString
        return SpecKey(name, composed if path == composed else path)  # One string for both saves memory.

    def _instances_around(self, key: SpecKey) -> set[str]:
        """Return the paths of the instances that ignore a spec which is written below them."""
        path = Sdf.Path(key.path)
        while path.pathElementCount and SpecKey(key.layer, str(path)) not in self.by_spec:
            path = path.GetParentPath()
        return {prim.path for prim in self.by_spec.get(SpecKey(key.layer, str(path)), ()) if prim.usd.IsInstance()}

    def _blanked_names(self, specs: tuple[SpecKey, ...]) -> frozenset[str] | None:
        by_spec = self._blanked.properties
        if not by_spec:
            return None
        return frozenset(name for key in specs for name in by_spec.get(key, ())) or None


def _place(prim: Prim) -> list[int]:
    """Return the index of each prim on the way to this one among its siblings, which sorts in traversal order."""
    return [*_place(prim.parent), prim.parent.index_of(prim)] if prim.parent else []


def composition_errors(stage: Any) -> dict[str, list[CompositionError]]:
    """Group the stage's errors by the prims that could not be composed. Those of no prim are under "/".

    Each prim is asked, because an error's own `rootSite` may be a path in a referenced layer, or empty.
    """
    every = set(map(_plain_error, stage.GetCompositionErrors()))
    if not every:
        return {}
    errors = {
        prim.GetPath().pathString: sorted(set(map(_plain_error, found)))
        for prim in stage.Traverse(_EVERY_PRIM)
        if (found := prim.GetPrimIndex().localErrors)
    }
    if of_no_prim := every.difference(*errors.values()):
        errors["/"] = sorted(of_no_prim)
    return errors


def _plain_error(error: Any) -> CompositionError:
    return CompositionError(type(error).__name__.removeprefix("Error"), str(error))
