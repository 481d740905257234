"""Completion of prim paths, spelled as the edited layer must spell them."""

import os
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple, Protocol

from newton_lsp.files import needs_other_resolver, real_path
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.completion.items import MOST_ITEMS, Candidate, Category, Offer
from newton_lsp.ide.completion.suitability import BODY
from newton_lsp.ide.completion.values import quoted, strings
from newton_lsp.ide.prims import OWNERS, composed_path, written_apis
from newton_lsp.syntax.paths import absolute
from newton_lsp.syntax.tree import Cursor, Kind

_MOST_WRITTEN = 300


class _Wanted(NamedTuple):
    best: str
    """The type or API of a usual target."""
    others: str | None = None
    """The type of those that are also valid."""


_BODIES, _JOINTS = _Wanted(BODY, "Xformable"), _Wanted("PhysicsJoint")
_WANTED = {
    **dict.fromkeys(("body0", "body1", "reportPairs", "filteredPairs", "parentLink"), _BODIES),
    **dict.fromkeys(("mimicJoint", "referenceJoint", "targets", "outputJoint"), _JOINTS),
    **dict.fromkeys(("hinge", "hinge0", "hinge1"), _Wanted("PhysicsRevoluteJoint")),
    "prismatic": _Wanted("PhysicsPrismaticJoint"),
    "simulationOwner": _Wanted("PhysicsScene"),
    "filteredGroups": _Wanted("PhysicsCollisionGroup"),
    "particleSystem": _Wanted("PhysxParticleSystem"),
    "powerSupply": _Wanted("NewtonPowerSupply"),
}
"""By the last part of a physics relationship's name."""


class _Typed(Protocol):
    @property
    def type(self) -> str: ...
    @property
    def apis(self) -> tuple[str, ...]: ...


class _Written(NamedTuple):
    type: str
    apis: tuple[str, ...]


class Namespace(NamedTuple):
    """The prims that a layer can name: those at `stage_root` and below, which it calls `local_root`."""

    prims: Mapping[str, _Typed]
    here: str
    local_root: str = ""
    stage_root: str = ""

    def local(self, path: str) -> str:
        return self.local_root + path[len(self.stage_root) :]

    def matching(self, typed: str) -> list[str]:
        """The prims whose local path starts with `typed`, or holds it if it is no absolute path."""
        word, below = typed.lower(), self.stage_root + "/"
        paths: Iterable[str] = self.prims
        if self.stage_root:
            paths = [path for path in paths if path.startswith(below) or path == self.stage_root]
        if self.local_root.lower().startswith(word) or word == "/":
            return list(paths)
        if not typed.startswith("/"):
            return [path for path in paths if word in path[len(self.stage_root) :].lower()]
        folder, _, name = typed.rpartition("/")
        if not (folder + "/").startswith(self.local_root + "/"):
            return []
        below, name = self.stage_root + folder[len(self.local_root) :] + "/", name.lower()
        inside = [path for path in paths if path.startswith(below)]
        start, end = len(below), len(below) + len(name)
        begun = [path for path in inside if path[start:end].lower() == name] if name else inside
        return begun or [path for path in inside if name in path[start:].lower()]

    def nearest(self, paths: list[str], keep: Callable[[str], bool]) -> Iterator[str]:
        """Those of `paths` to keep: first the ones beside `here`, then those under each ancestor in turn."""
        # In this order a prim and all below it are one run, since "/" sorts before any letter or digit.
        paths, scope = sorted(paths), self.here
        low = high = bisect_left(paths, scope)
        while scope:
            scope = scope.rpartition("/")[0]
            start, end = bisect_left(paths, scope), bisect_left(paths, scope + "0")
            yield from filter(keep, paths[start:low] + paths[high:end])
            low, high = start, end


def namespace_of(context: Context) -> Namespace:
    snapshot, owner = context.snapshot, context.owner
    here = owner.path if owner else "/"
    if not snapshot.composition.prims:
        return Namespace(_written(context.probe.root, owner.cursor if owner else None), here)
    top = next((each for each in context.node.chain if each.kind is Kind.PRIM), None)
    if top is None or (stage_root := composed_path(snapshot, top)) == top.path:
        return Namespace(snapshot.composition.prims, here)
    return Namespace(snapshot.composition.prims, here, top.path, stage_root)


def relationship_targets(context: Context) -> Offer:
    assert context.owner
    if context.opener not in ("", "<"):
        return Offer(())
    namespace, typed, anchor = namespace_of(context), context.typed, context.owner.local_path
    if not typed.startswith("."):
        return _offer(context, namespace, _targets(context, namespace, typed), namespace.local)
    folder, _, name = typed.rpartition("/") if "/" in typed else ("..", "", "")
    base = absolute(folder, anchor).rstrip("/") + "/"
    paths = _targets(context, namespace, base + name)
    return _offer(context, namespace, paths, lambda path: f"{folder}/{namespace.local(path).removeprefix(base)}")


