"""A composed stage and the records of its prims. The two classes refer to each other, so they share a module.

Each read tells the scene's cache where it went, so that an edit drops only what it may have changed.
"""

from __future__ import annotations

import math
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from operator import itemgetter, or_
from typing import Any, NamedTuple, TypeAlias, cast

from pxr import Gf, Sdf, Usd, UsdGeom

from newton_lsp.base.findings import Site
from newton_lsp.base.settings import Options
from newton_lsp.catalog.attribute_spelling import names_meant
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.entries import Kind
from newton_lsp.catalog.spelling import misspelt_schemas
from newton_lsp.stage.cache import Assembly, Cache, CachedResult
from newton_lsp.stage.doubt import BlankedSpecs, Doubt
from newton_lsp.stage.layers import LayerGraph
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.opinions import Opinion, plain
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.sites import Arc, defining_spec, layer_arcs, listed, spec_arcs, sublayer_arcs
from newton_lsp.syntax.address import Address, Part

Schemas: TypeAlias = tuple[str, ...]

TRANSFORM = "xformOp"
BINDING = "material:binding"
_LARGEST_UNIT = 1e20
_IDENTITY = Gf.Matrix4d(1)
_NO_ASSEMBLY = Assembly()


class Prim:
    """The record of a composed prim, compared by identity. An edit of its type or metadata replaces its subtree."""

    __slots__ = (
        "_children", "_doubts", "_index", "_opinions", "_targets", "_world", "assembly", "complete", "doubt",
        "has_variant_sets", "is_removed", "kind", "live", "misspelt_schemas", "parent", "path", "results", "scene",
        "specs", "usd",
    )  # fmt: skip

    def __init__(
        self, scene: Scene, usd: Any, path: str, parent: Prim | None, kind: Kind, specs: tuple[SpecKey, ...]
    ) -> None:
        self.scene = scene
        self.usd = usd
        """The `Usd.Prim`. Only the stage package may use it, since reads through it are not recorded."""
        self.path = path
        self.parent = parent
        self.kind = kind
        self.specs = specs
        """Its prim and variant specs, strongest first."""
        self.live = True
        """Whether an engine sees it: defined, active and no class."""
        self.doubt = Doubt.NONE
        """Why it may lack something: an arc to it or to an ancestor leads nowhere, or a statement of it is broken."""
        self.complete = True
        """Whether it is live, and its type, its APIs and its arcs are all known."""
        self.is_removed = False
        self.misspelt_schemas = misspelt_schemas(scene.catalog, kind)
        """The types and APIs that it lacks only because a name is misspelt."""
        self.has_variant_sets = False
        self._children: Sequence[Prim] = ()
        self._index = 0
        self.assembly = _NO_ASSEMBLY
        self.results: dict[Hashable, CachedResult] | None = None
        """What has been derived from this prim alone."""
        self._opinions: dict[str, list[Opinion]] | None = None
        self._doubts: dict[str, Doubt] | None = None
        self._targets: dict[str, list[str]] | None = None
        self._world: Any = None

    def __repr__(self) -> str:
        return f"<{self.path}>"

    # What it is

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def type(self) -> str:
        return self.kind.type

    @property
    def is_inside_instance(self) -> bool:
        return bool(self.usd.IsInstanceProxy())

    @property
    def has_known_type(self) -> bool:
        """Whether it has no type or one of the catalog's. Another vendor's type could derive from anything."""
        return not self.type or self.type in self.scene.catalog.schemas

    @property
    def described(self) -> str:
        """Name its type for a message: "an Xform", or "a prim without a type"."""
        return f"{'an' if self.type[0] in 'AEIOUX' else 'a'} {self.type}" if self.type else "a prim without a type"

    def has(self, *schemas: str) -> bool:
        """Return whether it has any of these types, base types or APIs. A misspelt one leaves a doubt."""
        if not self.kind.schemas.isdisjoint(schemas):
            return True
        if self.misspelt_schemas and not self.misspelt_schemas.isdisjoint(schemas):
            self.scene.cache.doubt |= Doubt.SPELLING
        return False

    def is_below(self, other: Prim) -> bool:
        return other.parent is None or self.path.startswith(other.path + "/")

    @property
    def children(self) -> Sequence[Prim]:
        """Its children, with classes, overs and inactive prims among them; see `live`."""
        self.scene.cache.note_children(self)
        return self._children

    def ancestors(self) -> Iterator[Prim]:
        """Yield its ancestors from the parent upwards, without the pseudo-root."""
        prim = self.parent
        while prim and prim.parent:
            yield prim
            prim = prim.parent

    def descendants(self) -> Iterator[Prim]:
        pending = list(self.children)[::-1]
        while pending:
            prim = pending.pop()
            yield prim
            pending.extend(prim.children[::-1])

    def nearest(self, *schemas: str) -> Prim | None:
        """Return this prim or its closest ancestor that has one of the schemas."""
        prim: Prim | None = self
        while prim and not prim.has(*schemas):
            prim = prim.parent
        return prim

    # Composed values. The typed readers give the fallback where nothing is authored, and None for a wrong type.

    def authored(self, name: str) -> bool:
        """Whether a layer gives the property a value, or targets (if only an empty list)."""
        opinions = self._opinions_on(name)
        if not opinions:
            return False
        if opinions[0].is_simple and not opinions[0].is_relationship:
            return opinions[0].value is not None
        if attribute := self.usd.GetAttribute(name):
            return bool(attribute.HasAuthoredValue())
        relationship = self.usd.GetRelationship(name)
        return bool(relationship and relationship.HasAuthoredTargets())

    def get(self, name: str) -> Any:
        """The value at the default time, as `opinions.plain` gives it."""
        declared = self.kind.properties.get(name)
        if opinions := self._opinions_on(name):
            strongest = opinions[0]
            if strongest.is_simple and (declared is None or declared.type == strongest.type):
                value = strongest.value  # It has been read already, and OpenUSD would compose the same.
            else:
                attribute = self.usd.GetAttribute(name)
                value = plain(attribute.Get()) if attribute else None
            if value is not None:
                return value
        return declared.default if declared else None

    def number(self, name: str) -> float | None:
        value = self.get(name)
        return value if type(value) in (int, float) else None

    def flag(self, name: str) -> bool | None:
        value = self.get(name)
        return value if isinstance(value, bool) else None

    def token(self, name: str) -> str | None:
        value = self.get(name)
        return value if isinstance(value, str) else None

    def vector(self, name: str, size: int = 3) -> tuple[float, ...] | None:
        """A vector, or with `size` 4 a quaternion, real part first."""
        value = self.get(name)
        return value if isinstance(value, tuple) and len(value) == size else None

    def array(self, name: str, width: int | None = None) -> Array | None:
        """A read-only numeric array: flat, or with rows of `width`. Costs no copy."""
        value = self.get(name)
        if value is None:
            return None
        if isinstance(value, list | np.ndarray) and not len(value):
            return np.empty((0, width) if width else 0, getattr(value, "dtype", float))
        fits = isinstance(value, np.ndarray) and value.shape[1:] == ((width,) if width else ())
        return value if fits else None

    def interpolation(self, name: str) -> str | None:
        """The interpolation that is authored for a primvar or for `normals`."""
        self._opinions_on(name)
        attribute = self.usd.GetAttribute(name)
        interpolation = attribute.GetMetadata("interpolation") if attribute else None
        return str(interpolation) if interpolation else None

    def targets(self, name: str) -> list[str]:
        """A relationship's composed targets. Look them up with `scene.prim`."""
        if not self._opinions_on(name):
            return []
        if self._targets is None:
            self._targets = {}
        if name not in self._targets:
            relationship = self.usd.GetRelationship(name)
            self._targets[name] = [path.pathString for path in relationship.GetTargets()] if relationship else []
        return list(self._targets[name])

    @property
    def world(self) -> list[list[float]]:
        """The local-to-world matrix at the default time, for row vectors: the translation is in `world[3]`."""
        self.note_found()
        unknown = []
        prim: Prim | None = self
        while prim and prim._world is None:
            unknown.append(prim)
            prim = prim.parent
        world = _IDENTITY if prim is None or prim._world is None else prim._world
        for prim in reversed(unknown):
            if "xformOpOrder" in prim._record() and "Xformable" in prim.kind.schemas:
                xformable = UsdGeom.Xformable(prim.usd)
                local = xformable.GetLocalTransformation()
                world = local if xformable.GetResetXformStack() else local * world
            prim._world = world
        return cast("list[list[float]]", memoryview(world).tolist())

    @property
    def is_mirrored(self) -> bool:
        return bool(Gf.Matrix4d(self.world).GetDeterminant3() < 0)

    @property
    def material(self) -> Prim | None:
        """The material bound for physics."""
        self.note_found()
        bindings = [
            (prim, name) for prim in (self, *self.ancestors()) for name in prim._record() if name.startswith(BINDING)
        ]
        if not bindings:
            return None
        from pxr import UsdShade  # It is slow to import, and most checks do without.

        for prim, name in bindings:
            # The binding depends on what its targets are, and one through a collection on that prim's values too.
            for path in prim.usd.GetRelationship(name).GetTargets() if prim._record()[name][0].is_relationship else ():
                if target := self.scene.prim(path.GetPrimPath().pathString):
                    target._note_read()
        material, _ = UsdShade.MaterialBindingAPI(self.usd).ComputeBoundMaterial("physics")
        return self.scene.prim(str(material.GetPath())) if material else None

    def collection(self, name: str) -> Callable[[str], bool]:
        """Return a function that says whether this collection of the prim includes a path."""
        self._note_read()
        self.scene.cache.note_list()  # A collection can include others, anywhere on the stage.
        return cast("Callable[[str], bool]", Usd.CollectionAPI(self.usd, name).ComputeMembershipQuery().IsPathIncluded)

    # What each layer says

    @property
    def opinions(self) -> Mapping[str, Sequence[Opinion]]:
        """Every authored property, with its specs from the strongest to the weakest."""
        self._note_read()
        return self._record()

    def opinion(self, name: str) -> Opinion | None:
        """Return the opinion that gives the property its value, else its strongest declaration."""
        opinions = self._opinions_on(name)
        return next((each for each in opinions if each.has_value), opinions[0]) if opinions else None

    def outranks(self, spec: SpecKey, other: SpecKey) -> bool:
        """Whether a spec is stronger than another. One that is not written yet has the rank of its ancestor."""
        if spec == (self.scene.graph.root, self.path):
            return spec != other
        for prim in (self, *self.ancestors()):
            if spec in prim.specs and other in prim.specs:
                return prim.specs.index(spec) < prim.specs.index(other)
            spec, other = (each._replace(path=str(Sdf.Path(each.path).GetParentPath())) for each in (spec, other))
        return False

    def doubt_about(self, *names: str) -> Doubt:
        """Return why these properties may not have the values that were meant."""
        self._note_read()
        self._record()
        doubts = self._doubts or {}
        return reduce(or_, (doubts.get(name, Doubt.NONE) for name in names), Doubt.NONE)

    def api_entries(self) -> Iterator[tuple[str, Site]]:
        """Each `apiSchemas` entry of each spec, strongest first, whether or not a stronger layer takes it away."""
        for key, spec in self.sdf_specs():
            for entry in listed(spec, "apiSchemas"):
                yield entry, Site(key.layer, Address(key.path, Part.METADATA, "apiSchemas", entry))

    def deleted_apis(self) -> set[str]:
        """The entries that some spec has in a `delete apiSchemas`."""
        lists = (spec.GetInfo("apiSchemas") for _, spec in self.sdf_specs() if spec.HasInfo("apiSchemas"))
        return {entry for each in lists for entry in each.deletedItems}

    def type_entries(self) -> Iterator[tuple[str, Site]]:
        """Each type name that a spec gives it, strongest first."""
        for key, spec in self.sdf_specs():
            if spec.typeName:
                yield spec.typeName, Site(key.layer, Address(key.path, Part.TYPE))

    def arcs(self) -> Iterator[Arc]:
        for key, spec in self.sdf_specs():
            yield from spec_arcs(key.layer, spec)

    # Where to point

    def site(self, api: str | None = None) -> Site:
        """Point at the prim's name where it is defined, or where `api` is applied to it."""
        if api:
            applied = self.api_site(api)
            return Site(applied.layer, Address(applied.address.path))
        pairs = self.sdf_specs()
        if not pairs:
            return Site(self.scene.graph.root, Address("/"))
        specs = [spec for _, spec in pairs]
        key = pairs[specs.index(defining_spec(specs))][0]
        return Site(key.layer, Address(key.path))

    def api_site(self, api: str) -> Site:
        """Point at the `apiSchemas` entry that applies `api`, directly or through an API that includes it."""
        entries = [(entry, site) for entry, site in self.api_entries() if entry in self.kind.applied]
        including = (site for entry, site in entries if api in self.scene.catalog.kind("", (entry,)).schemas)
        return next((site for entry, site in entries if entry == api), None) or next(including, None) or self.site()

    def value_site(self, name: str, part: Part = Part.VALUE) -> Site:
        """Point at the opinion that gives the property its value, else at the prim's name."""
        opinion = self.opinion(name)
        return opinion.site(part) if opinion else self.site()

    def name_site(self, name: str) -> Site:
        return self.value_site(name, Part.NAME)

    def target_site(self, name: str, target: str) -> Site:
        """Point at the entry that composes to `target`. A referenced layer spells it under another root."""
        wanted = target.split("/")[::-1]

        def shared_tail(entry: str) -> int:
            pairs = zip(entry.split("/")[::-1], wanted, strict=False)
            return next((index for index, (ours, theirs) in enumerate(pairs) if ours != theirs), len(wanted))

        entries = [(entry, each) for each in self.opinions.get(name, ()) for entry in each.targets]
        if not entries:
            return self.value_site(name)
        entry, opinion = max(entries, key=lambda pair: shared_tail(pair[0]))
        return opinion.site(Part.VALUE, entry)

    # For the scene and the checker

    def note_found(self) -> None:
        """Note that the running function depends on what this prim is and where, but not on its other values."""
        cache = self.scene.cache
        # An edit of an ancestor's type or transform reaches its subtree in any case.
        if cache.subject is not self and not (cache.subject and cache.subject.is_below(self)):
            cache.note(self.assembly)

    def subtree(self) -> list[Prim]:
        """List it and its descendants in traversal order, without recording a read."""
        prims, pending = [], [self]
        while pending:
            prim = pending.pop()
            prims.append(prim)
            if prim._children:
                pending += reversed(prim._children)
        return prims

    def place(self) -> tuple[int, ...]:
        """Return the index among its siblings of each prim on the way to this one, which sorts as the stage does."""
        return (*self.parent.place(), self._index) if self.parent else ()

    def adopt(self, children: Sequence[Prim]) -> None:
        self._children = children
        for index, child in enumerate(children):
            child._index = index

    def forget_values(self) -> None:
        """Drop what has been read from the layers, after an edit or to save memory."""
        self._opinions = self._doubts = self._targets = self._world = None

    def _note_read(self) -> None:
        cache = self.scene.cache
        if cache.subject is not self:
            cache.note(self.assembly)

    def _opinions_on(self, name: str) -> list[Opinion] | None:
        """Return a property's opinions. The running function takes on any doubt about it."""
        cache = self.scene.cache
        if cache.subject is not self:
            cache.note(self.assembly)
        opinions = self._opinions or self._record()
        if self._doubts and name in self._doubts:
            cache.doubt |= self._doubts[name]
        return opinions.get(name)

    def sdf_specs(self) -> list[tuple[SpecKey, Any]]:
        layers = self.scene.sdf_layers
        return [(key, layers[key.layer].GetPrimAtPath(Sdf.Path(key.path))) for key in self.specs]

    def _record(self) -> dict[str, list[Opinion]]:
        if self._opinions is None:
            self._opinions = {}
            for key, spec in self.sdf_specs():
                # A patched layer has the properties in another order.
                for name, written in sorted(spec.properties.items(), key=itemgetter(0)):
                    opinion = Opinion(sys.intern(name), key, written)
                    self._opinions.setdefault(opinion.name, []).append(opinion)
            self._doubts = self._find_doubts(self._opinions) or None
        return self._opinions

    def _find_doubts(self, written: Mapping[str, object]) -> dict[str, Doubt]:
        catalog, known = self.scene.catalog, self.scene.options.known_attributes
        unknown = (name for name in written if name not in self.kind.properties)
        meant = {each for name in unknown for each in names_meant(catalog, self.kind, name, known)}
        broken = self.scene.blanked.properties_of(self.specs)
        doubts = dict.fromkeys(meant - written.keys(), Doubt.SPELLING) | dict.fromkeys(broken, Doubt.SYNTAX)
        config = self.scene.graph.config
        return doubts | dict.fromkeys(config.doubted.get(self.path, ()), Doubt.CONFIG) if config else doubts


