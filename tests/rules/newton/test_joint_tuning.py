import pytest

from tests.harness import expect, findings, fixed, layer

CODE = "NEWTON.DJ.002"
VALID = {
    "armature": ["0", "0.1"],
    "damping": ["0", "2"],
    "friction": ["0", "2"],
    "velocityLimit": ["0.5", "inf"],
    "limitStiffness": ["0", "1000", "inf", "-inf"],
    "limitDamping": ["0", "10", "-inf"],
}


@pytest.mark.parametrize("apis", ["", '"NewtonJointAPI"'])
@pytest.mark.parametrize("name", VALID)
def test_each_value_gets_its_verdict_with_or_without_the_api(name, apis):
    invalid = [value for value in ("-1", "0", "inf", "-inf", "nan") if value not in VALID[name]]
    joints = (
        f'def PhysicsRevoluteJoint "j{n}" (apiSchemas = [{apis}]) {{\nfloat newton:{name} = {value}\n}}\n'
        for n, value in enumerate(VALID[name] + invalid)
    )
    found = findings("".join(joints), select=f"{CODE} SCHEMA")
    assert [(each.code, each.severity, each.text) for each in found] == [(CODE, "error", value) for value in invalid]
    assert all(each.fixes for each in found)


def test_tuning_belongs_on_a_joint():
    expect(
        """
        def Xform "link" (prepend apiSchemas = ["NewtonJointAPI"]) {  # expect: error NEWTON.DJ.002 is on an Xform
            float newton:armature = 0.1
        }
        def Xform "bare" {
            float newton:friction = 0.1  # expect: error NEWTON.DJ.002 only from joints
        }
        def NewtonActuator "motor" (prepend apiSchemas = ["NewtonDCMotorClampingAPI"]) {
            float newton:velocityLimit = 20
        }
        def StudioHinge "derived" {
            float newton:armature = 0.1
        }
        over "unknown" {
            float newton:armature = 0.1
        }
        """,
        select=f"{CODE} SCHEMA",
    )


def test_a_misplaced_api_goes_with_its_attributes():
    source = 'def Xform "a" (apiSchemas = ["PhysicsMassAPI", "NewtonJointAPI"]) {\n  float newton:damping = 1\n}\n'
    after = 'def Xform "a" (apiSchemas = ["PhysicsMassAPI"]) {\n}\n'
    assert fixed(source, "Remove NewtonJointAPI and") == layer(after)
