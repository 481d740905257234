"""What Newton passes over: stage units and PhysX tuning."""

import pytest

from tests.harness import expect, fixed
from tests.rules.newton.engine import build
from tests.usda import arm


def check(source, target="newton"):
    return expect(source, select="NEWTON", target=target)


@pytest.mark.parametrize("key", ["metersPerUnit", "kilogramsPerUnit"])
def test_stage_units(key):
    def stage(prim, marker=""):
        return f"#usda 1.0\n(\n    {key} = 0.01  {marker}\n)\n{prim}\n"

    box = 'def Cube "box" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}'
    check(stage(box, "# expect: warning NEWTON.STG.101"))
    assert any(key in each for each in build(stage(box))[1])
    check(stage(box), target="physx")
    check(stage('def Points "sand" (prepend apiSchemas = ["NewtonPointsDeformableSimAPI"]) {}'))


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("physxJoint:jointFriction", "joint_friction"),
        ("physxJointAxis:angular:armature", "joint_armature"),
        ("physxJointAxis:angular:staticFrictionEffort", "joint_friction"),
    ],
)
def test_joint_tuning_that_newton_does_not_read(name, field):
    def joint(marker=""):
        return arm(f"float {name} = 0.5  {marker}", "PhysxJointAPI PhysxJointAxisAPI:angular")

    check(joint("# expect: warning NEWTON.PX.101"))
    check(joint(), target="both")
    assert getattr(build(joint(), physx=True)[0], field)[-1] == 0
    assert getattr(build(fixed(joint(), "Add newton:", target="newton"))[0], field)[-1] == 0.5


def test_what_newton_reads_defaults_and_values_with_a_twin_are_quiet():
    source = """
        float physxJoint:armature = 0.1
        float physxJoint:jointFriction = 0.4
        float newton:friction = 1
        float physxJointAxis:angular:viscousFrictionCoefficient = 0
    """
    check(arm(source, "PhysxJointAPI PhysxJointAxisAPI:angular"))
    check(arm("float physxJoint:jointFriction = 0.4"))


def test_solver_settings_get_a_hint():
    check("""
        def Cube "box" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxRigidBodyAPI"])
        {
            int physxRigidBody:solverPositionIterationCount = 4  # expect: hint NEWTON.PX.101
            int physxRigidBody:lockedRotAxis = 7  # expect: warning NEWTON.PX.101
            float physxRigidBody:sleepThreshold = 0.00005
        }
    """)
