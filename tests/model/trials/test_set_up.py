"""What the trials say of Newton's set-up. `make test-engines` runs these in the oldest Newton too."""

import importlib.metadata

import pytest

from newton_lsp.base.settings import Options
from newton_lsp.model.report import Request
from tests.lab.configs import CASES
from tests.model.trials.robots import arm, outcomes


@pytest.fixture
def case(modeler):
    def case(name, **options):
        path = str(CASES / "runtime" / f"{name}.usda")
        return modeler.run_trials(Request(path, path, options=Options(**options)))

    return case


def codes(report):
    return [each.code for each in report.findings]


def test_an_actuator_runs(case):
    report = case("actuator")
    assert (outcomes(report), codes(report)) == ("load hold track travel", [])


def test_a_pass_names_what_it_assumed(trials):
    conditions = trials(*arm(), integrator="implicit").conditions
    assert (conditions.integrator, conditions.assumed) == ("implicit", ("solver", "newton-resolvers"))


def test_the_trials_say_when_another_newton_is_installed(trials):
    installed = importlib.metadata.version("newton")
    assert [codes(trials(*arm(), newton_version=each)) for each in ("1.7", installed)] == [["MODEL.015"], []]


def test_the_integrator_is_the_one_that_is_set(case):
    assert codes(case("euler", time_step=1 / 240)) == []
    assert "TRIAL.002" in codes(case("euler", time_step=1 / 240, integrator="euler"))


def test_a_robot_that_needs_a_resolver_is_told_unless_the_settings_pass_it(case):
    assert codes(case("needs-physx-resolver")) == ["TRIAL.012"]
    assert codes(case("needs-physx-resolver", newton_resolvers=("newton", "physx"))) == []


def test_buffers_that_would_overflow_get_the_numbers_to_set(case):
    report = case("many-contacts")
    (found,) = report.remarks
    assert (report.needs.constraint_rows, report.needs.contacts) == (384, 96)
    assert (found.code, "njmax=480 and nconmax=120" in found.message) == ("TRIAL.013", True)
