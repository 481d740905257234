"""Measures distances between an asset's colliders, whether or not an engine lets them collide.

MuJoCo serves only as a library of geometry here, so the answers are the same for every engine.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import mujoco
import numpy as np
from scipy.spatial import ConvexHull, QhullError

from newton_lsp.physics.robot.data import BuiltRobot, ColliderItem, Geometry
from newton_lsp.physics.space.geometry import Vector, basis_of
from newton_lsp.stage.numerics import Array

Moves = Mapping[str, Array]
"""For each body, the 4×4 transform of world space that takes it from its authored pose to another."""

_PRIMITIVES = ("box", "sphere", "capsule", "cylinder")
_ALL = slice(None)
_CORNERS = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
_CONVEX_SHARE = 0.8
"""A mesh that fills this much of its convex hull is taken to be convex."""
_MOST_HULL_POINTS = 128


def transform(position: Vector, quaternion: Vector) -> Array:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = np.transpose(basis_of(quaternion)), position
    return matrix


def moved(matrix: Array, points: Array) -> Array:
    return np.asarray(points @ matrix[:3, :3].T + matrix[:3, 3])


class Solids:
    """The colliders that have a volume, each as a convex solid. They are numbered in the order of `paths`."""

    def __init__(self, robot: BuiltRobot, body_of: Callable[[str], str]) -> None:
        self.paths: list[str] = []
        self.is_exact: list[bool] = []
        """False where the solid is the convex hull of a collider that has hollows."""
        self.outlines: list[Array] = []
        """Points on each solid in its authored pose, whose convex hull is close to it."""
        spec = mujoco.MjSpec()
        for collider in robot.colliders:
            self._add(spec, collider, robot.geometries)
        self.bodies = list(map(body_of, self.paths))
        self._by_body: dict[str, list[int]] = {}
        for solid, body in enumerate(self.bodies):
            self._by_body.setdefault(body, []).append(solid)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        mujoco.mj_kinematics(self._model, self._data)
        self._centers, self._axes = self._data.geom_xpos.copy(), self._data.geom_xmat.reshape(-1, 3, 3).copy()
        self.radii: Array = self._model.geom_rbound

    def thickness(self, path: str) -> float:
        """Return the shortest side of the box round a collider, or infinity if it is no solid."""
        return 2 * float(self._model.geom_aabb[self.paths.index(path), 3:].min()) if path in self.paths else math.inf

    def place(self, moves: Moves) -> None:
        """Put the solids of these bodies where the moves take them. The other methods measure them there."""
        solids = self.on_bodies(moves)
        matrices = np.array([moves[self.bodies[solid]] for solid in solids]).reshape(-1, 4, 4)
        rotations, shifts = matrices[:, :3, :3], matrices[:, :3, 3]
        self._data.geom_xpos[solids] = np.einsum("nij,nj->ni", rotations, self._centers[solids]) + shifts
        self._data.geom_xmat[solids] = (rotations @ self._axes[solids]).reshape(-1, 9)

    def on_bodies(self, bodies: Iterable[str]) -> list[int]:
        return [solid for body in bodies for solid in self._by_body.get(body, ())]

    def corners(self, solids: list[int] | slice = _ALL) -> Array:
        """Return the eight corners of the box round each solid."""
        boxes = self._model.geom_aabb[solids]
        local = boxes[:, None, :3] + boxes[:, None, 3:] * _CORNERS
        turned = np.einsum("nij,nkj->nki", self._data.geom_xmat[solids].reshape(-1, 3, 3), local)
        return np.asarray(turned + self._data.geom_xpos[solids][:, None])

    def overlaps(self, firsts: Sequence[int], seconds: Sequence[int]) -> dict[tuple[int, int], float]:
        """Return the depth of each overlap between one of the first solids and one of the second on another body."""
        centers, rows, columns = self._data.geom_xpos, np.array(firsts, int), np.array(seconds, int)
        distances = np.linalg.norm(centers[rows, None] - centers[None, columns], axis=2)
        depths = {}
        for row, column in np.argwhere(distances < self.radii[rows, None] + self.radii[None, columns]):
            first, second = firsts[row], seconds[column]
            if self.bodies[first] != self.bodies[second]:
                depth = -mujoco.mj_geomDistance(self._model, self._data, first, second, 0.0, None)
                if depth > 0:
                    depths[first, second] = depth
        return depths

    def _add(self, spec: Any, collider: ColliderItem, geometries: Mapping[str, Geometry]) -> None:
        shape, size = collider.shape.value, np.array(collider.size.value)
        pose = {"pos": collider.position.value, "quat": collider.orientation.value}
        if not np.isfinite([*size, *pose["pos"], *pose["quat"]]).all():
            return
        is_exact = True
        if shape in _PRIMITIVES and size.min() > 0:
            sizes = size if shape == "box" else (size[0], size[2], 0.0)
            spec.worldbody.add_geom(type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape.upper()}"), size=sizes, **pose)
            points = _primitive_outline(shape, size)
        else:
            geometry = geometries.get(collider.geometry.value or "")
            hull = _hull(geometry) if geometry else _CONE if shape == "cone" else None
            if hull is None or np.ptp(hull[0] * size, axis=0).min() < 1e-5:
                return
            is_exact = hull[1] or collider.approximation.value == "convexHull"
            points = hull[0] * size
            mesh = spec.add_mesh(name=collider.path, uservert=points.ravel(), maxhullvert=_MOST_HULL_POINTS)
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
            spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=collider.path, **pose)
        self.paths.append(collider.path)
        self.is_exact.append(is_exact)
        self.outlines.append(moved(transform(pose["pos"], pose["quat"]), points))


_RING = np.linspace(0, 2 * math.pi, 32, endpoint=False)
_CONE = np.array([(0.0, 0.0, 1.0), *((math.cos(angle), math.sin(angle), -1.0) for angle in _RING)]), True


def _primitive_outline(shape: str, size: Array) -> Array:
    if shape == "box":
        return np.asarray(_CORNERS * size)
    radius, half_length = size[0], 0.0 if shape == "sphere" else size[2]
    latitudes = [0.0] if shape == "cylinder" else np.linspace(0, math.pi / 2, 7)
    rings = [(radius * math.cos(each), half_length + radius * math.sin(each)) for each in latitudes]
    ring = np.stack([np.cos(_RING), np.sin(_RING), np.zeros_like(_RING)], axis=1)
    return np.concatenate([ring * width + (0, 0, end * height) for width, height in rings for end in (-1, 1)])


def _hull(geometry: Geometry) -> tuple[Array, bool] | None:
    """Return the corners of a mesh's convex hull and whether the mesh fills it, or None for a flat mesh."""
    points = np.frombuffer(geometry.points, "<f4").reshape(-1, 3).astype(float)
    try:
        hull = ConvexHull(points)
    except QhullError:
        return None
    triangles = (points - points.mean(axis=0))[np.frombuffer(geometry.elements, "<i4").reshape(-1, 3)]
    volume = abs(np.linalg.det(triangles).sum()) / 6
    return points[hull.vertices], bool(volume > _CONVEX_SHARE * hull.volume)
