"""The rule on the points and faces of collision meshes."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.bodies.meshes import COUNTS, INDICES, PolygonMesh, read_mesh
from newton_lsp.physics.mechanisms.mechanism import COLLIDER
from newton_lsp.physics.space.arrays import POINTS, non_finite_points
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, join, show, warning
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

_WIDTHS = {POINTS: 3, COUNTS: None, INDICES: None}
# Above this, a fix would carry more numbers than anyone reviews.
_MAX_FIXED_FACES = 1000


@rule("PHYSICS.COL.003", "invalid-collision-mesh", on="Mesh")
def invalid_mesh(prim: Prim) -> Iterator[Finding]:
    """A collision mesh is empty, has points that are not finite, or has faces that do not fit its points.

    An index outside the points crashes Newton's process, with no message. A NaN point leaves the body without mass.
    `faceVertexCounts` must add up to the length of `faceVertexIndices`.

    Bad:

    ```usda
    def Mesh "wedge" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [1, 3, 2, 1, 2, 4, 1, 4, 3, 2, 3, 4]
    }
    ```

    Good:

    ```usda
    def Mesh "wedge" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
    }
    ```
    """
    if not prim.has(COLLIDER) or prim.has("PhysicsSurfaceDeformableSimAPI"):
        return
    # An array that is authored but cannot be read has the wrong type, or only time samples.
    arrays = {name: prim.array(name, width) for name, width in _WIDTHS.items()}
    empty = [name for name, array in arrays.items() if (not prim.authored(name) if array is None else not len(array))]
    if empty:
        message = f"this collision mesh has no {join(empty)}, so nothing collides and Newton may refuse the asset"
        # A mesh with nothing at all may be a placeholder that a program or another layer fills in.
        report = warning if len(empty) == len(arrays) else error
        yield report(prim.site(COLLIDER), f"{message}; give it a shape, or remove {COLLIDER}")
    elif (mesh := read_mesh(prim)) and not mesh.empty_arrays:
        yield from _bad_points(prim, mesh.points)
        yield from _bad_counts(prim, mesh)
        yield from _bad_indices(prim, mesh)


def _bad_points(prim: Prim, points: Array) -> Iterator[Finding]:
    if len(bad := np.flatnonzero(non_finite_points(points))):
        yield error(
            prim.value_site(POINTS),
            f"{POINTS}[{bad[0]}] is {show(tuple(points[bad[0]].tolist()))}{_others(len(bad))}; the points of a "
            "collider must be finite, or its mass and contacts cannot be computed",
        )


def _bad_counts(prim: Prim, mesh: PolygonMesh) -> Iterator[Finding]:
    counts, total, corners = mesh.counts, mesh.corner_count, len(mesh.indices)
    if len(bad := np.flatnonzero(mesh.short_faces(0))):
        message = f"{COUNTS}[{bad[0]}] is {counts[bad[0]]}{_others(len(bad))}; a face needs at least 3 vertices"
        yield error(prim.value_site(COUNTS), message + ", and the faces after it cannot be read")
    elif total != corners:
        site = prim.value_site(COUNTS)
        sides, faces = int(counts[0]), corners // max(int(counts[0]), 1)
        regular = bool((counts == sides).all()) and sides * faces == corners and faces <= _MAX_FIXED_FACES
        effect = "the engine fails to read the mesh" if total > corners else "the collider lacks its last faces"
        yield (error if total > corners else warning)(
            site,
            f"{COUNTS} adds up to {total}, but {INDICES} has {corners} entries, so {effect}; make them agree",
            fix(f"Count {count(faces, 'face')}", Edit(prim, site).set(COUNTS, [sides] * faces)) if regular else None,
            related=[Related(prim.name_site(INDICES), "the indices")],
        )


def _bad_indices(prim: Prim, mesh: PolygonMesh) -> Iterator[Finding]:
    if not len(bad := np.flatnonzero(mesh.stray_indices)):
        return
    site, indices, size = prim.value_site(INDICES), mesh.indices, len(mesh.points)
    from_one = indices.min() == 1 and indices.max() == size
    fixable = from_one and len(indices) <= 3 * _MAX_FIXED_FACES
    yield error(
        site,
        f"{INDICES}[{bad[0]}] is {indices[bad[0]]}{_others(len(bad))}, but the mesh has {count(size, 'point')}, and "
        f"this crashes Newton; " + ("count from 0, not from 1" if from_one else f"indices run from 0 to {size - 1}"),
        fix("Subtract 1 from each index", Edit(prim, site).set(INDICES, (indices - 1).tolist())) if fixable else None,
        related=[Related(prim.name_site(POINTS), "the points")],
    )


def _others(total: int) -> str:
    return f" (and {total - 1} more like it)" if total > 1 else ""
