"""A full disk, a closed stream or a deleted folder gets a message and status 2, and a terminal gets no escapes."""

import os
import pty
import shlex
import subprocess

import pytest

from tests.cli.command import COMMAND, JOINT, SELECT, run

GONE = "mkdir gone; cd gone; rmdir ../gone;"
NEEDS_FULL_DISK = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")


def shell(folder, line):
    (folder / "arm.usda").write_text(JOINT)
    (folder / ".git").mkdir()
    done = subprocess.run(
        line.format(shlex.join(COMMAND)), shell=True, cwd=folder, input="", capture_output=True, text=True, timeout=300
    )
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        pytest.param("{} check > /dev/full", "the output cannot be written: No space", marks=NEEDS_FULL_DISK),
        pytest.param("{} rule > /dev/full", "the output cannot be written: No space", marks=NEEDS_FULL_DISK),
        ("{} check >&-", "standard output is closed"),
        ("{} >&-", "standard output is closed"),
        ("{} check - <&-", "standard input is closed"),
        (GONE + "{} check", "the working folder no longer exists"),
        (GONE + "{} model arm.usda", "the working folder no longer exists"),
    ],
)
def test_one_line_says_why_it_cannot_run(tmp_path, line, words):
    status, _, err = shell(tmp_path, line)
    assert status == 2 and err.startswith(f"newton-lsp: {words}") and err.count("\n") == 1


def test_streams_that_are_not_needed_may_be_closed(tmp_path):
    status, out, _ = shell(tmp_path, f"{{}} check {SELECT} <&- 2>&-")
    assert status == 1 and "Checked 1 file: 2 errors" in out


def test_the_server_starts_in_a_deleted_folder_and_ends_with_its_input(tmp_path):
    assert shell(tmp_path, GONE + "{} <&-") == (1, "", "")


@pytest.mark.parametrize("arguments", [["rule", "\x1b[2J"], ["check", "--\x1b[2J"], ["check", "\x1b[2J"]])
def test_an_argument_is_quoted_without_its_escapes(tmp_path, arguments):
    status, _, err = run(tmp_path, *arguments)
    assert status == 2 and "\\x1b[2J" in err and "\x1b" not in err


def test_a_diff_shows_no_escapes_on_a_terminal(tmp_path):
    (tmp_path / "arm.usda").write_text(JOINT.replace("kept", "\x1b[2J"))
    ours, theirs = pty.openpty()
    subprocess.run([*COMMAND, "check", SELECT, "--diff"], cwd=tmp_path, stdout=theirs, stderr=subprocess.DEVNULL)
    assert b"# \\x1b[2J" in os.read(ours, 1 << 16)
