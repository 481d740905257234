import pytest

from tests.harness import expect
from tests.usda import body, joint, prim, robot

LINKS = body("a") + body("b") + body("c")
A, B, C = "/r/a", "/r/b", "/r/c"
LOOP = "error PHYSICS.ART.001"
PAIR = "error PHYSICS.ART.002"
SELECT = "PHYSICS.ART"


def test_the_joint_that_gives_a_second_parent_closes_the_loop():
    expect(robot(LINKS, joint("bc", B, C), joint("ac", A, C, expect=LOOP), joint("ab", A, B)))


@pytest.mark.parametrize(
    "closer",
    [
        joint("ac", A, C, "uniform bool physics:excludeFromArticulation = true"),
        joint("ac", A, C, "bool physics:jointEnabled = false"),
        joint("ac", A, C, type="Spherical", apis="MjcEqualityConnectAPI"),
        joint("ac", "/r/typo", C),
        prim("PhysxPhysicsGearJoint", "ac", f"rel physics:body0 = <{A}>", f"rel physics:body1 = <{C}>"),
    ],
)
def test_joints_outside_the_tree_close_no_loop(closer):
    tree = joint("anchor", None, A), joint("ab", A, B), joint("bc", B, C)
    expect(robot(LINKS, *tree, closer), select=SELECT, target="both")


def test_a_loop_needs_an_articulation():
    expect(prim("Xform", "r", LINKS, joint("ab", A, B), joint("bc", B, C), joint("ac", A, C)))


@pytest.mark.parametrize(("target", "finding"), [("newton", LOOP), ("physx", None)])
def test_loops_that_only_newton_refuses(target, finding):
    chain = LINKS + joint("ab", A, B) + joint("bc", B, C)
    expect(robot(joint("rope", A, C, type="Distance", expect=finding), chain), select=SELECT, target=target)
    anchors = joint("near", None, A) + joint("far", None, C)
    through_world = LINKS + anchors + joint("ab", A, B) + joint("bc", B, C, expect=finding)
    expect(robot(through_world), select=SELECT, target=target)


@pytest.mark.parametrize(
    ("target", "second"),
    [
        ("newton", joint("k", A, B, type="Prismatic")),
        ("auto", joint("k", A, B)),
        ("physx", joint("k", A, B, expect=PAIR)),
        ("physx", joint("k", A, B, apis="MjcJointAPI", expect=PAIR)),
        ("auto", joint("k", A, B, apis="MjcJointAPI PhysxJointAPI", expect="info PHYSICS.ART.002")),
        ("newton", joint("k", B, A, expect=f"{PAIR} exchanged")),
        ("newton", joint("k", A, B, type="Spherical", expect=f"{PAIR} merges only")),
    ],
)
def test_joints_on_one_pair(target, second):
    expect(robot(body("a"), body("b"), joint("j", A, B), second), select=SELECT, target=target)


def test_doubled_roots():
    gripper = body("b", apis="NewtonArticulationRootAPI PhysxArticulationAPI", expect="error PHYSICS.ART.003 a is")
    expect(prim("Xform", "r", body("a", apis="ArticulationRoot"), gripper, joint("j", A, B)))


def test_roots_of_separate_robots():
    excluded = joint("j", "/r/a", "/s/a", "uniform bool physics:excludeFromArticulation = true")
    expect(robot(LINKS) + robot(LINKS, name="s") + excluded, target="both")


@pytest.mark.parametrize(("target", "finding"), [("newton", None), ("physx", "error PHYSICS.ART.003 nested")])
def test_nested_root_with_bodies_of_its_own(target, finding):
    rider = body("b", body("rider", apis="ArticulationRoot", expect=finding))
    expect(robot(body("a"), rider, joint("j", A, B)), select=SELECT, target=target)


def test_roots_without_bodies():
    group = prim("Scope", "joints", joint("j", A, B), apis="ArticulationRoot", expect="warning PHYSICS.ART.004")
    expect(prim("Xform", "r", LINKS, group))
    expect(prim("Xform", "r", LINKS, joint("j", None, A, apis="ArticulationRoot")))
