"""The direction that is up on a stage, and its gravity."""

import math

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.geometry import Vector, normalized
from newton_lsp.physics.parameters import is_read
from newton_lsp.stage.derived import Derived
from newton_lsp.stage.types import Prim, Scene

PHYSICS_SCENE = "PhysicsScene"
GRAVITY_MAGNITUDE = "physics:gravityMagnitude"
GRAVITY_DIRECTION = "physics:gravityDirection"
_EARTH = 9.81
_SWITCHES = ("newton:gravityEnabled", "mjc:flag:gravity")


def up_index(scene: Scene) -> int:
    """Return 2 for a stage with Z up, and 1 for one with Y up, which is OpenUSD's default."""
    return 2 if scene.metadata("upAxis") == "Z" else 1


def physics_scene(scene: Scene) -> Prim | None:
    """Return the PhysicsScene prim that engines read, which is the first."""
    return next(iter(scene.prims(PHYSICS_SCENE)), None)


def gravity(scene: Scene) -> Vector:
    """Return the authored acceleration of gravity in m/s². What is not authored is as on Earth."""
    prim = physics_scene(scene)
    direction = prim.vector(GRAVITY_DIRECTION) if prim else None
    if not direction or not 0 < math.hypot(*direction) < math.inf:
        direction = tuple(-1.0 if axis == up_index(scene) else 0.0 for axis in range(3))
    authored = prim.number(GRAVITY_MAGNITUDE) if prim else None
    magnitude = authored * scene.meters_per_unit if authored is not None and math.isfinite(authored) else _EARTH
    return tuple(magnitude * number for number in normalized(direction))


@Derived
def gravity_in(scene: Scene) -> dict[Engine, Vector]:
    """Return the gravity that each engine applies, which is none if a switch that it reads is off."""
    prim = physics_scene(scene)

    def is_off(engine: Engine) -> bool:
        return prim is not None and any(prim.flag(name) is False and is_read(prim, name, engine) for name in _SWITCHES)

    return {engine: (0.0, 0.0, 0.0) if is_off(engine) else gravity(scene) for engine in Engine}
