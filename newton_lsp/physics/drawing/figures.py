"""Gathers the figures of one prim. They are kept until an edit reaches something that they were made from."""

import math
from typing import NamedTuple

import msgspec

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.bodies.shapes import SHAPE_TYPES
from newton_lsp.physics.deformable.attachments import ATTACHMENT
from newton_lsp.physics.deformable.families import FAMILIES
from newton_lsp.physics.drawing.data import DrawnShape, Figure
from newton_lsp.physics.drawing.deformables import attachment_figure, deformable_figure
from newton_lsp.physics.drawing.meshes import Meshes
from newton_lsp.physics.drawing.rigid import body_figure, joint_figure
from newton_lsp.physics.drawing.shapes import collider_shape, visual_shape
from newton_lsp.physics.mechanisms.mechanism import BODY, JOINT
from newton_lsp.physics.robot.build import build_robot
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.types import Prim

DRAWN = (BODY, JOINT, ATTACHMENT, *SHAPE_TYPES, *(family.type for family in FAMILIES))
"""A prim with none of these schemas has no figure."""


class PrimDrawing(NamedTuple):
    figures: tuple[Figure, ...]
    meshes: Meshes
    """The meshes that the figures name."""


@per_prim
def drawing_of(prim: Prim, engine: Engine) -> PrimDrawing:
    """Return the prim's figures, without those that hold a number that is not finite."""
    meshes: Meshes = {}
    robot = build_robot(prim.scene, engine, [prim.path])
    colliders = [collider_shape(prim, item, robot, meshes) for item in robot.colliders]
    figures: list[Figure | None] = [
        *map(body_figure, robot.bodies),
        *colliders,
        *(joint_figure(prim, item, engine) for item in robot.joints),
        *(deformable_figure(prim, item, robot, meshes) for item in robot.deformables),
    ]
    if prim.has(ATTACHMENT):
        figures.append(attachment_figure(prim))
    if not robot.deformables and not any(map(_is_as_authored, colliders)):
        figures.append(visual_shape(prim, meshes))
    return PrimDrawing(tuple(each for each in figures if each and _is_finite(msgspec.to_builtins(each))), meshes)


def _is_as_authored(collider: DrawnShape | None) -> bool:
    """Return whether a collider is drawn with its prim's own shape, so that a visual would only repeat it."""
    return collider is not None and collider.approximation not in ("convexHull", "boundingCube", "boundingSphere")


def _is_finite(data: object) -> bool:
    if isinstance(data, dict):
        return all(map(_is_finite, data.values()))
    if isinstance(data, list | tuple):
        return all(map(_is_finite, data))
    return not isinstance(data, float) or math.isfinite(data)
