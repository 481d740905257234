"""What the rules say that PhysX does. A rule's page says "Run on ovphysx" just if a test here shows its claim."""

import math

import pytest
from pytest import approx

from newton_lsp.base.data import read_data
from newton_lsp.model.physx.runtime import VERSION
from tests.engines.physx import observations as see
from tests.engines.physx.rigs import (
    ARM,
    EXCLUDED,
    FLOOR,
    LIMITS,
    NOTCHED_MESH,
    WEIGHT,
    arm,
    box,
    hinge,
    link,
    one_joint,
    press,
    stage,
    two_joints,
)
from tests.engines.physx.simulation import simulate
from tests.usda import joint, placed, prim

SHOWN = set()
REPORT = "PhysxContactReportAPI"
AXIS = "PhysxJointAxisAPI:angular"
MIMIC = "PhysxMimicJointAPI:rotX"
REFERENCE = "rel physxMimicJoint:rotX:referenceJoint = </arm/leader>\nfloat physxMimicJoint:rotX:gearing = -0.5"
FREE_SWING = 0.25
"""A link that swings freely has a larger `tilt` than this."""


def shows(*codes):
    SHOWN.update(codes)
    return lambda test: test


def threshold(force):
    return f"float physxContactReport:threshold = {force}"


def test_the_pages_claim_just_these_runs():
    assert set(read_data("references")["runs"]["physx"]["codes"]) == SHOWN


# Scenes and bodies


@shows("PHYSX.SCN.101")
@pytest.mark.parametrize(
    ("apis", "is_lost"),
    [
        ("", False),
        ("NewtonSceneAPI", True),
        ("NewtonXpbdSceneAPI", True),
        ("NewtonSceneAPI PhysxSceneAPI", False),
        ("MjcSceneAPI", VERSION == "0.6"),
        ("MjcSceneAPI PhysxSceneAPI", False),
    ],
)
@pytest.mark.parametrize("line", ["float physics:gravityMagnitude = 0", "bool newton:gravityEnabled = false"])
def test_gravity_is_lost(apis, is_lost, line):
    text = stage(box(), scene=prim("PhysicsScene", "scene", line, apis=apis))
    assert see.velocity(text)[2] == approx(-9.81 if is_lost else 0, abs=0.01)


@shows("PHYSICS.SCN.003")
def test_the_first_scene_by_path_counts():
    def scene(name, gravity):
        return prim("PhysicsScene", name, f"float physics:gravityMagnitude = {gravity}")

    assert see.velocity(stage(box(), scene=scene("b", 2) + scene("a", 5)))[2] == approx(-5, abs=0.01)


@shows("PHYSX.JT.106")
def test_mujoco_s_actuators_and_tendons_hold_nothing():
    gains = "uniform double[] mjc:gainPrm = [1000]", "uniform double[] mjc:biasPrm = [0, -1000, -10]"
    affine, elbow = 'uniform token mjc:biasType = "affine"', f"<{ARM}/elbow>"
    servo = prim("MjcActuator", "servo", f"rel mjc:target = {elbow}", affine, *gains)
    spring = 'uniform token mjc:type = "fixed"', f"rel mjc:path = {elbow}", "uniform double mjc:stiffness = 1000"
    assert see.tilt(one_joint() + servo + prim("MjcTendon", "cord", *spring)) > FREE_SWING


@shows("PHYSX.RB.103")
def test_a_body_inside_an_instance_is_dropped():
    def role(instanceable):
        template = prim("Xform", "Template", box()).replace("def", "class", 1)
        crate = f'def Xform "crate" (instanceable = {instanceable}; references = </Template>) {{}}\n'
        with simulate(stage(template, crate)) as simulation:
            return simulation.role("/crate/box")

    assert (role("false"), role("true")) == ("RIGID_BODY", "INVALID")


