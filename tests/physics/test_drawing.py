"""The figures of a drawing, its hulls and its triangle budget."""

import math

import numpy as np
import pytest

from newton_lsp.model.places import Places
from newton_lsp.physics.drawing import meshes
from newton_lsp.physics.drawing.hulls import convex_hull
from newton_lsp.workers.checker.drawing import update_for
from tests.physics.scenes import scene_of

IN_METRES = '#usda 1.0\n(\nmetersPerUnit = 1\nupAxis = "Z"\n)\n'
DENTED = """
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (0.1, 0.1, 0.1)]
    int[] faceVertexCounts = [3, 3, 3, 3, 3, 3]
    int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 4, 2, 3, 4, 3, 1, 4]
"""


def drawn(source, **options):
    return update_for(scene_of(IN_METRES + source, **options), None)[0]


def volume(points, triangles):
    return np.linalg.det(points[triangles]).sum() / 6


@pytest.mark.parametrize("seed", range(4))
def test_a_hull_is_the_one_that_qhull_finds(seed):
    spatial = pytest.importorskip("scipy.spatial")
    points = np.random.default_rng(seed).normal(size=(400, 3)).round(seed)  # Rounding puts many points in one plane.
    assert volume(*convex_hull(points, 256)) == pytest.approx(spatial.ConvexHull(points).volume)
    corners, triangles = convex_hull(points, 8)
    assert len(corners) <= 8
    assert volume(corners, triangles) == pytest.approx(spatial.ConvexHull(corners).volume)


def test_flat_points_have_no_hull():
    assert convex_hull(np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]), 64) is None


@pytest.mark.parametrize(
    ("approximation", "options", "triangles"),
    [
        ("none", {"solver": "mujoco"}, {"collider": 4, "visual": 6}),
        ("none", {"solver": "xpbd"}, {"collider": 6}),
        ("none", {"target": "physx"}, {"collider": 6}),
        ("convexHull", {"target": "physx"}, {"collider": 4, "visual": 6}),
        ("boundingCube", {"target": "physx"}, {"collider": 12, "visual": 6}),
    ],
)
def test_a_mesh_is_drawn_as_the_engine_takes_it(approximation, options, triangles):
    update = drawn(
        f"""def Mesh "rock" (apiSchemas = ["PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"]) {{
            uniform token physics:approximation = "{approximation}" {DENTED} }}""",
        **options,
    )
    assert {each.role: update.meshes[each.mesh].triangle_count for each in update.prims["/rock"]} == triangles


def test_past_the_budget_visuals_become_boxes_first(monkeypatch):
    monkeypatch.setattr(meshes, "TRIANGLE_BUDGET", 8)
    update = drawn(f'def Mesh "rock" (apiSchemas = ["PhysicsCollisionAPI"]) {{ {DENTED} }}')
    assert [update.meshes[each.mesh].triangle_count for each in update.prims["/rock"]] == [4, 12]
    assert update.messages[0].endswith("so the largest mesh is drawn as its box.")


def test_the_inertia_box_of_a_box_is_that_box():
    body, _ = drawn("""
def Cube "brick" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {
    double3 xformOp:translate = (0, 0, 7)
    float3 xformOp:scale = (1, 2, 3)
    uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:scale"]
}""").prims["/brick"]
    assert (body.box, body.center.position) == (pytest.approx((1, 2, 3)), (0, 0, 7))


def test_joints_say_which_end_they_carry_and_whom_they_follow():
    prims = drawn("""
def Xform "a" (apiSchemas = ["PhysicsRigidBodyAPI"]) {}
def Xform "b" (apiSchemas = ["PhysicsRigidBodyAPI"]) {}
def PhysicsRevoluteJoint "leader" {
    rel physics:body1 = </a>
    float physics:upperLimit = 90
}
def PhysicsRevoluteJoint "backwards" (apiSchemas = ["NewtonMimicAPI"]) {
    rel physics:body0 = </b>
    rel physics:body1 = </a>
    rel newton:mimicJoint = </leader>
    float newton:mimicCoef1 = -2
}
def PhysicsSphericalJoint "loop" {
    rel physics:body1 = </b>
    uniform bool physics:excludeFromArticulation = true
}""").prims
    (leader,), (backwards,), (loop,) = prims["/leader"], prims["/backwards"], prims["/loop"]
    assert (leader.child, backwards.child, loop.child) == (1, 0, None)
    assert (leader.axes[0].lower, leader.axes[0].upper) == (None, pytest.approx(math.pi / 2))
    assert (backwards.axes[0].leader.joint, backwards.axes[0].leader.gearing) == ("/leader", -2)


def test_a_soft_body_is_drawn_by_its_surface_with_its_pins():
    update = drawn("""
def TetMesh "soft" (apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsVolumeDeformableSimAPI"]) {
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)]
    int4[] tetVertexIndices = [(0, 1, 2, 3), (1, 2, 3, 4)]
}
def PhysicsAttachment "pin" {
    rel physics:src0 = </soft>
    uniform token physics:type0 = "point"
    uniform token physics:type1 = "xform"
    int[] physics:indices0 = [4]
    vector3f[] physics:coords1 = [(1, 1, 2)]
}""")
    assert update.meshes[update.prims["/soft"][0].mesh].triangle_count == 6
    assert update.prims["/pin"][0].ends == (((1, 1, 1),), ((1, 1, 2),))


def test_what_is_hidden_or_not_finite_is_left_out():
    update = drawn("""
def Xform "hidden" {
    token visibility = "invisible"
    def Cube "inside" {}
}
def Cube "far" {
    double3 xformOp:translate = (inf, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
def Cube "shown" {}""")
    assert list(update.prims) == ["/shown"]


def test_drawing_stops_when_its_time_is_up():
    assert update_for(scene_of('def Cube "box" {}'), None, seconds=-1) is None


def test_a_row_of_the_model_leads_past_a_bare_over(tmp_path):
    links, root = tmp_path.resolve() / "links.usda", tmp_path.resolve() / "root.usda"
    links.write_text('#usda 1.0\ndef Cube "box" (apiSchemas = ["PhysicsRigidBodyAPI"]) {}\n')
    root.write_text('#usda 1.0\n(subLayers = [@links.usda@])\nover "box" {}\n')
    assert Places(scene_of(root), str(root)).definition("/box").layer == str(links)
