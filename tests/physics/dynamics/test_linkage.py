"""Inertia and gravity load agree with MuJoCo's mass matrix and bias force, and with sums done by hand."""

import math

import numpy as np
import pytest

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.joint import all_dynamics
from tests.paths import CORPUS, needs_corpus
from tests.physics.dynamics.rigs import InMuJoCo, random_robot
from tests.physics.scenes import scene_of
from tests.usda import joint, placed, prim, robot

COMPLETE_ROBOTS = [
    "converted/mjcf_humanoid/Humanoid.usda",
    "converted/mjcf_robotiq_2f85/robotiq_2f85.usda",
    "converted/mjcf_ur5e/ur5e.usda",
    "converted/urdf_so100/so_arm100.usda",
    "isaac-imported/grippers/ChangingTek_AG2F90_C/ChangingTek_AG2F90_C.usd",
    "isaac-imported/grippers/Inspire_EG2_4C2/Inspire_EG2_4C2.usd",
    "isaac-imported/grippers/Robotiq_85/Robotiq_85.usd",
    "isaac-imported/manipulators/ARX/R5/R5.usd",
    "isaac-imported/manipulators/rm65/rm65.usd",
    "newton-assets/anybotics_anymal_d/usd/anymal_d.usda",
    "newton-assets/shadow_hand/usd_structured/left_shadow_hand.usda",
    "newton-assets/wonik_allegro/usd_structured/allegro_left.usda",
]
"""The robots of the corpus that have all their layers, and that Newton imports."""
MOUNT = joint("mount", "", "/r/base", type="Fixed")
ABOUT_Y = 'uniform token physics:axis = "Y"'


def link(name, *statements, center=(0.5, 0, 0)):
    """Return a link of 2 kg, which has 0.6 kg·m² and 9.81 N·m about the Y axis through its origin."""
    mass = "float physics:mass = 2", f"point3f physics:centerOfMass = {center}"
    return prim(
        "Xform", name, *mass, "float3 physics:diagonalInertia = (0.1, 0.1, 0.1)", *statements, apis="RigidBody Mass"
    )


def rows_of(source, engine="newton"):
    return all_dynamics(scene_of(source), Engine(engine))


def assert_agrees_with_mujoco(source):
    rows, solver = rows_of(source), InMuJoCo(source)
    indices = solver.indices(rows)
    is_free = solver.model.jnt_type[solver.model.dof_jntid] == 0
    assert sorted(indices) == np.flatnonzero(~is_free).tolist()
    loads = np.abs(solver.data.qfrc_bias[indices])
    assert [row.inertia for row in rows] == pytest.approx(solver.mass_matrix().diagonal()[indices], rel=0.01)
    assert [row.gravity_load for row in rows] == pytest.approx(loads, rel=0.01, abs=1e-6 * max(loads.max(), 1))


@needs_corpus
@pytest.mark.parametrize("name", COMPLETE_ROBOTS)
def test_a_real_robot_agrees_with_mujoco(name):
    assert_agrees_with_mujoco(CORPUS / name)


@pytest.mark.parametrize("seed", range(6))
def test_a_random_robot_agrees_with_mujoco_at_its_start_pose(seed):
    assert_agrees_with_mujoco(random_robot(np.random.default_rng(seed), 6, floats=seed % 2))


def started(name, type, axis, position):
    drive = "angular" if type == "Revolute" else "linear"
    statements = f'uniform token physics:axis = "{axis}"', f"float state:{drive}:physics:position = {position}"
    return joint(name, "/r/base", "/r/link", *statements, type=type, apis=f"PhysicsJointStateAPI:{drive}")


OTHER_JOINTS = {
    "merged": [
        MOUNT,
        started("c", "Revolute", "Y", 30),
        started("b", "Revolute", "Z", 50),
        started("a", "Prismatic", "X", 1),
    ],
    "ball": [MOUNT, joint("j", "/r/base", "/r/link", "float newton:armature = 0.2", type="Spherical")],
    "generic": [
        MOUNT,
        joint(
            "j",
            "/r/base",
            "/r/link",
            *(f"float limit:{axis}:physics:low = -90" for axis in ("transZ", "rotX", "rotY")),
            "float state:rotX:physics:position = 40",
            type="",
            apis="PhysicsLimitAPI:transZ PhysicsLimitAPI:rotX PhysicsLimitAPI:rotY PhysicsJointStateAPI:rotX",
        ),
    ],
    "world as body1": [
        joint(
            "world",
            "/r/base",
            "",
            ABOUT_Y,
            "float state:angular:physics:position = 30",
            apis="PhysicsJointStateAPI:angular",
        ),
        started("j", "Revolute", "Y", 20),
    ],
}


@pytest.mark.parametrize("joints", OTHER_JOINTS.values(), ids=OTHER_JOINTS)
def test_other_joints_agree_with_mujoco(joints):
    assert_agrees_with_mujoco(robot(link("base"), link("link", center=(0.5, 0.2, 0.1)), *joints))


def test_a_reversed_joint_turns_the_other_way():
    def load(body0, body1, degrees):
        state = f"float state:angular:physics:position = {degrees}"
        hinge = joint("j", body0, body1, ABOUT_Y, state, apis="PhysicsJointStateAPI:angular")
        return rows_of(robot(link("base"), link("link", center=(0.5, 0, 0.3)), MOUNT, hinge))[0].load

    forward, backward = load("/r/base", "/r/link", 30), load("/r/link", "/r/base", -30)
    assert backward == pytest.approx((forward.inertia, -forward.gravity, forward.gravity_slope))


