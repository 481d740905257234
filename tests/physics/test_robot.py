import math
import pickle

import pytest

from newton_lsp.physics.robot.compare import differences
from tests.paths import CASES, ROOT, needs_corpus
from tests.physics.scenes import robot_of

ARM = (ROOT / "examples" / "arm.usda").read_text(encoding="utf-8")


def changed(old, new, engine="newton"):
    """Return the names of the values that differ when `old` is replaced by `new` in the example arm."""
    assert old in ARM
    found = differences(robot_of(ARM, engine), robot_of(ARM.replace(old, new), engine))
    return [(each.key.prim.rpartition("/")[2], each.key.quantity) for each in found]


def test_values_are_in_radians_and_name_their_place():
    robot = robot_of(ARM)
    shoulder = next(joint for joint in robot.joints if joint.path.endswith("Shoulder"))
    (axis,) = shoulder.axes
    assert (shoulder.body0.value, shoulder.body1.value) == ("/World/Arm/Base", "/World/Arm/Upper")
    assert shoulder.frame0.position.value == pytest.approx((0, 0, 0.2))
    assert (axis.upper_limit.value, axis.upper_limit.unit) == (pytest.approx(math.pi / 2), "rad")
    assert (axis.drive.stiffness.value, axis.drive.stiffness.unit) == (pytest.approx(math.degrees(4)), "N·m/rad")
    assert axis.velocity_limit.value == pytest.approx(math.pi)
    assert axis.armature.site.address.path == "/World/Arm/Shoulder.newton:armature"
    assert (axis.drive.max_force.value, axis.drive.max_force.site) == (math.inf, None)
    assert [body.mass.value for body in robot.bodies] == [4, 2, 1]
    assert robot.gravity.value == (0, 0, -9.81)
    assert robot.complete


def test_a_stage_in_centimetres_and_grams_is_the_same_as_one_in_si():
    source = """#usda 1.0
        (metersPerUnit = {meters}; kilogramsPerUnit = {kilograms}; upAxis = "Z")
        def Cube "slider" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
        {{
            double size = {length}
            float physics:mass = {mass}
            double3 xformOp:translate = (0, 0, {length})
            uniform token[] xformOpOrder = ["xformOp:translate"]
        }}
        def PhysicsPrismaticJoint "rail" (prepend apiSchemas = ["PhysicsDriveAPI:linear"])
        {{
            rel physics:body1 = </slider>
            float physics:upperLimit = {length}
            float drive:linear:physics:stiffness = {mass}
        }}
    """
    si = robot_of(source.format(meters=1, kilograms=1, length=0.2, mass=3))
    assert not differences(si, robot_of(source.format(meters=0.01, kilograms=0.001, length=20, mass=3000)))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("physics:mass = 2", "physics:mass = 2.5", [("Upper", "body mass"), ("Upper", "body inertia")]),
        ("stiffness = 4", "stiffness = 5", [("Shoulder", "joint angular drive stiffness")]),
        ("sdfMaxResolution = 128", "sdfMaxResolution = 256", [("Fore", "newton:sdfMaxResolution")]),
        ("float physics:mass = 2", "float physics:mass = 2; float physics:density = 5", []),
        ("float newton:friction = 0.1", "float newton:friction = 0.1; uniform bool physics:jointEnabled = true", []),
        ("float newton:friction = 0.1", 'float newton:friction = 0.1; string studio:note = "worn"', []),
    ],
)
def test_only_what_is_simulated_makes_a_difference(old, new, expected):
    assert changed(old, new) == expected


def test_each_engine_has_its_own_effective_values():
    old = '"NewtonJointAPI"]\n        )\n        {\n            rel physics:body0 = </World/Arm/Base>'
    new = old.replace('"]', '", "PhysxJointAPI"]') + "\nfloat physxJoint:armature = 0.5"
    assert changed(old, new, "newton") == []
    assert changed(old, new, "physx") == [("Shoulder", "joint angular armature")]


def test_a_cloth_has_its_points_and_triangles():
    robot = robot_of("""
        def Mesh "cloth" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
        {
            point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
            int[] faceVertexCounts = [4]
            int[] faceVertexIndices = [0, 1, 2, 3]
        }
    """)
    (cloth,) = robot.deformables
    geometry = robot.geometries[cloth.geometry.value]
    assert (cloth.family.value, len(geometry.points), len(geometry.elements)) == ("cloth", 4 * 3 * 4, 2 * 3 * 4)
    assert not robot.colliders


def test_a_missing_layer_makes_it_incomplete():
    assert not robot_of('def "robot" (prepend references = @./absent.usda@) {}').complete


@needs_corpus
def test_every_case_gives_plain_data_that_equals_itself():
    for path in sorted([*CASES.glob("deformables/*.usda"), *CASES.glob("rules/*-values.usda")]):
        robot = robot_of(path)
        assert b"numpy" not in (pickled := pickle.dumps(robot))
        assert not differences(robot, pickle.loads(pickled)), path
