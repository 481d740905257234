"""Which engines an asset is meant for."""

from collections.abc import Iterable

from newton_lsp.catalog.entries import Engine, Schema
from newton_lsp.stage.derived import Derived
from newton_lsp.stage.types import Prim, Scene


@Derived
def target_engines(scene: Scene) -> frozenset[Engine]:
    """Return the engines of the `target` setting; for "auto", of the physics scene's APIs, else of all schemas used."""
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
