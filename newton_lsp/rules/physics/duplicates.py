"""What a stage should have once, and gets twice when assets that each bring their own are put together."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.bodies.scenery import Floor, floors_of, scenery_of
from newton_lsp.physics.dynamics.figures import travel
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER
from newton_lsp.physics.space.gravity import GRAVITY_DIRECTION, GRAVITY_MAGNITUDE, gravity_of
from newton_lsp.physics.target.scene import PHYSICS_SCENE, physics_scene, target_of
from newton_lsp.rules.ignoring import statement
from newton_lsp.rules.registry import STAGE, rule
from newton_lsp.rules.reporting import info, warning
from newton_lsp.stage.types import Prim

_MILLIMETER_DIGITS = 3
_SAME_GRAVITY = 0.05
"""Earth's gravity varies by this many m/s²."""
_STEP_METERS = 0.2
"""A floor that lies less than a step below a plane was meant to be stood on."""
_MOST_FLOORS = 200
"""Of more floors at one height, only the largest are compared, since the work grows with the square."""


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
    differing = [name for name in stated if _differs(prim, first, name)]
    if not differing:
        effect = "only one of them is used"
    elif is_sure:
        effect = f"that comes first, so {statement(prim, differing[0])} is not used"
    else:
        effect = f"they differ in {differing[0]}, and engines use only one of them"
    finding = (warning if differing else info)(
        prim.site(),
        f"{prim.path} is a second physics scene beside {first.path}; {effect}; remove one, or give it active = false",
        related=[Related(first.site(), "the other scene")],
    )
    yield replace(finding, cause=effect)


@rule("PHYSICS.COL.006", "several-floors", on=STAGE)
def several_floors(root: Prim) -> Iterator[Finding]:
    """The stage has two floors in one place.

    A referenced robot or room often brings its own ground. What stands on two floors at one height touches both, so
    the friction of neither holds alone. A floor is a level plane, or a flat collider of at least 2 m by 2 m. A plane
    has no end, so nothing reaches a floor below it. A plane that is level with a floor may be there to catch what
    leaves it, so that is an info. A floor in a collision group is left alone, since it may serve only some bodies.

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
    if len(scenery_of(scene).colliders) < 2:
        return
    groups = [group.collection("colliders") for group in scene.prims("PhysicsCollisionGroup")]
    floors = [floor for floor in floors_of(scene) if not any(includes(floor.prim.path) for includes in groups)]
    ground = max((each for each in floors if each.box is None), key=_height, default=None)
    by_height: defaultdict[float, list[Floor]] = defaultdict(list)
    for floor in floors:
        if ground and floor is not ground and (floor.box is None or _height(floor) < _height(ground)):
            yield _second_floor(floor, ground, is_mistake=floor.box is None or _is_just_below(floor, ground))
        elif floor.box:
            by_height[_height(floor)].append(floor)
    if ground and (level := by_height.get(_height(ground))):
        yield _second_floor(ground, level[0], is_mistake=False)
    for level in by_height.values():
        largest = sorted(level, key=lambda each: -each.area)[:_MOST_FLOORS]
        for number, floor in enumerate(largest):
            if other := next((each for each in largest[:number] if floor.overlap(each) > floor.area / 2), None):
                yield _second_floor(floor, other, is_mistake=True)


def _is_just_below(floor: Floor, ground: Floor) -> bool:
    return ground.height - floor.height < _STEP_METERS


def _stated_values(settings: Prim) -> list[str]:
    properties = settings.kind.properties
    engines = target_of(settings.scene).engines or Engine
    return [name for name in settings.opinions if name in properties and properties[name].readers.intersection(engines)]


def _differs(settings: Prim, other: Prim, name: str) -> bool:
    if name in (GRAVITY_DIRECTION, GRAVITY_MAGNITUDE):
        return math.dist(gravity_of(settings), gravity_of(other)) > _SAME_GRAVITY
    return str(settings.get(name)) != str(other.get(name))


def _height(floor: Floor) -> float:
    return round(floor.height, _MILLIMETER_DIGITS)


def _second_floor(floor: Floor, other: Floor, is_mistake: bool) -> Finding:
    if _height(floor) == _height(other):
        effect = f"is level with {other.prim.path}, so what stands there touches both"
    else:
        depth = travel(other.height - floor.height, turns=False)
        effect = f"lies {depth} below {other.prim.path}, so nothing reaches it"
    finding = (warning if is_mistake else info)(
        floor.prim.site(COLLIDER),
        f"the floor {floor.prim.path} {effect}; remove one, or set its physics:collisionEnabled to false",
        related=[Related(other.prim.site(COLLIDER), "the other floor")],
    )
    return replace(finding, prim=floor.prim.path, cause="floor", is_said_once=True)
