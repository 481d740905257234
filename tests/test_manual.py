"""Runs the commands that the README and the guides show, and follows the manual's links."""

import re
import shlex
import shutil
import subprocess

import pytest

from tests.cli.command import run
from tests.paths import ROOT

GUIDES = [ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md"))]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "schemas" / "README.md"]


def plain(text):
    """Leave out the numbers, whose last digits differ between machines, and the padding that follows from them."""
    return " ".join(re.sub(r"[\d.]+", "#", text).split())


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.stem)
def test_the_commands_of_a_guide_print_what_it_shows(page, tmp_path):
    pytest.importorskip("newton")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.invalid commit -m examples"):
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    sessions = "".join(re.findall(r"(?s)```console\n(.*?)```", page.read_text(encoding="utf-8")))
    steps = re.split(r"(?m)^\$ newton-lsp ", sessions)[1:]
    assert steps
    for command, *shown in map(str.splitlines, steps):
        status, out, err = run(tmp_path, *shlex.split(command))
        assert status == 0 or (status == 1 and command.startswith(("check", "diff"))), out + err
        for line in shown:
            assert plain(line.removesuffix("…")) in plain(out + err), command


def test_each_link_leads_to_a_page_and_a_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            headings = (
                re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8")) if anchor and target.is_file() else []
            )
            anchors = [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
