"""A config, wherever a command takes an asset."""

import json
import os

import numpy as np
import pytest

from tests.cli.command import run
from tests.diff.test_git import git
from tests.lab.configs import FILE, MOTOR, config, write_project

NAME = f"{FILE}:LEG_CFG"
BENT = 'joint_pos={"left_hip": -0.4, "left_knee": 1.1}'
MISTAKEN = 'OTHER = LEG_CFG.copy()\nOTHER.init_state.joint_pos = {"knee": 0.1}'


def codes_of(folder, *arguments):
    _, out, err = run(folder, "check", "--output-format", "json", *arguments)
    assert out, err
    return [(each["path"], each["code"]) for each in json.loads(out)]


def test_check_takes_a_file_or_one_config_and_a_folder_leaves_python_alone(tmp_path):
    write_project(tmp_path, config(after=MISTAKEN))
    assert [codes_of(tmp_path, each) for each in (FILE, NAME, ".")] == [[(FILE, "LAB.005")], [], []]
    (tmp_path / "newton-lsp.toml").write_text(f'roots = ["{FILE}:OTHER"]')
    assert codes_of(tmp_path, ".") == [(FILE, "LAB.005")]


def test_a_config_that_does_not_exist_is_named_with_the_nearest(tmp_path):
    write_project(tmp_path, config())
    status, _, err = run(tmp_path, "joints", f"{FILE}:LEG")
    assert (status, "no config named LEG; the nearest is LEG_CFG" in err) == (2, True)


def test_joints_has_the_configs_values_and_agrees_with_mujoco_at_its_pose(tmp_path):
    mujoco = pytest.importorskip("mujoco")
    from tests.physics.dynamics.rigs import InMuJoCo

    write_project(tmp_path, config(state=BENT))
    rows = json.loads(run(tmp_path, "joints", NAME, "--output-format", "json")[1])["joints"]
    found = np.array([[row[key] for row in rows] for key in ("stiffness", "start", "inertia", "gravity_load")])
    bare = InMuJoCo(tmp_path / "leg.usda")
    bare.data.qpos[:] = -0.4, 1.1
    mujoco.mj_forward(bare.model, bare.data)
    expected = [(200, 200), bare.data.qpos, bare.mass_matrix().diagonal(), np.abs(bare.data.qfrc_bias)]
    assert found == pytest.approx(np.array(expected), rel=1e-3)


def test_diff_compares_a_config_with_its_last_commit(tmp_path):
    write_project(tmp_path, config())
    for words in (["init"], ["add", "-A"], ["commit", "-m", "A leg"]):
        git("-C", os.fspath(tmp_path), *words)
    write_project(tmp_path, config(motors=[MOTOR.replace("200.0", "50.0")]))
    status, out, err = run(tmp_path, "diff", f"HEAD:{NAME}", NAME, "--output-format", "json")
    changes = [(each["prim"], each["old"], each["new"]) for each in json.loads(out) if "stiffness" in each["quantity"]]
    assert status == 1, err
    assert changes == [(f"/leg/left_{name}", pytest.approx(200), pytest.approx(50)) for name in ("hip", "knee")]


def test_a_failed_trial_lands_on_the_configs_line(tmp_path):
    pytest.importorskip("newton")
    text = config(motors=[MOTOR.replace("200.0", "3.0").replace("10.0", "1.0")])
    write_project(tmp_path, text)
    status, out, _ = run(tmp_path, "trial", NAME, "--output-format", "json")
    (sag, *_) = (each for each in json.loads(out)["findings"] if each["code"] == "TRIAL.004")
    assert (status, sag["path"]) == (1, FILE)
    assert text.split("\n")[sag["line"] - 1][sag["column"] - 1 :].startswith("3.0")
