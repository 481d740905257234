"""What a stage should have once, and gets twice when assets that each bring their own are put together."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import is_physics
from newton_lsp.physics.bodies.scenery import Floor, floors_of, scenery_of
from newton_lsp.physics.dynamics.figures import travel
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER
from newton_lsp.physics.target.scene import PHYSICS_SCENE, physics_scene, target_of
from newton_lsp.rules.ignoring import statement
from newton_lsp.rules.registry import STAGE, rule
from newton_lsp.rules.reporting import info, warning
from newton_lsp.stage.types import Prim

_MILLIMETER_DIGITS = 3


@rule("PHYSICS.SCN.003", "several-physics-scenes", on=PHYSICS_SCENE)
def several_scenes(prim: Prim) -> Iterator[Finding]:
    """The stage has more than one physics scene, and the settings of only one are used.

    A referenced robot or room often brings its own. Newton takes the first in the order of the stage, and ovphysx the
    first by path. It is a warning if a value that this scene states is lost, and an info if the two agree. Nothing is
    said where bodies choose their scene with `physics:simulationOwner`.

    Bad:

    ```usda
    def PhysicsScene "earth"
    {
    }
    def PhysicsScene "moon"
    {
        float physics:gravityMagnitude = 1.62
    }
    ```

    Good:

    ```usda
    def PhysicsScene "moon"
    {
        float physics:gravityMagnitude = 1.62
    }
    ```
    """
    scene = prim.scene
    first = physics_scene(scene)
    if first is None or first is prim or any(each.targets("physics:simulationOwner") for each in scene.prims(BODY)):
        return
    first_by_path = min(scene.prims(PHYSICS_SCENE), key=lambda each: each.path.split("/"))
    is_sure = first is first_by_path or Engine.PHYSX not in (target_of(scene).engines or Engine)
    stated = _stated_values(prim) if is_sure else _stated_values(prim) + _stated_values(first)
    differing = [name for name in stated if str(prim.get(name)) != str(first.get(name))]
    if not differing:
        effect = "and only one of the two is used"
    elif is_sure:
        effect = f"and comes first, so {statement(prim, differing[0])} is not used"
    else:
        effect = f"with another {differing[0]}, and engines use only one of the two"
    finding = (warning if differing else info)(
        prim.site(),
        f"{first.path} is a physics scene too, {effect}; remove one, or give it active = false",
        related=[Related(first.site(), "the other scene")],
    )
    yield replace(finding, cause=effect)


@rule("PHYSICS.COL.006", "several-floors", on=STAGE)
def several_floors(root: Prim) -> Iterator[Finding]:
    """The stage has two floors in one place.

    A referenced robot or room often brings its own ground. What stands on two floors at one height touches both, so
    the friction of neither holds alone. A plane has no end, so nothing ever reaches one that lies below another. A
    plane level with a floor of at least 2 m by 2 m may be there to catch what leaves it, so that is an info. A stage
    with collision groups is left alone, since each floor may serve its own.

    Bad:

    ```usda
    def Plane "ground" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
    }
    def Plane "floor" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
    }
    ```

    Good:

    ```usda
    def Plane "ground" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
    }
    ```
    """
    scene = root.scene
    if len(scenery_of(scene).colliders) < 2 or scene.prims("PhysicsCollisionGroup"):
        return
    floors = floors_of(scene)
    ground = max((each for each in floors if each.box is None), key=_height, default=None)
    by_box: dict[object, Floor] = {}
    for floor in floors:
        corners = floor.box and tuple(round(number, _MILLIMETER_DIGITS) for corner in floor.box for number in corner)
        twin = by_box.setdefault((floor.prim.type, corners), floor) if corners else ground
        if twin and twin is not floor:
            yield _second_floor(floor, twin, is_alike=True)
    level = (each for each in floors if ground and each.box and _height(each) == _height(ground))
    if ground and (floor_on_plane := next(level, None)):
        yield _second_floor(ground, floor_on_plane, is_alike=False)


def _stated_values(settings: Prim) -> list[str]:
    properties, catalog = settings.kind.properties, settings.scene.catalog
    return [name for name in settings.opinions if name in properties and is_physics(catalog, properties[name])]


def _height(floor: Floor) -> float:
    return round(floor.height, _MILLIMETER_DIGITS)


def _second_floor(floor: Floor, other: Floor, is_alike: bool) -> Finding:
    if _height(floor) == _height(other):
        effect = f"is level with {other.prim.path}, so what stands there touches both"
    else:
        depth = travel(other.height - floor.height, turns=False)
        effect = f"lies {depth} below {other.prim.path}, so nothing reaches it"
    finding = (warning if is_alike else info)(
        floor.prim.site(COLLIDER),
        f"the floor {floor.prim.path} {effect}; remove one, or set its physics:collisionEnabled to false",
        related=[Related(other.prim.site(COLLIDER), "the other floor")],
    )
    return replace(finding, prim=floor.prim.path, cause="floor", is_said_once=True)
