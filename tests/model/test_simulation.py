"""Stepping the model."""

from tests.model.usda import ARM, HARNESS, ball, cloth, found, joint, soft


def test_sound_assets_pass(build):
    result = build(*ARM, *HARNESS, cloth("c"), soft("s"), root=True, simulate=0.05, replicate=2)
    assert (result.report.simulation.outcome, result.report.simulation.steps) == ("passed", 12)
    assert found(result) == []


def test_a_fast_start_is_not_running_away(build):
    assert build(ball("a", 0, "vector3f physics:velocity = (500, 0, 0)"), simulate=0.05).report.simulation.steps == 12


def test_the_body_that_runs_away_is_named_with_the_time(build):
    gains = "float drive:linear:physics:targetPosition = 1000\nfloat drive:linear:physics:stiffness = 1000"
    driven = joint("rail", None, "b", gains, kind="Prismatic", apis=["PhysicsDriveAPI:linear"])
    result = build(ball("a", -1), ball("b", 1), driven, simulate=1)
    run = result.report.simulation
    assert (run.outcome, run.prim) == ("runaway", "/W/b")
    assert 0 < run.seconds < 1
    assert found(result) == ["MODEL.013 error /W/b"]
    assert f"step {run.steps}" in result.findings[0].message


def test_the_particle_that_goes_non_finite_is_named(build):
    result = build(cloth("c"), soft("s", tip="nan"), simulate=1)
    run = result.report.simulation
    assert (run.outcome, run.prim, run.steps) == ("non-finite", "/W/s", 1)
    assert run.message.startswith("particle ")


def test_a_model_that_the_solver_refuses_is_not_called_a_pass(build):
    rope = joint("rope", "a", "b", "float physics:maxDistance = 2", kind="Distance")
    result = build(ball("a"), ball("b", 1), rope, root=True, simulate=0.05)
    assert result.report.simulation.outcome == "refused"
    assert found(result) == ["MODEL.013 info /"]
