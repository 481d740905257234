"""What Newton passes over: stage units and PhysX tuning."""

import pytest

from tests.harness import expect, fixed
from tests.rules.newton.engine import build
from tests.usda import arm


def check(source, target="newton"):
    return expect(source, select="NEWTON.STG NEWTON.PX", target=target)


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


def test_the_fix_writes_the_value_that_physx_uses():
    source = """
        float physxJoint:jointFriction = 0.4
        float physxJointAxis:angular:staticFrictionEffort = 0.3  # expect: warning NEWTON.PX.101
        float physxJointAxis:angular:dynamicFrictionEffort = 0.3
    """
    text = arm(source, "PhysxJointAPI PhysxJointAxisAPI:angular")
    check(text)
    assert "newton:friction = 0.3" in fixed(text, "Add newton:", target="newton")


def test_newton_may_read_a_value_that_physx_overrides():
    source = """
        float physxJoint:armature = 0.1
        float physxJointAxis:angular:armature = 0.2  # expect: warning NEWTON.PX.101 takes 0.1 from physxJoint:armature
    """
    check(arm(source, "PhysxJointAPI PhysxJointAxisAPI:angular"))


def test_a_friction_coefficient_is_not_copied_and_yields_to_mujocos_friction():
    (finding,) = check(arm("float physxJoint:jointFriction = 0.4  # expect: warning NEWTON.PX.101", "PhysxJointAPI"))
    assert not finding.fixes
    both = arm("float physxJoint:jointFriction = 0.4\nuniform double mjc:frictionloss = 2", "PhysxJointAPI MjcJointAPI")
    check(both)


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
