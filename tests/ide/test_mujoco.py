"""MuJoCo's schemas in the editor."""

from tests.ide.accepting import accepted, offered
from tests.ide.test_hover import hovered
from tests.rules.mujoco.robots import BOX, rig, site, tendon
from tests.usda import prim


def test_an_attribute_comes_with_its_default_and_its_api():
    text = accepted(rig(j="mjc:solimpl$0"), "mjc:solimplimit")
    assert "uniform double[] mjc:solimplimit = [0.9, 0.95, 0.001, 0.5, 2]" in text
    assert '"MjcJointAPI"' in text


def test_attributes_are_offered_only_where_they_are_read():
    assert "mjc:solref" in offered(rig(b=prim("Cube", "box", "mjc:$0", apis="Collision")))
    assert "mjc:solref" in offered(rig(j="mjc:$0", apis="NewtonMimicAPI"))
    assert "mjc:solref" not in offered(rig(j="mjc:$0"))
    assert "mjc:solref" not in offered(rig(b="mjc:$0"))


def test_an_actuator_is_offered_what_it_can_push_on():
    source = rig(tendon(), prim("MjcActuator", "motor", "rel mjc:target = <$0>"), b=BOX + site("tip", 1))
    assert sorted(offered(source)) == ["/r/b/tip", "/r/cord", "/r/j"]


def test_hover_gives_a_gain_per_radian_and_per_degree():
    assert "2 N·m·s/rad (0.03491 N·m·s/deg)" in hovered(rig(j="uniform double mjc:dam$0ping = 2"))