def arc_targets(context: Context) -> Offer:
    """The prims that a reference, payload, `inherits` or `specializes` could name."""
    assert context.owner
    if context.opener not in ("", "<"):
        return Offer(())
    root, own = context.probe.root, context.owner.local_path + "/"
    asset = _referenced_asset(context)
    if asset:
        layer = real_path(os.path.join(os.path.dirname(context.snapshot.location), asset))
        document = None if needs_other_resolver(asset) else context.snapshot.document_of(layer)
        if document is None:
            return Offer(())
        root = document.root
    folder = context.typed.rpartition("/")[0]
    namespace = Namespace(_written(root, next(iter(root.find(folder)), None)), "/")
    # An arc to the prim's own ancestor or descendant is a cycle.
    paths = (
        path
        for path in namespace.matching(context.typed)
        if asset or not (own.startswith(path + "/") or path.startswith(own))
    )
    return _offer(context, namespace, paths, str)


def overridable_children(context: Context) -> Offer:
    """After `over`: the children that other layers give the enclosing prim."""
    statement, snapshot = context.statement, context.snapshot
    if statement.keywords != ["over"] or statement.parent is None:
        return Offer(())
    parent = statement.parent.enclosing(OWNERS)
    below = (composed_path(snapshot, parent) if parent else "") + "/"
    names = (path[len(below) :] for path in snapshot.composition.prims if path.startswith(below))
    written = statement.parent.node.named
    return Offer(strings(context, (name for name in names if "/" not in name and not written(name))))


def has_schema(context: Context, prim: _Typed, schema: str) -> bool:
    return schema in context.snapshot.catalog.kind(prim.type, prim.apis).schemas


def _targets(context: Context, namespace: Namespace, typed: str) -> Iterator[str]:
    """The valid targets, the usual ones first."""
    paths, taken, wanted = namespace.matching(typed), _taken(context), _wanted(context)

    def free(path: str) -> bool:
        return namespace.local(path) not in taken

    def best(path: str) -> bool:
        return wanted is not None and has_schema(context, namespace.prims[path], wanted.best)

    def valid(path: str) -> bool:
        prim = namespace.prims[path]
        return not wanted or not prim.type or bool(wanted.others and has_schema(context, prim, wanted.others))

    if wanted:
        yield from filter(free, namespace.nearest(paths, best))
    if not wanted or wanted.others:
        yield from filter(free, namespace.nearest(paths, lambda path: valid(path) and not best(path)))


def _wanted(context: Context) -> _Wanted | None:
    name = context.statement.name
    if name.startswith("material:binding") and ":collection:" not in name:
        return _Wanted("Material")
    return _WANTED.get(name.rpartition(":")[2]) if context.snapshot.catalog.declarations(name) else None


def _taken(context: Context) -> set[str]:
    """The targets that would be a mistake: the prim itself, one listed already, and the joint's other body."""
    assert context.owner
    taken = context.listed | {context.owner.local_path}
    if context.statement.name in ("physics:body0", "physics:body1"):
        for each in context.owner.cursor.statements:
            if each.name in ("physics:body0", "physics:body1") and each.value:
                taken.update(item.target for item in each.value.items)
    return taken


def _offer(context: Context, namespace: Namespace, paths: Iterable[str], spell: Callable[[str], str]) -> Offer:
    candidates = []
    for rank, path in enumerate(islice(paths, MOST_ITEMS + 1)):
        prim, label = namespace.prims[path], spell(path)
        note = "rigid body" if has_schema(context, prim, BODY) else prim.type
        candidates.append(Candidate(label, Category.PRIM, quoted(context, (label,), marks="<>"), prim.type, rank, note))
    return Offer(candidates, matched=True, partial=len(namespace.prims) >= _MOST_WRITTEN)


def _referenced_asset(context: Context) -> str:
    """The asset path that stands right before the prim path at the caret."""
    before = context.probe.root.at(context.span.start - len(context.opener) - 1)
    return before.name if before.kind is Kind.ASSET else ""


def _written(root: Cursor, near: Cursor | None) -> dict[str, _Written]:
    """The prims in a layer's text, as many as are quick to read, starting from `near` and going outwards."""
    prims: dict[str, _Written] = {}
    seen: set[Cursor] = set()
    for scope in reversed((near or root).chain):
        pending = deque([scope])
        while pending and len(prims) < _MOST_WRITTEN:
            spec = pending.popleft()
            if spec in seen:
                continue
            seen.add(spec)
            if spec.kind is Kind.PRIM and spec.name:
                prims.setdefault(absolute(".", spec.path), _Written(spec.type_name, written_apis(spec)))
            pending += (each for each in spec.statements if each.kind in OWNERS or each.kind is Kind.VARIANT_SET)
    return prims
