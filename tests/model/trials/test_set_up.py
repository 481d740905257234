"""What the trials say of Newton's set-up. `make test-engines` runs these in the oldest Newton too."""

import importlib.metadata

import pytest

from newton_lsp.base.settings import Options
from newton_lsp.model.report import Request
from tests.harness import findings
from tests.lab.configs import CASES
from tests.model.assets import CLOTH, stage
from tests.model.trials.robots import arm, box, gripper, outcomes
from tests.model.trials.test_trials import CHAINED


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
    other = "1.8" if installed.startswith("1.7") else "1.7"
    assert [codes(trials(*arm(), newton_version=each)) for each in (other, installed)] == [["MODEL.015"], []]


def test_followers_may_be_chained_only_where_the_rule_allows_it(trials):
    prims, installed = (
        (*gripper(-1), box("nail", (0, 0, 1), (0.01,) * 3), CHAINED),
        importlib.metadata.version("newton"),
    )
    is_reported = findings(stage(*prims, root=True), target="newton", select="NEWTON.DJ.110", newton_version=installed)
    assert outcomes(trials(*prims)).startswith("load!") == bool(is_reported)


def test_a_newton_without_records_of_deformables_says_so(build):
    result = build(CLOTH)
    assert [each.code for each in result.findings] == ([] if result.report.surfaces else ["MODEL.015"])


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
