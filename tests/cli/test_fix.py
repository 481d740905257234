"""`--fix` changes what it says and nothing else, and loses nothing when it cannot."""

import os
import random
import resource
import signal
import subprocess
import sys

import pytest

from newton_lsp.base.files import stamp_of
from newton_lsp.workspace.batch.diffs import unified_diff
from newton_lsp.workspace.batch.saving import replace_file
from tests.cli.command import JOINT, SELECT, check_json, run

ODD = JOINT.replace("    ", "\t").replace("\n", "\r\n").replace("kept", "gardé \f 😀").rstrip().encode()


@pytest.fixture
def file(tmp_path):
    (tmp_path / "arm.usda").write_bytes(ODD)
    return tmp_path / "arm.usda"


def only_files(folder):
    return sorted(path.name for path in folder.iterdir() if path.name != ".git")


def test_safe_then_unsafe_fixes_keep_every_other_byte_the_mode_and_the_link(tmp_path, file):
    file.chmod(0o640)
    (tmp_path / "link.usda").symlink_to("arm.usda")
    status, out, _ = run(tmp_path, "check", SELECT, "--fix", "link.usda")
    assert status == 1 and "Fixed 1 finding in 1 file." in out
    assert file.read_bytes() == ODD.replace(b'"z"', b'"Z"')
    assert run(tmp_path, "check", SELECT, "--fix", "--unsafe-fixes")[0] == 0
    assert file.read_bytes() == ODD.replace(b'"z"', b'"Z"').replace(b"-0.5", b"0.5")
    assert (tmp_path / "link.usda").is_symlink() and file.stat().st_mode & 0o777 == 0o640
    assert only_files(tmp_path) == ["arm.usda", "link.usda"]


def test_diff_writes_nothing_and_can_be_applied(tmp_path, file):
    status, diff, err = run(tmp_path, "check", SELECT, "--diff", "--unsafe-fixes")
    assert (status, file.read_bytes()) == (1, ODD) and "Would fix 2 findings" in err
    (tmp_path / ".git").rmdir()
    subprocess.run(["git", "apply", "-p0", "--whitespace=nowarn"], input=diff.encode(), cwd=tmp_path, check=True)
    assert check_json(tmp_path) == []


def test_an_unsafe_fix_of_a_number_waits_for_the_fix_of_its_type(tmp_path, file):
    apis = '"PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"'
    file.write_text(f'#usda 1.0\ndef Cube "a" (prepend apiSchemas = [{apis}])\n{{\n    int physics:mass = 1.5\n}}\n')
    run(tmp_path, "check", "--fix", "--unsafe-fixes")
    assert "float physics:mass = 1.5" in file.read_text()


def test_a_byte_order_mark_is_removed(tmp_path, file):
    file.write_bytes(JOINT.encode("utf-8-sig"))
    run(tmp_path, "check", SELECT, "--fix")
    assert file.read_bytes() == JOINT.replace('"z"', '"Z"').encode()


def test_text_that_is_not_utf8_gets_one_finding_and_is_never_rewritten(tmp_path):
    text = '#usda 1.0\n# 关节\nover "a"\n{\n    string note = "机器人手臂"\n}\n'
    first_bad_line = {"gbk": 2, "utf-16": 1, "utf-16-be": 1, "utf-32": 1}
    for encoding in first_bad_line:
        (tmp_path / f"{encoding}.usda").write_bytes(text.encode(encoding))
    found = check_json(tmp_path, "--fix", "--unsafe-fixes")
    for encoding, line in first_bad_line.items():
        (only,) = (each for each in found if each["path"] == f"{encoding}.usda")
        assert (only["code"], only["line"], only["fixes"]) == ("USDA.005", line, [])
        assert only["message"].startswith(f"line {line} ") and only["message"].endswith("save the file as UTF-8")
        assert (tmp_path / f"{encoding}.usda").read_bytes() == text.encode(encoding)


def test_only_the_fixes_that_keep_bytes_that_are_not_utf8_are_applied(tmp_path, file):
    text = '#usda 1.0\nover "a"\n{\n    string s = "手臂"\n    string s = "arm"\n    float x = 0,5\n}\n'
    file.write_bytes(text.encode("gbk"))
    found = check_json(tmp_path, "--fix", "--unsafe-fixes")
    assert [(each["code"], each["fixes"]) for each in found] == [("USDA.005", []), ("USDA.004", [])]
    assert file.read_bytes() == text.replace("0,5", "0.5").encode("gbk")


