"""What PhysX changes in a mechanism or a scene. tests/engines/physx runs the same claims in the engine."""

import pytest

from tests.harness import expect
from tests.usda import arm, body, joint, prim, robot

EXCLUDED = "uniform bool physics:excludeFromArticulation = true"


def check(source, **settings):
    return expect(source, **{"select": "PHYSX", "target": "physx"} | settings)


@pytest.mark.parametrize(
    "line",
    [
        "float physics:gravityMagnitude = 1.62",
        "float physics:gravityMagnitude = 0",
        "vector3f physics:gravityDirection = (1, 0, 0)",
        "bool newton:gravityEnabled = false",
    ],
)
def test_lost_gravity(line):
    check(prim("PhysicsScene", "s", f"{line}  # expect: warning PHYSX.SCN.101", apis="NewtonXpbdSceneAPI"))
    check(prim("PhysicsScene", "s", line, apis="NewtonSceneAPI PhysxSceneAPI"))
    check(prim("PhysicsScene", "s", line, apis="NewtonSceneAPI"), target="auto")
    check(prim("PhysicsScene", "s", line))


def test_earths_gravity_is_no_loss():
    lines = "float physics:gravityMagnitude = 9.8", "vector3f physics:gravityDirection = (0, 0, -1)"
    check(prim("PhysicsScene", "s", *lines, apis="NewtonSceneAPI"))


def test_mujocos_scene_api_loses_gravity_only_in_the_older_version():
    line = "float physics:gravityMagnitude = 1.62"
    check(prim("PhysicsScene", "s", f"{line}  # expect: warning PHYSX.SCN.101", apis="MjcSceneAPI"))
    check(prim("PhysicsScene", "s", line, apis="MjcSceneAPI"), physx_version="0.7")


def tool(*statements, expect=None, mount="/arm/link"):
    frame = prim("Xform", "tool", *statements, apis="RigidBody Mass", expect=expect)
    return arm(rest=frame + joint("mount", mount, "/arm/tool", type="Fixed"))


def test_a_welded_frame_gets_a_kilogram():
    check(tool(expect="warning PHYSX.RB.102 1 kg"))
    check(tool("float physics:mass = 0  # expect: warning PHYSX.RB.102"))
    check(tool("float physics:density = 100", expect="warning PHYSX.RB.102"))
    check(tool(), target="newton")
    check(tool("float physics:mass = 1e-6"))
    check(tool(prim("Sphere", "tip", apis="Collision")))
    check(tool(mount=""))


def test_a_loose_body_without_mass_is_one_finding():
    check(prim("Xform", "b", apis="RigidBody", expect="warning PHYSICS.MAS.003"), select="PHYSX PHYSICS.MAS")
    inertia = "float3 physics:diagonalInertia = (1, 1, 1)"
    source = prim("Xform", "b", inertia, apis="RigidBody Mass", expect="warning PHYSX.RB.102")
    check(source, select="PHYSX PHYSICS.MAS")


def test_sliding_axes():
    limits = " ".join(f"PhysicsLimitAPI:trans{axis}" for axis in "XYZ")

    def bounds(axis, low, high):
        return f"float limit:trans{axis}:physics:low = {low}\nfloat limit:trans{axis}:physics:high = {high}\n"

    held = bounds("X", 1, -1) + bounds("Y", 0, 0)
    check(arm(held + bounds("Z", 0, 1), limits, type="PhysicsJoint", expect="warning PHYSX.JT.103 along transZ,"))
    check(arm(held + bounds("Z", 1, -1), limits, type="PhysicsJoint"))
    check(arm(EXCLUDED, type="PhysicsJoint"))
    check(arm(type="PhysicsJoint", root=""))


@pytest.mark.parametrize("type", ["PhysicsRevoluteJoint", "PhysicsPrismaticJoint"])
@pytest.mark.parametrize("line", ["float physics:lowerLimit = -1", "float physics:upperLimit = 1"])
def test_one_limit(type, line):
    check(arm(f"{line}  # expect: warning PHYSX.JT.104 freezes", type=type))
    check(arm(line, type=type, root=""))


def test_one_limit_on_a_generic_joint():
    line = "float limit:rotY:physics:low = -5  # expect: warning PHYSX.JT.104"
    check(arm(line, "PhysicsLimitAPI:rotY", type="PhysicsJoint"), select="PHYSX.JT.104")


def test_a_kinematic_link():
    def mechanism(marker, *ends, line=""):
        stand = body("stand", f"bool physics:kinematicEnabled = true  {marker}")
        return robot(stand, body("a"), joint("j", *ends, line))

    check(mechanism("# expect: error PHYSX.ART.102", "/r/stand", "/r/a"), target="both")
    check(mechanism("# expect: error PHYSX.ART.102", "/r/a", "/r/stand"))
    check(mechanism("# expect: error NEWTON.BA.102", "/r/a", "/r/stand"), target="both", select="PHYSX NEWTON.BA")
    check(mechanism("", "/r/stand", "/r/a", line=EXCLUDED))


def test_the_largest_float_is_no_limit():
    check(arm("float physics:lowerLimit = -3.4028235e38"))


def test_break_thresholds():
    check(arm("float physics:breakTorque = 5  # expect: warning PHYSICS.ENG.001 never breaks"), select="PHYSICS.ENG")
    check(arm("float physics:breakForce = 3.4028235e38"), select="PHYSICS.ENG")
    check(arm(f"float physics:breakTorque = 5\n{EXCLUDED}"), select="PHYSICS.ENG")


@pytest.mark.parametrize("line", ["bool physics:invertFilteredGroups = true", 'string physics:mergeGroup = "m"'])
def test_what_physx_ignores_on_a_collision_group(line):
    check(prim("PhysicsCollisionGroup", "g", f"{line}  # expect: warning PHYSICS.ENG.001"), select="PHYSICS.ENG")


def test_a_moving_joint_to_the_world():
    check(robot(body("bob"), joint("pivot", "", "/r/bob", expect="warning PHYSX.JT.105 welds bob")))
    check(robot(body("bob"), joint("pivot", "/r", "/r/bob", type="Prismatic", expect="warning PHYSX.JT.105")))
    check(robot(body("bob"), joint("pivot", "", "/r/bob")), target="newton")
    check(robot(body("bob"), joint("pivot", "", "/r/bob", type="Fixed")))
    check(body("bob", apis="ArticulationRoot") + joint("pivot", "", "/bob"))


def test_a_root_on_a_link():
    base = body("base", apis="ArticulationRoot", expect="info PHYSX.ART.101 floating")
    check(base + joint("anchor", "", "/base", type="Fixed"))
    check(body("base", apis="ArticulationRoot"))


def test_a_root_on_a_link_leaves_the_joint_to_the_world_untuned():
    armature = "float physxJoint:armature = 1  # expect: warning PHYSX.JT.002 root is on a link"
    check(body("bob", apis="ArticulationRoot") + joint("pivot", "", "/bob", armature, apis="PhysxJointAPI"))
