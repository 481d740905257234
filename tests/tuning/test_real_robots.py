"""Imported robots pass their trials after the fixes and `tune`."""

import json

import pytest

from newton_lsp.server.mounting import MOUNT
from tests.cli.command import run
from tests.paths import CORPUS, needs_corpus
from tests.tuning.robots import applying_editor

pytestmark = needs_corpus
IMPORTED = {path.stem: path for path in sorted(CORPUS.glob("isaac-imported/**/*.usd")) if path.stem == path.parent.name}


def fix(folder, name):
    run(folder, "check", "--fix", "--unsafe-fixes", "--target=newton", "--fix-layer=fixed.usda", IMPORTED[name])


def outcomes_after_tune(folder, name, *flags):
    status, out, err = run(folder, "tune", name, "--output-format=json", *flags)
    assert status == 0, out + err
    return {each["name"]: each["outcome"] for each in json.loads(out)["trials"]}


@pytest.mark.parametrize("step", [0.001, 0.005])
@pytest.mark.parametrize("name", IMPORTED)
def test_an_imported_robot_passes_after_its_fixes_and_tune(tmp_path, name, step):
    fix(tmp_path, name)
    outcomes = outcomes_after_tune(tmp_path, "fixed.usda", f"--time-step={step}")
    assert [outcomes[trial] for trial in ("hold", "track", "grasp")] == ["passed"] * 3


async def test_a_gripper_that_is_mounted_on_an_arm_and_tuned_grasps(tmp_path):
    fix(tmp_path, "Robotiq_85")
    arm = CORPUS / "converted/mjcf_ur5e/ur5e.usda"
    async with applying_editor(tmp_path) as editor:
        cell = await editor.open(
            f'#usda 1.0\n(\n    metersPerUnit = 1\n    upAxis = "Z"\n    subLayers = [@{arm}@]\n)\n'
        )
        links = "base/shoulder_link/upper_arm_link/forearm_link/wrist_1_link/wrist_2_link/wrist_3_link"
        await editor.command(
            MOUNT, cell.uri, (tmp_path / "fixed.usda").as_uri(), f"/ur5e/Geometry/{links}/attachment_site"
        )
        cell.take(editor.edits[0])
    (tmp_path / "cell.usda").write_text(cell.text)
    assert outcomes_after_tune(tmp_path, "cell.usda")["grasp"] == "passed"
