"""Each named behaviour in PhysX's table is seen in the engine."""

import pytest

from newton_lsp.catalog.engines import Engine
from newton_lsp.model.physx.runtime import VERSION
from tests.engines.physx import observations as see
from tests.engines.physx.probes import Unobservable
from tests.engines.physx.rigs import (
    FLOOR,
    LIMITS,
    NOTCHED_MESH,
    arm,
    box,
    hinge,
    one_joint,
    stage,
    two_joints,
)
from tests.usda import prim


def couples_only_articulation_joints():
    mimic = (
        LIMITS,
        "rel physxMimicJoint:rotX:referenceJoint = </arm/leader>",
        "float physxMimicJoint:rotX:gearing = -0.5",
    )
    inside, outside = (
        two_joints(*mimic, apis="PhysxMimicJointAPI:rotX", root=root) for root in ("ArticulationRoot", "")
    )
    assert see.follower_ratio(inside) == pytest.approx(0.5, abs=0.01)
    assert see.tilt(outside, "/arm/other") == pytest.approx(see.tilt(outside), rel=0.01)


def keeps_one_parallel_joint():
    text = stage(arm(hinge("yaw", "link"), hinge("pitch", "link")))
    assert see.roles(text, "/arm/pitch", "/arm/yaw") == ["ARTICULATION_JOINT", "INVALID"]


def overrides_newton_joint_tuning():
    values = "float physxJointAxis:angular:armature = 0.25", "float newton:armature = 0.5"
    assert see.dofs(one_joint(*values, apis="PhysxJointAxisAPI:angular"), "ARMATURE") == {"elbow": 0.25}


def refuses_nested_roots():
    text = stage(
        prim("Xform", "outer", prim("Xform", "inner", box(), apis="ArticulationRoot"), apis="ArticulationRoot")
    )
    assert "Nested articulation roots are not allowed" in see.log(text)


def replaces_dynamic_meshes_with_hulls():
    """The notched block has a volume of 2.6, and its hull one of 4."""
    text = stage(prim("Mesh", "block", NOTCHED_MESH, apis="RigidBody Collision"))
    assert see.read_back(text, "/block", "RIGID_BODY_MASS") == pytest.approx(4000)


def scales_the_contact_threshold():
    """On a stage in centimetres, the box weighs about 20 if it has a mass of 0.02."""

    def force(threshold):
        light_box = box(f"float physxContactReport:threshold = {threshold}", apis="PhysxContactReportAPI", mass=0.02)
        return see.reported_force(stage(FLOOR, light_box, meters_per_unit=0.01))

    assert force(1.0001) > 10
    assert force(1) == 0


def tunes_only_articulation_joints():
    for line in ("armature = 5", "friction = 10", "damping = 1", "velocityLimit = 1"):
        assert see.tilt(one_joint(f"float newton:{line}")) < 0.1
        assert see.tilt(one_joint(f"float newton:{line}", root="")) == see.tilt(one_joint(root="")) > 0.25


def loses_gravity_to(api):
    scene = prim("PhysicsScene", "scene", "float physics:gravityMagnitude = 1", apis=api)
    return see.velocity(stage(box(), scene=scene))[2] == pytest.approx(-9.81, abs=0.01)


def loses_gravity_to_newtons_scene_api():
    assert loses_gravity_to("NewtonSceneAPI")
    assert not loses_gravity_to("NewtonSceneAPI PhysxSceneAPI")


def reports_all_contacts_for_empty_pairs():
    text = stage(FLOOR, box("rel physxContactReport:reportPairs = []", apis="PhysxContactReportAPI"))
    return see.reported_force(text) > 0


VERSION_CHECKS = {
    "loses gravity to MuJoCo's scene API": lambda: loses_gravity_to("MjcSceneAPI"),
    "reports all contacts for empty pairs": reports_all_contacts_for_empty_pairs,
}
"""Each returns whether the installed version has the behaviour."""

CHECKS = {
    "couples only articulation joints": couples_only_articulation_joints,
    "keeps only one parallel joint": keeps_one_parallel_joint,
    "loses gravity to Newton's scene API": loses_gravity_to_newtons_scene_api,
    "overrides newton joint tuning": overrides_newton_joint_tuning,
    "reads omniphysics materials": Unobservable(
        "PhysX's deformables need a GPU", "docs/simulation_setup/deformables.md"
    ),
    "refuses nested roots": refuses_nested_roots,
    "replaces dynamic meshes with hulls": replaces_dynamic_meshes_with_hulls,
    "scales the contact threshold": scales_the_contact_threshold,
    "tunes only articulation joints": tunes_only_articulation_joints,
}


@pytest.mark.parametrize("behaviour", Engine.PHYSX.table.behaviours)
def test_a_behaviour(behaviour):
    assert behaviour in CHECKS, "a behaviour in schemas/engines/physx.toml needs a check here"
    check = CHECKS[behaviour]
    if isinstance(check, Unobservable):
        check.skip(behaviour)
    check()


@pytest.mark.parametrize(
    "behaviour", [name for each in Engine.PHYSX.table.version_behaviours.values() for name in each]
)
def test_a_behaviour_of_one_version(behaviour):
    assert VERSION_CHECKS[behaviour]() == Engine.PHYSX.does(behaviour, VERSION)
