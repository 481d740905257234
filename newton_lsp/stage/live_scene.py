"""Builds a scene's prims from a composed stage, and keeps them in step with edits of its layers."""

import bisect
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from pxr import Sdf, Usd

from newton_lsp.base.settings import Options
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.stage.assemblies import form_assemblies
from newton_lsp.stage.cache import Invalidation, Outdated
from newton_lsp.stage.copies import Originals, has_upright_gravity, likeness_of, targets_of
from newton_lsp.stage.doubt import BlankedSpecs, Doubt
from newton_lsp.stage.layers import LayerGraph, name_of
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.scene import BINDING, TRANSFORM, CompositionError, Prim, Scene, Schemas, select

_EVERY_PRIM = Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)
_INHERITED = (TRANSFORM, BINDING, "collection:")


class LiveScene(Scene):
    def __init__(
        self,
        stage: Any,
        graph: LayerGraph,
        catalog: Catalog,
        options: Options,
        blanked: BlankedSpecs,
        partial: bool = False,
        most_prims: float = math.inf,
    ) -> None:
        """A `partial` scene is only a piece of some larger asset, so that nothing on it is complete.

        Once the scene has `most_prims`, a prim that only repeats earlier ones gets no children.
        """
        super().__init__(stage, graph, catalog, options, blanked)
        self.errors = composition_errors(stage)
        self.by_spec: dict[SpecKey, list[Prim]] = {}
        self._layer_names: dict[Any, str] = {}
        self._most_prims = most_prims
        self._originals = Originals()
        self.root = self._add_root(partial)
        self.root.adopt([self._add_tree(child, self.root) for child in self._usd_children(self.root)])
        self._most_prims = math.inf
        self._add_named_repeats()
        if self.repeats and not has_upright_gravity(self):
            self.expand({prim.path for prim in self.repeats})
        form_assemblies(self.root.subtree())

    def find(self, path: str) -> Prim | None:
        return self._prims.get(path)

    def prims_with_specs_in(self, top: SpecKey) -> list[Prim]:
        """List the prims that have this spec, or one that is written inside it."""
        inside = (f"{top.path}/", f"{top.path}{{")
        keys = [key for key in self.by_spec if key.path.startswith(inside) and key.layer == top.layer]
        return [prim for key in (top, *keys) for prim in self.by_spec.get(key, ())]

    def expand(self, paths: Collection[str]) -> None:
        """Give the repeats at these paths their children. No rule may have run on the scene."""
        for prim in [prim for prim in self.repeats if prim.path in paths]:
            del self.repeats[prim]
            self._add_below(prim)
        if paths:
            self._lists.clear()
            form_assemblies(self.root.subtree())

    def close(self) -> None:
        """Free the stage and the layers now. Prims refer to each other, and would keep them until a collection."""
        for prim in self._prims.values():
            prim.adopt(())
            prim.forget_values()
            prim.results = None
            prim.assembly.results.clear()
        self.__dict__.clear()

    def update(self, properties: Mapping[SpecKey, set[str]], resynced: Sequence[str], is_structural: bool) -> Outdated:
        """Follow an edit of some properties and subtrees, and return what must be derived again."""
        invalidation = Invalidation(self.cache)
        for path in resynced:
            if path in self._prims:
                self._remove_subtree(self._prims[path], invalidation)
        added: list[Prim] = []
        for path in resynced:
            if parent := self._prims.get(path.rpartition("/")[0] or "/"):
                added += self._insert_subtree(path, parent, invalidation)
        if is_structural:
            invalidation.drop_readers(self.cache.list_readers.pop((), set()))
        for key, names in properties.items():
            if key not in self.by_spec:
                invalidation.drop_prims(self._instances_around(key))
            elif names:
                self._change_properties(key, names, invalidation)
        invalidation.outdated.prims.update(added)
        while True:
            unformed, invalidation.unformed = invalidation.unformed, set()
            current = {prim.assembly for assembly in unformed for prim in assembly.prims if not prim.is_removed}
            kept = (prim for assembly in current for prim in assembly.prims if not prim.is_removed)
            form_assemblies([*kept, *added], invalidation)
            added = []
            invalidation.renew_scene_values()
            if not invalidation.unformed:
                return invalidation.outdated

    def _change_properties(self, key: SpecKey, names: set[str], invalidation: Invalidation) -> None:
        is_inherited = any(name.startswith(_INHERITED) for name in names)
        for prim in self.by_spec[key]:
            prim.doubt = prim.doubt & Doubt.COMPOSITION | self.blanked.doubt_about(prim.specs)
            changed = prim.subtree() if is_inherited else [prim]
            for each in changed:
                each.forget_values()
            invalidation.drop_prims(each for each in changed if each.assembly.prims)

    def _remove_subtree(self, top: Prim, invalidation: Invalidation) -> None:
        removed = top.subtree()
        for old in removed:
            old.is_removed = True
            del self._prims[old.path]
            self.kinds[old.kind] -= 1
            invalidation.drop_child_readers(old)
            for key in set(old.specs):
                self.by_spec[key] = [prim for prim in self.by_spec[key] if prim is not old]
                if not self.by_spec[key]:
                    del self.by_spec[key]
        invalidation.drop_prims(removed)
        for schemas, listed, gone in self._lists_with(removed, invalidation):
            start = listed.index(gone[0])
            self._lists[schemas] = listed[:start] + listed[start + len(gone) :]

    def _insert_subtree(self, path: str, parent: Prim, invalidation: Invalidation) -> list[Prim]:
        """Add and return what the stage now has at a path, and put the parent's children in the stage's order."""
        usd = self.stage.GetPrimAtPath(path)
        added = self._add_tree(usd, parent).subtree() if usd else []
        invalidation.drop_child_readers(parent)
        old_order = parent.children
        siblings = (self._prims.get(child.GetPath().pathString) for child in self._usd_children(parent))
        parent.adopt([sibling for sibling in siblings if sibling])
        both = set(old_order).intersection(parent.children)
        if [*filter(both.__contains__, old_order)] != [*filter(both.__contains__, parent.children)]:
            invalidation.drop_prims(prim for prim in parent.subtree() if prim.assembly.prims)
            self._lists.clear()
            while self.cache.list_readers:
                invalidation.drop_readers(self.cache.list_readers.popitem()[1])
        for schemas, listed, come in self._lists_with(added, invalidation):
            start = bisect.bisect(listed, come[0].place(), key=Prim.place)
            self._lists[schemas] = listed[:start] + come + listed[start:]
        return added

    def _lists_with(
        self, prims: list[Prim], invalidation: Invalidation
    ) -> Iterator[tuple[Schemas, list[Prim], list[Prim]]]:
        """Yield each list of `prims` in which some of these belong, with those, and drop what its readers derived."""
        for schemas, listed in self._lists.items():
            if belonging := select(prims, schemas) if schemas else prims:
                invalidation.drop_readers(self.cache.list_readers.pop(schemas, set()))
                yield schemas, listed, belonging

    def _usd_children(self, prim: Prim) -> Any:
        return prim.usd.GetFilteredChildren(_EVERY_PRIM)

    def _add_root(self, partial: bool) -> Prim:
        root = self._prims["/"] = Prim(self, self.stage.GetPseudoRoot(), "/", None, self.catalog.kind("", ()), ())
        has_blanked_header = any(
            SpecKey(name, "/") in self.blanked.headers for name in self.layer_stack(self.graph.root)
        )
        needs_other_resolver = any(
            asset not in self.graph.links[name]
            for name in self.layer_stack(self.graph.root)
            for asset in self.graph.layers[name].subLayerPaths
        )
        if partial or has_blanked_header or needs_other_resolver or "/" in self.errors:
            root.doubt, root.complete = Doubt.COMPOSITION, False
        return root

    def _add_tree(self, top: Any, parent: Prim) -> Prim:
        first = self._add(top, parent)
        self._add_below(first)
        return first

    def _add_below(self, top: Prim) -> None:
        pending = [top]
        while pending:
            prim = pending.pop()
            if len(self._prims) > self._most_prims and len(prim.specs) > 1 and (original := self._original_of(prim)):
                self.repeats[prim] = original
            elif children := [self._add(child, prim) for child in self._usd_children(prim)]:
                prim.adopt(children)
                pending.extend(reversed(children))

    def _original_of(self, prim: Prim) -> Prim | None:
        likeness = likeness_of(prim)
        originals = self._originals.of(prim, likeness) if likeness else None
        return originals[-1] if originals else None

    def _add_named_repeats(self) -> None:
        """Give a repeat its children after all, if a relationship leads to it or into it."""
        for prim in self.root.subtree() if self.repeats else ():
            for target in targets_of(prim):
                if target in self.repeats and target is not prim:
                    del self.repeats[target]
                    self._add_below(target)

    def _add(self, usd: Any, parent: Prim) -> Prim:
        path = usd.GetPath().pathString
        keys = (self._key(spec, path) for spec in usd.GetPrimStack())
        specs = tuple(key for key in keys if key.layer)
        kind = self.catalog.kind(usd.GetTypeName(), tuple(usd.GetPrimTypeInfo().GetAppliedAPISchemas()))
        prim = self._prims[path] = Prim(self, usd, path, parent, kind, specs)
        prim.live = usd.IsDefined() and usd.IsActive() and not usd.IsAbstract()
        if Doubt.COMPOSITION in parent.doubt or path in self.errors:
            prim.doubt = Doubt.COMPOSITION
        prim.complete = prim.live and not prim.doubt and self.blanked.headers.isdisjoint(specs)
        if self.blanked.doubt_about(specs):
            prim.doubt |= Doubt.SYNTAX
        self.kinds[kind] += 1
        prim.has_variant_sets = usd.HasVariantSets()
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

    def _instances_around(self, key: SpecKey) -> list[Prim]:
        """Return the instances that ignore a spec which is written below them."""
        path = Sdf.Path(key.path)
        while path.pathElementCount and SpecKey(key.layer, str(path)) not in self.by_spec:
            path = path.GetParentPath()
        return [
            prim
            for prim in self.by_spec.get(SpecKey(key.layer, str(path)), ())
            if prim.usd.IsInstance() and prim.assembly.prims
        ]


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
