"""A layer's default prim, and a physics stage's units and up axis."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Fix
from newton_lsp.catalog.spelling import closest
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER
from newton_lsp.physics.target.scene import has_physics
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import STAGE, rule
from newton_lsp.rules.reporting import error, info, show, warning
from newton_lsp.stage.types import Prim, Scene
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import SetValue, Value

DEFAULT_PRIM = "STAGE.004"
_MAX_OFFERS = 4


@rule(DEFAULT_PRIM, "default-prim", on=STAGE)
def default_prim(root: Prim) -> Iterator[Finding]:
    """`defaultPrim` names no prim, or a physics asset has none.

    A reference without a prim path takes the default prim. If that does not exist, the reference comes in empty.

    Bad:

    ```usda
    #usda 1.0
    (
        defaultPrim = "World"
    )

    def Xform "Robot"
    {
    }
    ```

    Good:

    ```usda
    #usda 1.0
    (
        defaultPrim = "Robot"
    )

    def Xform "Robot"
    {
    }
    ```
    """
    scene = root.scene
    name = scene.metadata("defaultPrim")
    if name:
        if scene.surely_missing("/" + name.lstrip("/")):
            yield no_such_default(scene, scene.graph.root)
    elif (names := scene.root_prims(scene.graph.root)) and _is_physics_stage(scene) and not scene.prims("PhysicsScene"):
        fixes = [_set("defaultPrim", each, "token") for each in names[:_MAX_OFFERS]]
        message = "there is no defaultPrim, so a reference to this asset has to name a prim"
        yield info(scene.metadata_site("defaultPrim"), message, *fixes)


def no_such_default(scene: Scene, layer: str) -> Finding:
    name, names = scene.metadata("defaultPrim", layer), scene.root_prims(layer)
    meant = closest(name, names)
    evident = bool(meant and meant.lower() == name.lower())
    fixes = [_set("defaultPrim", each, "token", evident) for each in ([meant] if meant else names[:_MAX_OFFERS])]
    message = f"defaultPrim is {show(name)}, but there is no such prim, so references to this file come in empty"
    return replace(error(scene.metadata_site("defaultPrim", layer), message, *fixes), code=DEFAULT_PRIM)


@rule("STAGE.005", "stage-units", on=STAGE)
def stage_units(root: Prim) -> Iterator[Finding]:
    """A physics stage does not state its length unit, or states an impossible unit.

    Without `metersPerUnit`, OpenUSD and PhysX take lengths as centimetres, and Newton takes them as metres. Only the
    root layer's metadata counts: that of sublayers and references is ignored.

    Bad:

    ```usda
    #usda 1.0
    (
        upAxis = "Z"
    )

    def PhysicsScene "scene"
    {
    }
    ```

    Good:

    ```usda
    #usda 1.0
    (
        metersPerUnit = 1
        upAxis = "Z"
    )

    def PhysicsScene "scene"
    {
    }
    ```
    """
    scene = root.scene
    if not _is_physics_stage(scene):
        return
    for key in ("metersPerUnit", "kilogramsPerUnit"):
        value, site = scene.metadata(key), scene.metadata_site(key)
        if value is not None and not 0 < value < math.inf:
            yield error(site, f"{key} is {show(value)}; it must be greater than 0", _set(key, 1, "double"))
    if scene.metadata("metersPerUnit") is None:
        site = scene.metadata_site("metersPerUnit")
        message = "metersPerUnit is not set, so OpenUSD and PhysX read lengths as centimetres, and Newton as metres"
        yield warning(site, message, *(_set("metersPerUnit", unit, "double") for unit in (1, 0.01)))


@rule("STAGE.006", "up-axis", on=STAGE)
def up_axis(root: Prim) -> Iterator[Finding]:
    """A physics stage does not state which way is up, or names an axis other than Y or Z.

    Without `upAxis`, Y is up and gravity pulls along -Y, which lays a robot built for Z on its side. A physics scene
    that sets `physics:gravityDirection` does not depend on it.

    Bad:

    ```usda
    #usda 1.0
    (
        metersPerUnit = 1
    )

    def PhysicsScene "scene"
    {
    }
    ```

    Good:

    ```usda
    #usda 1.0
    (
        metersPerUnit = 1
        upAxis = "Z"
    )

    def PhysicsScene "scene"
    {
    }
    ```
    """
    scene = root.scene
    axis, site = scene.metadata("upAxis"), scene.metadata_site("upAxis")
    if axis in ("Y", "Z") or not _is_physics_stage(scene):
        return
    evident = axis is not None and axis.upper() in ("Y", "Z")
    fixes = [_set("upAxis", each, "token", evident) for each in ([axis.upper()] if evident else "ZY")]
    if axis is not None:
        yield error(site, f'upAxis is {show(axis)}; it must be "Y" or "Z"', *fixes)
    elif not any(any(each.vector("physics:gravityDirection") or ()) for each in scene.prims("PhysicsScene")):
        yield warning(site, "upAxis is not set, so Y is up and gravity pulls along -Y", *fixes)


def _is_physics_stage(scene: Scene) -> bool:
    """Whether physics is defined here. A layer of overs and classes takes its units from the stage that includes it."""
    return has_physics(scene) and bool(scene.prims("PhysicsScene", BODY, COLLIDER))


def _set(key: str, value: Value, type: str, safe: bool = False) -> Fix | None:
    return fix(
        f"Set {key} = {show(value)}", SetValue(Address("/", Part.METADATA, key), value, type), safe=safe, restores=key
    )