class CompositionError(NamedTuple):
    kind: str
    """The name of Pcp's error class, without "Error": "ArcCycle"."""
    text: str


class Scene:
    """The prims and layers of one composed stage. `LiveScene` fills it, and keeps it in step with edits."""

    root: Prim
    errors: dict[str, list[CompositionError]]

    def __init__(
        self, stage: Any, graph: LayerGraph, catalog: Catalog, options: Options, blanked: BlankedSpecs
    ) -> None:
        self.stage = stage
        self.graph = graph
        self.catalog = catalog
        self.options = options
        self.blanked = blanked
        self.cache = Cache()
        self.sdf_layers: dict[str, Any] = {}
        self.kinds: Counter[Kind] = Counter()
        """How many prims there are of each kind."""
        self.repeats: dict[Prim, Prim] = {}
        """Each prim whose children are left out, with the earlier prim that it repeats."""
        self._prims: dict[str, Prim] = {}
        self._lists: dict[Schemas, list[Prim]] = {}

    @cached_property
    def meters_per_unit(self) -> float:
        return _usable_unit(UsdGeom.GetStageMetersPerUnit(self.stage))

    def doubt_lengths(self) -> None:
        """Note that the running function judges sizes, which are in doubt while the stage does not state its unit."""
        if not self._states_unit:
            self.cache.doubt |= Doubt.UNIT

    @cached_property
    def _states_unit(self) -> bool:
        return self.metadata("metersPerUnit") is not None

    @cached_property
    def kilograms_per_unit(self) -> float:
        return _usable_unit(self.stage.GetMetadata("kilogramsPerUnit"))

    def prim(self, path: str) -> Prim | None:
        prim = self._prims.get(path)
        if prim:
            prim.note_found()
        else:
            self.cache.note_children(self.nearest(path))
        return prim

    def surely_missing(self, path: str) -> bool:
        """Whether no prim is at `path`, and no unresolved arc or broken statement could hide one."""
        return self.prim(path) is None and self.nearest(path).complete

    def deactivated(self, path: str) -> Prim | None:
        """The inactive prim at or above `path`, which takes whatever is there off the stage."""
        prim = self.prim(path) or self.nearest(path)
        return None if prim.live or prim.usd.IsActive() else prim

    def prims(self, *schemas: str) -> Sequence[Prim]:
        """List all prims in traversal order, or the live ones with one of `schemas`."""
        self.cache.note_list(schemas)
        if () not in self._lists:
            self._lists[()] = self.root.subtree()[1:]
        if schemas not in self._lists:
            self._lists[schemas] = select(self._lists[()], schemas)
        return self._lists[schemas]

    def count_with_repeats(self, prim: Prim) -> int:
        """Return how many prims this one stands for: itself, and its like below each repeat of an ancestor."""
        return math.prod(1 + self._repeat_counts[above] for above in prim.ancestors()) if self.repeats else 1

    @cached_property
    def _repeat_counts(self) -> Counter[Prim]:
        return Counter(self.repeats.values())

    def all_kinds(self) -> list[Kind]:
        self.cache.note_list()
        return [kind for kind, count in self.kinds.items() if count]

    def metadata(self, key: str, layer: str | None = None) -> Any:
        """Return what the root layer, or `layer`, authors for a layer metadata field, or None."""
        root = self.graph.layers[layer or self.graph.root].pseudoRoot
        return root.GetInfo(key) if root.HasInfo(key) else None

    def metadata_site(self, key: str, layer: str | None = None) -> Site:
        address = Address("/") if self.metadata(key, layer) is None else Address("/", Part.METADATA, key)
        return Site(layer or self.graph.root, address)

    def sublayers(self, layer: str) -> list[Arc]:
        return list(sublayer_arcs(layer, self.graph.layers[layer]))

    def arcs_to(self, layer: str, asset: str) -> list[Arc]:
        self.cache.note_list()
        return [arc for arc in layer_arcs(layer, self.graph.layers[layer]) if arc.asset == asset]

    def writes_prim(self, layer: str, path: str) -> bool:
        """Whether a layer of the graph, or one of its sublayers, has a spec at `path`."""
        self.cache.note_list()
        return Sdf.Path.IsValidPathString(path) and any(
            self.graph.layers[name].GetPrimAtPath(path) for name in self.layer_stack(layer)
        )

    def root_prims(self, layer: str) -> list[str]:
        """The names of the root prims that a layer of the graph and its sublayers write, classes left out."""
        self.cache.note_list()
        specs = [spec for name in self.layer_stack(layer) for spec in self.graph.layers[name].rootPrims]
        return list(dict.fromkeys(spec.name for spec in specs if spec.specifier != Sdf.SpecifierClass))

    def layer_stack(self, layer: str) -> list[str]:
        """List a layer and those of its sublayers that can be read."""
        stack = [layer]
        for name in stack:
            links = (self.graph.link(name, asset) for asset in self.graph.layers[name].subLayerPaths)
            stack.extend(link.layer for link in links if link and not link.unreadable and link.layer not in stack)
        return stack

    def referenced_layers(self, layer: str) -> set[str]:
        """Return the layers that a layer brings in through references and payloads, at any depth."""
        reached = [layer]
        for name in reached:
            reached.extend({link.layer for link in self.graph.links.get(name, {}).values()}.difference(reached))
        return set(reached).difference(self.layer_stack(layer))

    def nearest(self, path: str) -> Prim:
        """Return the prim at the path, or else the nearest one above it."""
        while path not in self._prims:
            path = path.rpartition("/")[0] or "/"
        return self._prims[path]


def _usable_unit(size: float) -> float:
    """Return 1 for a unit that nothing can be computed in, and that has a finding of its own."""
    return float(size) if 1 / _LARGEST_UNIT <= size <= _LARGEST_UNIT else 1.0


def select(prims: Sequence[Prim], schemas: Schemas) -> list[Prim]:
    """List those of the prims that are live and have one of the schemas."""
    return [prim for prim in prims if prim.live and not prim.kind.schemas.isdisjoint(schemas)]
