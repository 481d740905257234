"""Which attribute each engine uses. The first table was measured with ovphysx 0.6.4 and 0.7."""

from math import inf

import pytest

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.load import load_catalog
from newton_lsp.physics.target.effective import effective_threshold
from newton_lsp.physics.target.precedence import (
    FLT_MAX,
    Cause,
    JointOpinions,
    Quantity,
    effective,
    joint_axes,
    quantity_of,
)

NEWTON = {"newton:armature": 0.01, "newton:velocityLimit": 30}
JOINT = {"physxJoint:armature": 0.2, "physxJoint:maxJointVelocity": 60}
AXIS = {"physxJointAxis:angular:armature": 0.3, "physxJointAxis:angular:maxJointVelocity": 90}
JOINT_API, AXIS_API = "PhysxJointAPI", "PhysxJointAxisAPI:angular"
STATIC, DYNAMIC = "physxJointAxis:angular:staticFrictionEffort", "physxJointAxis:angular:dynamicFrictionEffort"
COEFFICIENT = "physxJoint:jointFriction"


def joint(values, apis=(JOINT_API, AXIS_API), type_name="PhysicsRevoluteJoint", in_articulation=True):
    return JointOpinions(load_catalog().kind(type_name, apis), values, in_articulation)


def causes(result):
    return {loss.name: loss.cause for loss in result.lost}


@pytest.mark.parametrize(
    ("apis", "added", "before", "after"),
    [
        ((), {}, (0.01, 30), (0.01, 30)),
        ((JOINT_API,), JOINT, (0.2, 60), (0.01, 30)),
        ((JOINT_API, AXIS_API), JOINT | AXIS, (0.3, 90), (0.3, 90)),
        ((AXIS_API,), {"physxJointAxis:angular:maxJointVelocity": inf}, (0.01, 30), (0.01, 30)),
        ((JOINT_API,), {"physxJoint:maxJointVelocity": inf}, (0.01, 30), (0.01, 30)),
        ((), JOINT, (0.01, 30), (0.01, 30)),
    ],
)
def test_physx_armature_and_velocity(apis, added, before, after):
    opinions = joint(NEWTON | added, apis)
    for version, expected in (("0.6", before), ("0.7", after)):
        quantities = (Quantity.ARMATURE, Quantity.VELOCITY_LIMIT)
        assert (
            tuple(effective(each, Engine.PHYSX, opinions, "angular", version).value for each in quantities) == expected
        )


@pytest.mark.parametrize(("value", "shown"), [(inf, "inf"), (FLT_MAX, "FLT_MAX")])
def test_an_unlimited_physx_velocity_loses_to_newtons(value, shown):
    result = effective(Quantity.VELOCITY_LIMIT, Engine.PHYSX, joint(NEWTON | {"physxJoint:maxJointVelocity": value}))
    assert result.source == "newton:velocityLimit"
    assert result.reason == f"{shown} in physxJoint:maxJointVelocity counts as no opinion"


def test_a_zero_on_the_axis_does_not_clear_the_joints_armature():
    result = effective(Quantity.ARMATURE, Engine.PHYSX, joint(NEWTON | JOINT | {"physxJointAxis:angular:armature": 0}))
    assert result.value == 0.2
    assert causes(result) == {"physxJointAxis:angular:armature": Cause.NO_OPINION, "newton:armature": Cause.OVERRIDDEN}


@pytest.mark.parametrize(
    ("opinions", "version", "reason"),
    [
        (joint(JOINT, in_articulation=False), "0.6", "the joint is not part of an articulation"),
        (joint(JOINT, type_name="PhysicsFixedJoint"), "0.6", "this joint has no axis to tune"),
        (joint(JOINT, apis=()), "0.6", "PhysxJointAPI is not applied"),
        (joint(JOINT), "0.7", "PhysX 0.7 no longer has PhysxJointAPI"),
    ],
)
def test_values_that_physx_drops(opinions, version, reason):
    result = effective(Quantity.VELOCITY_LIMIT, Engine.PHYSX, opinions, None, version)
    assert (result.value, result.source, causes(result)) == (inf, None, {"physxJoint:maxJointVelocity": Cause.NOT_READ})
    assert result.reason == reason


@pytest.mark.parametrize(
    ("values", "source", "lost"),
    [
        ({COEFFICIENT: 0.1}, COEFFICIENT, []),
        ({COEFFICIENT: 0.1, "newton:friction": 2}, "newton:friction", [COEFFICIENT]),
        ({COEFFICIENT: 0.1, "newton:friction": 0}, COEFFICIENT, ["newton:friction"]),
        ({COEFFICIENT: 0.1, "newton:damping": 1}, None, [COEFFICIENT]),
        ({COEFFICIENT: 0.1, DYNAMIC: 1}, COEFFICIENT, [DYNAMIC]),
        ({STATIC: 1, DYNAMIC: 3, "newton:friction": 2}, None, [STATIC, DYNAMIC, "newton:friction"]),
        ({STATIC: 3, DYNAMIC: 0, "newton:friction": 2}, STATIC, ["newton:friction"]),
        ({STATIC: 0, DYNAMIC: 0, "newton:friction": 2}, "newton:friction", [STATIC, DYNAMIC]),
    ],
)
def test_physx_friction(values, source, lost):
    result = effective(Quantity.FRICTION, Engine.PHYSX, joint(values))
    assert (result.source, list(causes(result))) == (source, lost)


def test_newton_takes_its_own_name_first_and_needs_no_api():
    result = effective(Quantity.ARMATURE, Engine.NEWTON, joint(NEWTON | JOINT | AXIS))
    assert result.value == 0.01
    assert causes(result) == {
        "physxJoint:armature": Cause.OVERRIDDEN,
        "physxJointAxis:angular:armature": Cause.NOT_READ,
    }
    assert effective(Quantity.ARMATURE, Engine.NEWTON, joint(JOINT | AXIS, apis=())).value == 0.2


def test_a_value_that_is_no_number_is_not_an_opinion():
    assert effective(Quantity.ARMATURE, Engine.NEWTON, joint({"newton:armature": "a"})).source is None


def test_quantities_and_axes():
    assert quantity_of("newton:velocityLimit") == (Quantity.VELOCITY_LIMIT, None)
    assert quantity_of(DYNAMIC) == (Quantity.FRICTION, "angular")
    assert quantity_of("mjc:stiffness") is None
    assert joint_axes(joint({}, type_name="PhysicsSphericalJoint").kind) == ("rotX", "rotY", "rotZ")


@pytest.mark.parametrize(("authored", "meters", "value"), [(None, 0.01, 100), (1, 0.01, 100), (1, 1, 1), (2, 0.01, 2)])
def test_a_contact_threshold_of_one_collapses(authored, meters, value):
    assert effective_threshold(authored, meters).value == value
