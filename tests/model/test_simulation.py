"""Stepping the model."""

from newton_lsp.base.settings import Options
from tests.model.assets import ARM, CLOTH, HARNESS, SOFT, A, B, found
from tests.usda import body, joint, placed, prim


def test_sound_assets_pass(build):
    result = build(ARM, HARNESS, CLOTH, SOFT, root=True, simulate=0.05, replicate=2)
    assert (result.report.simulation.outcome, result.report.simulation.steps) == ("passed", 12)
    assert found(result) == []


def test_a_fast_start_is_not_running_away(build):
    run = build(body("a", "vector3f physics:velocity = (500, 0, 0)"), simulate=0.05).report.simulation
    assert (run.outcome, run.solver, run.steps) == ("passed", "MuJoCo", 50)


def test_the_settings_choose_the_solver_and_the_step(build):
    run = build(A, simulate=0.05, options=Options(solver="vbd", time_step=0.01)).report.simulation
    assert (run.outcome, run.solver, run.steps) == ("passed", "VBD", 5)


def test_the_body_that_runs_away_is_named_with_the_time(build):
    gains = "float drive:linear:physics:targetPosition = 1000\nfloat drive:linear:physics:stiffness = 1000"
    driven = joint("rail", "", "/W/b", gains, type="Prismatic", apis="PhysicsDriveAPI:linear")
    result = build(body("a", placed((-3, 0, 0))), body("b", placed((1, 0, 0)), "double size = 0.2"), driven, simulate=1)
    run = result.report.simulation
    assert (run.outcome, run.prim) == ("runaway", "/W/b")
    assert 0 < run.seconds < 1
    assert found(result) == ["MODEL.013 error /W/rail.drive:linear:physics:stiffness"]
    assert f"after {run.seconds:.3g} s" in result.findings[0].message


def test_the_particle_that_goes_non_finite_is_named(build):
    result = build(CLOTH, SOFT.replace("(1, 1, 1)", "(1, 1, nan)"), simulate=1)
    run = result.report.simulation
    assert (run.outcome, run.prim, run.steps) == ("non-finite", "/W/soft", 1)
    assert run.message.startswith("soft goes non-finite")


def test_a_model_that_the_solver_refuses_is_not_called_a_pass(build):
    rope = joint("rope", "/W/a", "/W/b", "float physics:maxDistance = 4", type="Distance")
    result = build(A, B, rope, root=True, simulate=0.05)
    assert result.report.simulation.outcome == "refused"
    assert found(result) == ["MODEL.013 info /W/rope"]


def test_loose_particles_are_stepped_in_vbd(build):
    points = "point3f[] points = [(0, 0, 0), (1, 0, 0)]\nfloat[] widths = [0.1, 0.1]"
    sand = prim("Points", "sand", points, apis="DeformableBody NewtonPointsDeformableSimAPI")
    run = build(prim("PhysicsScene", "scene", apis="NewtonMPMSceneAPI"), sand, simulate=0.05).report.simulation
    assert (run.outcome, run.solver, run.steps) == ("passed", "VBD", 12)
