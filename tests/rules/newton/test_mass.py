import numpy as np
import pytest

from tests.harness import expect, fixed
from tests.rules.newton.engine import build
from tests.usda import body


def link(*lines):
    return body("link", "float physics:mass = 1", *lines, apis="NewtonMassAPI")


def check(source):
    return expect(source, select="NEWTON PHYSICS.MAS.002")


@pytest.mark.parametrize(
    ("numbers", "marker"),
    [
        ("2, 2, 1", "error NEWTON.MAS.001 has 3 numbers"),
        ("2, 0, 0, 0, 2, 0, 0, 0, 1", "error NEWTON.MAS.001 has 9 numbers"),
        ("2, -2, 1, 0, 0, 0", "error NEWTON.MAS.001 the moment -2"),
        ("2, 2, nan, 0, 0, 0", "error NEWTON.MAS.001"),
        ("2, 2, 1, 3, 0, 0", "warning PHYSICS.MAS.002 negative principal moment"),
    ],
)
def test_a_tensor_that_newton_ignores(numbers, marker):
    source = link(f"double[] newton:inertia = [{numbers}]  # expect: {marker}")
    check(source)
    assert any("Ignoring" in each for each in build(source)[1])


def test_valid_tensors():
    for numbers in ("", "2, 2, 1, -0.1, 0, 0", "1, 1, 2.001, 0, 0, 0", "0, 0, 0, 0, 0, 0"):
        check(link(f"double[] newton:inertia = [{numbers}]"))


def test_urdf_order():
    source = link("double[] newton:inertia = [2, 0.1, 0, 2.5, 0, 1]  # expect: warning PHYSICS.MAS.002")
    check(source)
    assert "[2, 2.5, 1, 0.1, 0, 0]" in fixed(source, "Reorder")


def test_mass_model_and_thickness():
    check(link('uniform token newton:massModel = "hollow"  # expect: error NEWTON.MAS.001'))
    check(link("float newton:shellThickness = 0  # expect: error NEWTON.MAS.001"))
    check(link("float newton:shellThickness = -inf"))
    check('def Scope "parts"\n{\nfloat newton:shellThickness = 1  # expect: error NEWTON.MAS.001 a Scope\n}')


def test_the_fix_for_tensors_that_disagree_is_what_newton_computes():
    standard = ("float3 physics:diagonalInertia = (2, 3, 4)", "quatf physics:principalAxes = (0.1, 0.7, 0.5, 0.5)")
    source = link(
        *standard, "double[] newton:inertia = [2, 3, 4, 0, 0, 0]  # expect: warning NEWTON.MAS.102 body's frame"
    )
    check(source)
    matched, computed = (build(text)[0].body_inertia[0] for text in (fixed(source, "Match"), link(*standard)))
    assert np.allclose(matched, computed, atol=1e-4)


def test_unset_axes_and_moments():
    tensor = "double[] newton:inertia = [2, 3, 4, 0, 0, 0]"
    check(link("float3 physics:diagonalInertia = (2, 3, 4.01)", tensor))
    check(link("float3 physics:diagonalInertia = (0, 0, 0)", tensor))
    check(
        link("float3 physics:diagonalInertia = (4, 6, 8)", f"{tensor}  # expect: warning NEWTON.MAS.102 moments differ")
    )
