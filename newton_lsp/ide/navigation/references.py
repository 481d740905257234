"""Finds every mention of a prim or property, across layers and arcs."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from newton_lsp.base.files import real_path
from newton_lsp.ide.navigation.layer import Destination, Layer
from newton_lsp.ide.navigation.mentions import Mention, Names, mention_at, mentions_of
from newton_lsp.ide.navigation.namespaces import Namespaces, StackPath, TooManyPaths, reach
from newton_lsp.syntax.document import Document


class Uses(NamedTuple):
    sites: list[StackPath]
    """These paths have to keep the same last name for the asset to compose as it does."""
    mentions: list[tuple[Layer, Mention]]
    gap: str | None
    """Why some may have been missed, as a clause."""


def references(namespaces: Namespaces, offset: int, with_specs: bool = True) -> list[Destination]:
    mention = mention_at(namespaces.snapshot.document, offset)
    try:
        found = uses_of(namespaces, mention).mentions if mention else []
    except TooManyPaths:
        return []
    return [layer.place(each.span) for layer, each in found if layer.is_shown and (with_specs or not each.spec)]


def highlights(document: Document, offset: int) -> list[Mention]:
    """Return the mentions in this text of the same path as the one at `offset`."""
    mention = mention_at(document, offset)
    if mention is None:
        return []
    found = mentions_of(document, mention.path[-1])
    return [each for each in found if (each.path, each.asset) == (mention.path, mention.asset)]


def uses_of(namespaces: Namespaces, mention: Mention) -> Uses:
    """Find the uses in the asset and in the layers that include its layers. May raise `TooManyPaths`."""
    search = _Search(namespaces, mention.path[-1])
    while True:
        sites = list(reach(namespaces.sites_of(mention), search.tied_to))
        written = [layer.location for site in sites for layer in search.writers(site)]
        users, gap = namespaces.library.includers(written)
        if not (unknown := [location for location in sorted(users) if real_path(location) not in namespaces.layers]):
            return Uses(sites, list(search.mentions(set(sites))), gap)
        namespaces.include(unknown)


class _Search:
    def __init__(self, namespaces: Namespaces, name: str) -> None:
        self._namespaces = namespaces
        self._name = name
        self._in_layer = cache(self._read)

    def tied_to(self, site: StackPath) -> Iterator[StackPath]:
        """Yield the sites that must keep this one's name: those in includers, and the written ones behind its arcs."""
        namespaces = self._namespaces
        for layer in self.writers(site):
            yield from namespaces.sites_in(layer, site.path)
        yield from namespaces.above(site)
        for lower in namespaces.below(site):
            if any(map(self.writers, namespaces.sources([lower]))):
                yield lower

    def writers(self, site: StackPath) -> list[Layer]:
        return [layer for layer in self._namespaces.stacks[site.stack] if ("", site.path) in self._in_layer(layer)]

    def mentions(self, sites: set[StackPath]) -> Iterator[tuple[Layer, Mention]]:
        namespaces = self._namespaces
        for layer in [layer for layer in namespaces.layers.values() if namespaces.sites_in(layer, ())]:
            found = []
            for (asset, path), mentions in self._in_layer(layer).items():
                meant = [StackPath(namespaces.named_by(layer, asset).path, path)] if asset else None
                if not sites.isdisjoint(meant or namespaces.sites_in(layer, path)):
                    found += mentions
            yield from ((layer, mention) for mention in sorted(found, key=lambda mention: mention.span))

    def _read(self, layer: Layer) -> dict[tuple[str, Names], list[Mention]]:
        found = defaultdict(list)
        for mention in mentions_of(layer.document, self._name):
            found[mention.asset, mention.path].append(mention)
        return found
