"""Decorators that cache a function of one prim, of one assembly or of the whole scene. See `stage.cache`."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from newton_lsp.stage.cache import Assembly, CachedResult, SceneValue
from newton_lsp.stage.doubt import Doubt
from newton_lsp.stage.types import Prim, Scene

P = ParamSpec("P")
T = TypeVar("T")


def per_prim(compute: Callable[Concatenate[Prim, P], T]) -> Callable[Concatenate[Prim, P], T]:
    """Cache a function of a prim and of hashable positional arguments. Its caller takes on the result's doubt."""

    @functools.wraps(compute)
    def cached(prim: Prim, /, *arguments: Any) -> Any:
        cache, assembly = prim.scene.cache, prim.assembly
        key = (compute, prim, *arguments)
        result = (prim.results and prim.results.get(key)) or assembly.results.get(key)
        if not result:
            result = cache.run(prim, assembly, compute, prim, *arguments)
            if not result.is_local:
                assembly.results[key] = result
            elif prim.results:
                prim.results[key] = result
            else:
                prim.results = {key: result}
        if prim is not cache.subject or not result.is_local:
            cache.note(assembly)
        if result.doubt is not Doubt.NONE:
            cache.doubt |= result.doubt
        return _value_of(result)

    return cast("Callable[Concatenate[Prim, P], T]", cached)


class Table(Generic[T]):
    """Decorates a function that gives a value for some prims of an assembly.

    A doubt about one prim does not pass to the readers of the whole table, so the function puts it in the rows.
    """

    def __init__(self, compute: Callable[[Assembly], Mapping[Prim, T]]) -> None:
        self.compute = compute

    def at(self, prim: Prim) -> T | None:
        return self.of(prim.assembly).get(prim)

    def of(self, assembly: Assembly) -> Mapping[Prim, T]:
        first = assembly.prims[0]
        cache, result = first.scene.cache, assembly.results.get(self)
        if not result:
            result = assembly.results[self] = cache.run(first, assembly, self.compute, assembly)
        cache.note(assembly)
        return cast("Mapping[Prim, T]", _value_of(result))

    def of_scene(self, scene: Scene) -> dict[Prim, T]:
        """Return the rows of all assemblies, in the order of the stage."""
        return {prim: row for prim in scene.prims() if (row := self.at(prim)) is not None}


def per_scene(compute: Callable[[Scene], T]) -> Callable[[Scene], T]:
    """Cache a function of the whole scene. Its results must compare with `==`, since a change is felt everywhere."""

    @functools.wraps(compute)
    def cached(scene: Scene) -> T:
        cache = scene.cache
        scene_value = cache.scene_values.get(compute)
        if scene_value is None:
            scene_value = cache.scene_values[compute] = SceneValue(lambda: compute(scene))
        cache.note(scene_value)
        return cast(T, _value_of(scene_value.result or cache.result_of(scene_value)))

    return cached


def _value_of(result: CachedResult) -> Any:
    if isinstance(result.value, Exception):
        raise result.value
    return result.value
