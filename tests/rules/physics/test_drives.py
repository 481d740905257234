"""The rules on drives and on the start state. Each threshold is run in SolverMuJoCo on both of its sides."""

import math

import numpy as np
import pytest

from tests.harness import expect, findings, fixed
from tests.physics.dynamics.rigs import InMuJoCo
from tests.usda import joint, placed, prim, robot

OURS = "PHYSICS.DRV PHYSICS.START"
LOAD = 9.81
"""The N·m that the link puts on its joint while it is level."""


def link(name, center=(0.5, 0, 0), *statements, mass=2):
    numbers = f"float physics:mass = {mass}", f"point3f physics:centerOfMass = {center}"
    inertia = "float3 physics:diagonalInertia = (0.1, 0.1, 0.1)"
    return prim("Xform", name, *numbers, inertia, *statements, apis="RigidBody Mass")


def hinge(*statements, name="j", body="link", apis="", **drive):
    """Return a joint about Y, with a drive if it is given settings."""
    settings = [f"float drive:angular:physics:{setting} = {value}" for setting, value in drive.items()]
    apis += " PhysicsDriveAPI:angular" if drive else ""
    return joint(name, "/r/base", f"/r/{body}", 'uniform token physics:axis = "Y"', *settings, *statements, apis=apis)


def rig(*parts, center=(0.5, 0, 0)):
    return robot(link("base"), joint("mount", "", "/r/base", type="Fixed"), link("link", center), *parts)


def limits(lower, upper):
    return f"float physics:lowerLimit = {lower}\nfloat physics:upperLimit = {upper}"


def codes(source, **settings):
    return [f"{each.severity} {each.code}" for each in findings(source, select=OURS, **settings)]


def settles_at(source, target=0.0):
    """Return the joint's position in degrees after 4 s."""
    return math.degrees(InMuJoCo(source).run(0.002, 2000, [math.radians(target) + 1e-4]).qpos[0])


@pytest.mark.parametrize(("share", "holds"), [(0.95, False), (1.05, True)])
def test_a_drive_is_weak_just_where_the_arm_falls(share, holds):
    source = rig(hinge(stiffness=100, damping=2, maxForce=LOAD * share))
    assert (abs(settles_at(source)) < 1) == holds
    assert codes(source) == ([] if holds else ["warning PHYSICS.DRV.001"])


def test_the_fix_of_a_weak_drive_holds_the_arm():
    source = rig(hinge(stiffness=100, damping=2, maxForce="1  # expect: warning PHYSICS.DRV.001 takes 9.81 N·m"))
    expect(source)
    assert abs(settles_at(fixed(source, "Allow twice the load: 19.7"))) < 1


def test_a_hanging_arm_is_judged_at_its_target():
    force = "5  # expect: warning PHYSICS.DRV.001 at its target of 90°"
    expect(rig(hinge(stiffness=100, maxForce=force, targetPosition=90), center=(0, 0, -0.5)))
    assert codes(rig(hinge(stiffness=100, maxForce=5, targetPosition=20), center=(0, 0, -0.5))) == []


def test_what_else_may_hold_the_load_silences_a_weak_drive():
    weak = {"stiffness": 100, "maxForce": 1}
    closer = joint("closer", "/r/link", "", "bool physics:excludeFromArticulation = true", type="Spherical")
    no_gravity = prim("PhysicsScene", "scene", "bool newton:gravityEnabled = false", apis="NewtonSceneAPI")
    assert codes(rig(hinge("float newton:friction = 9", **weak))) == ["warning PHYSICS.DRV.010"]
    assert codes(rig(hinge(**weak), closer)) == []
    assert codes(rig(hinge(**weak), no_gravity)) == []
    assert codes(robot(link("base", mass=1), link("link"), hinge(**weak))) == []
    assert codes(robot(link("base", mass=10), link("link"), hinge(**weak))) == ["warning PHYSICS.DRV.001"]


def test_a_force_limit_without_gains_is_at_most_an_info():
    assert codes(rig(hinge(maxForce=1))) == ["info PHYSICS.DRV.001"]
    assert codes(rig(hinge(maxForce=0))) == []


def test_a_force_limit_of_zero_is_reported_without_any_load():
    force = "0  # expect: info PHYSICS.DRV.001 is passive"
    expect(rig(hinge(stiffness=100, maxForce=force), center=(0, 0, 0)))


def mjc_actuator(stiffness, force):
    return prim(
        "MjcActuator",
        "motor",
        "rel mjc:target = </r/j>",
        'uniform token mjc:biasType = "affine"',
        f"uniform double[] mjc:gainPrm = {[stiffness] + [0] * 9}",
        f"uniform double[] mjc:biasPrm = {[0, -stiffness, -5] + [0] * 7}",
        f"uniform double mjc:forceRange:min = -{force}\nuniform double mjc:forceRange:max = {force}",
    )


@pytest.mark.parametrize(("stiffness", "force", "title"), [(2000, 2, "Allow twice"), (10, 100, "Stiffen")])
def test_a_mujoco_actuator_is_judged_and_fixed_like_a_drive(stiffness, force, title):
    source = rig(hinge(), mjc_actuator(stiffness, force))
    assert abs(settles_at(source)) > 10
    assert abs(settles_at(fixed(source, title))) < 1.1


def test_a_newton_actuator_is_soft_only_without_an_integral_gain():
    def source(*statements):
        gains = "rel newton:targets = </r/j>", "float newton:kp = 10", *statements
        return rig(hinge(), prim("NewtonActuator", "motor", *gains, apis="NewtonPIDControlAPI"))

    assert "float newton:kp = 563" in fixed(source(), "Stiffen")
    assert codes(source("float newton:ki = 5")) == []


