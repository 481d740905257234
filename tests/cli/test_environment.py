"""What surrounds a run: the locale, another OpenUSD, and the programs that read the output."""

import io
import json
import os
import subprocess
import sys

from newton_lsp.base.findings import Severity
from newton_lsp.cli import sarif
from newton_lsp.cli.rows import ReportRow, SourceRange
from tests.cli.command import run
from tests.harness import layer
from tests.paths import ROOT

BALL = layer("""
    def Sphere "ball" (apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI", "PhysicsCollisionAPI"]) {
        float physics:mass = -1
    }
""")


def run_in(environment, folder, *arguments):
    command = [sys.executable, "-m", "newton_lsp", *arguments]
    done = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode()


def test_an_ascii_locale_changes_nothing(tmp_path):
    (tmp_path / "bälle.usda").write_text(BALL)
    assert run(tmp_path, "check", "--write-baseline=known.json")[0] == 0
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert run_in(ascii_locale, tmp_path, "check", "--baseline=known.json")[0] == 0
    status, out = run_in(ascii_locale, tmp_path, "check")
    assert (status, "bälle.usda:" in out) == (1, True)


def test_a_second_openusd_is_named_in_one_line(tmp_path):
    assert "OpenUSDs" not in run_in({}, tmp_path, "rule", "USDA.001")[1]
    (tmp_path / "isaac" / "pxr").mkdir(parents=True)
    (tmp_path / "isaac" / "pxr" / "__init__.py").touch()
    out = run_in({"PYTHONPATH": str(tmp_path / "isaac")}, tmp_path, "rule", "USDA.001")[1]
    assert sum("two OpenUSDs" in line and "isaac" in line for line in out.splitlines()) == 1


def test_a_fix_in_the_json_carries_its_edits_in_every_layer(tmp_path):
    texts = {
        "ball.usda": BALL.replace("physics:mass = -1", "physics:Mass = 1"),
        "scene.usda": layer('def "ball" (references = @ball.usda@) {\n    float physics:Mass = 2\n}\n'),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    first = json.loads(run(tmp_path, "check", "--output-format=json")[1])[0]
    for edit in first["fixes"][0]["edits"]:
        lines = (tmp_path / edit["path"]).read_text().split("\n")
        line = lines[edit["line"] - 1]
        lines[edit["line"] - 1] = line[: edit["column"] - 1] + edit["text"] + line[edit["end_column"] - 1 :]
        (tmp_path / edit["path"]).write_text("\n".join(lines))
    assert [(tmp_path / name).read_text() for name in texts] == [
        each.replace(":Mass", ":mass") for each in texts.values()
    ]


def test_sarif_keeps_the_gravest_results_that_github_takes(monkeypatch):
    monkeypatch.setattr(sarif, "MOST_RESULTS", 2)
    severities = Severity.INFO, Severity.WARNING, Severity.ERROR
    rows = [ReportRow(SourceRange("a.usda"), "STAGE.001", each, "text", None, (), ()) for each in severities]
    sarif.print_sarif(rows, stream := io.StringIO())
    (only,) = json.loads(stream.getvalue())["runs"]
    assert [each["level"] for each in only["results"]] == ["error", "warning"]
    assert "2 of 3" in only["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"]


def test_a_fix_layer_beside_an_asset_does_not_hide_its_faults(tmp_path):
    (tmp_path / ".git").mkdir()
    text = (ROOT / "examples" / "gripper.usda").read_text()
    (tmp_path / "hand.usda").write_text(text)
    before = run(tmp_path, "check", "hand.usda")[1]
    assert run(tmp_path, "check", "hand.usda", "--fix", "--unsafe-fixes", "--fix-layer=fixed.usda")[0] == 0
    assert "NEWTON.DRV.101" in before and run(tmp_path, "check", "hand.usda")[1] == before
