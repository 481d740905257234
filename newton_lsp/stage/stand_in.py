"""A stand-in for a prim, which tells only what the prim itself authors, and records which values a rule asks for.

A rule that passes on the stand-in passes on every prim of the same outline that has the same values for those names.
Any other question, such as for a parent, a path or a table of the scene, raises `LooksFurther`.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NoReturn, cast

from newton_lsp.stage.opinions import Opinion
from newton_lsp.stage.scene import Prim, Scene
from newton_lsp.stage.tracking import Computation, Memo
from newton_lsp.syntax.address import Part

STAND_INS = "/*"
"""This stands for all stand-ins wherever a reader is recorded. No prim can have such a path."""


class LooksFurther(BaseException):
    """The rule asks for something in which prims of one outline can differ. No rule may catch this."""


def outline_of(prim: Prim) -> Hashable:
    """Return all that a stand-in tells of the prim, apart from its values."""
    forms = [(each.name, each.type, each.fields) for opinions in prim.opinions.values() for each in opinions]
    return prim.kind, prim.live, prim.resolved, prim.complete, *forms


def values_of(prim: Prim) -> list[tuple[str, object]]:
    """List the values that a stand-in tells. Prims of one outline have the same names in the same order."""
    return [(each.name, each.value) for opinions in prim.opinions.values() for each in opinions if each.is_simple]


class _Closed:
    """It refuses every attribute that a subclass does not give it."""

    __slots__ = ()

    def __getattr__(self, name: str) -> NoReturn:
        raise LooksFurther


class StandIn(_Closed, Prim):
    __slots__ = ("_prim", "_shown", "asked")

    def __init__(self, prim: Prim) -> None:
        self.kind, self.live, self.resolved, self.complete = prim.kind, prim.live, prim.resolved, prim.complete
        self.blanked = None
        self.scene = cast(Scene, _SceneStandIn(prim.scene))
        self.asked: set[str] = set()
        """The properties whose values were read."""
        self._prim = prim
        self._shown = {
            name: [cast(Opinion, _OpinionStandIn(each, self.asked)) for each in opinions]
            for name, opinions in prim.opinions.items()
        }

    def __hash__(self) -> NoReturn:
        raise LooksFurther

    def __eq__(self, other: object) -> NoReturn:
        raise LooksFurther

    @property
    def opinions(self) -> Mapping[str, Sequence[Opinion]]:
        return self._shown

    def opinion(self, name: str) -> Opinion | None:
        opinions = self._shown.get(name)
        return next((each for each in opinions if each.has_value), opinions[0]) if opinions else None

    def authored(self, name: str) -> bool:
        self._ask(name)
        return self._prim.authored(name)

    def get(self, name: str) -> Any:
        self._ask(name)
        return self._prim.get(name)

    def targets(self, name: str) -> list[str]:
        if name in self._shown:
            raise LooksFurther
        return []

    def _ask(self, name: str) -> None:
        if not all(each.is_simple for each in self._prim.opinions.get(name, ())):
            raise LooksFurther
        self.asked.add(name)


class _OpinionStandIn(_Closed):
    def __init__(self, opinion: Opinion, asked: set[str]) -> None:
        self.name, self.type, self.is_relationship = opinion.name, opinion.type, opinion.is_relationship
        self.has_value, self.is_only_animated = opinion.has_value, opinion.is_only_animated
        self._opinion, self._asked = opinion, asked

    @property
    def value(self) -> Any:
        if not self._opinion.is_simple:
            raise LooksFurther
        self._asked.add(self.name)
        return self._opinion.value

    def values(self) -> Iterator[tuple[Part, float | None, Any]]:
        if self.value is not None:
            yield Part.VALUE, None, self.value


class _SceneStandIn(_Closed):
    def __init__(self, scene: Scene) -> None:
        self.catalog, self.options, self.partial = scene.catalog, scene.options, scene.partial
        self.meters_per_unit, self.kilograms_per_unit = scene.meters_per_unit, scene.kilograms_per_unit
        self.tracker = _TrackerStandIn(scene)


class _TrackerStandIn(_Closed):
    """It gives the derived values that can hold no prim, such as the target engines."""

    reading_for = STAND_INS

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    def memo(self, derived: Computation, _: object) -> Memo:
        memo = self._scene.tracker.memo(derived, self._scene)
        is_names = isinstance(memo.value, frozenset) and all(isinstance(each, str) for each in memo.value)
        if not is_names and not isinstance(memo.value, bool):
            raise LooksFurther
        return memo