@pytest.mark.parametrize(
    ("center", "stiffness"), [((0.5, 0, 0), 1.1), ((0.5, 0, 0), 0.85), ((0.5, 0, 0), 0.1), ((0, 0, 0.5), 0.1)]
)
def test_the_sag_is_that_of_the_solver(center, stiffness):
    source = rig(hinge(stiffness=stiffness, damping=0.05), center=center)
    sag = abs(math.degrees(InMuJoCo(source).run(0.002, 10000).qpos[0]))
    reported = [float(each.message.partition(" by ")[2].partition("°")[0]) for each in findings(source)]
    assert reported == ([pytest.approx(sag, abs=1)] if sag > 10 else [])


def test_links_that_a_drive_can_balance_get_no_finding():
    source = rig(hinge(stiffness=0.18, damping=0.05), center=(0, 0, 0.5))
    assert codes(source) == []
    assert abs(settles_at(source)) < 1


def test_a_spring_that_is_preloaded_against_its_load_is_not_soft():
    source = rig(hinge(stiffness=0.3, damping=0.1, targetPosition=-LOAD / 0.3))
    assert codes(source) == []
    assert abs(settles_at(source, -LOAD / 0.3)) < 1


def test_an_acceleration_drive_is_soft_only_where_it_runs_as_a_force_drive():
    source = rig(hinge('uniform token drive:angular:physics:type = "acceleration"', stiffness=5), link("x")).replace(
        "mass = 2", "mass = 20"
    )
    assert (codes(source, target="physx"), codes(source, target="newton")) == ([], ["warning PHYSICS.DRV.002"])


def test_a_target_needs_its_gain():
    source = rig(hinge(targetPosition="45  # expect: warning PHYSICS.DRV.003 targetPosition of 45 has no effect"))
    expect(source)
    assert settles_at(fixed(source, "Tune it"), 45) == pytest.approx(45, abs=0.5)
    damping = "0  # expect: warning PHYSICS.DRV.003 targetVelocity of 90"
    expect(rig(hinge(damping=damping, targetVelocity=90)))


def test_a_target_that_nobody_waits_for_needs_no_gain():
    state = "float state:angular:physics:position = 45"
    assert codes(rig(hinge(stiffness=0, damping=0, targetPosition=0))) == []
    assert codes(rig(hinge(state, apis="PhysicsJointStateAPI:angular", targetPosition=45))) == []
    assert codes(rig(hinge(damping=1, targetVelocity=90, targetPosition=45))) == []


def test_a_robot_without_any_gain_gets_one_info():
    other = hinge(name="k", body="other", targetPosition=10)
    assert codes(rig(hinge(targetPosition=45), link("other"), other)) == ["info PHYSICS.DRV.003"]


@pytest.mark.parametrize(("lower", "is_thrown"), [(0.45, False), (20, True)])
def test_a_start_outside_the_limits_is_reported_where_it_throws_the_joint(lower, is_thrown):
    def peak_speed(source):
        solver = InMuJoCo(source)
        return max(np.abs(solver.run(0.002, steps).qvel).max() for steps in range(1, 30))

    source = rig(hinge(limits(lower, 90)), center=(0, 0, 0))
    assert codes(source) == (["warning PHYSICS.START.001"] if is_thrown else [])
    if is_thrown:
        assert peak_speed(source) > 5
        source = fixed(source, "Start at 20°")
    assert peak_speed(source) < 1


def test_a_written_start_is_reported_where_it_is_written():
    state = "float state:angular:physics:position = 120  # expect: warning PHYSICS.START.001 starts at 120°"
    source = rig(hinge(limits(-90, 90), state, apis="PhysicsJointStateAPI:angular", stiffness=100, targetPosition=120))
    expect(source)
    assert "targetPosition = 90" in fixed(source, "Start at 90°")


def test_the_fix_starts_the_joint_where_its_bodies_are_posed():
    posed = link("other", (0.5, 0, 0), placed(orient=(0.9659258, 0, 0.258819, 0)))
    source = rig(posed, hinge(limits(20, 90), body="other"))
    assert "newton:angular:position = 30\n" in fixed(source, "Start at 30°", target="newton")


def test_a_default_start_that_a_program_is_likely_to_replace_is_one_info():
    knees = hinge(limits(20, 90)), link("other"), hinge(limits(-90, -20), name="k", body="other")
    (found,) = findings(rig(*knees))
    assert (found.severity, found.message.partition(";")[0]) == ("info", "j and k start at 0, outside their limits")
    assert codes(rig(hinge(limits(20, 90)), mjc_actuator(2000, 100))) == ["info PHYSICS.START.001"]


def test_a_target_may_squeeze_a_little_past_its_limit():
    assert codes(rig(hinge(limits(0, 50), stiffness=100, targetPosition=54))) == []
    target = "56  # expect: warning PHYSICS.START.002 outside the limits of 0° to 50°"
    expect(rig(hinge(limits(0, 50), stiffness=100, targetPosition=target)))


def test_a_wide_joint_may_squeeze_no_more_than_a_finger():
    target = "200  # expect: warning PHYSICS.START.002 outside the limits"
    expect(rig(hinge(limits(-170, 170), stiffness=100, targetPosition=target)))


def test_the_default_target_can_be_outside_the_limits():
    bounds = limits("20  # expect: warning PHYSICS.START.002 0 by default", 90)
    source = rig(hinge(bounds, "float state:angular:physics:position = 30", stiffness=100))
    expect(source, select=OURS)
    assert "targetPosition = 30" in fixed(source, "Aim at 30°", select=OURS)


def test_a_broken_statement_silences_what_depends_on_it():
    source = rig(hinge(stiffness=100, maxForce=1)).replace("physics:mass = 2", "physics:mass = ")
    assert set(codes(source)) == {"error USDA.001"}
