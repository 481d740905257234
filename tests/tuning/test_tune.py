"""`tune`, on the command line and in the editor, held to what real Newton then does."""

import json
import math

import pytest

from newton_lsp.server.tuning import TUNE
from tests.cli.command import run
from tests.harness import findings
from tests.lab.configs import config
from tests.server.test_configs import open_config
from tests.tuning.robots import HEADER, applying_editor, arm
from tests.usda import placed

newton = pytest.importorskip("newton")
STEP = 0.005


def tune(folder, text, *arguments):
    (folder / "arm.usda").write_text(text)
    status, out, err = run(folder, "tune", "arm.usda", f"--time-step={STEP}", "--output-format=json", *arguments)
    assert status in (0, 1), err
    assert (folder / "arm.usda").read_text() == text
    return json.loads(out)


def shoulder_angles(path, elbow, target, steps):
    """Step the arm with nothing but Newton, from rest with the elbow at an angle."""
    builder = newton.ModelBuilder()
    newton.solvers.SolverMuJoCo.register_custom_attributes(builder)
    builder.add_usd(str(path))
    builder.joint_q[-1] = elbow
    model = builder.finalize("cpu")
    solver = newton.solvers.SolverMuJoCo(model, use_mujoco_cpu=True)
    state, following, control = model.state(), model.state(), model.control()
    control.joint_target_q.assign([target, elbow])
    for _ in range(steps):
        solver.step(state, following, control, None, STEP)
        state, following = following, state
        yield float(state.joint_q.numpy()[0])


def test_the_printed_overshoot_is_the_worst_of_the_stretched_and_the_folded_arm(tmp_path):
    report = tune(tmp_path, arm(), "--output=tuned.usda", "--damping-ratio=0.4")
    shoulder = report["joints"][0]
    assert report["proven"] and shoulder["before"]["shakes"] and not shoulder["after"]["shakes"]
    runs = [shoulder_angles(tmp_path / "tuned.usda", elbow, 0.01, 80) for elbow in (0, math.radians(119))]
    stretched, folded = (max(angles) / 0.01 - 1 for angles in runs)
    assert 0 < folded < stretched == pytest.approx(shoulder["after"]["overshoot"], abs=0.01)


def test_sound_gains_are_left_alone_and_nothing_is_written_without_an_output(tmp_path):
    report = tune(tmp_path, arm(stiffness=5, damping=0.5))
    assert [each["changed"] for each in report["joints"]] == [False, False]
    assert sorted(each.name for each in tmp_path.iterdir()) == [".git", "arm.usda"]


def test_a_force_limit_in_the_way_is_named_and_not_raised(tmp_path):
    (tmp_path / "arm.usda").write_text(arm(max_force=1, axis="Y"))
    status, out, _ = run(tmp_path, "tune", "arm.usda", f"--time-step={STEP}", "--output=tuned.usda")
    assert status == 1 and "shoulder cannot hold every pose" in out
    assert "maxForce" not in (tmp_path / "tuned.usda").read_text()


def test_another_file_is_not_overwritten(tmp_path):
    (tmp_path / "arm.usda").write_text(arm())
    (tmp_path / "other.usda").write_text("#usda 1.0\n")
    status, _, err = run(tmp_path, "tune", "arm.usda", "--output=other.usda")
    assert (status, "does not include" in err, (tmp_path / "other.usda").read_text()) == (2, True, "#usda 1.0\n")


@pytest.mark.parametrize(
    ("stiffness", "max_force", "shakes"), [(600000, 500, True), (100, 500, False), (600000, 1, False)]
)
def test_check_warns_of_the_drives_that_shake(tmp_path, stiffness, max_force, shakes):
    text = arm(stiffness, stiffness / 10, max_force)
    (tmp_path / "arm.usda").write_text(text)
    angles = list(shoulder_angles(tmp_path / "arm.usda", 0, 0.02, 300))[-40:]
    assert (max(angles) - min(angles) > 0.005) == shakes
    found = findings(text, select="NEWTON.DRV.102", target="newton", time_step=STEP)
    assert bool(found) == shakes


async def test_the_quick_fix_tunes_the_open_layer_in_place(tmp_path):
    async with applying_editor(tmp_path, target="newton", **{"time-step": STEP}) as editor:
        file = await editor.open(arm())
        await file.diagnostics(lambda found: any(each.code == "NEWTON.DRV.102" for each in found))
        assert "Tune this robot" in [each.title for each in await file.actions(only=["quickfix"])]
        assert await editor.command(TUNE, file.uri) == {"joints": 2, "proven": True}
        file.take(editor.edits[0])
        await file.diagnostics(lambda found: all(each.severity > 2 for each in found))
    assert len(file.text.splitlines()) == len(arm().splitlines())


async def test_a_config_gets_its_values_printed_and_edited(tmp_path):
    text = config(motors=['ImplicitActuatorCfg(joint_names_expr=[".*"], stiffness=2.0, damping=0.1)'])
    async with applying_editor(tmp_path) as editor:
        file = await open_config(editor, text)
        await file.diagnostics(lambda found: any(each.code == "PHYSICS.DRV.002" for each in found))
        assert [each.title for each in await file.actions()] == ["Tune this robot"]
        assert await editor.command(TUNE, file.uri) == {"joints": 2, "proven": True}
        file.take(editor.edits[0])
        await file.codes()
    status, out, _ = run(tmp_path, "tune", "robots.py:LEG_CFG")
    values = [line.partition(": write ")[2] for line in out.splitlines() if ": write " in line]
    assert (status, len(values)) == (0, 2) and all(value in file.text for value in values)


def test_gains_are_not_proven_where_no_trial_can_run(tmp_path):
    (tmp_path / "arm.usda").write_text(arm().replace("metersPerUnit = 1", "metersPerUnit = 0.01"))
    status, out, _ = run(tmp_path, "tune", "arm.usda", "--output-format=json")
    assert (status, json.loads(out)["proven"]) == (2, False)
    assert "No trial ran: metersPerUnit is 0.01" in run(tmp_path, "check", "--trials", "arm.usda")[1]


def test_two_uses_of_one_robot_each_get_the_gains_that_are_printed_for_them(tmp_path):
    (tmp_path / "part.usda").write_text(arm())
    heavy = 'over "fore" (prepend apiSchemas = ["PhysicsMassAPI"]) {\nfloat physics:mass = 8\n}'
    uses = {"heavy": heavy, "light": placed((0, 3, 0))}
    scene = "\n".join(f'def "{name}" (references = @part.usda@) {{\n{text}\n}}' for name, text in uses.items())
    report = tune(tmp_path, f'{HEADER.format("W")}def Xform "W" {{\n{scene}\n}}\n', "--output=tuned.usda")
    printed = {each["prim"]: each["after"]["stiffness"] for each in report["joints"]}
    rows = json.loads(run(tmp_path, "joints", "tuned.usda", "--output-format=json")[1])["joints"]
    assert {each["prim"]: each["stiffness"] for each in rows} == pytest.approx(printed, rel=1e-3)
    assert printed["/W/heavy/shoulder"] > 2 * printed["/W/light/shoulder"]
