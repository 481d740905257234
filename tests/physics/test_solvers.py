import pytest

from newton_lsp.physics.target.engines import target_engines
from newton_lsp.physics.target.solvers import target_resolvers, target_solver, target_time_step
from tests.physics.scenes import scene_of
from tests.usda import prim


def physics_scene(*lines, apis="", **options):
    return scene_of(prim("PhysicsScene", "scene", *lines, apis=apis), **options)


@pytest.mark.parametrize(
    ("apis", "setting", "simulated", "expected"),
    [
        ("NewtonSceneAPI", "auto", "rigid bodies", ("mujoco", False)),
        ("NewtonSceneAPI", "auto", "deformables", ("vbd", False)),
        ("MjcSceneAPI", "auto", "rigid bodies", ("mujoco", True)),
        ("MjcSceneAPI", "auto", "deformables", ("vbd", False)),
        ("NewtonXpbdSceneAPI", "auto", "deformables", ("xpbd", True)),
        ("NewtonKaminoSccSceneAPI", "auto", "rigid bodies", ("kamino", True)),
        ("NewtonXpbdSceneAPI MjcSceneAPI", "auto", "rigid bodies", ("mujoco", False)),
        ("NewtonXpbdSceneAPI", "steel", "rigid bodies", ("steel", True)),
    ],
)
def test_the_solver_is_named_or_assumed(apis, setting, simulated, expected):
    solver, is_named = target_solver(physics_scene(apis=apis, solver=setting), simulated)
    assert (solver.name, is_named) == expected


def test_naming_a_solver_makes_newton_a_target():
    assert target_engines(physics_scene(apis="PhysxSceneAPI", solver="xpbd")) == {"newton", "physx"}
    assert target_engines(physics_scene(solver="xpbd", target="physx")) == {"physx"}


def test_the_time_step_follows_the_setting_and_then_the_resolvers():
    steps = ("uniform double mjc:option:timestep = 0.004", "uint physxScene:timeStepsPerSecond = 50")
    assert target_time_step(physics_scene(*steps, time_step=0.01)) == (0.01, "time-step")
    assert target_time_step(physics_scene(*steps)) == (0.004, "mjc:option:timestep")
    isaac_lab = physics_scene(*steps, newton_resolvers=("newton", "physx"))
    assert target_time_step(isaac_lab) == (0.02, "physxScene:timeStepsPerSecond")
    assert [each.class_name for each in target_resolvers(isaac_lab)] == ["SchemaResolverNewton", "SchemaResolverPhysx"]
    assert target_time_step(physics_scene(*steps, newton_resolvers=("newton",))) == (0.001, None)
    assert target_time_step(physics_scene("int newton:timeStepsPerSecond = 0")) == (0.001, None)
