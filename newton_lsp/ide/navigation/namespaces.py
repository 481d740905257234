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
"""Arcs that form a cycle lead to ever longer paths."""
MAX_STEPS = 1_000_000
"""Names in all the paths that one request follows."""
_IMPLIED = "implied"


class Tangled(Exception):
    """The arcs lead to more paths than can be followed."""


class StackPath(NamedTuple):
    """A path in the layer stack that has the layer `stack` as its root."""

    stack: str
    path: Names


class Bridge(NamedTuple):
    """An arc, by which `lower` shows up at `upper`."""

    key: str
    upper: StackPath
    lower: StackPath
    same_name: bool = False
    """Whether the two ends must be called alike. What is below them always must."""


class _Inherited(NamedTuple):
    heir: Names
    """From the prim that was asked about."""
    path: Names
    """The class, in that prim's namespace."""
    origin: StackPath
    """The class, in the stack that names it."""


class Namespaces:
    """Made for one request. It reads the layers when it is first asked about them."""

    def __init__(self, snapshot: Snapshot, library: Library) -> None:
        self.snapshot = snapshot
        self.library = library
        self.layers: dict[str, Layer] = {}
        self.stacks: dict[str, list[Layer]] = {}
        self.unread: set[str] = set()
        """The binary layers that were met, and of which the library has no skeleton yet."""
        self._stacks_with: dict[str, list[str]] = defaultdict(list)
        self._within: dict[StackPath, list[Bridge]] = defaultdict(list)
        """The arcs written on a prim and on its descendants."""
        self._classes: dict[StackPath, list[_Inherited]] = {}
        self._downwards: dict[StackPath, list[Bridge]] = defaultdict(list)
        self._upwards: dict[StackPath, list[Bridge]] = defaultdict(list)
        self._steps = 0

    # Layers

    def include(self, locations: Iterable[str]) -> None:
        """Take in the assets that have these layers as their roots."""
        pending, bridges = [self._layer(location) for location in locations], []
        for root in pending:
            if root.path not in self.stacks:
                added = self._add_stack(root)
                pending += [self.layers[bridge.lower.stack] for bridge in added]
                bridges += added
        self._join(bridges)
        for bridge in bridges:
            for length in range(len(bridge.upper.path)):
                self._within[StackPath(bridge.upper.stack, bridge.upper.path[: length + 1])].append(bridge)
        self._join({implied: None for bridge in bridges for implied in self._implied(bridge)})

    def named_by(self, layer: Layer, asset: str) -> Layer:
        return self._layer(resolve(asset, layer.location, self.snapshot.settings.options.search_paths))

    def sites_of(self, mention: Mention) -> list[StackPath]:
        """What a mention in the snapshot's text means, in each stack that it is read in."""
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
        """Where the arcs of its ancestors lead, and with `across`, its own, behind which it has another name."""
        for bridge, rest in self._crossings(self._downwards, site, across):
            yield StackPath(bridge.lower.stack, bridge.lower.path + rest)

    def above(self, site: StackPath, across: bool = False) -> Iterator[StackPath]:
        """The reverse of `below`."""
        for bridge, rest in self._crossings(self._upwards, site, across):
            yield StackPath(bridge.upper.stack, bridge.upper.path + rest)

    def sources(self, sites: Iterable[StackPath], across: bool = False) -> Iterator[StackPath]:
        """These sites, and all that give them opinions."""
        return reach(sites, lambda site: self.below(site, across))

    def is_relocated(self, site: StackPath) -> bool:
        """Whether a relocation puts a prim here."""
        return any(bridge.key == RELOCATES for bridge in self._downwards.get(site, ()))

    def _crossings(
        self, table: dict[StackPath, list[Bridge]], site: StackPath, across: bool
    ) -> Iterator[tuple[Bridge, Names]]:
        for length in range(len(site.path), 0, -1):
            for bridge in table.get(StackPath(site.stack, site.path[:length]), ()):
                if across or bridge.same_name or length < len(site.path):
                    self._spend(len(site.path))
                    yield bridge, site.path[length:]

    def _layer(self, location: str) -> Layer:
        path = real_path(location)
        if path not in self.layers:
            text = self.snapshot.document if path == self.snapshot.path else self.snapshot.document_of(path)
            document = text or self.library.skeleton(path)
            if document is None and self.library.lacks_skeleton(path):
                self.unread.add(path)
            self.layers[path] = Layer(path, location, document or Document.parse(""), bool(text), bool(document))
        return self.layers[path]

    def _add_stack(self, root: Layer) -> list[Bridge]:
        layers = self.stacks[root.path] = list(
            reach([root], lambda layer: [self.named_by(layer, asset) for asset in layer.sublayers()])
        )
        bridges: list[Bridge] = []
        for layer in layers:
            self._stacks_with[layer.path].append(root.path)
            arcs = list(layer.arcs())
            named = {asset: self.named_by(layer, asset) for asset in {arc.asset for arc in arcs} if asset}
            bridges += filter(None, (_bridge(root, arc, named.get(arc.asset, root)) for arc in arcs))
        return bridges

    def _join(self, bridges: Iterable[Bridge]) -> None:
        for bridge in bridges:
            self._downwards[bridge.upper].append(bridge)
            self._upwards[bridge.lower].append(bridge)

    def _implied(self, bridge: Bridge) -> Iterator[Bridge]:
        """A class that a referenced prim inherits also takes opinions from the stack that references it."""
        stack, owner = bridge.upper
        for rest, path, origin in self._classes_at(bridge.lower) if bridge.lower.stack != stack else ():
            site = StackPath(stack, _mapped(path, bridge))
            is_global = path[: len(bridge.lower.path)] != bridge.lower.path
            if self.specs(self.sources([site]) if is_global else [site]):
                yield Bridge(_IMPLIED, StackPath(stack, owner + rest), site)
                if is_global and path == origin.path:
                    yield Bridge(
                        _IMPLIED, StackPath(stack, path[:1]), StackPath(origin.stack, path[:1]), same_name=True
                    )

    def _classes_at(self, site: StackPath, hops: int = 0) -> list[_Inherited]:
        """What the prim at `site` and its descendants inherit or specialize, through any arcs."""
        if site not in self._classes and hops < MAX_HOPS:
            self._classes[site] = []
            found = []
            ancestral = [
                bridge for bridge, _ in self._crossings(self._downwards, site, False) if bridge.key != _IMPLIED
            ]
            for bridge in (*ancestral, *self._within.get(site, ())):
                lower = StackPath(bridge.lower.stack, bridge.lower.path + site.path[len(bridge.upper.path) :])
                own = [_Inherited((), lower.path, lower)] if bridge.key in CLASS_ARCS else []
                inner = [each._replace(path=_mapped(each.path, bridge)) for each in self._classes_at(lower, hops + 1)]
                below = bridge.upper.path[len(site.path) :]
                found += [each._replace(heir=below + each.heir) for each in own + inner]
                self._spend(len(inner))
            self._classes[site] = list(dict.fromkeys(found))
        return self._classes.get(site, [])

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise Tangled


def reach(starts: Iterable[T], neighbours: Callable[[T], Iterable[T]]) -> Iterator[T]:
    """Breadth first, each once."""
    hops = dict.fromkeys(starts, 0)
    pending = list(hops)
    for each in pending:
        yield each
        for other in neighbours(each) if hops[each] < MAX_HOPS else ():
            if other not in hops:
                hops[other] = hops[each] + 1
                pending.append(other)


def _bridge(root: Layer, arc: WrittenArc, target: Layer) -> Bridge | None:
    """None for an arc that OpenUSD drops."""
    path = arc.target or (target.default_prim() if target.is_readable else arc.owner)
    shared = min(len(path), len(arc.owner))
    if not path or (target is root and path[:shared] == arc.owner[:shared]):
        return None
    return Bridge(arc.key, StackPath(root.path, arc.owner), StackPath(target.path, path))


def _mapped(path: Names, bridge: Bridge) -> Names:
    """A class outside what the arc brings in keeps its path."""
    length = len(bridge.lower.path)
    return bridge.upper.path + path[length:] if path[:length] == bridge.lower.path else path
