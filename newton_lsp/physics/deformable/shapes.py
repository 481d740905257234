"""The points and elements of cables, cloth and soft bodies."""

from dataclasses import dataclass
from functools import cached_property

from newton_lsp.physics.bodies.meshes import PolygonMesh, read_mesh
from newton_lsp.physics.deformable.families import CABLE, CLOTH, is_soft_body, simulated
from newton_lsp.physics.space.arrays import POINTS, integers, lengths, numbers, stray_indices, to_world
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

CURVE_COUNTS, TETS, ORIENTATION = "curveVertexCounts", "tetVertexIndices", "orientation"
SHORTEST = 1e-8
"""Newton treats a segment or a normal of this length or less as having none."""
_SMALLEST_AREA = 1e-12


@dataclass(frozen=True, eq=False)
class SimulationGeometry:
    """The prim that Newton simulates for a deformable, with its points in its own space."""

    prim: Prim
    points: Array

    @cached_property
    def world_points(self) -> Array:
        return to_world(self.prim, self.points)


@dataclass(frozen=True, eq=False)
class Cable(SimulationGeometry):
    """Linear curves whose counts match their points. Points and segments are numbered across all curves."""

    counts: Array
    closed: bool

    @cached_property
    def curve_of_point(self) -> Array:
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @cached_property
    def segments(self) -> Array:
        """The two points of each segment."""
        ends = np.cumsum(self.counts)[self.counts > 0]
        pairs = np.arange(len(self.points))[:, None] + np.arange(2)
        pairs[ends - 1, 1] = ends - self.counts[self.counts > 0]
        return pairs if self.closed else np.delete(pairs, ends - 1, axis=0)

    @property
    def fewest_points(self) -> int:
        """The number of points that make two segments, which is the least that Newton needs."""
        return 2 if self.closed else 3

    @property
    def is_sound(self) -> bool:
        """Whether Newton imports every curve."""
        return self.counts.min() >= self.fewest_points and not self.collapsed(self.world_points).any()

    def spans(self, points: Array) -> Array:
        return np.asarray(points[self.segments[:, 1]] - points[self.segments[:, 0]])

    def collapsed(self, points: Array) -> Array:
        """Return a mask of the segments that have no finite length when the cable lies along `points`."""
        sizes = lengths(self.spans(points))
        return np.asarray(~np.isfinite(sizes) | (sizes <= SHORTEST))


@dataclass(frozen=True, eq=False)
class Cloth(PolygonMesh, SimulationGeometry):
    """A mesh whose faces each have three corners or more, and fit its points."""


@dataclass(frozen=True, eq=False)
class SoftBody(SimulationGeometry):
    tets: Array


def read_cable(prim: Prim) -> Cable | None:
    """Return the cable, or None if Newton skips the whole prim. It may still skip single curves."""
    if simulated(prim) is not CABLE or prim.token("type") != "linear":
        return None
    points, counts = numbers(prim, POINTS, 3), integers(prim, CURVE_COUNTS)
    if points is None or counts is None or not len(points) or counts.sum() != len(points) or counts.min() < 0:
        return None
    return Cable(prim, points, counts, prim.token("wrap") == "periodic")


def sound_cable(prim: Prim) -> Cable | None:
    cable = read_cable(prim)
    return cable if cable and cable.is_sound else None


def read_cloth(prim: Prim) -> Cloth | None:
    mesh = read_mesh(prim) if simulated(prim) is CLOTH else None
    return Cloth(prim, mesh.points, mesh.counts, mesh.indices) if mesh and mesh.faces_fit(3) else None


def read_soft_body(prim: Prim) -> SoftBody | None:
    body = unchecked_soft_body(prim)
    return body if body and len(body.tets) and not stray_indices(body.tets, len(body.points)).any() else None


def unchecked_soft_body(prim: Prim) -> SoftBody | None:
    if not is_soft_body(prim):
        return None
    points, tets = numbers(prim, POINTS, 3), integers(prim, TETS, 4)
    return None if points is None or tets is None else SoftBody(prim, points, tets)


def read_deformable(prim: Prim) -> Cable | Cloth | SoftBody | None:
    """Return the geometry that Newton simulates for the prim, or None if it has none or is malformed."""
    return read_cable(prim) or read_cloth(prim) or read_soft_body(prim)


def elements(deformable: Cable | Cloth | SoftBody) -> Array:
    """Return the points of each segment, triangle or tetrahedron."""
    if isinstance(deformable, Cable):
        return deformable.segments
    return deformable.triangles if isinstance(deformable, Cloth) else deformable.tets


def element_counts(prim: Prim) -> dict[str, int] | None:
    """Return how many values each element type takes, or None if the geometry is malformed."""
    if cable := read_cable(prim):
        return {"constant": 1, "curve": len(cable.counts), "segment": len(cable.segments), "point": len(cable.points)}
    if cloth := read_cloth(prim):
        return {"constant": 1, "face": len(cloth.counts), "point": len(cloth.points)}
    if body := read_soft_body(prim):
        return {"constant": 1, "tetrahedron": len(body.tets), "point": len(body.points)}
    return None


def area_normals(points: Array, triangles: Array) -> Array:
    """Return the normal of each triangle, twice as long as its area."""
    hubs = points.take(triangles[:, 0], axis=0)
    return np.cross(points.take(triangles[:, 1], axis=0) - hubs, points.take(triangles[:, 2], axis=0) - hubs)


def without_area(points: Array, triangles: Array) -> Array:
    areas = lengths(area_normals(points, triangles)) / 2
    return np.asarray(~np.isfinite(areas) | (areas <= _SMALLEST_AREA))


def edge_ends(triangles: Array, corners: Array) -> tuple[Array, Array]:
    """Return the two points of the edge that each corner faces."""
    return triangles[corners // 3, (corners + 1) % 3], triangles[corners // 3, (corners + 2) % 3]


def signed_volumes(prim: Prim, world_points: Array, tets: Array) -> Array:
    """Return six times the volume of each tetrahedron. Like Newton, allow for left-handed and mirrored meshes."""
    hubs = world_points.take(tets[:, 0], axis=0)
    a, b, c = (world_points.take(tets[:, corner], axis=0) - hubs for corner in (1, 2, 3))
    flipped = (prim.token(ORIENTATION) == "leftHanded") != (np.linalg.det(np.array(prim.world)[:3, :3]) < 0)
    return np.asarray(np.einsum("ij,ij->i", np.cross(a, b), c) * (-1 if flipped else 1))


def thinness(points: Array, triangles: Array) -> Array:
    """Return the least height of each triangle as a share of its longest edge."""
    corners = points[triangles]
    longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    return np.asarray(lengths(area_normals(points, triangles)) / longest**2)
