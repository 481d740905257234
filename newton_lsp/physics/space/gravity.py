"""The direction that is up on a stage, and its gravity."""

import math

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import is_read
from newton_lsp.physics.space.geometry import Vector, normalized
from newton_lsp.physics.target.scene import physics_scene, target_of
from newton_lsp.stage.derived import per_scene
from newton_lsp.stage.types import Prim, Scene

PHYSX_SCENE_API = "PhysxSceneAPI"
GRAVITY_MAGNITUDE = "physics:gravityMagnitude"
GRAVITY_DIRECTION = "physics:gravityDirection"
EARTH = 9.81
_SWITCHES = ("newton:gravityEnabled", "mjc:flag:gravity")


def up_index(scene: Scene) -> int:
    """Return 2 for a stage with Z up, and 1 for one with Y up, which is OpenUSD's default."""
    return 2 if scene.metadata("upAxis") == "Z" else 1


def earths_gravity(scene: Scene) -> Vector:
    return tuple(-EARTH if axis == up_index(scene) else 0.0 for axis in range(3))


def api_that_hides_gravity(prim: Prim, engine: Engine) -> str | None:
    """Return the API on a physics scene that makes the engine use Earth's gravity, whatever is authored."""
    if prim.has(PHYSX_SCENE_API):
        return None
    version = target_of(prim.scene).physx_version
    for api in prim.kind.applied:
        if api == "MjcSceneAPI" and engine.does("loses gravity to MuJoCo's scene API", version):
            return api
        if api.startswith("Newton") and api.endswith("SceneAPI") and engine.does("loses gravity to Newton's scene API"):
            return api
    return None


def gravity(scene: Scene) -> Vector:
    prim = physics_scene(scene)
    return gravity_of(prim) if prim else earths_gravity(scene)


def gravity_of(settings: Prim) -> Vector:
    """Return a physics scene's acceleration of gravity in m/s². What is not authored is as on Earth."""
    scene = settings.scene
    direction: Vector | None = settings.vector(GRAVITY_DIRECTION)
    if not direction or not 0 < math.hypot(*direction) < math.inf:
        direction = earths_gravity(scene)
    authored = settings.number(GRAVITY_MAGNITUDE)
    magnitude = authored * scene.meters_per_unit if authored is not None and math.isfinite(authored) else EARTH
    return tuple(magnitude * number for number in normalized(direction))


@per_scene
def gravity_in(scene: Scene) -> dict[Engine, Vector]:
    """Return the gravity that each engine applies, which is none if a switch that it reads is off."""
    prim = physics_scene(scene)

    def applied_by(engine: Engine) -> Vector:
        if prim is None or api_that_hides_gravity(prim, engine):
            return earths_gravity(scene)
        if any(prim.flag(name) is False and is_read(prim, name, engine) for name in _SWITCHES):
            return (0.0, 0.0, 0.0)
        return gravity(scene)

    return {engine: applied_by(engine) for engine in Engine}
