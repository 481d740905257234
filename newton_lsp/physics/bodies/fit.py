"""Whether a body's colliders, and its mass, fit the shape that it has. The rules' pages explain the thresholds."""

import math
from enum import Enum, auto
from typing import NamedTuple

from newton_lsp.physics.bodies.bounds import Box, box_of, is_drawn, shapes_of, whole_box
from newton_lsp.physics.bodies.mass import MASS, MASS_API, authored_amount, is_deformable, parts_of
from newton_lsp.physics.bodies.meshes import INDICES
from newton_lsp.physics.dynamics.parts import body_part
from newton_lsp.physics.mechanisms.anchors import immobile_bodies
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import (
    BODY,
    first_body_of,
    is_dynamic,
    is_welded,
    may_collide,
    mechanisms,
)
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.types import Prim

MOST_SMALLER, _MOST_LARGER = 8, 5
_LIKE_SIZE, _MOST_DISPLACED = 0.1, 0.2
_SAME_SIZE, _MOST_SHIFTED = 0.005, 0.02
"""These four are shares of the diagonal of what is drawn."""
_MARKER_METERS, _MARKER_KILOGRAMS = 0.01, 0.05
_DUMMY_KILOGRAMS, _DUMMY_SHARE = 0.001, 0.001
"""Exporters give a frame 1 g or less. A thousandth of a robot is below what its other masses are known to."""
_BOX_CORNERS = 36
_ABSURD_DIAGONALS = 10
_THINNEST = 0.01
"""A sheet counts as this share of its diagonal thick."""
LONGEST_METERS = 30
"""No rigid thing that moves in a robot's scene is longer."""


class Mismatch(Enum):
    SIZE = auto()
    PLACE = auto()


class ColliderMisfit(NamedTuple):
    mismatch: Mismatch
    colliding: Box
    drawn: Box


@per_prim
def collider_misfit(body: Prim) -> ColliderMisfit | None:
    """Return how a body's colliders differ from what is drawn of it, if they do so grossly."""
    colliders, visuals = shapes_of(body)
    if not colliders or not visuals:
        return None
    colliding, drawn = box_of(body, colliders), box_of(body, visuals)
    if not colliding or not drawn:
        return None
    if colliding.diagonal * MOST_SMALLER < drawn.diagonal:
        return ColliderMisfit(Mismatch.SIZE, colliding, drawn)
    if not _stand_for_visuals(colliders, visuals):
        return None
    if colliding.diagonal > drawn.diagonal * _MOST_LARGER:
        return ColliderMisfit(Mismatch.SIZE, colliding, drawn)
    return ColliderMisfit(Mismatch.PLACE, colliding, drawn) if _is_displaced(colliding, drawn) else None


def _is_displaced(colliding: Box, drawn: Box) -> bool:
    """Whether the boxes lie apart. The more alike they are, the less they may differ in place."""
    size_difference = math.dist(sorted(colliding.size), sorted(drawn.size)) / drawn.diagonal
    if size_difference < _SAME_SIZE:
        return drawn.overhang(colliding) > _MOST_SHIFTED * drawn.diagonal
    if size_difference < _LIKE_SIZE:
        return drawn.overhang(colliding) > _MOST_DISPLACED * drawn.diagonal
    return drawn.distance(colliding) > _MOST_DISPLACED * drawn.diagonal


def _stand_for_visuals(colliders: list[Prim], visuals: list[Prim]) -> bool:
    """Whether the colliders are meant to have the shape of the visuals.

    A drawn collider may just be another part of the body, unless it is the same mesh as a visual.
    """
    if not any(map(is_drawn, colliders)):
        return True
    colliding = set(map(_faces_of, colliders)) - {None}
    return all(_faces_of(visual) in colliding for visual in visuals)


