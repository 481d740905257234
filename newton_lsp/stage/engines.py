"""Which engines an asset is meant for."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from newton_lsp.catalog.entries import Engine, Schema
from newton_lsp.stage.derived import Derived

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim
    from newton_lsp.stage.scene import Scene


@Derived
def target_engines(scene: Scene) -> frozenset[Engine]:
    """The `target` setting; for "auto", the engines of the physics scene's APIs, else of all schemas in use."""
    if scene.options.target == "both":
        return frozenset(Engine)
    if scene.options.target != "auto":
        return frozenset([Engine(scene.options.target)])
    return _engines_of(scene, scene.prims("PhysicsScene")) or _engines_of(scene, scene.prims())


@Derived
def has_physics(scene: Scene) -> bool:
    return any(schema.physics for schema in _schemas_of(scene, scene.prims()))


def _engines_of(scene: Scene, prims: Iterable[Prim]) -> frozenset[Engine]:
    return frozenset(schema.engine for schema in _schemas_of(scene, prims) if schema.engine)


def _schemas_of(scene: Scene, prims: Iterable[Prim]) -> list[Schema]:
    names = {name for kind in {prim.kind for prim in prims} for name in kind.schemas}
    return [scene.catalog.schemas[name] for name in names if name in scene.catalog.schemas]
