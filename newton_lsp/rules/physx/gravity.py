"""The gravity that PhysX loses."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.entries import Engine
from newton_lsp.physics.gravity import (
    GRAVITY_DIRECTION,
    GRAVITY_MAGNITUDE,
    PHYSICS_SCENE,
    gravity,
    physics_scene,
    up_index,
)
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.types import Prim

_SCENE_API = "PhysxSceneAPI"
_GRAVITY_ENABLED = "newton:gravityEnabled"
_EARTH = 9.81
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
    if prim.has(_SCENE_API) or prim is not physics_scene(prim.scene):
        return
    api = next((api for api in prim.kind.applied if _hides_gravity(api, prim.scene.options.physx_version)), None)
    name = _unearthly_attribute(prim)
    if api and name:
        site = prim.value_site(name)
        yield warning(
            site,
            f"PhysX ignores {name} = {show(prim.get(name))} and pulls straight down with {_EARTH} m/s², because the "
            f"scene has {api} and no {_SCENE_API}; apply that too",
            fix(f"Apply {_SCENE_API}", Edit(prim, site).apply(_SCENE_API)),
        )


def _hides_gravity(api: str, version: str) -> bool:
    if api == "MjcSceneAPI":
        return version == "0.6"
    return api.startswith("Newton") and api.endswith("SceneAPI")


def _unearthly_attribute(prim: Prim) -> str | None:
    """Return the attribute by which the scene's gravity differs from Earth's, if it does."""
    if prim.flag(_GRAVITY_ENABLED) is False:
        return _GRAVITY_ENABLED
    authored = gravity(prim.scene)
    earths = [-_EARTH if axis == up_index(prim.scene) else 0.0 for axis in range(3)]
    if math.dist(authored, earths) <= _ROUNDING * _EARTH:
        return None
    has_other_size = not math.isclose(math.hypot(*authored), _EARTH, rel_tol=_ROUNDING)
    return GRAVITY_MAGNITUDE if has_other_size or not prim.authored(GRAVITY_DIRECTION) else GRAVITY_DIRECTION
