import json
import os
import pty
import subprocess
import textwrap
from unittest.mock import ANY

import pytest
from pxr import Sdf, UsdUtils

from tests.cli.command import COMMAND, JOINT, SELECT, check_json, run
from tests.harness import layer
from tests.paths import ROOT


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "arm.usda").write_text(JOINT)
    return tmp_path


def test_full_output_underlines_the_source(folder):
    assert run(folder, "check", SELECT, "--ignore=invalid-token")[:2] == (
        1,
        textwrap.dedent("""\
            error[NEWTON.DJ.002]: newton:armature is -0.5; it must be at least 0, or Newton passes it to the solver unchecked
             --> arm.usda:5:29
              |
            5 |     float newton:armature = -0.5  # kept
              |                             ^^^^
              = fix: Drop the sign: 0.5 (unsafe)
              = fix: Remove newton:armature to get the default (unsafe)

            Checked 1 file: 1 error.
            Fixable: 1 with --fix --unsafe-fixes.
        """),  # noqa: E501
    )


def test_full_output_folds_a_repeated_finding_and_json_keeps_every_place(tmp_path):
    joints = [f'def PhysicsRevoluteJoint "j{n}" {{\n    float newton:armature = -{n + 1}\n}}\n' for n in range(6)]
    (tmp_path / "arm.usda").write_text(layer("".join(joints)))
    out = run(tmp_path, "check", "--select=NEWTON.DJ.002")[1]
    also = [line.partition("= also: ")[2].partition(";")[0] for line in out.splitlines() if "= also" in line]
    assert also == ["arm.usda:7:29", "arm.usda:10:29", "arm.usda:13:29", "2 more places (6 in all"]
    assert out.count("error[") == 1 and "6 errors" in out
    assert [each["code"] for each in check_json(tmp_path)].count("NEWTON.DJ.002") == 6


def test_flags_may_stand_between_paths(folder):
    for name in ("b.usda", "-c.usda"):
        (folder / name).write_text(JOINT)
    assert "Checked 3 files" in run(folder, "check", "arm.usda", "--strict", "b.usda", SELECT, "--", "-c.usda")[1]
    assert "Checked 1 file" in run(folder, "check", "--", "-c.usda")[1]


def test_json_has_the_documented_fields_with_columns_in_characters(folder):
    (folder / "arm.usda").write_text(JOINT.replace("uniform", 'string s = "😀"; uniform'), encoding="utf-8")

    def edit(column, end_column, text):
        return {"path": "arm.usda", "line": 6, "column": column, "end_line": 6, "end_column": end_column, "text": text}

    assert check_json(folder, "arm.usda")[1] == {
        "path": "arm.usda",
        "line": 6,
        "column": 50,
        "end_line": 6,
        "end_column": 53,
        "code": "SCHEMA.005",
        "name": "invalid-token",
        "severity": "error",
        "message": 'physics:axis is "z"; it must be "X", "Y" or "Z"',
        "prim": "/elbow",
        "fixes": [
            {"title": 'Change to "Z"', "safe": True, "edits": [edit(50, 53, '"Z"')]},
            {"title": "Remove physics:axis to get the default", "safe": False, "edits": [ANY]},
        ],
        "related": [],
    }


