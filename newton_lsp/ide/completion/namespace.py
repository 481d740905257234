"""Finds the prims that a layer can name, without visiting all of a huge stage."""

from bisect import bisect_left
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from newton_lsp.catalog import entries
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.prims import composed_path, written_apis
from newton_lsp.syntax.paths import absolute
from newton_lsp.syntax.tree import CONTAINERS, Cursor, NodeKind
from newton_lsp.workers.answers import PrimFacts

_MOST_WRITTEN = 300


class _Written(NamedTuple):
    type: str
    apis: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Namespace:
    """A namespace holds the prims at `stage_root` and below. The layer calls that root `local_root`."""

    catalog: Catalog
    prims: Mapping[str, PrimFacts | _Written]
    paths: list[str]
    """They are sorted. A prim's descendants follow it directly, since "/" comes before any letter or digit."""
    local_root: str = ""
    stage_root: str = ""
    partial: bool = False

    def local(self, path: str) -> str:
        return self.local_root + path[len(self.stage_root) :]

    def kind(self, path: str) -> entries.Kind:
        prim = self.prims[path]
        return self.catalog.kind(prim.type, prim.apis)

    def matching(self, typed: str) -> list[str]:
        """Return the paths whose local spelling starts with `typed`, or else those that contain its last name."""
        if self.local_root.startswith(typed) or typed == "/":
            return self.paths
        folder, slash, name = typed.rpartition("/") if typed.startswith("/") else (self.local_root, "", typed)
        if not (folder + "/").startswith(self.local_root + "/"):
            return []
        below, word = self.stage_root + folder[len(self.local_root) :] + "/", name.lower()
        begun = _starting(self.paths, below + name) if slash else []
        return begun or [path for path in _starting(self.paths, below) if word in path[len(below) :].lower()]


def nearest_first(paths: list[str], scope: str) -> Iterator[str]:
    """Yield the sorted `paths` at `scope` and below, then those under each of its ancestors in turn."""
    low = high = bisect_left(paths, scope)
    while True:
        start, end = _subtree(paths, scope)
        yield from paths[start:low]
        yield from paths[high:end]
        if not scope:
            return
        scope, low, high = scope.rpartition("/")[0], start, end


def namespace_of(context: Context) -> Namespace:
    """Return the namespace of the composed stage, or that of the text until the first check."""
    snapshot = context.snapshot
    prims = snapshot.composition.prims
    if not prims:
        return written_namespace(snapshot.catalog, context.statement)
    paths = _sorted(_ByIdentity(prims))
    top = next((each for each in context.node.chain if each.kind is NodeKind.PRIM), None)
    if top is None or (stage_root := composed_path(snapshot, top)) == top.path:
        return Namespace(snapshot.catalog, prims, paths)
    return Namespace(snapshot.catalog, prims, paths[slice(*_subtree(paths, stage_root))], top.path, stage_root)


def written_namespace(catalog: Catalog, near: Cursor) -> Namespace:
    """Return as many prims of a layer's text as are quick to read, going outwards from `near`."""
    prims: dict[str, _Written] = {}
    seen: set[Cursor] = set()
    for scope in reversed(near.chain):
        pending = deque([scope])
        while pending and len(prims) < _MOST_WRITTEN:
            spec = pending.popleft()
            if spec in seen or not (spec.kind in CONTAINERS or spec.kind is NodeKind.LAYER):
                continue
            seen.add(spec)
            if spec.kind is NodeKind.PRIM and spec.name:
                prims.setdefault(absolute(".", spec.path), _Written(spec.type_name, written_apis(spec)))
            pending += spec.statements
    return Namespace(catalog, prims, sorted(prims), partial=len(prims) == _MOST_WRITTEN)


def _subtree(paths: list[str], root: str) -> tuple[int, int]:
    return bisect_left(paths, root), bisect_left(paths, root + chr(ord("/") + 1))


def _starting(paths: list[str], prefix: str) -> list[str]:
    return paths[bisect_left(paths, prefix) : bisect_left(paths, prefix + "\U0010ffff")]


@dataclass(frozen=True, slots=True, eq=False)
class _ByIdentity:
    """Makes a composition's prims a cache key. They are another object whenever their paths change."""

    prims: Mapping[str, PrimFacts]

    def __hash__(self) -> int:
        return id(self.prims)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _ByIdentity) and other.prims is self.prims


@lru_cache(maxsize=1)
def _sorted(key: _ByIdentity) -> list[str]:
    return sorted(key.prims)
