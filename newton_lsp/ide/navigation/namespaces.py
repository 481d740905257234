"""The namespaces of an asset's layer stacks, and how its arcs map them to one another.

A composed stage shows one variant of each set, and lags the text. A name has to be followed through all of them, in
the newest text. So this follows arcs, and leaves strength, selection and values to OpenUSD.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

from newton_lsp.base.files import real_path
from newton_lsp.ide.navigation.layer import CLASS_ARCS, RELOCATES, Layer, WrittenArc
from newton_lsp.ide.navigation.library import Library
from newton_lsp.ide.navigation.links import resolve
from newton_lsp.ide.navigation.mentions import Mention, Names
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.tree import Cursor

T = TypeVar("T")

MAX_HOPS = 48
"""No more arcs than this are followed in a row, since a cycle of arcs leads to ever longer paths."""
MAX_STEPS = 1_000_000
"""The paths that one request follows may have this many names in all."""
_IMPLIED = "implied"


class TooManyPaths(Exception):
    """The arcs lead to more paths than can be followed."""


class StackPath(NamedTuple):
    """This is a path in the layer stack whose root is the layer `stack`."""

    stack: str
    path: Names


class ResolvedArc(NamedTuple):
    """This is an arc, which makes the prim at `lower` show up at `upper`."""

    key: str
    upper: StackPath
    lower: StackPath
    same_name: bool = False
    """True if the two ends must have the same name. Their descendants always must."""


class _Inherited(NamedTuple):
    inheritor: Names
    """This is the path of the inheriting prim, relative to the prim that was asked about."""
    path: Names
    """This is the path of the class in the namespace of the prim that was asked about."""
    origin: StackPath
    """This is the path of the class in the stack that names it."""


class Namespaces:
    """Follows paths across arcs for one request. It reads each layer when it is first needed."""

    def __init__(self, snapshot: Snapshot, library: Library) -> None:
        self.snapshot = snapshot
        self.library = library
        self.layers: dict[str, Layer] = {}
        self.stacks: dict[str, list[Layer]] = {}
        self.unread: set[str] = set()
        """These binary layers were needed, but their listings are not loaded yet."""
        self._stacks_with: dict[str, list[str]] = defaultdict(list)
        self._within: dict[StackPath, list[ResolvedArc]] = defaultdict(list)
        """This maps each prim to the arcs written on it and on its descendants."""
        self._classes: dict[StackPath, list[_Inherited]] = {}
        self._downwards: dict[StackPath, list[ResolvedArc]] = defaultdict(list)
        self._upwards: dict[StackPath, list[ResolvedArc]] = defaultdict(list)
        self._steps = 0

    # Layers

    def include(self, locations: Iterable[str]) -> None:
        """Take in the assets that have these layers as their roots."""
        pending, resolved = [self._layer(location) for location in locations], []
        for root in pending:
            if root.path not in self.stacks:
                added = self._add_stack(root)
                pending += [self.layers[arc.lower.stack] for arc in added]
                resolved += added
        self._join(resolved)
        for arc in resolved:
            for length in range(len(arc.upper.path)):
                self._within[StackPath(arc.upper.stack, arc.upper.path[: length + 1])].append(arc)
        self._join({implied: None for arc in resolved for implied in self._implied(arc)})

    def named_by(self, layer: Layer, asset: str) -> Layer:
        return self._layer(resolve(asset, layer.location, self.snapshot.settings.options))

    def sites_of(self, mention: Mention) -> list[StackPath]:
        """Return the path that a mention in the snapshot's text stands for, in each stack that includes the text."""
        own = self._layer(self.snapshot.location)
        self.include(filter(None, (self.snapshot.composition.root, own.location)))
        if not mention.asset:
            return self.sites_in(own, mention.path)
        target = self.named_by(own, mention.asset)
        self.include([target.location])
        return [StackPath(target.path, mention.path)]

    def sites_in(self, layer: Layer, path: Names) -> list[StackPath]:
        return [StackPath(stack, path) for stack in self._stacks_with[layer.path]]

    def specs(self, sites: Iterable[StackPath]) -> list[tuple[Layer, Cursor]]:
        written = dict.fromkeys((layer, site.path) for site in sites for layer in self.stacks[site.stack])
        return [(layer, spec) for layer, path in written for spec in layer.specs(path)]

    # Arcs

    def below(self, site: StackPath, across: bool = False) -> Iterator[StackPath]:
        """Yield where its ancestors' arcs lead the site. With `across`, follow its own too, which change its name."""
        for arc, rest in self._crossings(self._downwards, site, across):
            yield StackPath(arc.lower.stack, arc.lower.path + rest)

    def above(self, site: StackPath, across: bool = False) -> Iterator[StackPath]:
        """Yield the sites at which arcs make this one show up. This is the reverse of `below`."""
        for arc, rest in self._crossings(self._upwards, site, across):
            yield StackPath(arc.upper.stack, arc.upper.path + rest)

    def sources(self, sites: Iterable[StackPath], across: bool = False) -> Iterator[StackPath]:
        """Yield these sites, and all the sites that give them opinions."""
        return reach(sites, lambda site: self.below(site, across))

    def is_relocated(self, site: StackPath) -> bool:
        """Return whether a relocation puts a prim here."""
        return any(arc.key == RELOCATES for arc in self._downwards.get(site, ()))

    def _crossings(
        self, table: dict[StackPath, list[ResolvedArc]], site: StackPath, across: bool
    ) -> Iterator[tuple[ResolvedArc, Names]]:
        for length in range(len(site.path), 0, -1):
            for arc in table.get(StackPath(site.stack, site.path[:length]), ()):
                if across or arc.same_name or length < len(site.path):
                    self._count_steps(len(site.path))
                    yield arc, site.path[length:]

    def _layer(self, location: str) -> Layer:
        path = real_path(location)
        if path not in self.layers:
            text = self.snapshot.document if path == self.snapshot.path else self.snapshot.document_of(path)
            document = text or self.library.listings.get(path)
            if document is None and self.library.listings.lacks(path):
                self.unread.add(path)
            self.layers[path] = Layer(path, location, document or Document.parse(""), bool(text), bool(document))
        return self.layers[path]

    def _add_stack(self, root: Layer) -> list[ResolvedArc]:
        layers = self.stacks[root.path] = list(
            reach([root], lambda layer: [self.named_by(layer, asset) for asset in layer.sublayers()])
        )
        resolved: list[ResolvedArc] = []
        for layer in layers:
            self._stacks_with[layer.path].append(root.path)
            arcs = list(layer.arcs())
            named = {asset: self.named_by(layer, asset) for asset in {arc.asset for arc in arcs} if asset}
            resolved += filter(None, (_resolve_arc(root, arc, named.get(arc.asset, root)) for arc in arcs))
        return resolved

    def _join(self, resolved: Iterable[ResolvedArc]) -> None:
        for arc in resolved:
            self._downwards[arc.upper].append(arc)
            self._upwards[arc.lower].append(arc)

    def _implied(self, arc: ResolvedArc) -> Iterator[ResolvedArc]:
        """Yield the arcs by which a referenced prim's classes also take opinions from the referencing stack."""
        stack, owner = arc.upper
        if arc.lower.stack == stack:
            return
        for rest, path, origin in self._classes_at(arc.lower):
            site = StackPath(stack, _mapped(path, arc))
            is_global = path[: len(arc.lower.path)] != arc.lower.path
            if self.specs(self.sources([site]) if is_global else [site]):
                yield ResolvedArc(_IMPLIED, StackPath(stack, owner + rest), site)
                if is_global and path == origin.path:
                    yield ResolvedArc(
                        _IMPLIED, StackPath(stack, path[:1]), StackPath(origin.stack, path[:1]), same_name=True
                    )

    def _classes_at(self, site: StackPath, hops: int = 0) -> list[_Inherited]:
        """Return the classes that the prim at `site` and its descendants inherit or specialize, through any arcs."""
        if site not in self._classes and hops < MAX_HOPS:
            self._classes[site] = []
            found = []
            ancestral = [arc for arc, _ in self._crossings(self._downwards, site, False) if arc.key != _IMPLIED]
            for arc in (*ancestral, *self._within.get(site, ())):
                lower = StackPath(arc.lower.stack, arc.lower.path + site.path[len(arc.upper.path) :])
                own = [_Inherited((), lower.path, lower)] if arc.key in CLASS_ARCS else []
                inner = [each._replace(path=_mapped(each.path, arc)) for each in self._classes_at(lower, hops + 1)]
                below = arc.upper.path[len(site.path) :]
                found += [each._replace(inheritor=below + each.inheritor) for each in own + inner]
                self._count_steps(len(inner))
            self._classes[site] = list(dict.fromkeys(found))
        return self._classes.get(site, [])

    def _count_steps(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooManyPaths


def reach(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """Yield the starts and everything that can be reached from them, breadth first and each once."""
    hops = dict.fromkeys(starts, 0)
    pending = list(hops)
    for each in pending:
        yield each
        if hops[each] == MAX_HOPS:
            continue
        for other in neighbours(each):
            if other not in hops:
                hops[other] = hops[each] + 1
                pending.append(other)


def _resolve_arc(root: Layer, arc: WrittenArc, target: Layer) -> ResolvedArc | None:
    """Resolve a written arc to its two ends. Return None if OpenUSD drops the arc."""
    path = arc.target or (target.default_prim() if target.is_readable else arc.owner)
    shared = min(len(path), len(arc.owner))
    if not path or (target is root and path[:shared] == arc.owner[:shared]):
        return None
    return ResolvedArc(arc.key, StackPath(root.path, arc.owner), StackPath(target.path, path))


def _mapped(path: Names, arc: ResolvedArc) -> Names:
    """Translate a path from the arc's lower end to its upper one. A path outside the arc's target stays as it is."""
    length = len(arc.lower.path)
    return arc.upper.path + path[length:] if path[:length] == arc.lower.path else path
