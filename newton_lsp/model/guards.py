"""Stops the input that would crash Newton or corrupt its memory, and says what is wrong with it."""

import importlib.util
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Severity
from newton_lsp.model import report
from newton_lsp.model.places import Places
from newton_lsp.physics.bodies.meshes import COUNTS, INDICES, read_mesh
from newton_lsp.physics.bodies.shapes import collides
from newton_lsp.physics.deformable.families import enclosing_body, family_of
from newton_lsp.physics.mechanisms.mechanism import BODY
from newton_lsp.physics.space.arrays import POINTS, integers, numbers
from newton_lsp.stage.types import Prim

_PACKAGES = {"convexDecomposition": "coacd", "meshSimplification": "fast_simplification"}


def unsafe_meshes(places: Places) -> Iterator[Finding]:
    """Report the rigid meshes whose faces do not fit. Newton hands them to a kernel unchecked, unlike a cloth's."""
    for prim in places.scene.prims("Mesh"):
        is_rigid_mesh = prim.nearest(BODY) or not (family_of(prim) or enclosing_body(prim))
        if is_rigid_mesh and (unsafe := _unsafe_array(prim)):
            name, reason = unsafe
            message = f"Newton cannot load this mesh: {reason}"
            yield places.finding(report.NOT_BUILT, Severity.ERROR, prim.path, message, name)


def _unsafe_array(prim: Prim) -> tuple[str, str] | None:
    """Return the name of the array that makes the mesh unsafe to load, and the reason."""
    mesh = read_mesh(prim)
    if mesh is None:
        if numbers(prim, POINTS, 3) is None:
            return POINTS, f"{POINTS} is not of type point3f[]"
        name = INDICES if integers(prim, INDICES) is None else COUNTS
        return name, f"{name} is not of type int[]"
    if POINTS in mesh.empty_arrays:
        return POINTS, "it has no points"
    if COUNTS in mesh.empty_arrays:
        return COUNTS, "it has no faces"
    if mesh.stray_indices.any():
        at = mesh.stray_indices.argmax()
        return INDICES, f"{INDICES}[{at}] is {mesh.indices[at]}, but the points are 0 to {len(mesh.points) - 1}"
    if mesh.short_faces(0).any():
        return COUNTS, f"{COUNTS} holds {mesh.counts.min()}; a face has at least 3 vertices"
    if mesh.corner_count > len(mesh.indices):
        return COUNTS, f"{COUNTS} adds up to {mesh.corner_count}, but there are {len(mesh.indices)} indices"
    return None


def missing_package(places: Places) -> str | None:
    """Say which package Newton lacks for an approximation of this asset. Without it, Newton takes a fatter shape."""
    for prim in filter(collides, places.scene.prims("PhysicsMeshCollisionAPI")):
        approximation = prim.token("physics:approximation") or ""
        package = _PACKAGES.get(approximation)
        if package and not importlib.util.find_spec(package):
            return f'"{approximation}" needs the package {package}, which the model extra brings'
    return None