@shows("PHYSX.COL.103")
@pytest.mark.parametrize("is_kinematic", [False, True])
def test_a_plane_collides_only_on_a_body_that_is_not_dynamic(is_kinematic):
    settings = f"bool physics:kinematicEnabled = {int(is_kinematic)}", "bool physxRigidBody:disableGravity = true"
    plane = prim("Plane", "plane", apis="Collision")
    tray = prim("Xform", "tray", *settings, "float physics:mass = 1e6", plane, apis="RigidBody Mass PhysxRigidBodyAPI")
    with simulate(stage(tray, box())) as simulation:
        simulation.run(0.5)
        assert (simulation.position("/box")[2] > 0.4) == is_kinematic


@shows("PHYSICS.SCN.002")
def test_negative_gravity_pulls_upwards():
    text = stage(box(), scene=prim("PhysicsScene", "scene", "float physics:gravityMagnitude = -5"))
    assert see.velocity(text)[2] == approx(5, abs=0.01)


@shows("PHYSX.RB.102", "PHYSICS.MAS.003")
@pytest.mark.parametrize(
    ("line", "mass"),
    [
        ("", 1),
        ("float physics:mass = 0", 1),
        ("float physics:density = 100", 1),
        ("float3 physics:diagonalInertia = (0.1, 0.1, 0.1)", 1),
        ("float physics:mass = 0.001", 0.001),
    ],
)
def test_the_mass_of_a_bare_frame(line, mass):
    frame = prim("Xform", "tool", line, apis="RigidBody Mass")
    welded = arm(hinge("elbow", "link"), frame, joint("mount", "/arm/link", "/arm/tool", type="Fixed"))
    assert see.read_back(stage(frame), "/tool", "RIGID_BODY_MASS") == approx(mass)
    assert see.read_back(stage(welded), ARM, "ARTICULATION_BODY_MASS") == approx([1, 1, mass])


@shows("PHYSICS.MAS.001", "PHYSICS.MAS.002")
@pytest.mark.parametrize(("written", "used"), [((-3, 2, 2), (3, 2, 2)), ((1, 0.1, 0.1), (1, 0.1, 0.1))])
def test_an_invalid_inertia_is_not_computed_anew(written, used):
    tensor = see.read_back(stage(box(f"float3 physics:diagonalInertia = {written}")), "/box", "RIGID_BODY_INERTIA")
    assert tensor[::4] == approx(used)


@shows("PHYSICS.MAS.001")
def test_a_negative_mass_is_computed_anew():
    assert see.read_back(stage(box(mass=-2)), "/box", "RIGID_BODY_MASS") == approx(1000)


@shows("PHYSICS.MAS.004")
def test_a_mass_beats_a_density():
    assert see.read_back(stage(box("float physics:density = 300")), "/box", "RIGID_BODY_MASS") == approx(2)


@shows("PHYSICS.MAS.005")
def test_a_mass_on_a_group_is_not_read():
    group = prim("Xform", "parts", "float physics:mass = 2", prim("Cube", "box", apis="Collision"), apis="Mass")
    assert see.read_back(stage(prim("Xform", "b", group, apis="RigidBody")), "/b", "RIGID_BODY_MASS") == approx(8000)


@shows("PHYSX.RB.101")
def test_a_nested_body_falls_off():
    text = stage(FLOOR, box(box(name="camera", at=(0, 3, 2))))
    assert see.height(text) == approx(0.5, abs=0.01)
    assert see.height(text, "/box/camera") < 2.2


@shows("PHYSX.VAL.101")
def test_a_negative_damping_acts_as_zero():
    text = stage(box("float physxRigidBody:linearDamping = -2", apis="PhysxRigidBodyAPI"))
    assert see.velocity(text) == approx(see.velocity(stage(box())))


# Colliders


@shows("PHYSX.COL.101")
@pytest.mark.parametrize(
    ("written", "used"), [((0.005, 0.001), (0.005, 0.001)), ((0.005, 0.005), (0.005, 0)), ((0.001, 0.005), (0.02, 0))]
)
def test_contact_and_rest_offsets(written, used):
    lines = f"float physxCollision:contactOffset = {written[0]}", f"float physxCollision:restOffset = {written[1]}"
    text = stage(box(*lines, apis="PhysxCollisionAPI"))
    assert [see.read_back(text, "/box", f"RIGID_BODY_{kind}_OFFSET")[0] for kind in ("CONTACT", "REST")] == approx(used)


