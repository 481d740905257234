"""The gravity that PhysX loses."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.space.gravity import (
    EARTH,
    GRAVITY_DIRECTION,
    GRAVITY_MAGNITUDE,
    PHYSX_SCENE_API,
    api_that_hides_gravity,
    earths_gravity,
    gravity,
)
from newton_lsp.physics.target.scene import PHYSICS_SCENE, physics_scene
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.types import Prim

_GRAVITY_ENABLED = "newton:gravityEnabled"
_ROUNDING = 0.01


@rule("PHYSX.SCN.101", "physx-loses-gravity", on=PHYSICS_SCENE, engine=Engine.PHYSX)
def lost_gravity(prim: Prim) -> Iterator[Finding]:
    """PhysX ignores the gravity of a scene that has Newton's scene API and not `PhysxSceneAPI`.

    It uses Earth's gravity instead, straight down, and logs nothing. `newton:gravityEnabled = false` is lost too. The
    scene APIs of Newton's solvers have the same effect, and so has `MjcSceneAPI` in ovphysx 0.6. Nothing is said while
    the authored gravity is Earth's.

    Bad:

    ```usda
    def PhysicsScene "moon" (prepend apiSchemas = ["NewtonSceneAPI"])
    {
        float physics:gravityMagnitude = 1.62
    }
    ```

    Good:

    ```usda
    def PhysicsScene "moon" (prepend apiSchemas = ["NewtonSceneAPI", "PhysxSceneAPI"])
    {
        float physics:gravityMagnitude = 1.62
    }
    ```
    """
    if prim is not physics_scene(prim.scene):
        return
    api, name = api_that_hides_gravity(prim, Engine.PHYSX), _unearthly_attribute(prim)
    if api and name:
        site = prim.value_site(name)
        yield warning(
            site,
            f"PhysX ignores {name} = {show(prim.get(name))} and pulls straight down with {EARTH} m/s², because the "
            f"scene has {api} and no {PHYSX_SCENE_API}; apply that too",
            fix(f"Apply {PHYSX_SCENE_API}", Edit(prim, site).apply(PHYSX_SCENE_API)),
        )


def _unearthly_attribute(prim: Prim) -> str | None:
    """Return the attribute by which the scene's gravity differs from Earth's, if it does."""
    if prim.flag(_GRAVITY_ENABLED) is False:
        return _GRAVITY_ENABLED
    authored = gravity(prim.scene)
    if math.dist(authored, earths_gravity(prim.scene)) <= _ROUNDING * EARTH:
        return None
    has_other_size = not math.isclose(math.hypot(*authored), EARTH, rel_tol=_ROUNDING)
    return GRAVITY_MAGNITUDE if has_other_size or not prim.authored(GRAVITY_DIRECTION) else GRAVITY_DIRECTION
