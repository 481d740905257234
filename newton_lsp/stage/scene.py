"""A composed stage as rules see it, kept in step with edits of its layers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pxr import Sdf, Usd, UsdGeom

from newton_lsp.base.findings import Site
from newton_lsp.base.settings import Options
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Engine
from newton_lsp.stage.derived import Tracker
from newton_lsp.stage.engines import target_engines
from newton_lsp.stage.layers import LayerGraph, name_of
from newton_lsp.stage.prim import BINDING, TRANSFORM, Prim
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.sites import Arc, sublayer_arcs
from newton_lsp.syntax.address import Address, Part

_EVERY_PRIM = Usd.TraverseInstanceProxies(Usd.PrimAllPrimsPredicate)
_INHERITED = (TRANSFORM, BINDING, "collection:")


class CompositionError(NamedTuple):
    kind: str
    """The name of Pcp's error class, without "Error": "ArcCycle"."""
    text: str


@dataclass(slots=True)
class BlankedSpecs:
    """What the parser had to blank in buffers. Rules keep quiet about what is absent there."""

    headers: set[SpecKey] = field(default_factory=set)
    properties: dict[SpecKey, frozenset[str]] = field(default_factory=dict)


class Scene:
    def __init__(
        self,
        stage: Any,
        graph: LayerGraph,
        catalog: Catalog,
        options: Options,
        damage: BlankedSpecs,
        partial: bool = False,
    ) -> None:
        self.stage = stage
        self.graph = graph
        self.catalog = catalog
        self.options = options
        self.partial = partial
        """Whether this is only a piece of some larger asset, so that nothing on it is complete."""
        self.tracker = Tracker()
        self.errors = composition_errors(stage)
        self.sdf_layers: dict[str, Any] = {}
        self.by_spec: dict[SpecKey, list[Prim]] = {}
        self._damage = damage
        self._layer_names: dict[Any, str] = {}
        self._prims: dict[str, Prim] = {}
        self._lists: dict[tuple[str, ...], list[Prim]] = {}
        self.root = self._add_root()
        self.root.adopt([self._add_tree(child, self.root) for child in self._usd_children(self.root)])

    # For rules

    @property
    def engines(self) -> frozenset[Engine]:
        """The engines that the asset is meant for."""
        return target_engines(self)

    @property
    def meters_per_unit(self) -> float:
        return float(UsdGeom.GetStageMetersPerUnit(self.stage))

    @property
    def kilograms_per_unit(self) -> float:
        return float(self.stage.GetMetadata("kilogramsPerUnit"))

    def prim(self, path: str) -> Prim | None:
        prim = self._prims.get(path)
        if prim:
            prim.note_seen()
        else:
            self.tracker.note_structure()
        return prim

    def surely_missing(self, path: str) -> bool:
        """Whether no prim is at `path`, and no unresolved arc or broken statement could hide one."""
        return self.prim(path) is None and self._nearest(path).complete

    def deactivated(self, path: str) -> Prim | None:
        """The inactive prim at or above `path`, which takes whatever is there off the stage."""
        prim = self.prim(path) or self._nearest(path)
        return None if prim.live or prim.usd.IsActive() else prim

    def prims(self, *schemas: str) -> Sequence[Prim]:
        """All prims in traversal order, or the live ones that have one of `schemas`. For `Derived` functions."""
        self.tracker.note_structure()
        if schemas not in self._lists:
            everything = self.prims() if schemas else self._subtree(self.root)[1:]
            self._lists[schemas] = [prim for prim in everything if not schemas or (prim.live and prim.has(*schemas))]
        return self._lists[schemas]

    def metadata(self, key: str, layer: str | None = None) -> Any:
        """What the root layer, or another, authors for a layer metadata field. None if nothing."""
        root = self.graph.layers[layer or self.graph.root].pseudoRoot
        return root.GetInfo(key) if root.HasInfo(key) else None

    def metadata_site(self, key: str, layer: str | None = None) -> Site:
        address = Address("/") if self.metadata(key, layer) is None else Address("/", Part.METADATA, key)
        return Site(layer or self.graph.root, address)

    def sublayers(self, layer: str) -> list[Arc]:
        return list(sublayer_arcs(layer, self.graph.layers[layer]))

    def writes_prim(self, layer: str, path: str) -> bool:
        """Whether a layer of the graph, or one of its sublayers, has a spec at `path`."""
        self.tracker.note_structure()
        return Sdf.Path.IsValidPathString(path) and any(
            self.graph.layers[name].GetPrimAtPath(path) for name in self.layer_stack(layer)
        )

    def root_prims(self, layer: str) -> list[str]:
        """The names of the root prims that a layer of the graph and its sublayers write, classes left out."""
        self.tracker.note_structure()
        specs = [spec for name in self.layer_stack(layer) for spec in self.graph.layers[name].rootPrims]
        return list(dict.fromkeys(spec.name for spec in specs if spec.specifier != Sdf.SpecifierClass))

    def layer_stack(self, layer: str) -> list[str]:
        """A layer and those of its sublayers that can be read."""
        stack = [layer]
        for name in stack:
            links = (self.graph.link(name, asset) for asset in self.graph.layers[name].subLayerPaths)
            stack.extend(link.layer for link in links if link and not link.problem and link.layer not in stack)
        return stack

    # For the checker

    def find(self, path: str) -> Prim | None:
        return self._prims.get(path)

    def close(self) -> None:
        """Free the stage and the layers now. Prims refer to each other, and would keep them until a collection."""
        for prim in self._prims.values():
            prim.adopt(())
        self.__dict__.clear()

    def update(self, properties: Mapping[SpecKey, set[str]], resynced: Iterable[str], structural: bool) -> set[str]:
        """Follow an edit of some properties and subtrees. Returns the paths whose findings may have changed."""
        dirty: set[str] = set()
        for path in resynced:
            dirty |= self._rebuild(path)
        if structural:
            self._lists.clear()
        names: set[str] = set()
        touched: set[str] = set()
        for key, changed in properties.items():
            inherited = any(name.startswith(_INHERITED) for name in changed)
            names |= changed | ({TRANSFORM, BINDING} if inherited else set())
            for prim in self.by_spec.get(key, ()):
                touched.add(prim.path)
                prim.damaged = self._damaged_names(prim.specs)
                for reached in self._subtree(prim) if inherited else [prim]:
                    dirty |= reached.dependents(of_values=True)
                    if inherited:
                        reached.forget_transform()
        return dirty | self.tracker.refresh(self, names, touched, structural)

    def _nearest(self, path: str) -> Prim:
        while path not in self._prims:
            path = path.rpartition("/")[0] or "/"
        return self._prims[path]

    def _rebuild(self, path: str) -> set[str]:
        parent = self._prims.get(path.rpartition("/")[0] or "/")
        if parent is None:
            return set()
        dirty = parent.dependents()
        for old in self._subtree(self._prims[path]) if path in self._prims else ():
            dirty |= old.dependents()
            del self._prims[old.path]
            for key in set(old.specs):
                self.by_spec[key] = [prim for prim in self.by_spec[key] if prim is not old]
                if not self.by_spec[key]:
                    del self.by_spec[key]
        if usd := self.stage.GetPrimAtPath(path):
            dirty.update(prim.path for prim in self._subtree(self._add_tree(usd, parent)))
        siblings = (self._prims.get(str(child.GetPath())) for child in self._usd_children(parent))
        parent.adopt([sibling for sibling in siblings if sibling])
        return dirty

    def _subtree(self, top: Prim) -> list[Prim]:
        reader, self.tracker.reading_for = self.tracker.reading_for, None
        prims = [top, *top.descendants()]
        self.tracker.reading_for = reader
        return prims

    def _usd_children(self, prim: Prim) -> Any:
        return prim.usd.GetFilteredChildren(_EVERY_PRIM)

    def _add_root(self) -> Prim:
        root = self._prims["/"] = Prim(self, self.stage.GetPseudoRoot(), "/", None, self.catalog.kind("", ()), ())
        damaged = any(SpecKey(name, "/") in self._damage.headers for name in self.layer_stack(self.graph.root))
        foreign = any(
            asset not in self.graph.links[name]
            for name in self.layer_stack(self.graph.root)
            for asset in self.graph.layers[name].subLayerPaths
        )
        root.resolved = root.complete = not (self.partial or damaged or foreign or "/" in self.errors)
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
        prim.resolved = parent.resolved and not (self.errors and self._has_errors(prim))
        prim.complete = prim.live and prim.resolved and self._damage.headers.isdisjoint(specs)
        prim.damaged = self._damaged_names(specs)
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

    def _has_errors(self, prim: Prim) -> bool:
        if prim.usd.IsInstanceProxy():  # Only the instance that the prototype was made from has errors of its own.
            return bool(prim.usd.GetPrimIndex().localErrors)
        return prim.path in self.errors

    def _damaged_names(self, specs: tuple[SpecKey, ...]) -> frozenset[str] | None:
        damage = self._damage.properties
        return frozenset(name for key in specs for name in damage.get(key, ())) or None if damage else None


def composition_errors(stage: Any) -> dict[str, list[CompositionError]]:
    """By the path of the prim that could not be composed; "/" for the root layer's sublayers."""
    errors: dict[str, set[CompositionError]] = {}
    for error in stage.GetCompositionErrors():
        path = str(error.rootSite.path.StripAllVariantSelections().GetPrimPath()) or "/"
        errors.setdefault(path, set()).add(CompositionError(type(error).__name__.removeprefix("Error"), str(error)))
    return {path: sorted(found) for path, found in errors.items()}