@shows("PHYSX.COL.102")
@pytest.mark.parametrize(
    ("approximation", "apis", "is_hollow"),
    [
        ("none", "", False),
        ("meshSimplification", "", False),
        ("sdf", "", True),
        ("sdf", "PhysxSDFMeshCollisionAPI", True),
    ],
)
def test_a_ball_in_the_notch_of_a_dynamic_mesh(approximation, apis, is_hollow):
    lines = (
        f'uniform token physics:approximation = "{approximation}"',
        "uniform int physxSDFMeshCollision:sdfResolution = 0",
    )
    block = prim("Mesh", "block", NOTCHED_MESH, *lines, apis=f"RigidBody Collision MeshCollision {apis}")
    ball = prim("Sphere", "ball", "double radius = 0.1", placed((0, 0, 1.2)), apis="RigidBody Collision")
    assert see.height(stage(FLOOR, block, ball), "/ball", 1) == approx(0.42 if is_hollow else 1.1, abs=0.02)


@shows("PHYSICS.COL.004")
@pytest.mark.parametrize(
    ("domains", "is_direct_child", "collides"), [("ALL", True, True), ("ALL", False, False), ("PHYSICS", True, False)]
)
def test_the_collision_api_on_a_group(domains, is_direct_child, collides):
    top = prim("Cube", "top", placed((0, 0, -1)))
    table = prim("Xform", "table", top if is_direct_child else prim("Xform", "parts", top), apis="Collision")
    assert (see.height(stage(table, box()), domains=domains) > 0.4) == collides


@shows("PHYSICS.COL.001", "PHYSICS.COL.002")
@pytest.mark.parametrize("lines", [["double radius = -0.5"], ["double radius = 1", placed(scale=(0.5, 0.2, 0.1))]])
def test_a_sphere_stays_a_sphere(lines):
    text = stage(prim("Xform", "b", prim("Sphere", "ball", *lines, apis="Collision"), apis="RigidBody"))
    assert see.read_back(text, "/b", "RIGID_BODY_MASS") == approx(1000 * 4 / 3 * math.pi * 0.5**3)


# Articulations


@shows("PHYSICS.ART.001")
def test_a_loop_loses_a_joint():
    def joints(*lines):
        closer = joint("closer", "/arm/link", "/arm/other", *lines)
        text = stage(arm(link("other"), hinge("left", "link"), hinge("right", "other"), closer))
        return sorted(see.roles(text, "/arm/left", "/arm/right", "/arm/closer"))

    assert joints() == ["ARTICULATION_JOINT", "ARTICULATION_JOINT", "INVALID"]
    assert joints(EXCLUDED) == ["ARTICULATION_JOINT", "ARTICULATION_JOINT", "JOINT"]


@shows("PHYSICS.ART.002")
@pytest.mark.parametrize(
    ("kept", "dropped"), [("Fixed", "Revolute"), ("Revolute", "Prismatic"), ("Revolute", "Spherical")]
)
def test_the_type_decides_between_joints_on_one_pair(kept, dropped):
    text = stage(arm(hinge("a", "link", type=dropped), hinge("b", "link", type=kept)))
    assert see.roles(text, "/arm/a", "/arm/b") == ["INVALID", "ARTICULATION_JOINT"]


@shows("PHYSICS.ART.003")
def test_a_nested_root_is_rejected():
    assert "Nested articulation roots" in see.log(
        stage(prim("Xform", "r", box(apis="ArticulationRoot"), apis="ArticulationRoot"))
    )


