"""Why a value may not be the one that its author meant."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Flag, auto

from newton_lsp.stage.protocol import SpecKey


class Doubt(Flag):
    """The faults that a value rests on. Each has a finding of its own, so its consequences are not reported."""

    NONE = 0
    SYNTAX = auto()
    """A statement that may give it is broken."""
    SPELLING = auto()
    """The name of a property, a type or an API is misspelt."""
    COMPOSITION = auto()
    """A layer or a prim that it needs is not on the stage."""
    UNSUPPORTED = auto()
    """It rests on a type of prim that no target engine takes."""
    UNIT = auto()
    """It rests on lengths, and the stage does not state their unit."""
    CONFIG = auto()
    """A config gives it by code that cannot be evaluated, or in a way that Isaac Lab refuses."""
    LOST_LINK = auto()
    """A link of its mechanism is no rigid body."""


@dataclass(slots=True)
class BlankedSpecs:
    """The broken statements that were kept from OpenUSD. Rules say nothing about what is absent there."""

    headers: set[SpecKey] = field(default_factory=set)
    properties: dict[SpecKey, frozenset[str]] = field(default_factory=dict)

    def properties_of(self, specs: Iterable[SpecKey]) -> list[str]:
        """List the properties whose statements are broken in these specs."""
        return [name for key in specs for name in self.properties.get(key, ())] if self.properties else []

    def doubt_about(self, specs: Sequence[SpecKey]) -> Doubt:
        return Doubt.SYNTAX if self.properties_of(specs) or not self.headers.isdisjoint(specs) else Doubt.NONE
