import pytest

from newton_lsp.physics.target.scene import target_of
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
    target = target_of(physics_scene(apis=apis, solver=setting))
    solver, is_named = target.rigid_solver if simulated == "rigid bodies" else target.deformable_solver
    assert (solver.name, is_named) == expected


def test_naming_a_solver_makes_newton_a_target():
    assert target_of(physics_scene(apis="PhysxSceneAPI", solver="xpbd")).engines == {"newton", "physx"}
    assert target_of(physics_scene(solver="xpbd", target="physx")).engines == {"physx"}


def test_the_time_step_follows_the_setting_and_then_the_resolvers():
    steps = ("uniform double mjc:option:timestep = 0.004", "uint physxScene:timeStepsPerSecond = 50")
    assert target_of(physics_scene(*steps, time_step=0.01)).newton_step == (0.01, "time-step")
    assert target_of(physics_scene(*steps)).newton_step == (0.004, "mjc:option:timestep")
    isaac_lab = physics_scene(*steps, newton_resolvers=("newton", "physx"))
    assert target_of(isaac_lab).newton_step == (0.02, "physxScene:timeStepsPerSecond")
    assert target_of(isaac_lab).resolvers == ("newton", "physx")
    assert target_of(physics_scene(*steps, newton_resolvers=("newton",))).newton_step == (0.001, None)
    assert target_of(physics_scene("int newton:timeStepsPerSecond = 0")).newton_step == (0.001, None)