def pendulum(root_on, *lines, type="Revolute"):
    """Return a link that one joint ties to the world. The root is on "arm", "link" or "pivot"."""
    apis = dict.fromkeys(("arm", "link", "pivot"), "") | {root_on: "ArticulationRoot"}
    axis = 'uniform token physics:axis = "Y"' if type == "Revolute" else ""
    pivot = joint("pivot", "", "/arm/link", axis, *lines, type=type, apis=apis["pivot"])
    return stage(prim("Xform", "arm", link("link", apis=apis["link"]), pivot, apis=apis["arm"]))


@shows("PHYSX.ART.101")
@pytest.mark.parametrize(("root_on", "path"), [("arm", ARM), ("pivot", "/arm/pivot"), ("link", "/arm/link")])
def test_a_root_on_a_link_floats(root_on, path):
    with simulate(pendulum(root_on, type="Fixed")) as simulation:
        assert simulation.has_fixed_base(path) == (root_on != "link")


@shows("PHYSX.ART.102")
@pytest.mark.parametrize("root_on", ["arm", "base", "link"])
def test_a_kinematic_base_prevents_the_articulation(root_on):
    apis = dict.fromkeys(("arm", "base", "link"), "") | {root_on: "ArticulationRoot"}
    links = link("base", "bool physics:kinematicEnabled = true", apis=apis["base"]), link("link", apis=apis["link"])
    joints = hinge("shoulder", "link"), joint("elbow", "/arm/link", "/arm/other")
    text = stage(prim("Xform", "arm", *links, link("other"), *joints, apis=apis["arm"]))
    assert (
        see.roles(text, "/arm/shoulder", "/arm/elbow") == ["ARTICULATION_JOINT" if root_on == "link" else "JOINT"] * 2
    )


@shows("PHYSX.JT.105")
@pytest.mark.parametrize("type", ["Revolute", "Spherical"])
def test_a_moving_joint_to_the_world_is_welded(type):
    assert see.tilt(pendulum("arm", type=type)) == see.tilt(pendulum("pivot", type=type)) == 0
    assert see.tilt(pendulum("link", type=type)) > FREE_SWING
    assert see.tilt(pendulum("arm", EXCLUDED, type=type)) > FREE_SWING


# Joints


@shows("PHYSICS.JT.001")
def test_a_negative_gain_is_kept():
    text = one_joint("float drive:linear:physics:stiffness = -3", type="Prismatic", apis="PhysicsDriveAPI:linear")
    assert see.dofs(text, "STIFFNESS") == {"elbow": -3}


@shows("PHYSICS.JT.006")
def test_swapped_limits():
    limits = "float physics:lowerLimit = 10\nfloat physics:upperLimit = -10"
    assert see.dofs(one_joint(limits), "LIMIT") == {"elbow": [0, 0]}
    assert see.tilt(one_joint(limits, root="")) > FREE_SWING


@shows("PHYSICS.JT.007", "PHYSX.JT.007")
def test_an_axis_that_the_joint_lacks_is_ignored():
    lines = "float drive:linear:physics:stiffness = 3", "float physxJointAxis:rotX:armature = 3"
    text = one_joint(*lines, apis="PhysicsDriveAPI:linear PhysxJointAxisAPI:rotX")
    assert see.dofs(text, "STIFFNESS") == see.dofs(text, "ARMATURE") == {"elbow": 0}


@shows("PHYSX.JT.001")
def test_a_negative_speed_limit_freezes_the_joint():
    assert see.tilt(one_joint("float physxJointAxis:angular:maxJointVelocity = -5", apis=AXIS)) == approx(0, abs=1e-4)


@shows("PHYSX.JT.002")
def test_tuning_outside_the_articulation_is_dropped():
    armature = "float newton:armature = 5"
    assert see.tilt(one_joint(armature)) < 0.1
    assert see.tilt(one_joint(armature, EXCLUDED)) > FREE_SWING
    assert see.tilt(pendulum("link", armature)) > FREE_SWING


@shows("PHYSX.JT.002")
def test_friction_on_a_fixed_joint_changes_nothing():
    def swing(line):
        weld = joint("weld", "/arm/link", "/arm/other", line, type="Fixed", apis="PhysxJointAPI")
        return see.tilt(stage(arm(link("other"), hinge("elbow", "link"), weld)))

    assert swing("float physxJoint:jointFriction = 30") == swing("")


