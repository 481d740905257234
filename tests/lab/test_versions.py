"""The user's Newton: its version, its integrator, and the framework that sets it up."""

import json

import pytest

from newton_lsp.ide.completion import complete
from newton_lsp.workspace.configuration import Configuration
from tests.cli.command import run
from tests.harness import findings, snapshot_at
from tests.lab.configs import CASES, LEG
from tests.usda import prim

RUNTIME = CASES / "runtime"


def with_actuator(api):
    settings = "rel newton:targets = </leg/left_hip>\nfloat newton:kp = 1\nfloat newton:saturationEffort = 200"
    return LEG + prim("NewtonActuator", "motor", settings, apis=f"NewtonPDControlAPI {api}")


def of_rule(code, source, **settings):
    return findings(source, target="newton", select=code, **settings)


@pytest.mark.parametrize("settings", [{"newton_version": "1.8"}, {"framework": "isaac-lab"}])
def test_a_name_that_the_version_lacks_is_a_warning(settings):
    source = with_actuator("NewtonEffortSpeedClampingAPI")
    (found,) = of_rule("NEWTON.VER", source, **settings)
    assert (found.severity, list(found.fixes)) == ("warning", ["Change to NewtonDCMotorClampingAPI"])
    assert of_rule("NEWTON.VER", source, **settings | {"newton_version": "1.9"}) == []


def test_a_rename_to_a_newer_name_is_safe_only_if_the_version_allows_it():
    def offers(**settings):
        found = findings(with_actuator("NewtonDCMotorClampingAPI"), target="newton", **settings)
        return [(title, title in each.safe) for each in found for title in each.fixes if "EffortSpeed" in title]

    assert [[safe for _, safe in offers(**each)] for each in ({}, {"newton_version": "1.9"})] == [[False], [True]]
    assert offers(newton_version="1.6.1") == []


def test_completion_marks_a_name_that_the_version_lacks():
    source = 'def NewtonActuator "motor" (prepend apiSchemas = ["$0"]) {}'
    with snapshot_at(source, newton_version="1.6.1") as (snapshot, offset):
        items = {item.label: item for item in complete(snapshot, offset).items}
    assert "1.9" in items["NewtonEffortSpeedClampingAPI"].note


@pytest.mark.parametrize("version", ["1.5", "2.0", "latest"])
def test_a_version_outside_the_range_is_refused_in_one_line(version):
    (error,) = Configuration({"newton-version": version}).errors
    assert "1.6.1" in str(error) and "1.9" in str(error)


def test_isaac_lab_reads_physxs_value_before_mujocos(tmp_path):
    def inertia(*flags):
        out = run(tmp_path, "joints", RUNTIME / "resolver-order.usda", "--output-format", "json", *flags)[1]
        return json.loads(out)["joints"][0]["inertia"]

    assert inertia("--target", "newton") - inertia("--framework", "isaac-lab") == pytest.approx(0.01 - 0.0001)


def test_the_integrator_decides_whether_damping_is_stable():
    source = (RUNTIME / "euler.usda").read_text(encoding="utf-8")
    assert of_rule("NEWTON.DRV.101", source, time_step="1/240") == []
    assert of_rule("NEWTON.DRV.101", source, time_step="1/240", integrator="euler")
    assert of_rule("NEWTON.DRV.101", source, framework="isaac-lab")
    assert of_rule("NEWTON.DRV.101", source, framework="isaac-lab", integrator="implicitfast") == []


def test_a_robot_that_needs_a_resolver_is_told_unless_the_settings_pass_it():
    source = (RUNTIME / "needs-physx-resolver.usda").read_text(encoding="utf-8")
    (found,) = of_rule("NEWTON.SOL.104", source)
    assert (found.severity, "SchemaResolverPhysx" in found.message) == ("warning", True)
    assert of_rule("NEWTON.SOL.104", source, newton_resolvers=["newton", "physx"]) == []
