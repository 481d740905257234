"""Rules on the meshes that Newton makes cloth of."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.bodies.meshes import COUNTS, INDICES, PolygonMesh, read_mesh
from newton_lsp.physics.deformable.families import CLOTH, simulated
from newton_lsp.physics.deformable.shapes import read_cloth, thinness, without_area
from newton_lsp.physics.space.arrays import POINTS, is_flattened
from newton_lsp.rules.deformable.arrays import and_more, describe_non_finite, describe_stray, first, missing_array
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, show, warning
from newton_lsp.stage.types import Prim

_THINNEST = 1 / 550


@rule("DEFORM.CLOTH.001", "cloth-topology", on=CLOTH.api)
def topology(prim: Prim) -> Iterator[Finding]:
    """A cloth's faces are malformed.

    `points`, `faceVertexCounts` and `faceVertexIndices` need default values. Each face has at least three corners, the
    counts add up to the number of indices, and each index names a point. Otherwise Newton skips the cloth.

    Bad:

    ```usda
    def Mesh "flag" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [1, 2, 3, 4]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```

    Good:

    ```usda
    def Mesh "flag" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [0, 1, 2, 3]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```
    """
    if simulated(prim) is not CLOTH or (mesh := read_mesh(prim)) is None:
        return
    if mesh.empty_arrays:
        yield from missing_array(prim, mesh.empty_arrays[0], CLOTH.noun)
    else:
        for name, reason in describe_bad_faces(mesh):
            yield error(prim.value_site(name), f"{reason}, or Newton skips this cloth")


def describe_bad_faces(mesh: PolygonMesh) -> Iterator[tuple[str, str]]:
    """Yield the first array that keeps the faces from fitting the points, with the reason."""
    if (short := mesh.short_faces(3)).any():
        corners = count(mesh.counts[first(short)], "corner")
        yield COUNTS, f"face {first(short)} has {corners}{and_more(short, 'such faces')}; it needs at least 3"
    elif mesh.corner_count != len(mesh.indices):
        yield COUNTS, f"{COUNTS} adds up to {mesh.corner_count}, but {INDICES} has {len(mesh.indices)}; they must agree"
    elif stray := describe_stray(INDICES, mesh.indices, len(mesh.points), "points"):
        yield INDICES, stray


@rule("DEFORM.CLOTH.002", "cloth-degenerate-face", on=CLOTH.api)
def degenerate_face(prim: Prim) -> Iterator[Finding]:
    """A cloth has a triangle with no area, or a point that is not finite.

    One is enough for Newton to skip the whole cloth. It splits a polygon into a fan of triangles from its first
    corner, so a face with area can fail too, if that corner lies on a line with two neighbouring ones.

    Bad:

    ```usda
    def Mesh "flag" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (1, 1, 0)]
        int[] faceVertexCounts = [4]
        int[] faceVertexIndices = [0, 1, 2, 3]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```

    Good:

    ```usda
    def Mesh "flag" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (1, 1, 0)]
        int[] faceVertexCounts = [3, 3]
        int[] faceVertexIndices = [0, 1, 3, 1, 2, 3]
        float[] physics:thicknesses = [0.001]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```
    """
    if (cloth := read_cloth(prim)) is None:
        return
    if reason := describe_non_finite(cloth.points):
        yield error(prim.value_site(POINTS), f"{reason}; it must be finite, or Newton skips this cloth")
    elif (flat := without_area(cloth.world_points, cloth.triangles)).any():
        corners = tuple(cloth.triangles[first(flat)].tolist())
        blamed, other = (INDICES, POINTS) if len(set(corners)) < 3 else (POINTS, INDICES)
        way_out = "its transform flattens it" if is_flattened(prim) else "move a corner or remove the face"
        yield error(
            prim.value_site(blamed),
            f"the triangle {show(corners)} of face {cloth.face_of_triangle[first(flat)]} has no area"
            f"{and_more(flat, 'such triangles')}, so Newton skips the whole cloth; {way_out}",
            related=[Related(prim.name_site(other), f"{other} is set here")],
        )


@rule("DEFORM.CLOTH.007", "cloth-sliver", on=CLOTH.api)
def sliver(prim: Prim) -> Iterator[Finding]:
    """A cloth has a triangle that is over 550 times as long as it is high.

    Such a sliver is far stiffer than its neighbours and has almost no mass, so the cloth can blow up with a material
    that suits an even mesh. In `SolverVBD` a towel lies still with slivers of 1 to 500, and blows up with 1 to 900.

    Bad:

    ```usda
    def Mesh "towel" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 0.0001, 0), (0, 1, 0)]
        int[] faceVertexCounts = [3, 3]
        int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
    }
    ```

    Good:

    ```usda
    def Mesh "towel" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
        int[] faceVertexCounts = [3, 3]
        int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
    }
    ```
    """
    cloth = read_cloth(prim)
    if cloth is None or without_area(cloth.world_points, cloth.triangles).any():
        return
    shares = thinness(cloth.world_points, cloth.triangles)
    if (thin := shares < _THINNEST).any():
        corners = tuple(cloth.triangles[first(thin)].tolist())
        yield warning(
            prim.value_site(POINTS),
            f"the triangle {show(corners)} is {1 / shares[first(thin)]:,.0f} times as long as it is high"
            f"{and_more(thin, 'such slivers')}, so the cloth may blow up; merge its close points, or remesh it",
            related=[Related(prim.site(), "the cloth")],
        )
