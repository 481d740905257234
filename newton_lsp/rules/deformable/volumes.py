"""The tetrahedral meshes that Newton can make soft bodies of."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from newton_lsp.base.findings import Finding
from newton_lsp.physics.deformable.families import VOLUME, is_soft_body
from newton_lsp.rules.deformable.arrays import (
    POINTS,
    REST_POINTS,
    and_more,
    first,
    has_volume,
    integers,
    lacking,
    non_finite,
    numbered,
    numbers,
    placed,
    rewrite,
    stray_index,
)
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, show
from newton_lsp.stage.numerics import Array, np

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

INDICES, REST_INDICES = "tetVertexIndices", "physics:restTetVertexIndices"
_ORIENTATION = "orientation"


@dataclass(frozen=True, eq=False)
class Volume:
    """A tetrahedral mesh whose indices all name points."""

    prim: Prim
    points: Array
    tets: Array


def read_volume(prim: Prim) -> Volume | None:
    volume = _unchecked(prim)
    return volume if volume and len(volume.tets) and stray_index(volume.tets, len(volume.points)) is None else None


def _unchecked(prim: Prim) -> Volume | None:
    if not is_soft_body(prim):
        return None
    points, tets = numbers(prim, POINTS, 3), integers(prim, INDICES, 4)
    return None if points is None or tets is None else Volume(prim, points, tets)


def signed_volumes(prim: Prim, world_points: Array, tets: Array) -> Array:
    """Six times the volume of each. Newton allows for a left-handed mesh and for a mirroring transform."""
    hubs = world_points.take(tets[:, 0], axis=0)
    a, b, c = (world_points.take(tets[:, corner], axis=0) - hubs for corner in (1, 2, 3))
    flipped = (prim.token(_ORIENTATION) == "leftHanded") != (np.linalg.det(np.array(prim.world)[:3, :3]) < 0)
    return np.asarray(np.einsum("ij,ij->i", np.cross(a, b), c) * (-1 if flipped else 1))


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
    if (volume := _unchecked(prim)) is None:
        return
    size = len(volume.points)
    if not size or not len(volume.tets):
        yield from lacking(prim, INDICES if size else POINTS, VOLUME.noun)
    elif (stray := stray_index(volume.tets, size)) is not None:
        site = prim.value_site(INDICES)
        from_one = volume.tets.min() == 1 and volume.tets.max() == size
        yield error(
            site,
            f"{INDICES} holds {stray}, but {numbered(size, 'points')}; "
            "it must name one, or Newton skips this soft body",
            fix("Count the points from 0", rewrite(Edit(prim, site), INDICES, volume.tets - 1)) if from_one else None,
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
    if (volume := read_volume(prim)) is None:
        return
    if fault := non_finite(volume.points):
        yield error(prim.value_site(POINTS), f"{fault}; it must be finite, or Newton cannot simulate this soft body")
        return
    volumes = signed_volumes(prim, placed(prim, volume.points), volume.tets)
    if (inverted := volumes < 0).any():
        yield _inside_out(volume, inverted)
    if (flat := (volumes == 0) | ~np.isfinite(volumes)).any():
        corners = tuple(volume.tets[first(flat)].tolist())
        way_out = "move a corner or remove it" if has_volume(prim) else "its transform flattens the mesh"
        yield error(
            prim.value_site(INDICES if len(set(corners)) < 4 else POINTS),
            f"tetrahedron {first(flat)}, {show(corners)}, has no volume{and_more(flat, 'such tetrahedra')}, "
            f"so Newton drops it; {way_out}",
        )


def _inside_out(volume: Volume, inverted: Array) -> Finding:
    prim = volume.prim
    site = prim.value_site(INDICES)
    edit = Edit(prim, site)
    rewound = rewrite(edit, INDICES, np.where(inverted[:, None], volume.tets[:, [0, 2, 1, 3]], volume.tets))
    if not inverted.all():
        # Some may be wound rightly and have a corner pushed through the opposite face, so rewinding is a guess.
        return error(
            site,
            f"tetrahedron {first(inverted)}, {show(tuple(volume.tets[first(inverted)].tolist()))}, is inside out"
            f"{and_more(inverted, 'such tetrahedra')}, so Newton drops it; swap two of its corners",
            fix("Rewind the inverted tetrahedra", rewound),
        )
    other = "rightHanded" if prim.token(_ORIENTATION) == "leftHanded" else "leftHanded"
    return error(
        site,
        "every tetrahedron is inside out, so Newton drops them all; swap two corners of each",
        fix("Rewind the tetrahedra", rewound, safe=not prim.authored(REST_POINTS) and not prim.authored(REST_INDICES)),
        fix(f"Set {_ORIENTATION} to {show(other)}", edit.set(_ORIENTATION, other)),
    )
