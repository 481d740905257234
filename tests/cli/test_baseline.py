"""Recording today's findings, and failing only on new ones."""

import json
import shutil
from pathlib import Path

import pytest
from pxr import Sdf

from newton_lsp.workspace.baseline import BadBaseline, read_baseline
from tests.cli.command import JOINT, SELECT, check_json, run
from tests.harness import layer

VERSION_1 = Path(__file__).with_name("baseline-version-1.json")
VERSION_2 = Path(__file__).with_name("baseline-version-2.json")
SCENE = layer("""
    def "a" (references = @./absent.usda@)
    {
    }
    def Cube "b"
    {
        double size = 0,5
    }
""")


def save_binary(path, text):
    source = Sdf.Layer.CreateAnonymous(".usda")
    assert source.ImportFromString(text) and source.Export(str(path))


@pytest.fixture
def repository(tmp_path):
    """It has the findings of the stored baseline."""
    (tmp_path / "robots").mkdir()
    (tmp_path / "robots/arm.usda").write_text(JOINT)
    save_binary(tmp_path / "robots/binary.usdc", JOINT)
    (tmp_path / "scène.usda").write_text(SCENE)
    shutil.copy(VERSION_1, tmp_path / "known.json")
    return tmp_path


def entries(path):
    return json.loads(path.read_text(encoding="utf-8"))["findings"]


def test_the_stored_example_is_what_is_written_from_any_folder(repository):
    _, out, _ = run(repository / "robots", "check", SELECT, "..", "--write-baseline", "../new.json")
    assert "a decimal comma" in out and "Recorded 5 findings in ../new.json.\n" in out
    assert (repository / "new.json").read_bytes() == VERSION_2.read_bytes()


def test_only_new_findings_fail_after_lines_have_moved_and_values_changed(repository):
    (repository / "newton-lsp.toml").write_text('baseline = "known.json"')
    (repository / "known.json").write_bytes(b"\xef\xbb\xbf" + VERSION_1.read_bytes().replace(b"\n", b"\r\n"))
    (repository / "robots/arm.usda").write_text(JOINT.replace("def", "\n\ndef").replace("-0.5", "-9"))
    (repository / "scène.usda").write_text(SCENE.replace("def", "\n\ndef"))
    assert [each["code"] for each in check_json(repository)] == ["USDA.001"]  # No baseline hides what was not read.
    (repository / "scène.usda").write_text(SCENE.replace("def", "\n\ndef").replace("0,5", "0.5"))
    status, out, _ = run(repository, "check", SELECT)
    assert status == 0 and out.startswith("Checked 3 files: no new findings; 5 in the baseline.\n")

    save_binary(repository / "robots/binary.usdc", JOINT.replace("uniform", "float newton:damping = -1\nuniform"))
    (new,) = check_json(repository / "robots")
    assert (new["path"], new["message"].split()[0]) == ("binary.usdc", "newton:damping")


def test_an_entry_answers_for_one_finding(tmp_path):
    (tmp_path / "a.usda").write_text(layer('def "a" (apiSchemas = ["PhysicsMasAPI"]) {}'))
    run(tmp_path, "check", SELECT, "--write-baseline=known.json")
    (tmp_path / "a.usda").write_text(layer('def "a" (apiSchemas = ["PhysicsMasAPI", "PhysicsColisionAPI"]) {}'))
    assert len(entries(tmp_path / "known.json")) == len(check_json(tmp_path, "--baseline=known.json")) == 1


def test_entries_that_no_longer_apply_are_reported_and_dropped_only_where_checked(repository):
    (repository / "robots/arm.usda").write_text(JOINT.replace("-0.5", "1").replace('"z"', '"Z"'))
    (repository / "robots/binary.usdc").unlink()
    (repository / "scène.usda").unlink()
    partly = ["check", "--select=NEWTON.DJ.002", "robots"]
    assert run(repository, *partly, "--baseline=known.json")[1].splitlines()[1:] == [
        "3 entries of known.json no longer apply; run --write-baseline to update it:",
        "  NEWTON.DJ.002 robots/arm.usda </elbow> newton:armature",
        "  NEWTON.DJ.002 robots/binary.usdc </elbow> newton:armature",
        "  SCHEMA.005 robots/binary.usdc </elbow> physics:axis",
    ]
    assert "kept 3 that this run did not check" in run(repository, *partly, "--write-baseline=known.json")[1]
    assert [each["code"] for each in entries(repository / "known.json")] == ["SCHEMA.005", "STAGE.001", "USDA.001"]


def test_a_finding_is_the_same_in_its_own_layer_and_at_an_arc(tmp_path):
    (tmp_path / "arm.usda").write_text(JOINT)
    (tmp_path / "scene.usda").write_text(layer('def "robot" (references = @./arm.usda@) {}'))
    run(tmp_path, "check", SELECT, "scene.usda", "--write-baseline=known.json")
    assert {(each["layer"], each["via"]) for each in entries(tmp_path / "known.json")} == {("arm.usda", "scene.usda")}
    assert check_json(tmp_path, "--baseline=known.json") == []
    (tmp_path / "arm.usda").write_text(JOINT.replace("-0.5", "1"))
    status, out, err = run(tmp_path, "check", SELECT, "scene.usda", "--baseline=known.json", "--output-format=json")
    assert (status, out) == (0, "[]\n") and err.startswith("1 entry of known.json no longer applies")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b'{"version": 3, "entries": {}}', "has format version 3, and this newton-lsp reads version 2; upgrade"),
        (VERSION_1.read_bytes()[:200], "is damaged"),
        (VERSION_1.read_bytes().replace(b"[\n", b"[\n<<<<<<< HEAD\n"), "has a merge conflict"),
        (b"", "is damaged"),
        (b"\xff\xfe", "is damaged"),
        (b"[]", 'it needs "version": 2'),
        (b'{"version": 1, "findings": [{"code": "USDA.001"}]}', "needs the strings layer, prim, property, code"),
        (b'{"version": 1, "findings": [7]}', "needs the strings"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, data, words):
    (tmp_path / "known.json").write_bytes(data)
    with pytest.raises(BadBaseline, match=words):
        read_baseline(str(tmp_path / "known.json"))


@pytest.mark.parametrize(
    ("flag", "words"),
    [
        ("--baseline=absent.json", "does not exist; record it with --write-baseline"),
        ("--baseline=", "the file's name is empty"),
        ("--write-baseline=robots/arm.usda", "is damaged"),
        ("--write-baseline=absent/known.json", "its folder does not exist"),
    ],
)
def test_a_wrong_name_ends_the_run_and_overwrites_nothing(repository, flag, words):
    status, _, err = run(repository, "check", flag)
    assert status == 2 and words in err and (repository / "robots/arm.usda").read_text() == JOINT


def test_statistics_count_each_rule(repository):
    assert run(repository, "check", SELECT, "--statistics", "robots")[1].splitlines()[:3] == [
        "2  error    NEWTON.DJ.002  newton-joint-attributes",
        "2  error    SCHEMA.005     invalid-token (1 fixable)",
        "Checked 2 files: 4 errors.",
    ]
    (counted,) = check_json(repository, "--statistics", "--ignore=NEWTON", "robots")
    assert counted == {"code": "SCHEMA.005", "name": "invalid-token", "severity": "error", "count": 2, "fixable": 1}
