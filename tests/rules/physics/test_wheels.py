"""A wheel whose cylinder lies across its axle."""

import pytest

from tests.harness import findings, fixed
from tests.usda import body, joint, prim, robot

DRIVEN = "float drive:angular:physics:damping = 10"


def cart(own, axle, *statements, height=0.5):
    shape = f'uniform token axis = "{own}"', f"double height = {height}"
    wheel = prim("Cylinder", "wheel", *shape, apis="RigidBody Collision")
    axis = f'uniform token physics:axis = "{axle}"'
    apis = "PhysicsDriveAPI:angular" if DRIVEN in statements else ""
    return robot(body("base"), wheel, joint("axle", "/r/base", "/r/wheel", axis, *statements, apis=apis))


def test_a_flat_wheel_is_stood_up_and_an_upright_one_has_its_axle_turned():
    assert 'token axis = "Y"' in fixed(cart("Z", "Y", DRIVEN), "Set axis")
    assert 'physics:axis = "Y"' in fixed(cart("Y", "X", DRIVEN), "Turn about")


@pytest.mark.parametrize(
    "source",
    [
        cart("Y", "Y", DRIVEN),
        cart("Z", "Y"),
        cart("Z", "Y", DRIVEN, height=5),
        cart("Z", "Y", DRIVEN, "float physics:lowerLimit = 0", "float physics:upperLimit = 90"),
    ],
    ids=["wheel", "passive disc", "propeller", "valve"],
)
def test_what_is_no_wrong_wheel_is_not_reported(source):
    assert "PHYSICS.FIT.016" not in [each.code for each in findings(source)]
