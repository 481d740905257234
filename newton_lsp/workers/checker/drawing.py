"""Tells a view what has changed in the drawing of an asset since it last asked."""

import itertools
import math
import os
import time
from collections.abc import Iterator, Sequence

from newton_lsp.physics.bodies.shapes import collides
from newton_lsp.physics.drawing.data import DrawingUpdate, DrawnMesh, DrawnShape, DrawnVariantSet, Figure, SentDrawing
from newton_lsp.physics.drawing.figures import DRAWN, drawing_of
from newton_lsp.physics.drawing.meshes import TRIANGLE_BUDGET, Meshes, box_of, over_budget
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER
from newton_lsp.physics.space.gravity import up_index
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.layers import LayerGraph
from newton_lsp.stage.types import Prim, Scene

_MOST_MISSING_LAYERS = 3
_revisions = itertools.count()


def update_for(
    scene: Scene, sent: SentDrawing | None, seconds: float = math.inf
) -> tuple[DrawingUpdate, SentDrawing] | None:
    """Return the changes for a view that has `sent`, or everything for one that has nothing.

    Return None when the seconds are up. The figures that were made by then are kept.
    """
    deadline = time.monotonic() + seconds
    engine = target_of(scene).engine
    prims: dict[str, tuple[Figure, ...]] = {}
    meshes: Meshes = {}
    mesh_shapes: list[DrawnShape] = []
    for prim in scene.prims(*DRAWN):
        if time.monotonic() > deadline:
            return None
        figures, own_meshes = drawing_of(prim, engine)
        if figures:
            prims[prim.path] = figures
        if own_meshes:
            meshes.update(own_meshes)
            mesh_shapes += [figure for figure in figures if isinstance(figure, DrawnShape)]
    boxed = over_budget(mesh_shapes, meshes)
    old = sent or SentDrawing("", {}, {})
    new = SentDrawing(f"{os.getpid()}.{next(_revisions)}", prims, {key: key in boxed for key in meshes})

    changed = {path: figures for path, figures in prims.items() if old.prims.get(path) != figures}
    changed_meshes: dict[str, DrawnMesh | None] = dict.fromkeys(old.meshes.keys() - meshes.keys())
    for key, is_boxed in new.meshes.items():
        if old.meshes.get(key) != is_boxed:
            changed_meshes[key] = box_of(meshes[key]) if is_boxed else meshes[key]
    update = DrawingUpdate(
        revision=new.revision,
        full=sent is None,
        root=scene.graph.root,
        engine=engine.label,
        up_axis="XYZ"[up_index(scene)],
        prims=changed | dict.fromkeys(old.prims.keys() - prims.keys(), ()),
        meshes=changed_meshes,
        variant_sets=tuple(each for prim in scene.prims() for each in _variant_sets(prim)),
        messages=(
            *_messages(scene.graph, bool(prims), sum(shape.mesh in boxed for shape in mesh_shapes)),
            *_on_colliders(scene),
        ),
    )
    return update, new


@per_prim
def _variant_sets(prim: Prim) -> Sequence[DrawnVariantSet]:
    if not prim.live or not prim.has_variant_sets:
        return ()
    groups = [prim.usd.GetVariantSet(name) for name in prim.usd.GetVariantSets().GetNames()]
    return [
        DrawnVariantSet(prim.path, group.GetName(), tuple(group.GetVariantNames()), group.GetVariantSelection())
        for group in groups
    ]


def _messages(graph: LayerGraph, has_figures: bool, boxed_count: int) -> Iterator[str]:
    links = {asset: link for links in graph.links.values() for asset, link in links.items()}
    lost = {asset: link.unreadable for asset, link in links.items() if link.unreadable}
    for asset, reason in itertools.islice(lost.items(), _MOST_MISSING_LAYERS):
        yield f"The layer {asset} {reason}, so its content is not drawn."
    if len(lost) > _MOST_MISSING_LAYERS:
        yield f"In all, {len(lost)} layers cannot be read."
    if not has_figures:
        yield "There is nothing to draw: the stage has no shape, body, joint or deformable."
    if boxed_count:
        which = "the largest mesh is drawn as its box"
        if boxed_count > 1:
            which = f"the {boxed_count:,} largest meshes are drawn as their boxes"
        yield f"The stage has more than {TRIANGLE_BUDGET:,} triangles, so {which}."


def _on_colliders(scene: Scene) -> Iterator[str]:
    """Say why colliders are missing from the picture."""
    groups = [prim for prim in scene.prims(COLLIDER) if not prim.has("Gprim")]
    if groups:
        are = "collider is on a group, which has" if len(groups) == 1 else "colliders are on groups, which have"
        yield f"{len(groups):,} {are} no shape to draw. Only Isaac Sim passes a collider down to the meshes below it."
    elif any(scene.prims(BODY)) and not any(map(collides, scene.prims(COLLIDER))):
        yield "No body has a collider, so nothing here can touch anything."
