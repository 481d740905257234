"""Rules on the tetrahedral meshes that Newton makes soft bodies of."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.physics.deformable.families import VOLUME
from newton_lsp.physics.deformable.rest_shapes import REST_POINTS, REST_TETS
from newton_lsp.physics.deformable.shapes import (
    ORIENTATION,
    TETS,
    SoftBody,
    read_soft_body,
    signed_volumes,
    unchecked_soft_body,
)
from newton_lsp.physics.space.arrays import POINTS, is_flattened
from newton_lsp.rules.deformable.arrays import (
    and_more,
    describe_non_finite,
    describe_stray,
    first,
    missing_array,
    rewrite,
)
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, show
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim


@rule("DEFORM.VOL.001", "soft-body-topology", on=VOLUME.type)
def topology(prim: Prim) -> Iterator[Finding]:
    """A soft body's tetrahedra are missing or name points that it lacks.

    `points` and `tetVertexIndices` need default values, and each index names a point. Otherwise Newton skips the soft
    body. It imports a `TetMesh` with no API too, so that one is checked when Newton is a target.

    Bad:

    ```usda
    def TetMesh "sponge" (prepend apiSchemas = ["PhysicsVolumeDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int4[] tetVertexIndices = [(1, 2, 3, 4)]
    }
    ```

    Good:

    ```usda
    def TetMesh "sponge" (prepend apiSchemas = ["PhysicsVolumeDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int4[] tetVertexIndices = [(0, 1, 2, 3)]
    }
    ```
    """
    if (body := unchecked_soft_body(prim)) is None:
        return
    size = len(body.points)
    if not size or not len(body.tets):
        yield from missing_array(prim, TETS if size else POINTS, VOLUME.noun)
    elif stray := describe_stray(TETS, body.tets, size, "points"):
        site = prim.value_site(TETS)
        from_one = body.tets.min() == 1 and body.tets.max() == size
        yield error(
            site,
            f"{stray}, or Newton skips this soft body",
            fix("Count the points from 0", rewrite(Edit(prim, site), TETS, body.tets - 1)) if from_one else None,
        )


@rule("DEFORM.VOL.002", "soft-body-inverted-tetrahedra", on=VOLUME.type)
def inverted_tetrahedra(prim: Prim) -> Iterator[Finding]:
    """Tetrahedra are inside out, flat or not finite.

    Seen from the fourth corner, the first three must run counter-clockwise, or clockwise if `orientation` is
    `leftHanded`. Newton drops every tetrahedron whose volume is not positive, with a log line that names no prim, and
    the points that belong to no other are left hanging in the air.

    Bad:

    ```usda
    def TetMesh "sponge" (prepend apiSchemas = ["PhysicsVolumeDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int4[] tetVertexIndices = [(0, 2, 1, 3)]
    }
    ```

    Good:

    ```usda
    def TetMesh "sponge" (prepend apiSchemas = ["PhysicsVolumeDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
        int4[] tetVertexIndices = [(0, 1, 2, 3)]
    }
    ```
    """
    if (body := read_soft_body(prim)) is None:
        return
    if reason := describe_non_finite(body.points):
        yield error(prim.value_site(POINTS), f"{reason}; it must be finite, or Newton cannot simulate this soft body")
        return
    volumes = signed_volumes(prim, body.world_points, body.tets)
    if (inverted := volumes < 0).any():
        yield _inside_out(body, inverted)
    if (flat := (volumes == 0) | ~np.isfinite(volumes)).any():
        corners = tuple(body.tets[first(flat)].tolist())
        way_out = "its transform flattens the mesh" if is_flattened(prim) else "move a corner or remove it"
        yield error(
            prim.value_site(TETS if len(set(corners)) < 4 else POINTS),
            f"tetrahedron {first(flat)}, {show(corners)}, has no volume{and_more(flat, 'such tetrahedra')}, "
            f"so Newton drops it; {way_out}",
        )


def _inside_out(body: SoftBody, inverted: Array) -> Finding:
    prim = body.prim
    site = prim.value_site(TETS)
    edit = Edit(prim, site)
    rewound = rewrite(edit, TETS, np.where(inverted[:, None], body.tets[:, [0, 2, 1, 3]], body.tets))
    if not inverted.all():
        # Some may be wound rightly and have a corner pushed through the opposite face, so rewinding is a guess.
        return error(
            site,
            f"tetrahedron {first(inverted)}, {show(tuple(body.tets[first(inverted)].tolist()))}, is inside out"
            f"{and_more(inverted, 'such tetrahedra')}, so Newton drops it; swap two of its corners",
            fix("Rewind the inverted tetrahedra", rewound),
        )
    other = "rightHanded" if prim.token(ORIENTATION) == "leftHanded" else "leftHanded"
    return error(
        site,
        "every tetrahedron is inside out, so Newton drops them all; swap two corners of each",
        fix(
            "Rewind the tetrahedra",
            rewound,
            safe=not prim.authored(REST_POINTS) and not prim.authored(REST_TETS),
            restores=TETS,
        ),
        fix(f"Set {ORIENTATION} to {show(other)}", edit.set(ORIENTATION, other)),
    )