@shows("PHYSX.JT.003", "PHYSX.JT.004")
@pytest.mark.parametrize(("per_axis", "used"), [(0, 0.5), (0.25, 0.25)])
def test_a_per_axis_value_wins_unless_it_is_zero(per_axis, used):
    text = one_joint(f"float physxJointAxis:angular:armature = {per_axis}", "float newton:armature = 0.5", apis=AXIS)
    assert see.dofs(text, "ARMATURE") == {"elbow": used}


@shows("PHYSX.JT.006")
def test_the_joint_api_is_gone_from_the_newer_version():
    text = one_joint("float physxJoint:armature = 0.5", apis="PhysxJointAPI")
    assert see.dofs(text, "ARMATURE") == {"elbow": 0.5 if VERSION == "0.6" else 0}


@shows("PHYSX.JT.008")
def test_an_articulations_limits_are_hard():
    lines = "float physics:lowerLimit = -1", "float physics:upperLimit = 1", "float physxLimit:angular:stiffness = 0.1"
    assert see.tilt(one_joint(*lines, apis="PhysxLimitAPI:angular")) < 0.01
    assert see.tilt(one_joint(*lines, apis="PhysxLimitAPI:angular", root="")) > FREE_SWING


@shows("PHYSX.JT.102")
@pytest.mark.parametrize("other", ["physxJointAxis:angular:staticFrictionEffort = 1", "newton:friction = 4"])
def test_dynamic_friction_above_static_drops_all_friction(other):
    lines = f"float {other}", "float physxJointAxis:angular:dynamicFrictionEffort = 3", "float newton:damping = 1"
    assert see.dofs(one_joint(*lines, apis=AXIS), "FRICTION_PROPERTIES") == {"elbow": [0, 0, 0]}


@shows("PHYSX.JT.103")
def test_a_generic_joint_slides_only_outside_the_articulation():
    assert see.height(one_joint(type=""), "/arm/link") == approx(0, abs=1e-4)
    assert see.height(one_joint(EXCLUDED, type=""), "/arm/link") < -0.4


@shows("PHYSX.JT.104")
@pytest.mark.parametrize("type", ["Revolute", "Prismatic"])
def test_one_limit_freezes_the_joint(type):
    lower, upper = "float physics:lowerLimit = -50", "float physics:upperLimit = 1e6"
    for line in (lower, upper):
        assert see.dofs(one_joint(line, type=type), "POSITION", 0.2) == {"elbow": approx(0, abs=1e-4)}
    assert abs(see.dofs(one_joint(lower, upper, type=type), "POSITION", 0.2)["elbow"]) > 0.15


@shows("PHYSX.JT.104")
def test_one_limit_freezes_an_axis_of_a_generic_joint():
    text = one_joint("float limit:rotY:physics:low = -5", type="", apis="PhysicsLimitAPI:rotY")
    assert see.tilt(text) == approx(0, abs=1e-4)


@shows("PHYSICS.ENG.001")
@pytest.mark.parametrize("line", ["float physics:breakForce = 1", "float physics:breakTorque = 1"])
def test_only_a_standalone_joint_breaks(line):
    assert see.height(one_joint(line, type="Fixed"), "/arm/link") == 0
    assert see.height(one_joint(line, EXCLUDED, type="Fixed"), "/arm/link") < -0.3


# Mimic joints


@shows("PHYSX.JT.009")
def test_a_mimic_instance_must_name_a_rotation():
    for instance, ratio in [("rotZ", 0.5), ("transY", 1)]:
        text = two_joints(LIMITS, REFERENCE.replace("rotX", instance), apis=f"PhysxMimicJointAPI:{instance}")
        assert see.follower_ratio(text) == approx(ratio, abs=0.01)


