"""Real robots do their jobs."""

import math
import re

import pytest

from newton_lsp.model.report import Request
from tests.harness import layer
from tests.model.trials.job_cases import numbers
from tests.paths import CORPUS, needs_corpus

pytestmark = needs_corpus


def trials_of(modeler, path):
    return modeler.run_trials(Request(str(path), str(path)))


@pytest.mark.parametrize(
    ("name", "opening", "jobs"),
    [
        ("converted/mjcf_robotiq_2f85/robotiq_2f85.usda", 0.085, ["grasp", "strain"]),
        ("menagerie/franka_emika_panda/panda.usda", 0.08, ["grasp", "strain"]),
        ("menagerie/hello_robot_stretch/stretch.usda", 0.134, ["grasp", "drive", "strain"]),
        ("menagerie/stanford_tidybot/tidybot.usda", 0.085, ["grasp", "drive", "strain"]),
    ],
)
def test_a_real_robot_passes_the_jobs_that_it_has(modeler, name, opening, jobs):
    report = trials_of(modeler, CORPUS / name)
    assert [(each.trial, each.outcome) for each in report.results[6:] if each.fits] == [(job, "passed") for job in jobs]
    assert numbers(report, "grasp")["opening"] == pytest.approx(opening, abs=0.002)


def test_a_gripper_holds_a_load_without_its_own_scene(modeler, write):
    asset = CORPUS / "converted/mjcf_robotiq_2f85/robotiq_2f85.usda"
    values = numbers(trials_of(modeler, write(layer(f'def "hand" (references = @{asset}@) {{}}'))), "grasp")
    assert (values["opening"], values["heaviest_load"] > 1) == (pytest.approx(0.08, abs=0.006), True)


@pytest.mark.parametrize("max_force", [80, 18])
def test_anymal_stands_only_with_enough_torque(modeler, write, max_force):
    folder = CORPUS / "newton-assets/anybotics_anymal_d/usd"
    text = (folder / "anymal_d.usda").read_text(encoding="utf-8").replace("@./", f"@{folder}/")
    for name, value in (("stiffness", math.radians(150)), ("damping", math.radians(5)), ("maxForce", max_force)):
        text = re.sub(rf"(drive:angular:physics:{name} = ).*", rf"\g<1>{value}", text)
    stand = trials_of(modeler, write(text)).result_of("stand")
    assert stand.outcome == ("passed" if max_force == 80 else "failed")
    assert all(each.site.property_name.endswith("maxForce") for each in stand.findings)
