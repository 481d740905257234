import pytest

from tests.harness import expect, findings, fixed
from tests.usda import body, joint, placed

SELECT = "PHYSICS.UNIT"


def hinge(*statements, **more):
    return joint("j", None, None, *statements, **more)


def limits(lower, upper, **more):
    return hinge(f"float physics:lowerLimit = {lower}", f"float physics:upperLimit = {upper}", **more)


@pytest.mark.parametrize(
    ("number", "degrees"),
    [(1.57, 90), (3.14, 180), (3.1415, 180), (3.1415927, 180), (0.785, 45), (0.5236, 30), (2.0944, 120), (12.566, 720)],
)
def test_fractions_of_pi(number, degrees):
    assert f"upperLimit = {degrees}\n" in fixed(limits(0, number), "Convert").replace(".0\n", "\n")


@pytest.mark.parametrize("number", [0.52, 1.05, 1.5, 1.58, 3, 3.1, 3.1437, 2.8973, 0.785123, 90, 157, "inf", "nan"])
def test_other_numbers(number):
    expect(limits(0, number), select="PHYSICS.UNIT.001")


def test_both_limits_are_one_finding_and_one_fix():
    (found,) = findings(limits(-0.5, 1.5708), select=SELECT)
    assert list(found.fixes) == ["Convert to degrees: 90 and -28.64789"]


def test_lengths_and_limits_beside_degrees_are_left_alone():
    expect(limits(-1.57, 1.57, type="Prismatic"), select=SELECT)
    expect(limits(-3.14, 120), select=SELECT)
    expect(hinge("float limit:transX:physics:high = 1.57", type="", apis="PhysicsLimitAPI:transX"), select=SELECT)
    expect(hinge("float drive:angular:physics:stiffness = 3.14", apis="PhysicsDriveAPI:angular"), select=SELECT)


@pytest.mark.parametrize(
    "name", ["newton:velocityLimit", "physxJoint:maxJointVelocity", "drive:angular:physics:targetPosition"]
)
def test_angles_of_any_engine(name):
    expect(hinge(f"float {name} = 6.28  # expect: warning PHYSICS.UNIT.001 2π"), select=SELECT)


def test_angular_velocity():
    assert "(0, 0, -180)" in fixed(body("a", "vector3f physics:angularVelocity = (0, 0, -3.14)"), "Conv")


def test_per_radian_twin():
    twin, ours = "uniform double mjc:damping = 0.3", "float newton:damping = 0.3"
    assert "newton:damping = 0.005235988" in fixed(hinge(twin, ours), "Convert", select=SELECT)
    expect(hinge(twin, ours, type="Prismatic"), select=SELECT)
    expect(hinge(twin.replace("0.3", "0"), ours.replace("0.3", "0")), select=SELECT)


def test_quaternions():
    found = expect(
        hinge(
            "quatf physics:localRot0 = (0, 0, 0, 0)  # expect: warning PHYSICS.UNIT.002 identity",
            "quatf physics:localRot1 = (1, 1, 0, 0)  # expect: info PHYSICS.UNIT.002 length 1.41",
        )
        + body("typed", "quatf physics:principalAxes = (0.7, 0.7, 0, 0)", apis="Mass"),
        select=SELECT,
    )
    assert [each.safe for each in found] == [["Change to (1, 0, 0, 0)"], ["Change to (0.7071068, 0.7071068, 0, 0)"]]


def test_normalising_an_orientation_turns_the_body():
    (found,) = findings(body("a", placed(orient=(1, 1, 0, 0))))
    assert found.fixes
    assert not found.safe
