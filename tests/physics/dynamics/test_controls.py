"""The gains of drives and actuators are those that SolverMuJoCo ends up with."""

import pytest

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.diff.derived import derived_values
from newton_lsp.physics.dynamics.joint import all_dynamics
from newton_lsp.physics.robot.compare import differing_values
from tests.physics.dynamics.rigs import InMuJoCo
from tests.physics.scenes import robot_of, scene_of
from tests.usda import body, joint, prim, robot

DRIVE = "float drive:angular:physics:stiffness = 2\nfloat drive:angular:physics:damping = 0.5"
TENDON = prim(
    "MjcTendon",
    "tendon",
    'uniform token mjc:type = "fixed"',
    "rel mjc:path = [</r/a>, </r/b>]",
    "uniform int[] mjc:path:indices = [0, 1]",
    "uniform double[] mjc:path:coef = [0.5, -2]",
)


def servo(*statements, target="a", damping=-3):
    numbers = {"gainPrm": [100] + [0] * 9, "biasPrm": [0, -100, damping] + [0] * 7}
    arrays = (f"uniform double[] mjc:{name} = {array}" for name, array in numbers.items())
    wiring = f"rel mjc:target = </r/{target}>", 'uniform token mjc:biasType = "affine"'
    return prim("MjcActuator", "servo", *wiring, *arrays, *statements)


def hand(*parts, drive=""):
    links = (body(name, "double size = 0.2") for name in ("base", "left", "right"))
    first = joint("a", "/r/base", "/r/left", drive, apis="PhysicsDriveAPI:angular" if drive else "")
    second = joint("b", "/r/base", "/r/right", "uniform double mjc:armature = 0.5")
    return robot(*links, joint("mount", "", "/r/base", type="Fixed"), first, second, *parts)


SOURCES = {
    "drive": hand(drive=DRIVE),
    "geared": hand(servo("uniform double[] mjc:gear = [3, 0, 0, 0, 0, 0]")),
    "damping ratio": hand(servo(target="b", damping=0.7)),
    "tendon": hand(TENDON, servo(target="tendon")),
    "drive and actuator": hand(servo(), drive=DRIVE),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_each_joint_has_the_solvers_gains(source):
    rows, solver = all_dynamics(scene_of(source), Engine.NEWTON), InMuJoCo(source)
    for row, index in zip(rows, solver.indices(rows), strict=True):
        gains = [-solver.motor_effort(state, index) for state in ("qpos", "qvel")]
        assert [row.stiffness, row.damping] == pytest.approx(gains, rel=1e-4)


def test_the_robot_has_the_gains_of_actuators():
    _, first, second = robot_of(SOURCES["tendon"]).joints
    gains = [(each.prim, *each.gains(0)) for item in (first, second) for each in item.axes[0].actuators]
    assert gains == [("/r/servo", 25, 0.75), ("/r/servo", 400, 12)]


def test_a_change_of_damping_shows_as_one_of_the_damping_ratio():
    old, new = (
        derived_values(scene_of(hand(drive=each)), Engine.NEWTON) for each in (DRIVE, DRIVE.replace("0.5", "1"))
    )
    (difference,) = differing_values(old, new)
    assert difference.key == ("/r/a", "joint angular damping ratio")
    assert difference.new.value == pytest.approx(2 * difference.old.value)
