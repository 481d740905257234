"""Hover on a prim or a path to one: what composition and the Newton model make of it."""

import os
from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.catalog import entries
from newton_lsp.ide.markup import Block, Bullets, Code, Line, UsdaBlock, code_list
from newton_lsp.ide.prims import composed_path, owner_of
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.model.report import Report
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.syntax.tree import Cursor, NodeKind
from newton_lsp.workers.answers import PrimFacts


def describe_prim(snapshot: Snapshot, path: str, kind: entries.Kind) -> list[Block]:
    lines: list[Line] = [["APIs: ", *code_list(kind.applied)]] if kind.applied else []
    if facts := snapshot.composition.prims.get(path):
        lines += _composed(path, facts)
    if snapshot.model:
        label = "Newton model (out of date)" if snapshot.model_is_stale else "Newton model"
        lines += [[f"{label}: {fact}"] for fact in _modelled(snapshot.model, path)]
    return [UsdaBlock([f"{kind.type} <{path}>".lstrip()]), Bullets(lines)]


def describe_target(snapshot: Snapshot, target: Cursor) -> list[Block]:
    local = target.target.partition(".")[0]
    top = next(each for each in target.chain if each.kind is NodeKind.PRIM)
    inside = f"{local}/".startswith(f"{top.path}/")
    path = composed_path(snapshot, top) + local.removeprefix(top.path) if inside else local
    if facts := snapshot.composition.prims.get(path):
        return describe_prim(snapshot, path, snapshot.catalog.kind(facts.type, facts.apis))
    written = snapshot.document.root.find(local) if local.strip("/") else []
    owner = owner_of(snapshot, written[0]) if written else None
    return describe_prim(snapshot, owner.path, owner.kind) if owner else []


def _composed(path: str, facts: PrimFacts) -> Iterator[Line]:
    if facts.body and facts.body != path:
        yield ["Body: ", Code(facts.body)]
    if facts.articulation and facts.articulation != path:
        yield ["Articulation: ", Code(facts.articulation)]
    layers = dict.fromkeys(spec.layer for spec in facts.specs)
    if len(layers) > 1:
        yield ["Layers, strongest first: " + ", ".join(map(os.path.basename, layers))]


def _modelled(model: Report, path: str) -> Iterator[str]:
    if body := next((each for each in model.bodies if each.prim == path), None):
        cable = any(member.prim == path for curve in model.curves for member in curve.members)
        if not cable:
            noun = "kinematic body" if body.kinematic else "body"
            yield f"a {noun} of {figure(body.mass)} kg"
    for deformable in model.deformables:
        member = next((each for each in deformable.members if each.prim == path), None)
        if member or deformable.prim == path:
            yield deformable.summary(member)
            return
    if joint := next((each for each in model.joints if each.prim == path), None):
        yield f"a {joint.type} joint with {count(joint.dof, 'degree', 'degrees')} of freedom"
    if articulation := next((each for each in model.articulations if each.authored and each.prim == path), None):
        yield f"an articulation of {articulation.totals}"