@shows("PHYSX.JT.010")
@pytest.mark.parametrize("type", ["Fixed", "Spherical"])
def test_a_leader_of_another_type_couples_nothing(type):
    text = two_joints(LIMITS, REFERENCE, apis=MIMIC, leader="", leader_type=type)
    assert "type that is not supported by the mimic joint" in see.log(text)
    assert see.tilt(text, "/arm/other") > FREE_SWING


@shows("PHYSX.JT.101")
@pytest.mark.parametrize(
    ("apis", "coupling"),
    [(MIMIC, REFERENCE), ("NewtonMimicAPI", "rel newton:mimicJoint = </arm/leader>\nfloat newton:mimicCoef1 = 0.5")],
    ids=["PhysX's", "Newton's"],
)
def test_a_mimic_joint_needs_limits_at_both_ends(apis, coupling):
    wide = "float physics:lowerLimit = -1e6\nfloat physics:upperLimit = 1e6"
    for leader, follower, ratio in [(wide, wide, 0.5), ("", wide, 1), (wide, "", 1)]:
        assert see.follower_ratio(two_joints(follower, coupling, apis=apis, leader=leader)) == approx(ratio, abs=0.01)


# Contact reports


@shows("PHYSX.CR.001")
@pytest.mark.parametrize("time_step", [0.002, 0.02])
def test_the_threshold_is_a_force(time_step):
    below, above = (stage(FLOOR, box(threshold(force), apis=REPORT)) for force in (19, 21))
    assert see.reported_force(below, time_step=time_step) == approx(WEIGHT, rel=0.01)
    assert see.reported_force(above, time_step=time_step) == 0


@shows("PHYSX.CR.002")
@pytest.mark.parametrize(("written", "mass", "is_reported"), [(1, 0.09, False), (1, 0.11, True), (1.0001, 0.09, True)])
def test_a_threshold_of_one_is_a_hundred_in_centimetres(written, mass, is_reported):
    text = stage(FLOOR, box(threshold(written), apis=REPORT, mass=mass), meters_per_unit=0.01)
    assert (see.reported_force(text) > 0) == is_reported


@shows("PHYSX.CR.003")
@pytest.mark.parametrize(("pairs", "is_reported"), [("</floor>", True), ("</gone>", False), ("[]", VERSION == "0.6")])
def test_report_pairs(pairs, is_reported):
    text = stage(FLOOR, box(f"rel physxContactReport:reportPairs = {pairs}", apis=REPORT))
    assert (see.reported_force(text) > 0) == is_reported


def foot(apis, line=""):
    pad = prim("Cube", "pad", "double size = 1", line, apis=f"Collision {REPORT}")
    return stage(
        FLOOR, prim("Xform", "foot", "float physics:mass = 2", placed((0, 0, 0.5)), pad, apis=f"RigidBody Mass {apis}")
    )


@shows("PHYSX.CR.004")
def test_a_child_collider_needs_its_body_to_report():
    assert see.reported_force(foot(""), "/foot/pad") == 0
    assert see.reported_force(foot(REPORT), "/foot/pad") == approx(WEIGHT, rel=0.01)


@shows("PHYSX.CR.005")
def test_a_threshold_on_a_child_collider_is_ignored():
    assert see.reported_force(foot(REPORT, threshold(50)), "/foot/pad") == approx(WEIGHT, rel=0.01)


@shows("PHYSX.CR.005")
@pytest.mark.parametrize(("on_root", "on_link"), [(5, 50), (50, 5)])
def test_a_links_threshold_beats_the_roots(on_root, on_link):
    text = stage(FLOOR, press(threshold(on_root), apis=REPORT, link_statements=threshold(on_link), link_apis=REPORT))
    assert (see.reported_force(text, "/press/ram") > 0) == (on_link < WEIGHT)


@shows("PHYSX.CR.007")
def test_the_report_api_is_not_inherited():
    with pytest.raises(LookupError, match="no contact sensor"):
        see.reported_force(stage(FLOOR, prim("Xform", "props", box(), apis=REPORT)), "/props/box")