def _faces_of(shape: Prim) -> bytes | None:
    """Return the corners of a mesh's faces. Those of a box say nothing, since all boxes have the same."""
    corners = shape.array(INDICES) if shape.type == "Mesh" else None
    return corners.tobytes() if corners is not None and len(corners) > _BOX_CORNERS else None


def mass_box(body: Prim) -> Box | None:
    """Return the box that holds a moving body's mass, or None if its shapes are no guide to that."""
    body.scene.doubt_lengths()
    if not is_dynamic(body) or immobile_bodies.at(body) or doubt_about(body) or collider_misfit(body):
        return None
    box = whole_box(body)
    is_marker = box is not None and box.diagonal < _MARKER_METERS and 0 < written_mass(body) < _MARKER_KILOGRAMS
    return None if is_marker else box


def inertia_matters(body: Prim) -> bool:
    """Whether a body's inertia bears on any motion. That of a fixed base, or of a dummy link, does not."""
    if not body.live or not body.has(BODY):
        return True
    if immobile_bodies.at(body):
        return False
    is_light = 0 < written_mass(body) <= max(_DUMMY_KILOGRAMS, _DUMMY_SHARE * written_mass_of_robot(body))
    return not (is_light and (is_welded(body) or not shapes_of(body).colliders))


def robot_has_no_collider(member: Prim, has_ground: bool) -> bool:
    """Whether a body is one of several links of which none collides, although they are drawn or there is a ground."""
    first_body = first_body_of(member)
    return first_body is not None and _has_no_collider(first_body, has_ground)


@per_prim
def _has_no_collider(first_body: Prim, has_ground: bool) -> bool:
    mechanism = mechanisms.at(first_body)
    if mechanism is None or len(mechanism.bodies) < 2 or doubt_about(first_body):
        return False
    parts = [part for body in mechanism.bodies for part in parts_of(body)]
    if any(part.doubt or may_collide(part) for part in parts) or any(map(is_deformable, mechanism.bodies)):
        return False
    return any(shapes_of(body).visuals for body in mechanism.bodies) or has_ground


def has_absurd_link(member: Prim) -> bool:
    """Whether the mechanism of a body or joint has a link from whose mass no load can be computed that counts."""
    first_body = first_body_of(member)
    return first_body is not None and _has_absurd_link(first_body)


@per_prim
def _has_absurd_link(first_body: Prim) -> bool:
    mechanism = mechanisms.at(first_body)
    return mechanism is not None and any(map(_has_absurd_mass, mechanism.bodies))


@per_prim
def _has_absurd_mass(body: Prim) -> bool:
    """Whether a body's inertia or centre of mass is far beyond its size."""
    box = mass_box(body)
    if box is None:
        return False
    mass, center, inertia = body_part(body, target_of(body.scene).engine).mass
    reach = _ABSURD_DIAGONALS * box.diagonal
    return math.dist(center, box.center) > reach or max(inertia[axis][axis] for axis in range(3)) > mass * reach**2


def written_mass(body: Prim) -> float:
    """Return the mass in kilograms that the body itself authors, or 0."""
    mass = authored_amount(body, MASS) if body.has(MASS_API) else None
    return (mass or 0.0) * body.scene.kilograms_per_unit


def written_mass_of_robot(body: Prim) -> float:
    """Return the sum of the masses that the links of a body's mechanism author, or 0 unless most of them author one."""
    first_body = first_body_of(body)
    return _written_total(first_body) if first_body else 0.0


@per_prim
def _written_total(first_body: Prim) -> float:
    mechanism = mechanisms.at(first_body)
    masses = [written_mass(body) for body in mechanism.bodies] if mechanism else []
    return sum(masses) if len(masses) > 1 and 2 * masses.count(0.0) < len(masses) else 0.0


def box_density(mass: float, box: Box) -> float:
    """Return the density of a mass that fills a box. The real body is at least as dense."""
    return mass / math.prod(max(edge, _THINNEST * box.diagonal) for edge in box.size)
