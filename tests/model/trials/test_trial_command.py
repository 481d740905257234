"""`newton-lsp trial`, `check --trials`, and a solver that dies."""

import json
import os
import signal
import sys

import pytest

from newton_lsp.base.settings import Options
from newton_lsp.cli import check, trial
from newton_lsp.cli.main import main
from newton_lsp.model.report import Request
from newton_lsp.workers.stage_client import StageClient
from newton_lsp.workspace import workspace
from tests.model.assets import found, stage
from tests.model.trials.job_cases import case
from tests.model.trials.robots import arm, outcomes
from tests.usda import prim

SOUND = stage(*arm(), root=True, metadata="metersPerUnit = 1")
STIFF = stage(*arm(stiffness=1e4, damping=0), root=True, metadata="metersPerUnit = 1")
STIFFNESS_LINE = next(number for number, line in enumerate(STIFF.splitlines(), 1) if "stiffness" in line)


@pytest.fixture
def run(modeler, write, capsys, monkeypatch, tmp_path):
    """Runs a command on the warm worker, and gives its exit status and output."""
    for module in (trial, workspace):
        monkeypatch.setattr(module, "ModelClient", lambda: modeler)
    monkeypatch.setattr(modeler, "close", lambda: None)
    # `check` closes its stage worker, so it must not get the one that this process shares.
    monkeypatch.setattr(check, "first_stage_client", StageClient)
    monkeypatch.setattr("newton_lsp.cli.main.first_stage_client", lambda: None)
    monkeypatch.chdir(tmp_path.resolve())

    def run(command, text, *flags):
        write(text)
        return main([command, "asset.usda", *flags]), capsys.readouterr().out

    return run


def test_the_table_has_the_trials_that_fit_and_then_says_what_was_not_tested(run):
    status, text = run("trial", SOUND, "--time-step", "1/500")
    rows = [" ".join(line.split()[:2]) for line in text.split("\n\n")[0].splitlines()[1:]]
    assert rows == [f"{name} passed" for name in ("Load", "Hold", "Track", "Travel", "Strain")]
    assert "SolverMuJoCo at steps of 2 ms" in text
    untested = "Not tested, as no part of the asset calls for it: Drop, Settle, Grasp, Stand, Drive, Open."
    assert (status, text.splitlines()[-2:]) == (0, ["5 passed.", untested])


def test_each_asset_of_a_folder_runs_once_and_has_its_measurements(modeler, tmp_path, monkeypatch, capsys):
    files = {
        "hand.usda": '#usda 1.0\n(subLayers = [@parts/fingers.usda@]; metersPerUnit = 1; upAxis = "Z")',
        "parts/fingers.usda": case("gripper"),
        "rover.usda": case("rover-weak"),
        "wall.usda": stage(prim("Cube", "wall")),
    }
    for folder in (".git", "parts"):
        (tmp_path / folder).mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(trial, "ModelClient", lambda: modeler)
    monkeypatch.setattr(modeler, "close", lambda: None)
    assert main(["trial", ".", "hand.usda", "--output-format", "json"]) == 1
    hand, *others = json.loads(capsys.readouterr().out)
    assert [each["path"] for each in (hand, *others)] == ["hand.usda", "rover.usda", "wall.usda"]
    (grasp,) = (each for each in hand["trials"] if each["name"] == "grasp")
    assert grasp["measurements"][0]["opening"] == pytest.approx(0.08, rel=0.01)
    assert main(["trial", "hand.usda", "wall.usda"]) == 0
    assert capsys.readouterr().out.endswith("Tried 1 asset: 1 passed.\nLeft out 1 file in which nothing moves.\n")


def test_a_failure_has_its_line_and_leaves_no_log_of_mujocos(run, tmp_path):
    status, text = run("trial", STIFF, "--output-format", "json")
    data = json.loads(text)
    assert (status, data["solver"], data["trials"][1]["outcome"]) == (1, "SolverMuJoCo", "failed")
    assert [(each["code"], each["line"]) for each in data["findings"]] == [("TRIAL.002", STIFFNESS_LINE)]
    assert os.listdir(tmp_path) == ["asset.usda"]


def test_it_is_no_pass_when_no_trial_could_run(run):
    assert run("trial", stage(prim("Cube", "wall")))[0] == 2


def test_a_file_that_usd_refuses_fails_to_load(run):
    status, text = run("trial", "#usda 1.0\ndef {")
    assert (status, text.splitlines()[-2]) == (1, "1 failed, 10 skipped.")


@pytest.mark.parametrize("flags", [["--select", "TRIAL"], []])
def test_check_reports_a_divergence_once_with_or_without_the_rule(run, flags):
    status, text = run("check", STIFF, "--trials", "--target", "newton", "--output-format", "json", *flags)
    (error,) = (each for each in json.loads(text) if each["severity"] == "error")
    assert status == 1
    assert error["code"] == ("TRIAL.002" if flags else "NEWTON.DRV.101")


@pytest.mark.parametrize("engine", ["physx", "both"])
def test_without_ovphysx_one_line_names_the_extra_and_its_licence(write, capsys, monkeypatch, engine):
    monkeypatch.setitem(sys.modules, "ovphysx", None)
    assert main(["trial", write(SOUND), "--engine", engine]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert 'uv tool install ".[physx]"' in line
    assert "NVIDIA's own licence" in line


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_a_crash_fails_the_running_trial_and_keeps_the_earlier_ones(modeler, write):
    def crash_in_track(step):
        if "Track" in step:
            os.kill(modeler.pid, signal.SIGSEGV)

    path = write(SOUND)
    report = modeler.run_trials(Request(path, path, options=Options(time_step=1e-5)), crash_in_track)
    assert (outcomes(report), found(report)) == ("load hold track!", ["TRIAL.003 error /"])
    assert report.findings[0].message.startswith("SolverMuJoCo crashed (SIGSEGV) in the Track trial")
