"""Finds the hollow of a cup, a drawer or a ring, which a convex collider would fill."""

from newton_lsp.physics.bodies.meshes import read_mesh
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

_FEWEST_WALLS = 4
_FEWEST_POINTS = 5
_OFF_CENTER = (0.5013, 0.4987, 0.5021)
"""Rays start a little off the middle of the bounds, from where they would meet the edges of a symmetric mesh."""


@per_prim
def has_open_hollow(prim: Prim) -> bool:
    """Whether the middle of a mesh has walls in four or five of the six directions, and is open in the others."""
    mesh = read_mesh(prim)
    if mesh is None or len(mesh.points) < _FEWEST_POINTS or not mesh.is_sound:
        return False
    columns = np.ascontiguousarray(mesh.points.T)
    low, high = columns.min(axis=1), columns.max(axis=1)
    columns = columns - (low + (high - low) * _OFF_CENTER)[:, None]
    corners = columns[:, mesh.triangles.T]
    crossings = [count for axis in range(3) for count in _crossings(*np.roll(corners, -axis, axis=0))]
    return _FEWEST_WALLS <= sum(map(bool, crossings)) < len(crossings)


def _crossings(along: Array, x: Array, y: Array) -> tuple[int, int]:
    """Count the triangles that a line through the origin meets on either side. Each array has a row for each corner."""
    weights = x[[1, 2, 0]] * y[[2, 0, 1]] - x[[2, 0, 1]] * y[[1, 2, 0]]
    # A line through an edge meets both of its triangles. It meets none that it only runs along.
    met = (weights >= 0).all(axis=0) ^ (weights <= 0).all(axis=0)
    distances = (np.abs(weights[:, met]) * along[:, met]).sum(axis=0)
    return int((distances > 0).sum()), int((distances < 0).sum())