def test_the_load_follows_a_turn_of_the_joint():
    def load(degrees):
        return rows_of(robot(link("base"), link("link"), MOUNT, started("j", "Revolute", "Y", degrees)))[0].load

    assert load(20).gravity_after(math.radians(50)) == pytest.approx(load(70).gravity)


def test_a_centimetre_stage_gives_si_units():
    gains = "float drive:angular:physics:stiffness = 1e4", "float drive:angular:physics:maxForce = 2e5"
    hinge = joint(
        "j",
        "/r/base",
        "/r/link",
        ABOUT_Y,
        "point3f physics:localPos1 = (-50, 0, 0)",
        *gains,
        apis="PhysicsDriveAPI:angular",
    )
    bob = prim("Sphere", "link", "double radius = 10", "float physics:mass = 2", apis="RigidBody Collision Mass")
    (row,) = rows_of('#usda 1.0\n(metersPerUnit = 0.01; upAxis = "Z")\n' + robot(link("base"), bob, MOUNT, hinge))
    assert (row.inertia, row.gravity_load) == pytest.approx((0.508, 9.81))
    assert (row.stiffness, row.controls.max_force) == pytest.approx((math.degrees(1), 20))


def test_an_anchor_that_was_never_placed_leaves_the_base_turned_as_it_is():
    tilt = placed(translate=(0, 0, 1), orient=(0.8660254, 0, 0.5, 0))
    source = robot(link("base", tilt), link("link", tilt), MOUNT, joint("j", "/r/base", "/r/link", ABOUT_Y))
    assert rows_of(source)[0].gravity_load == pytest.approx(9.81 / 2)
    assert_agrees_with_mujoco(source)


def test_a_leader_moves_the_links_of_its_followers():
    mimic = "rel newton:mimicJoint = </r/a>", "float newton:mimicCoef1 = 2", "float newton:armature = 0.1"
    parts = (
        joint("a", "/r/base", "/r/left", ABOUT_Y),
        joint("b", "/r/base", "/r/right", ABOUT_Y, *mimic, apis="NewtonMimicAPI"),
    )
    leader, follower = rows_of(robot(link("base"), link("left"), link("right"), MOUNT, *parts))
    assert (leader.inertia, leader.effective_inertia) == pytest.approx((0.6, 0.6 + 4 * 0.7))
    assert (leader.gravity_load, leader.effective_load) == pytest.approx((9.81, 3 * 9.81))
    assert (follower.leader, follower.bears_load, leader.bears_load) == ("/r/a", False, True)


def test_only_the_joints_on_a_loop_share_their_load():
    parts = [
        joint("waist", "/r/base", "/r/torso", ABOUT_Y),
        joint("a", "/r/torso", "/r/left", ABOUT_Y),
        joint("b", "/r/torso", "/r/right", ABOUT_Y),
        joint("closer", "/r/left", "/r/right", ABOUT_Y, "bool physics:excludeFromArticulation = true"),
    ]
    rows = rows_of(robot(*map(link, ("base", "torso", "left", "right")), MOUNT, *parts))
    assert {row.prim: row.bears_load for row in rows} == {"/r/waist": True, "/r/a": False, "/r/b": False}


def test_a_missing_collider_makes_only_the_joints_that_move_it_unknown():
    lost = prim("Xform", "right", 'def "mesh" (references = @missing.usda@) {}', apis="RigidBody")
    parts = joint("a", "/r/base", "/r/left", ABOUT_Y), joint("b", "/r/base", "/r/right", ABOUT_Y)
    known, unknown = rows_of(robot(link("base"), link("left"), lost, MOUNT, *parts))
    assert known.inertia == pytest.approx(0.6)
    assert (unknown.inertia, unknown.gravity_load, unknown.natural_frequency) == (None, None, None)


def test_a_missing_link_makes_the_whole_mechanism_unknown():
    parts = joint("a", "/r/base", "/r/link", ABOUT_Y), joint("b", "/r/link", "/r/hand", ABOUT_Y)
    hand = 'def "hand" (payload = @missing.usda@) {}'
    assert [row.inertia for row in rows_of(robot(link("base"), link("link"), hand, MOUNT, *parts))] == [None, None]


@pytest.mark.parametrize(
    ("statement", "apis", "loads"),
    [
        ("bool physxRigidBody:disableGravity = true", "PhysxRigidBodyAPI", {"newton": 9.81, "physx": 0}),
        ("uniform double mjc:gravcomp = 0.5", "", {"newton": 9.81 / 2, "physx": 9.81}),
    ],
)
def test_each_engine_has_its_own_way_to_take_the_weight_off_a_link(statement, apis, loads):
    light = link("link", statement).replace('"PhysicsMassAPI"', f'"PhysicsMassAPI", "{apis or "NewtonMassAPI"}"')
    source = robot(link("base"), light, MOUNT, joint("j", "/r/base", "/r/link", ABOUT_Y))
    assert {engine: rows_of(source, engine)[0].gravity_load for engine in loads} == pytest.approx(loads)
