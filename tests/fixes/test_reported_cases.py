"""Assets on which a fix that looks safe in one place changes what is simulated in another."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.cli.command import run

CASES = Path(__file__).parent / "cases"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The cases after `--fix`, beside what `check` and `--diff` printed before it."""
    folder = tmp_path_factory.mktemp("cases")
    shutil.copytree(CASES, folder, dirs_exist_ok=True)
    (folder / "before.json").write_text(run(folder, "check", "--output-format=json")[1])
    (folder / "preview.diff").write_text(run(folder, "check", "--diff")[1])
    (folder / "output.txt").write_text(run(folder, "check", "--fix")[1])
    return folder


@pytest.mark.parametrize(
    "name",
    [
        "fix-drops-override/arm.usda",
        "fix-drops-override/scenes/cell.usda",
        "fix-drops-base-value/arm.usda",
        "fix-drops-base-value/tuned.usda",
    ],
)
def test_a_value_and_its_override_are_both_renamed(folder, name):
    assert (folder / name).read_text() == (CASES / name).read_text().replace(":angular:limit", ":limit")
    assert f"+++ {name}" in (folder / "preview.diff").read_text()


@pytest.mark.parametrize(("name", "value"), [("arm.usda", 0.1), ("tuned.usda", 0.9)])
def test_a_value_and_its_override_are_both_migrated(folder, name, value):
    text = (folder / "fix-migrates-one-layer" / name).read_text()
    assert f"float physxJointAxis:angular:armature = {value}" in text and "physxJoint:" not in text
    assert name == "tuned.usda" or '"PhysxJointAxisAPI:angular"' in text


def test_a_removal_that_changes_the_mass_of_another_variant_is_neither_promised_nor_made(folder):
    name = "fix-breaks-variant/crate.usda"
    (found,) = (each for each in json.loads((folder / "before.json").read_text()) if each["path"] == name)
    assert (found["fixes"][0]["title"], found["fixes"][0]["safe"]) == ("Remove physics:density", False)
    assert (folder / name).read_text() == (CASES / name).read_text()


def test_every_variant_keeps_its_geometry_when_a_joints_ends_are_swapped(folder):
    text = (folder / "fix-breaks-variant/arm.usda").read_text()
    assert "physics:body0 = </W/base>" in text and "localPos1" not in text
    assert re.findall(r"localPos0 = (.*)", text) == ["(0, 0, 1)", "(0, 0, 2)"]


def test_nothing_is_left_that_is_said_to_be_safe(folder):
    assert re.search(r"^Fixable: \d+ with --fix --unsafe-fixes\.$", (folder / "output.txt").read_text(), re.M)
