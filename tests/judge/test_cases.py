"""Assets on which the rules, `joints`, `diff`, the preview and the trials could disagree with each other."""

import math
from pathlib import Path

import pytest

from newton_lsp.base.settings import Options
from newton_lsp.catalog.engines import Engine
from newton_lsp.model.places import Places
from newton_lsp.model.trials.rig import Rig
from newton_lsp.physics.diff.compare import compare_versions
from newton_lsp.physics.diff.wording import sentence
from newton_lsp.physics.drawing.rigid import joint_figure
from newton_lsp.physics.dynamics.joint import all_dynamics
from newton_lsp.physics.robot.build import build_robot
from newton_lsp.workers.checker.versions import VersionReader
from tests.harness import findings
from tests.paths import CORPUS, needs_corpus
from tests.physics.scenes import scene_of
from tests.usda import arm

CASES = Path(__file__).parent / "cases"


def codes(name, **settings):
    return [each.code for each in findings((CASES / name).read_text(), **{"target": "newton", **settings})]


def built(name):
    scene = scene_of(CASES / name, target="newton")
    robot = build_robot(scene, Engine.NEWTON)
    return robot, {each.prim.rpartition("/")[2]: each for each in all_dynamics(scene, Engine.NEWTON)}, scene


@pytest.mark.parametrize(
    ("name", "solver", "present", "absent"),
    [
        ("far-typo.usda", "auto", "PHYSICS.ART.001", None),
        ("force-limit-ignored.usda", "featherstone", "PHYSICS.DRV.002", "PHYSICS.DRV.001"),
        ("friction-ignored.usda", "xpbd", "NEWTON.SOL.101", "PHYSICS.DRV.010"),
        ("gravity-compensation.usda", "auto", "PHYSICS.ENG.001", None),
        ("loop.usda", "mujoco", "MUJOCO.108", "NEWTON.SOL.102"),
        ("merged-collider.usda", "auto", "PHYSICS.COL.004", None),
        ("unsupported-shape.usda", "auto", "PHYSICS.COL.005", "PHYSICS.FIT.004"),
    ],
)
def test_the_rules_judge_the_robot_that_the_solver_has(name, solver, present, absent):
    found = codes(name, solver=solver)
    assert present in found and absent not in found


def test_a_start_position_and_a_force_limit_have_one_value():
    robot, dynamics, _ = built("generic-start.usda")
    assert robot.joints[-1].axes[0].start_position.value == dynamics["Elbow"].controls.start == pytest.approx(0.3)
    robot, dynamics, _ = built("largest-float.usda")
    limits = {joint.path: joint.axes[0].drive.max_force.value for joint in robot.joints if joint.axes}
    assert limits == {each.prim: each.controls.max_force for each in dynamics.values()} and math.inf in limits.values()


def test_the_trials_hang_each_link_where_the_tree_does():
    robot, _, scene = built("generic-weld.usda")
    assert Rig(robot, Places(scene, scene.graph.root)).floating == {}
    robot, _, scene = built("loop.usda")
    (excluded,) = (each.path for each in robot.joints if "physics:excludeFromArticulation" in each.attributes)
    rig = Rig(robot, Places(scene, scene.graph.root))
    assert excluded in rig.loop_joints and not any(rig.carries(excluded, body) for body in rig.bodies)


def test_a_frame_without_mass_adds_no_inertia():
    assert built("massless-frame.usda")[1]["j"].inertia == pytest.approx(0.1**2 / 6)


def test_the_preview_starts_a_joint_with_a_turned_frame_where_the_engine_does():
    scene = scene_of(arm("quatf physics:localRot0 = (0.9238795, 0.3826834, 0, 0)"))
    item = build_robot(scene, Engine.NEWTON).joints[-1]
    (axis,) = joint_figure(scene.find(item.path), item, Engine.NEWTON).axes
    assert (axis.start, abs(math.degrees(axis.posed))) == (0, pytest.approx(45))


@needs_corpus
def test_a_leader_feels_its_followers_share_of_a_tendon():
    scene = scene_of(CORPUS / "converted/mjcf_robotiq_2f85/robotiq_2f85.usda")
    (leader,) = (each for each in all_dynamics(scene, Engine.NEWTON) if each.follower_motors)
    assert leader.stiffness == pytest.approx(100, rel=0.02)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("group", "groups: /G → none"),
        ("limit", "stiffness: default → 0"),
        ("physx-step", "timeStepsPerSecond: default → 60"),
        ("tendon-site", "position: (0.06, 0, 0) → (-0.3, 0, 0) m"),
        ("unselected-variant", "mass: 2 → 200 kg"),
    ],
)
def test_diff_reports_it(name, words):
    reader = VersionReader()
    old, new = (reader.version(str(CASES / f"diff/{name}.{side}.usda"), Options()) for side in ("old", "new"))
    assert words in sentence(compare_versions(old, new)[0].causes[0])
    assert compare_versions(old, old) == []
