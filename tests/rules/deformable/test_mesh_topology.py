"""The topology check and the triangles of a mesh, on plain arrays."""

import numpy as np
import pytest

from newton_lsp.physics.bodies.meshes import PolygonMesh

POINTS = np.zeros((5, 3))


def test_faces_become_fans_and_those_without_area_give_no_triangle():
    mesh = PolygonMesh(POINTS, np.array([4, 2, 3]), np.array([0, 1, 2, 3, 0, 1, 2, 3, 4]))
    assert mesh.is_sound and not mesh.faces_fit(fewest_corners=3)
    assert mesh.triangles.tolist() == [[0, 1, 2], [0, 2, 3], [2, 3, 4]]
    assert mesh.face_of_triangle.tolist() == [0, 0, 2]


@pytest.mark.parametrize(
    ("points", "counts", "indices"),
    [
        (POINTS, [], []),
        (POINTS, [4], [0, 1, 2]),
        (POINTS, [4, -1], [0, 1, 2]),
        (POINTS, [3], [0, 1, 5]),
        (POINTS, [3], [0, 1, -1]),
        (np.full((3, 3), np.nan), [3], [0, 1, 2]),
    ],
)
def test_meshes_that_are_not_sound(points, counts, indices):
    assert not PolygonMesh(points, np.array(counts), np.array(indices)).is_sound
