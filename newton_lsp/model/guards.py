"""Stops the input that would crash Newton or corrupt its memory, and says what is wrong with it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pxr import UsdGeom, UsdPhysics

from newton_lsp.base.findings import Finding, Severity
from newton_lsp.model import report
from newton_lsp.model.authored import Authored, lineage, value_of
from newton_lsp.model.places import Places

# The declared type of each array, then the numpy kinds and dimensions that can stand for it.
_TYPES = {
    "points": ("point3f[]", "fiu", 2),
    "faceVertexIndices": ("int[]", "iu", 1),
    "faceVertexCounts": ("int[]", "iu", 1),
}


def unsafe_meshes(authored: Authored, places: Places) -> Iterator[Finding]:
    """Newton hands a collider's face indices to a kernel before it checks them. It does check cloth."""
    for path, prim in (authored.colliders | authored.sites).items():
        if not prim.IsA(UsdGeom.Mesh) or (path in authored.deformables and not _is_rigid(prim)):
            continue
        if fault := _topology_fault(prim):
            name, reason = fault
            yield places.finding(
                report.NOT_BUILT, Severity.ERROR, path, f"Newton cannot load this mesh: {reason}", name
            )


def _is_rigid(prim: Any) -> bool:
    return any(owner.HasAPI(UsdPhysics.RigidBodyAPI) for owner in lineage(prim))


def _topology_fault(mesh: Any) -> tuple[str, str] | None:
    arrays = {name: np.asarray(value_of(mesh, name) or ()) for name in _TYPES}
    for name, (type_name, kinds, dimensions) in _TYPES.items():
        if arrays[name].size and (arrays[name].dtype.kind not in kinds or arrays[name].ndim != dimensions):
            return name, f"{name} is not of type {type_name}"
    points, indices, counts = len(arrays["points"]), arrays["faceVertexIndices"], arrays["faceVertexCounts"]
    if not points:
        return "points", "it has no points"
    if not counts.size:
        return "faceVertexCounts", "it has no faces"
    if (outside := np.flatnonzero((indices < 0) | (indices >= points))).size:
        at = outside[0]
        return "faceVertexIndices", f"faceVertexIndices[{at}] is {indices[at]}, but the points are 0 to {points - 1}"
    if counts.min() < 0:
        return "faceVertexCounts", f"faceVertexCounts holds {counts.min()}; a face has at least 3 vertices"
    if (needed := counts.sum(dtype=np.int64)) > indices.size:
        return "faceVertexCounts", f"faceVertexCounts adds up to {needed}, but there are {indices.size} indices"
    return None
