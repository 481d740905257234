"""Slips that only the rest of the robot betrays, each planted in one of the mutation benchmark's sound robots."""

import pytest
from pxr import Sdf

from benchmarks.mutation import robots
from benchmarks.mutation.slips import Slip
from tests.harness import findings

STIFFNESS, DAMPING, FORCE, TARGET = (
    f"drive:angular:physics:{name}" for name in ("stiffness", "damping", "maxForce", "targetPosition")
)
AXIS, LOWER, UPPER = "physics:axis", "physics:lowerLimit", "physics:upperLimit"


def planted(robot, prim=None, values=None):
    """Return a robot's text with new values on one prim. No values drop the prim."""
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(robots.usda(robots.ROBOTS[robot]))
    if prim:
        Slip(f"/robot/{prim}", values or {}).plant(layer)
    return layer.ExportToString()


@pytest.mark.parametrize("robot", robots.ROBOTS)
def test_the_sound_robots_have_no_finding(robot):
    assert findings(planted(robot), target="newton") == []


@pytest.mark.parametrize(
    ("robot", "prim", "values", "code", "words"),
    [
        ("manipulator", "pan", {STIFFNESS: 1.5, DAMPING: 30}, "PHYSICS.DRV.004", "creeps and needs 60 s"),
        ("manipulator", "pan", {"newton:armature": 100}, "PHYSICS.DRV.004", "most of it armature"),
        ("gantry", "swivel", {FORCE: 0.002}, "PHYSICS.DRV.004", "s for 90°"),
        ("legs", "left_knee", {FORCE: 2}, "PHYSICS.DRV.004", "so it cannot get there"),
        ("legs", "left_knee", {STIFFNESS: 0.12, DAMPING: 0.02}, "PHYSICS.DRV.004", "so it misses that by"),
        ("gantry", "swivel", {STIFFNESS: None}, "PHYSICS.DRV.005", "holds no position"),
        ("manipulator", "wrist_pitch", {AXIS: None}, "PHYSICS.JT.009", "unlike the 4 other joints"),
        ("gripper", "right_joint", {"newton:mimicCoef1": 1}, "PHYSICS.JT.010", "a gearing of -1 would fit"),
        ("gripper", "right_joint", {"newton:mimicCoef1": None}, "PHYSICS.JT.010", "a gearing of -1 would fit"),
        ("gripper", "right_joint", {"newton:mimicCoef1": -4}, "PHYSICS.JT.010", "correct the gearing or the limits"),
        ("legs", "left_knee", {AXIS: "X"}, "PHYSICS.JT.011", "right_knee is 90° from the mirror image"),
        ("legs", "right_knee", {AXIS: None}, "PHYSICS.JT.009", "so its axis is X"),
        ("legs", "right_hip_roll", {LOWER: -10, UPPER: 40}, "PHYSICS.JT.011", "moves from -40° to 10°"),
        ("legs", "right_ankle", {TARGET: 20}, "PHYSICS.JT.011", "the rest of the pose is symmetric"),
        ("legs", "left_ankle", {TARGET: -0.3491}, "PHYSICS.UNIT.001", "write -20"),
        ("legs", "left_knee", None, "PHYSICS.ART.005", "left_shin is part of robot and lies against left_thigh"),
        ("gantry", "swivel", None, "PHYSICS.ART.005", "tool is part of robot"),
        ("gantry", "tool", {"physics:diagonalInertia": (130, 560, 530)}, "PHYSICS.FIT.001", ""),
        ("gripper", "right_joint", {LOWER: -30}, "PHYSICS.JT.010", ""),
    ],
)
def test_a_slip_gets_one_finding(robot, prim, values, code, words):
    found = findings(planted(robot, prim, values), target="newton")
    assert [each.code for each in found] == [code]
    assert words in found[0].message


@pytest.mark.parametrize(
    ("robot", "prim", "values"),
    [
        ("gantry", "swivel", {STIFFNESS: 0}),
        ("manipulator", "pan", {DAMPING: 15}),
        ("manipulator", "pan", {DAMPING: 0.1}),
        ("gripper", "right_joint", {LOWER: -42}),
        ("legs", "right_hip_roll", {LOWER: -25}),
        ("legs", "right_knee", {TARGET: 70}),
        ("legs", "left_ankle", {TARGET: -0.349}),
        ("gantry", "mount", None),
    ],
)
def test_what_an_author_may_mean_is_not_reported(robot, prim, values):
    assert findings(planted(robot, prim, values), target="newton") == []


def test_a_follower_that_loses_a_little_of_its_range_is_an_info():
    found = findings(planted("gripper", "right_joint", {LOWER: -40}), target="newton")
    assert [(each.code, each.severity) for each in found] == [("PHYSICS.JT.010", "info")]
