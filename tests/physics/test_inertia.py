"""Mass properties agree with those that Newton builds."""

import warnings

import numpy as np
import pytest

from newton_lsp.physics.bodies.inertia import mass_properties
from tests.paths import CORPUS, needs_corpus
from tests.physics.scenes import scene_of

WEDGE = """
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3)]
    int[] faceVertexCounts = [3, 3, 3, 3]
    int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
"""
SHAPES = {
    "Cube": "double size = 0.3",
    "Sphere": "double radius = 0.2",
    "Capsule": 'double radius = 0.1; double height = 0.5; uniform token axis = "X"',
    "Cylinder": 'double radius = 0.1; double height = 0.5; uniform token axis = "Y"',
    "Cone": "double radius = 0.2; double height = 0.7",
    "Mesh": WEDGE,
}
BODY = """
    def Xform "body" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
    {{
        {on_body}
        double3 xformOp:translate = (1, 2, 3)
        float3 xformOp:rotateXYZ = (10, 20, 30)
        float3 xformOp:scale = (2, 2, 2)
        uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateXYZ", "xformOp:scale"]
        def {type} "part" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysicsMassAPI"])
        {{
            {size}
            {on_part}
            double3 xformOp:translate = (0.3, 0, 0.1)
            float3 xformOp:rotateXYZ = (40, 0, 25)
            uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateXYZ"]
        }}
        def Sphere "knob" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {{ double radius = 0.1; }}
    }}
"""


def assert_agrees_with_newton(scene):
    newton = pytest.importorskip("newton")
    builder = newton.ModelBuilder()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        builder.add_usd(scene.stage, load_visual_shapes=False, skip_mesh_approximation=True)
    assert builder.body_label
    for index, path in enumerate(builder.body_label):
        ours, inertia = mass_properties(scene.prim(path)), np.array(builder.body_inertia[index], float).reshape(3, 3)
        assert ours.mass == pytest.approx(builder.body_mass[index], rel=1e-3), path
        assert ours.center == pytest.approx(list(builder.body_com[index]), abs=1e-4), path
        assert np.array(ours.inertia) == pytest.approx(inertia, abs=2e-3 * float(inertia.max())), path


@pytest.mark.parametrize("type", SHAPES)
def test_each_shape(type):
    assert_agrees_with_newton(scene_of(BODY.format(type=type, size=SHAPES[type], on_body="", on_part="")))


@pytest.mark.parametrize(
    ("on_body", "on_part"),
    [
        ("float physics:mass = 3", ""),
        ("float physics:density = 200", ""),
        ("float physics:density = 200", "float physics:density = 5000"),
        ("", "float physics:mass = 7"),
        ("float physics:mass = 3; point3f physics:centerOfMass = (0.1, 0, 0)", ""),
        ("float3 physics:diagonalInertia = (1, 2, 2.5); quatf physics:principalAxes = (0.8, 0.6, 0, 0)", ""),
    ],
)
def test_each_way_to_author_mass(on_body, on_part):
    assert_agrees_with_newton(scene_of(BODY.format(type="Cube", size=SHAPES["Cube"], on_body=on_body, on_part=on_part)))


def test_a_mass_without_colliders():
    assert_agrees_with_newton(
        scene_of("""
            def Xform "flange" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
            {
                float physics:mass = 0.2
            }
        """)
    )


def test_a_missing_layer_leaves_computed_properties_unknown():
    scene = scene_of("""
        def Xform "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
        {
            def "shape" (prepend references = @./absent.usda@) {}
        }
    """)
    assert mass_properties(scene.prim("/link")) is None


@needs_corpus
@pytest.mark.parametrize(
    "robot",
    [
        "converted/mjcf_humanoid/Humanoid.usda",
        "converted/mjcf_robotiq_2f85/robotiq_2f85.usda",
        "isaac-imported/grippers/Robotiq_85/Robotiq_85.usd",
        "isaac-imported/manipulators/rm65/rm65.usd",
    ],
)
def test_real_robots(robot):
    assert_agrees_with_newton(scene_of(CORPUS / robot))