def test_users_text_stays_text_in_annotations_and_terminals(tmp_path):
    (tmp_path / "a,b:50%.usda").write_text(JOINT.replace('"z"', '"%\\r::error::\\x1b[2J"').replace("-0.5", "1"))
    _, github, _ = run(tmp_path, "check", SELECT, "--output-format=github")
    assert github.startswith("::error title=SCHEMA.005 invalid-token,file=a%2Cb%3A50%25.usda,line=6,endLine=6,col=34,")
    assert '"%25%0D::error::' in github and github.count("\n") == 1 and "\x1b" not in github
    assert "\x1b" not in run(tmp_path, "check", SELECT, "--output-format=concise")[1]
    (sarif,) = json.loads(run(tmp_path, "check", SELECT, "--output-format=sarif")[1])["runs"]
    place = sarif["results"][0]["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("a%2Cb%3A50%25.usda", 6)
    assert [rule["id"] for rule in sarif["tool"]["driver"]["rules"]] == ["SCHEMA.005"]


@pytest.mark.parametrize(
    ("settings", "arguments", "status", "words"),
    [
        ("", ["--select=USDA"], 0, "no findings"),
        ('severity = {ALL = "warning"}', [], 0, "warning"),
        ('severity = {ALL = "warning"}', ["--strict"], 1, "warning"),
        ('exclude = ["arm.*"]', ["arm.usda"], 0, "Checked 0 files"),
        ("", ["gone.usda"], 2, "gone.usda does not exist"),
        ("", ["--select=NEWTNO"], 2, "which is no rule"),
        ("", ["--select", ""], 2, "--select names no rule"),
        ("", ["--select= ,\n", "--select="], 2, "--select names no rule"),
        ("", ["--select", '""'], 2, "which is no rule"),
        ("", ["--select=", "--select=USDA", "--ignore="], 0, "no findings"),
        ("select = []", [], 0, "no findings"),
        ("traget = 1", [], 2, "newton-lsp.toml: there is no setting `traget`"),
        ("", ["-", "arm.usda"], 2, "standard input"),
        ("", ["--stdin-filename=arm.usdc"], 2, "a binary layer cannot be checked from standard input"),
    ],
)
def test_exit_status(folder, settings, arguments, status, words):
    (folder / "newton-lsp.toml").write_text(settings)
    code, out, err = run(folder, "check", *arguments, stdin=b"")
    assert code == status and words in (err if status == 2 else out)


def test_standard_input_stands_for_its_file(folder):
    (folder / "tuning.usda").write_text("#usda 1.0\n")
    text = b'#usda 1.0\n(subLayers = [@./arm.usda@])\nover "elbow" {\n float newton:damping = 0,5\n}\n'
    found = check_json(folder, "-", "--stdin-filename=tuning.usda", stdin=text)
    assert [(each["path"], each["line"]) for each in found] == [("tuning.usda", 2)] * 2 + [("tuning.usda", 4)]
    assert run(folder, "check", "--fix", "--stdin-filename=tuning.usda", stdin=text)[1].encode() == text.replace(
        b",", b"."
    )
    assert (folder / "tuning.usda").read_text() == "#usda 1.0\n"


def test_a_folder_of_every_format_is_checked_in_parallel_and_each_fault_shows_once(folder):
    for number in range(20):
        (folder / f"scene{number}.usda").write_text(layer('def "a" (references = @./arm.usda@) {}'))
    for name in ("binary.usd", "crate.usdc"):
        Sdf.Layer.FindOrOpen(str(folder / "arm.usda")).Export(str(folder / name))
    UsdUtils.CreateNewUsdzPackage(str(folder / "crate.usdc"), str(folder / "package.usdz"))
    found = [(each["path"], each["prim"]) for each in check_json(folder) if each["code"] == "NEWTON.DJ.002"]
    assert found == [("arm.usda", "/a"), ("binary.usd", "/elbow"), ("crate.usdc", "/elbow"), ("package.usdz", "/elbow")]
    assert run(folder, "check", SELECT, "--output-format=concise", "crate.usdc")[1].startswith("crate.usdc </elbow>: ")


def test_annotations_name_files_from_the_top_of_the_checkout(folder):
    (folder / "step").mkdir()
    environment = os.environ | {"GITHUB_WORKSPACE": str(folder)}
    assert ",file=arm.usda," in run(folder / "step", "check", "--output-format=github", "..", env=environment)[1]


def test_a_closed_pipe_ends_the_run_quietly(folder):
    with subprocess.Popen([*COMMAND, "check"], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_terminal_gets_a_progress_bar(folder):
    (folder / "second.usda").write_text(JOINT)
    ours, theirs = pty.openpty()
    subprocess.run(
        [*COMMAND, "check"], cwd=folder, stdout=subprocess.DEVNULL, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    assert b"Checking" in os.read(ours, 1 << 16)


def test_the_examples_are_what_they_claim(tmp_path):
    status, output = run(tmp_path, "check", "--strict", ROOT / "examples" / "arm.usda")[:2]
    assert status == 0
    # The arm has a speed limit, which the assumed solver ignores.
    assert output.startswith("info[NEWTON.SOL.101]") and output.endswith("Checked 1 file: 1 info.\n")
    assert "4 errors, 2 warnings" in run(tmp_path, "check", ROOT / "examples" / "arm-with-mistakes.usda")[1]


def test_rule_lists_and_explains(tmp_path):
    assert "NEWTON.COL.002" in run(tmp_path, "rule")[1]
    assert run(tmp_path, "rule", "newton-sdf-attributes")[1].startswith("# NEWTON.COL.002: newton-sdf-attributes\n")
    status, _, err = run(tmp_path, "rule", "newton-sdf-atributes")
    assert status == 2 and "did you mean `newton-sdf-attributes`?" in err
