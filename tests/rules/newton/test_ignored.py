"""Values that are lost to the engine, the solver or a missing resolver. tests/engines/newton shows that they are."""

import pytest

from tests.harness import expect, findings, fixed
from tests.usda import arm, body, joint, prim, robot

CODES = "PHYSICS.ENG NEWTON.SOL NEWTON.PX"
DRIVE = "PhysicsDriveAPI:angular"


def check(source, target="newton", **settings):
    return expect(source, select=CODES, target=target, **settings)


def test_a_solver_that_is_only_assumed_gets_an_info():
    speed_limit = "float newton:velocityLimit = 20  # expect: {} NEWTON.SOL.101 {}"
    check(arm(speed_limit.format("info", "the assumed solver")))
    check(arm(speed_limit.format("warning", "limit the speed in your controller")), solver="mujoco")
    check(prim("PhysicsScene", "scene", apis="NewtonXpbdSceneAPI") + arm(speed_limit.format("warning", "SolverXPBD")))
    check(arm("float newton:velocityLimit = 20"), solver="steel")
    check(arm("float newton:velocityLimit = 20"), solver="mujoco", target="both")


@pytest.mark.parametrize(
    "statement",
    [
        "float newton:velocityLimit = 57295.78",
        "float newton:armature = 0",
        "float physics:breakForce = 3.4028235e38",
        "float physics:breakTorque = 1e20",
        "float drive:angular:physics:maxForce = 1e10",
        'uniform token drive:angular:physics:type = "force"',
        'uniform token drive:angular:physics:type = "acceleration"',
        "float newton:armature = -1",
    ],
)
def test_a_harmless_or_invalid_value_is_not_reported(statement):
    check(arm(statement, DRIVE), solver="xpbd")


def test_only_the_value_in_effect_is_reported():
    source = """
        float newton:armature = 0.1  # expect: warning NEWTON.SOL.101
        float physxJoint:armature = 0.2  # expect: info PHYSICS.ENG.002
    """
    check(arm(source, "PhysxJointAPI"), solver="vbd")


def test_tuning_on_a_joint_that_gets_none():
    armature = "float newton:armature = 0.2  # expect: "
    check(arm(armature + "warning PHYSICS.ENG.001 on a PhysicsDistanceJoint", type="PhysicsDistanceJoint"))
    check(arm(armature + "hint PHYSICS.ENG.001 does not move", type="PhysicsFixedJoint"))
    check(arm("float newton:velocityLimit = 20  # expect: warning PHYSICS.ENG.001", type="PhysicsSphericalJoint"))


def test_a_contact_offset_needs_a_rest_offset():
    alone = body(
        "b", "float physxCollision:contactOffset = 0.002  # expect: warning PHYSICS.ENG.001", apis="PhysxCollisionAPI"
    )
    check(alone)
    assert "float newton:contactGap = 0.002" in fixed(alone, "Add newton:", target="newton")
    offsets = "float physxCollision:contactOffset = 0.005", "float physxCollision:restOffset = 0.001"
    check(body("b", *offsets, apis="PhysxCollisionAPI"))


def test_only_mujoco_can_make_one_body_weightless():
    source = body(
        "b", "bool physxRigidBody:disableGravity = 1  # expect: warning PHYSICS.ENG.001", apis="PhysxRigidBodyAPI"
    )
    assert "mjc:gravcomp = 1" in fixed(source, "Add mjc:", target="newton")
    check(source)
    (finding,) = findings(source, solver="xpbd", target="newton")
    assert "gravcomp" not in finding.message


def test_static_friction_counts_only_above_dynamic_friction():
    def material(dynamic, marker=""):
        lines = f"float physics:staticFriction = 0.8  {marker}", f"float physics:dynamicFriction = {dynamic}"
        return prim("Material", "rubber", *lines, apis="Material")

    check(material(0.8))
    check(material(0.6, "# expect: info NEWTON.SOL.101"))
    check(material(0, "# expect: warning NEWTON.SOL.101 which is 0"))


@pytest.mark.parametrize(
    ("statement", "apis", "written"),
    [
        ("float physxJoint:armature = 0.2", "PhysxJointAPI", "newton:armature = 0.2"),
        ("uniform double mjc:frictionloss = 2", "MjcJointAPI", "newton:friction = 2"),
        ("uniform double mjc:damping = 1", "MjcJointAPI", "newton:damping = 0.01745329"),
        ("float physxLimit:angular:stiffness = 40", "PhysxLimitAPI:angular", "newton:limitStiffness = 40"),
    ],
)
def test_a_missing_resolver_is_made_up_for_in_newtons_unit(statement, apis, written):
    check(arm(statement, apis))
    source = arm(f"{statement}  # expect: warning NEWTON.SOL.103", apis)
    check(source, newton_resolvers=["newton"])
    assert written in fixed(source, "Add newton:", target="newton", newton_resolvers=["newton"])


def test_a_missing_resolver_does_not_matter_where_another_finds_the_quantity():
    both = "float physxJoint:armature = 0.1\nuniform double mjc:armature = 0.1"
    check(arm(both, "PhysxJointAPI MjcJointAPI"), newton_resolvers=["newton", "mujoco"])


def test_a_solver_for_another_kind_of_object():
    check(robot(body("b")).replace("{", "{  # expect: warning NEWTON.SOL.102", 1), solver="style3d")
    cloth = prim("Mesh", "sheet", apis="PhysicsSurfaceDeformableSimAPI", expect="warning NEWTON.SOL.102 cloth")
    check(cloth, solver="mujoco")
    check(
        prim("PhysicsScene", "scene", apis="MjcSceneAPI") + prim("Mesh", "sheet", apis="PhysicsSurfaceDeformableSimAPI")
    )


def test_joints_that_a_solver_cannot_simulate():
    def loop(type, marker=""):
        excluded = f"bool physics:excludeFromArticulation = 1  {marker}"
        return arm(rest=joint("closer", "", "/arm/link", excluded, type=type))

    check(loop("Revolute"), solver="mujoco")
    stays_open = loop("Prismatic", "# expect: warning MUJOCO.108 leaves this one open")
    expect(stays_open, solver="mujoco")
    check(loop("Prismatic"), solver="xpbd")
    check(arm(type="PhysicsDistanceJoint", expect="error NEWTON.SOL.102 refuses"), solver="vbd")


def test_a_shape_that_newton_makes_no_collider_of():
    finger = prim("Capsule_1", "finger", apis="Collision", expect="error PHYSICS.COL.005 use a Capsule")
    cable = prim("BasisCurves", "cable", apis="Collision CurvesDeformableSim")
    expect(finger + cable, select="PHYSICS.COL.005", target="newton")


def test_a_value_on_every_joint_gets_one_finding():
    hinges = [joint(f"j{n}", "", "", f"float newton:velocityLimit = {n}") for n in range(1, 6)]
    (finding,) = findings("".join(hinges), select=CODES, solver="mujoco")
    assert "4 other places" in finding.message
