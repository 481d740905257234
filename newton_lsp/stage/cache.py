"""Keeps what is derived from a scene, and drops what an edit may have changed.

There are two caches. A result that was derived from one prim alone stays with that prim's record, until the prim is
edited. Any other result stays with the assembly, until one of its prims is edited. Each assembly also knows which other
assemblies have read from it, as every robot reads the physics scene, and an edit makes those start afresh.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from newton_lsp.stage.doubt import Doubt
from newton_lsp.stage.types import Prim


class CachedResult(NamedTuple):
    value: Any
    """It is the exception if the function raised one, so that a failing function does not run again for each prim."""
    doubt: Doubt
    is_local: bool
    """Whether it read no other prim of the assembly."""


class Assembly:
    """Prims that are simulated together, such as a robot with its shapes and actuators. Any other prim is alone."""

    __slots__ = ("prims", "readers", "results")

    def __init__(self, prims: tuple[Prim, ...] = ()) -> None:
        self.prims = prims
        """Its prims, in the order of the stage."""
        self.results: dict[Hashable, CachedResult] = {}
        self.readers: set[Assembly] = set()
        """The other assemblies that have read from it."""

    def having(self, *schemas: str) -> list[Prim]:
        """List its live prims that have one of these types or APIs."""
        return [prim for prim in self.prims if prim.live and not prim.kind.schemas.isdisjoint(schemas)]


class SceneValue(Assembly):
    """The home of one result about the whole scene. It has no prims, but reads and is read like any assembly."""

    __slots__ = ("compute", "result")

    def __init__(self, compute: Callable[[], object]) -> None:
        super().__init__()
        self.compute = compute
        self.result: CachedResult | None = None


@dataclass(slots=True)
class Outdated:
    """What edits have dropped from the caches."""

    prims: set[Prim] = field(default_factory=set)
    """Nothing that was derived for these holds any more."""
    assemblies: set[Assembly] = field(default_factory=set)
    """For the other prims of these, only the local results still hold."""
    readers: set[Prim] = field(default_factory=set)
    """The prims that are outdated because something outside their assembly has changed."""


class Cache:
    """Runs the functions of one scene, and notes what the running one reads."""

    def __init__(self) -> None:
        self.subject: Prim | None = None
        """The prim that the running function is about."""
        self.home: Assembly | None = None
        """The subject's assembly. It is None while no function runs."""
        self.is_local = True
        self.doubt = Doubt.NONE
        self.scene_values: dict[Hashable, SceneValue] = {}
        self.list_readers: defaultdict[tuple[str, ...], set[Assembly]] = defaultdict(set)
        """The assemblies that have listed the scene's prims of some schemas. The empty key stands for any prim."""
        self.child_readers: defaultdict[Prim, set[Assembly]] = defaultdict(set)
        """The assemblies that have listed a prim's children, or have looked in vain for a prim below it."""

    def run(self, subject: Prim | None, home: Assembly, function: Callable[..., Any], *arguments: Any) -> CachedResult:
        outer = self.subject, self.home, self.is_local, self.doubt
        self.subject, self.home, self.is_local, self.doubt = subject, home, True, Doubt.NONE
        try:
            value = function(*arguments)
        except Exception as error:
            value = error
        result = CachedResult(value, self.doubt, self.is_local)
        self.subject, self.home, self.is_local, self.doubt = outer
        return result

    def note(self, assembly: Assembly) -> None:
        """Note that the running function reads more than its subject, from this assembly."""
        if assembly is self.home:
            self.is_local = False
        elif self.home:
            assembly.readers.add(self.home)

    def note_children(self, parent: Prim) -> None:
        if self.home:
            self.child_readers[parent].add(self.home)
            if parent.assembly is self.home:
                self.is_local = False

    def note_list(self, schemas: tuple[str, ...] = ()) -> None:
        if self.home:
            self.list_readers[schemas].add(self.home)

    def result_of(self, scene_value: SceneValue) -> CachedResult:
        if scene_value.result is None:
            scene_value.result = self.run(None, scene_value, scene_value.compute)
        return scene_value.result


class Invalidation:
    """Follows one edit through the caches."""

    def __init__(self, cache: Cache) -> None:
        self.outdated = Outdated()
        self.unformed: set[Assembly] = set()
        """The dropped assemblies that have not been formed anew since."""
        self._cache = cache
        self._old_values: dict[SceneValue, CachedResult] = {}

    def drop_prims(self, prims: Iterable[Prim]) -> None:
        """Drop the results of these prims, those of their assemblies, and all that was derived from those."""
        prims = list(prims)
        self._drop_local_results(prims)
        self.drop_assemblies({prim.assembly for prim in prims})

    def drop_assemblies(self, assemblies: Iterable[Assembly]) -> None:
        pending = list(assemblies)
        for assembly in pending:
            self.outdated.assemblies.add(assembly)
            self.unformed.add(assembly)
            assembly.results.clear()
            readers, assembly.readers = assembly.readers, set()
            pending += self._start_afresh(readers)

    def drop_readers(self, readers: set[Assembly]) -> None:
        self.drop_assemblies(self._start_afresh(readers))

    def drop_child_readers(self, parent: Prim) -> None:
        """Drop what depends on which children a prim has. Most readers of the stage's top prim want only its values."""
        readers = self._cache.child_readers.pop(parent, set())
        self._drop_local_results([parent])
        self.drop_assemblies(readers & {parent.assembly})
        self.drop_readers(readers - {parent.assembly})

    def renew_scene_values(self) -> None:
        """Compute the dropped results about the scene again. Only one that differs drops its readers' results."""
        while self._old_values:
            scene_value, old = self._old_values.popitem()
            if self._cache.result_of(scene_value).value != old.value:
                readers, scene_value.readers = scene_value.readers, set()
                self.drop_readers(readers)

    def _start_afresh(self, readers: set[Assembly]) -> set[Assembly]:
        """Drop the local results of the readers' prims, and return the assemblies that those prims are in now."""
        for reader in readers:
            if isinstance(reader, SceneValue) and reader.result:
                self._old_values.setdefault(reader, reader.result)
                reader.result = None
        self.outdated.readers.update(prim for reader in readers for prim in reader.prims)
        prims = [prim for reader in readers for prim in reader.prims if not prim.is_removed]
        self._drop_local_results(prims)
        return {prim.assembly for prim in prims}

    def _drop_local_results(self, prims: list[Prim]) -> None:
        self.outdated.prims.update(prims)
        for prim in prims:
            prim.results = None
