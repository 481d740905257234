"""The fixes of a MuJoCo servo whose numbers do not make one."""

import pytest

from tests.harness import findings, fixed
from tests.usda import body, joint, prim, robot


@pytest.mark.parametrize(("per_position", "title"), [(100, "Change to -100"), (-100, "Write 100 in mjc:gainPrm")])
def test_the_number_that_the_message_names_is_written(per_position, title):
    settings = (
        'uniform token mjc:biasType = "affine"',
        f"uniform double[] mjc:biasPrm = {[0, per_position, -10] + [0] * 7}",
    )
    source = robot(
        body("a"), joint("j", "", "/r/a"), prim("MjcActuator", "servo", "rel mjc:target = </r/j>", *settings)
    )
    text = fixed(source, title)
    assert "mjc:biasPrm = [0, -100, -10, 0," in text and "mjc:gainPrm = [100, 0," in text
    assert findings(text, select="MUJOCO") == []


def test_gains_that_lack_their_leading_zero_are_moved():
    settings = (
        'uniform token mjc:biasType = "affine"',
        f"uniform double[] mjc:gainPrm = {[800] + [0] * 9}",
        f"uniform double[] mjc:biasPrm = {[-800, -30] + [0] * 8}",
    )
    source = robot(
        body("a"), joint("j", "", "/r/a"), prim("MjcActuator", "servo", "rel mjc:target = </r/j>", *settings)
    )
    assert "mjc:biasPrm = [0, -800, -30, 0," in fixed(source, "Put a 0 before them")
