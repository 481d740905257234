"""Which engines an asset is meant for."""

from collections.abc import Iterable

from newton_lsp.catalog.engines import Behaviour, Engine
from newton_lsp.catalog.entries import Kind, Schema
from newton_lsp.stage.derived import per_scene
from newton_lsp.stage.types import Scene


def engine_that(scene: Scene, behaviour: Behaviour) -> Engine | None:
    """Return the first target engine that has the behaviour, or None if no target has it."""
    return min((engine for engine in target_engines(scene) if engine.does(behaviour)), default=None)


def label_of_engine_that(scene: Scene, behaviour: Behaviour) -> str:
    """Name an engine that has the behaviour, for a message that holds without a target too. A target comes first."""
    return (engine_that(scene, behaviour) or next(engine for engine in Engine if engine.does(behaviour))).label


def allowed_engines(scene: Scene) -> frozenset[Engine]:
    """Return the engines that the `target` setting does not rule out: the one that it names, or else all."""
    return frozenset(engine for engine in Engine if scene.options.target in (engine, "auto", "both"))


def main_engine(scene: Scene) -> Engine:
    """Return the engine whose reading of the asset counts where only one can: the first target, else the first."""
    return min(target_engines(scene) or allowed_engines(scene))


@per_scene
def target_engines(scene: Scene) -> frozenset[Engine]:
    """Return the engines of the `target` setting; for "auto", of the physics scene's APIs, else of all schemas used.

    To name one of Newton's solvers is to say that the asset runs in Newton, so "auto" then includes it.
    """
    if scene.options.target != "auto":
        return allowed_engines(scene)
    of_settings = [prim.kind for prim in scene.prims("PhysicsScene")]
    engines = _engines_of(scene, of_settings) or _engines_of(scene, scene.all_kinds())
    return engines if scene.options.solver == "auto" else engines | {Engine.NEWTON}


@per_scene
def has_physics(scene: Scene) -> bool:
    return any(schema.physics for schema in _schemas_of(scene, scene.all_kinds()))


def _engines_of(scene: Scene, kinds: Iterable[Kind]) -> frozenset[Engine]:
    return frozenset(schema.engine for schema in _schemas_of(scene, kinds) if schema.engine)


def _schemas_of(scene: Scene, kinds: Iterable[Kind]) -> list[Schema]:
    names = {name for kind in kinds for name in kind.schemas}
    return [scene.catalog.schemas[name] for name in names if name in scene.catalog.schemas]
