"""Reads the target of a scene from the settings, the physics scene and the schemas in use."""

import math
from collections.abc import Iterable

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Kind, Schema
from newton_lsp.physics.target.data import SceneSettings, Target, TimeStep, choose_resolvers, choose_target
from newton_lsp.stage.derived import per_scene
from newton_lsp.stage.types import Prim, Scene

PHYSICS_SCENE = "PhysicsScene"
_INTEGRATOR = "mjc:option:integrator"
_IN_SECONDS = "mjc:option:timestep"
"""The other attributes that state the time step give steps per second."""
_PHYSX_RATES = ("physxScene:timeStepsPerSecond", "newton:timeStepsPerSecond")


@per_scene
def target_of(scene: Scene) -> Target:
    kinds, first = [prim.kind for prim in scene.prims(PHYSICS_SCENE)], physics_scene(scene)
    named = _engines_of(scene, kinds)
    is_config = scene.graph.config is not None
    newton_rates = Engine.NEWTON.imports["step rate"].in_order(choose_resolvers(scene.options, is_config))
    settings = SceneSettings(
        scene_engines=named,
        used_engines=frozenset() if named else _engines_of(scene, scene.all_kinds()),
        scene_apis=frozenset(api for kind in kinds for api in (*kind.applied, *kind.schemas)),
        newton_step=_time_step(first, newton_rates) if first else None,
        physx_step=_time_step(first, _PHYSX_RATES) if first else None,
        integrator=first.token(_INTEGRATOR) or "" if first and first.authored(_INTEGRATOR) else None,
        is_config=is_config,
    )
    return choose_target(scene.options, settings)


def physics_scene(scene: Scene) -> Prim | None:
    """Return the PhysicsScene prim that engines read, which is the first."""
    return next(iter(scene.prims(PHYSICS_SCENE)), None)


@per_scene
def has_physics(scene: Scene) -> bool:
    return any(schema.physics for schema in _schemas_of(scene, scene.all_kinds()))


def _time_step(settings: Prim, names: Iterable[str]) -> TimeStep | None:
    """Return the step that the first of these attributes with a valid value gives."""
    for name in filter(settings.authored, names):
        value = settings.number(name) or 0
        if 0 < value < math.inf:
            # Newton's importer rounds a step in seconds down to a whole number of steps per second.
            return TimeStep(1 / (max(int(min(1 / value, 1e12)), 1) if name == _IN_SECONDS else value), name)
    return None


def _engines_of(scene: Scene, kinds: Iterable[Kind]) -> frozenset[Engine]:
    return frozenset(schema.engine for schema in _schemas_of(scene, kinds) if schema.engine)


def _schemas_of(scene: Scene, kinds: Iterable[Kind]) -> list[Schema]:
    names = {name for kind in kinds for name in kind.schemas}
    return [scene.catalog.schemas[name] for name in names if name in scene.catalog.schemas]