def test_a_read_only_file_is_left_alone(tmp_path, file):
    file.chmod(0o444)
    status, out, err = run(tmp_path, "check", SELECT, "--fix")
    assert (status, file.read_bytes()) == (2, ODD)
    assert "arm.usda: was left as it was: it is read-only" in err and "SCHEMA.005" in out


def test_a_write_that_runs_out_of_room_loses_nothing(tmp_path, file):
    def no_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    status, _, err = run(tmp_path, "check", SELECT, "--fix", preexec_fn=no_room, env=environment)
    assert (status, file.read_bytes(), only_files(tmp_path)) == (2, ODD, ["arm.usda"])
    assert "was left as it was: File too large" in err


def test_a_file_that_changed_meanwhile_is_left_alone(tmp_path, file):
    stamp = stamp_of(str(file))
    file.write_bytes(b"the user's newer work")
    with pytest.raises(OSError, match="changed while"):
        replace_file(str(file), b"fixed", stamp)
    assert (file.read_bytes(), only_files(tmp_path)) == (b"the user's newer work", ["arm.usda"])


@pytest.mark.parametrize("interrupt", ["SIGINT", "SIGKILL"])
def test_an_interrupt_just_before_the_rename_loses_nothing(tmp_path, file, interrupt):
    script = f"""
import os, signal, sys
from newton_lsp.cli.main import run
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(lambda event, args: event == "os.rename" and "arm" in str(args[1]) and signal.raise_signal(signal.{interrupt}))
run()
"""  # noqa: E501
    done = subprocess.run(
        [sys.executable, "-c", script, "check", "--fix", "arm.usda"], cwd=tmp_path, capture_output=True
    )
    assert (done.returncode, file.read_bytes()) == ({"SIGINT": 130, "SIGKILL": -9}[interrupt], ODD)
    assert interrupt == "SIGKILL" or only_files(tmp_path) == ["arm.usda"]


def test_a_file_that_is_no_layer_is_never_given_a_header(tmp_path):
    (tmp_path / "notes.txt").write_text("some notes\n")
    status, _, err = run(tmp_path, "check", "--fix", "notes.txt")
    assert (status, (tmp_path / "notes.txt").read_text()) == (2, "some notes\n") and "is not a USD layer" in err


def test_a_diff_applies_with_a_space_in_the_name_and_a_carriage_return_in_a_line(tmp_path):
    (tmp_path / "my arm.usda").write_bytes(JOINT.replace("kept", "kept\r# too").encode())
    diff = run(tmp_path, "check", SELECT, "--diff", "--unsafe-fixes")[1]
    (tmp_path / ".git").rmdir()
    subprocess.run(["git", "apply", "-p0"], input=diff.encode(), cwd=tmp_path, check=True)
    assert check_json(tmp_path) == []


def test_excluded_standard_input_passes_through_unchanged(tmp_path):
    (tmp_path / "newton-lsp.toml").write_text('exclude = ["vendor"]')
    status, out, _ = run(tmp_path, "check", "--fix", "--stdin-filename=vendor/arm.usda", stdin=JOINT.encode())
    assert (status, out) == (0, JOINT)


def test_any_diff_turns_its_first_text_into_its_second(tmp_path):
    chance = random.Random(0)
    lines = [b"}\n"] * 20 + [b"%d\n" % number for number in range(60)]
    pairs = {}
    for number in range(100):
        old = chance.sample(lines, chance.randrange(60))
        new = [each for line in old for each in ([line] if chance.random() < 0.9 else chance.sample(lines, number % 3))]
        pairs[f"{number}.usda"] = b"".join(old), b"".join(new) + b"end" * (number % 2)
        (tmp_path / f"{number}.usda").write_bytes(b"".join(old))
    patch = b"".join(unified_diff(name, *texts) for name, texts in pairs.items())
    subprocess.run(["git", "apply", "-p0"], input=patch, cwd=tmp_path, check=True)
    assert all((tmp_path / name).read_bytes() == after for name, (_, after) in pairs.items())
