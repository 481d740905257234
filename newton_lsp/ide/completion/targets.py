"""Completion of prim paths, spelled as the edited layer must spell them."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from newton_lsp.base.files import needs_other_resolver, real_path
from newton_lsp.catalog import entries
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.completion.items import MOST_ITEMS, Candidate, Category, Offer
from newton_lsp.ide.completion.namespace import Namespace, namespace_of, nearest_first, written_namespace
from newton_lsp.ide.completion.values import quoted, strings
from newton_lsp.ide.prims import OWNERS, composed_path
from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.mechanisms.links import SITES
from newton_lsp.physics.mechanisms.mechanism import BODY, ENDS
from newton_lsp.syntax.paths import absolute
from newton_lsp.syntax.tree import NodeKind


class _Wanted(NamedTuple):
    best: tuple[str, ...]
    """A usual target has one of these types or APIs."""
    others: str | None = None
    """Targets of this type are also valid, and are offered later."""


_BODIES, _JOINTS = _Wanted((BODY,), "Xformable"), _Wanted(("PhysicsJoint",))
_WANTED = {
    **dict.fromkeys(("body0", "body1", "reportPairs", "filteredPairs", "parentLink"), _BODIES),
    **dict.fromkeys(("mimicJoint", "referenceJoint", "targets", "outputJoint"), _JOINTS),
    **dict.fromkeys(("hinge", "hinge0", "hinge1"), _Wanted(("PhysicsRevoluteJoint",))),
    **dict.fromkeys(("refSite", "sideSites", "sliderSite"), _Wanted(SITES)),
    "target": _Wanted((*ONE_AXIS, "MjcTendon", *SITES)),
    "path": _Wanted((*ONE_AXIS, *SITES, "Sphere", "Cylinder")),
    "prismatic": _Wanted(("PhysicsPrismaticJoint",)),
    "simulationOwner": _Wanted(("PhysicsScene",)),
    "filteredGroups": _Wanted(("PhysicsCollisionGroup",)),
    "particleSystem": _Wanted(("PhysxParticleSystem",)),
    "powerSupply": _Wanted(("NewtonPowerSupply",)),
}
"""The key is the last part of a physics relationship's name."""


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
    """Offer the prims that a reference, payload, `inherits` or `specializes` could name."""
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
    namespace = written_namespace(context.snapshot.catalog, next(iter(root.find(folder)), root))
    # An arc to the prim's own ancestor or descendant is a cycle.
    paths = (
        path
        for path in namespace.matching(context.typed)
        if asset or not (own.startswith(path + "/") or path.startswith(own))
    )
    return _offer(context, namespace, paths, str)


def overridable_children(context: Context) -> Offer:
    """Offer, after `over`, the children that other layers give the enclosing prim."""
    statement, snapshot = context.statement, context.snapshot
    if statement.keywords != ["over"] or statement.parent is None:
        return Offer(())
    parent = statement.parent.enclosing(OWNERS)
    below = (composed_path(snapshot, parent) if parent else "") + "/"
    names = (path[len(below) :] for path in snapshot.composition.prims if path.startswith(below))
    written = statement.parent.node.named
    return Offer(strings(context, (name for name in names if "/" not in name and not written(name))))


def _targets(context: Context, namespace: Namespace, typed: str) -> Iterator[str]:
    """Yield the valid targets, the usual ones before the others, and the nearest first within each group."""
    assert context.owner
    paths, taken, wanted = namespace.matching(typed), _taken(context), _wanted(context)
    scope = context.owner.path.rpartition("/")[0]

    def those(fits: Callable[[entries.Kind], bool]) -> Iterator[str]:
        fitting = (path for path in nearest_first(paths, scope) if fits(namespace.kind(path)))
        return (path for path in fitting if namespace.local(path) not in taken)

    if wanted is None:
        yield from those(lambda kind: True)
        return
    best, others = wanted
    yield from those(lambda kind: not kind.schemas.isdisjoint(best))
    if others:
        yield from those(lambda kind: kind.schemas.isdisjoint(best) and (others in kind.schemas or not kind.type))


def _wanted(context: Context) -> _Wanted | None:
    name = context.statement.name
    if name.startswith("material:binding") and ":collection:" not in name:
        return _Wanted(("Material",))
    return _WANTED.get(name.rpartition(":")[2]) if context.snapshot.catalog.declarations(name) else None


def _taken(context: Context) -> set[str]:
    """Return the targets not to offer: the prim itself, those listed already, and the joint's other body."""
    assert context.owner
    taken = context.listed | {context.owner.local_path}
    if context.statement.name in ENDS:
        for each in context.owner.cursor.statements:
            if each.name in ENDS and each.value:
                taken.update(item.target for item in each.value.items)
    return taken


def _offer(context: Context, namespace: Namespace, paths: Iterable[str], spell: Callable[[str], str]) -> Offer:
    candidates = []
    for path in islice(paths, MOST_ITEMS + 1):
        kind, label = namespace.kind(path), spell(path)
        note = "rigid body" if BODY in kind.schemas else kind.type
        candidates.append(Candidate(label, Category.PRIM, quoted(context, (label,), marks="<>"), kind.type, note=note))
    return Offer(candidates, matched=True, partial=namespace.partial)


def _referenced_asset(context: Context) -> str:
    """Return the asset path that stands right before the prim path at the caret, or "" if there is none."""
    before = context.probe.root.at(context.span.start - len(context.opener) - 1)
    return before.name if before.kind is NodeKind.ASSET else ""
