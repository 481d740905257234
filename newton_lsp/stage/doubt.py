"""Why a value may not be the one that its author meant."""

from enum import Flag, auto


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
    LOST_LINK = auto()
    """A link of its mechanism is no rigid body."""
