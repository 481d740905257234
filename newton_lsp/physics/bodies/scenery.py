"""The shapes of a scene that belong to no body: floors, walls and furniture. Their boxes are in world space."""

import math
from typing import NamedTuple

from newton_lsp.physics.bodies.bounds import Box, box_of, is_drawn, shapes_of
from newton_lsp.physics.bodies.fit import MOST_SMALLER, robot_has_no_collider
from newton_lsp.physics.bodies.mass import is_deformable
from newton_lsp.physics.bodies.shapes import ShapeType, collides, shape_of
from newton_lsp.physics.mechanisms.links import SITES
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER
from newton_lsp.physics.space.gravity import up_index
from newton_lsp.stage.derived import per_scene
from newton_lsp.stage.numerics import np
from newton_lsp.stage.types import Prim, Scene

_LEVEL = 0.9999
"""The least cosine between the up axis and the normal of a floor, which is that of about 1°."""
_FLOOR_METERS = 2.0
"""A floor is at least this long and wide, which a table is not."""
_OBSTACLE_METERS = 0.3
"""An obstacle is at least this large in two directions. Smaller things are taken for decoration and markers."""
_NEAR_METERS = 0.05
"""A collider this near to what is drawn stands for it."""
_SAME_PLACE = 0.2
"""Two boxes are in the same place if neither sticks out of the other by more than this share of its diagonal."""


class Scenery(NamedTuple):
    colliders: list[Prim]
    visuals: list[Prim]
    """The shapes that are drawn and do not collide. Those in a group that has a collider's API are left out."""


class Floor(NamedTuple):
    prim: Prim
    height: float
    box: Box | None
    """Its outline, on the two level axes. It is None for a plane, which has no end."""

    @property
    def area(self) -> float:
        return math.prod(self.box.size) if self.box else math.inf

    def overlap(self, other: "Floor") -> float:
        """Return the area that two floors with outlines share."""
        assert self.box and other.box
        ends = zip(*self.box, *other.box, strict=True)
        return math.prod(max(0.0, min(high, end) - max(low, start)) for low, high, start, end in ends)


@per_scene
def scenery_of(scene: Scene) -> Scenery:
    """List the static shapes in the order of the stage. It reads no body's values, so a robot's edit keeps it."""
    scenery = Scenery([], [])
    for shape in scene.prims("Gprim"):
        if shape.nearest(BODY) or any(map(_is_no_scenery, (shape, *shape.ancestors()))):
            continue
        outermost = next((each for each in (*reversed([*shape.ancestors()]), shape) if each.has(COLLIDER)), shape)
        if not outermost.has("Gprim"):
            continue
        if collides(shape):
            scenery.colliders.append(shape)
        elif outermost is shape and is_drawn(shape):
            scenery.visuals.append(shape)
    return scenery


def _is_no_scenery(prim: Prim) -> bool:
    return not prim.complete or bool(prim.misspelt_schemas) or is_deformable(prim) or prim.has("PointInstancer", *SITES)


@per_scene
def floors_of(scene: Scene) -> list[Floor]:
    """List the level planes, and the static colliders that are wide and flat enough to be a floor."""
    up, floors = up_index(scene), []
    for prim in scenery_of(scene).colliders:
        shape = shape_of(prim)
        if shape and shape.type is ShapeType.PLANE:
            if shape.pose.axes[2][up] > _LEVEL:
                floors.append(Floor(prim, shape.pose.position[up], None))
        elif floor := as_floor(prim):
            floors.append(floor)
    return floors


def as_floor(shape: Prim) -> Floor | None:
    """Return a shape as a floor, if it is wide and flat enough."""
    box, up = _world_box(shape), up_index(shape.scene)
    if box is None:
        return None
    outline = Box(*([corner[axis] for axis in range(3) if axis != up] for corner in box))
    is_floor = min(outline.size) >= max(_FLOOR_METERS, 2 * box.size[up])
    return Floor(shape, box.high[up], outline) if is_floor else None


@per_scene
def obstacles_without_collider(scene: Scene) -> list[Prim]:
    """List the large static shapes that are drawn where nothing collides."""
    boxes = {prim: box for prim in scenery_of(scene).visuals if (box := _world_box(prim))}
    large = {prim: box for prim, box in boxes.items() if sorted(box.size)[1] >= _OBSTACLE_METERS}
    if not large:
        return []
    up = up_index(scene)
    ground = max((floor.height for floor in floors_of(scene) if floor.box is None), default=-np.inf)
    colliding = np.array([box for box in map(_world_box, scenery_of(scene).colliders) if box]).reshape(-1, 2, 3)
    lows, highs, centers = colliding[:, 0] - _NEAR_METERS, colliding[:, 1] + _NEAR_METERS, colliding.mean(axis=1)
    diagonals = np.linalg.norm(colliding[:, 1] - colliding[:, 0], axis=1)

    def has_collider(box: Box) -> bool:
        holds_center = (lows <= box.center) & (box.center <= highs)
        lies_inside = (np.subtract(box.low, _NEAR_METERS) <= centers) & (centers <= np.add(box.high, _NEAR_METERS))
        is_near = holds_center.all(axis=1) | lies_inside.all(axis=1)
        return bool((is_near & (diagonals * MOST_SMALLER >= box.diagonal)).any())

    return [prim for prim, box in large.items() if box.high[up] > ground + _NEAR_METERS and not has_collider(box)]


def collider_left_behind(body: Prim) -> Prim | None:
    """Return the static collider that has the size and the place of what is drawn of a body without colliders."""
    colliders, visuals = shapes_of(body)
    if colliders or not visuals or not (static := scenery_of(body.scene).colliders):
        return None
    drawn = box_of(body.scene.root, visuals)
    if drawn is None:
        return None
    for collider in static:
        box = _world_box(collider)
        if box and max(drawn.overhang(box), box.overhang(drawn)) < _SAME_PLACE * drawn.diagonal:
            return collider
    return None


def _world_box(shape: Prim) -> Box | None:
    return box_of(shape.scene.root, [shape])


def is_in_robot_without_collider(body: Prim) -> bool:
    return robot_has_no_collider(body, bool(scenery_of(body.scene).colliders))
