"""What is asked of a tuning, and what comes of it, as plain data in SI units and radians."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from newton_lsp.base.findings import Remedy


class Adjustment(NamedTuple):
    """What the trials have shown that one joint needs beyond its computed gains."""

    stiffness: int = 0
    """How many times the stiffness is trebled. Each one below 0 takes a third of it."""
    damping: int = 0
    """How many times the damping is doubled."""
    armature: int = 0
    """How many times it has been found to need more armature."""

    def after(self, remedy: Remedy) -> "Adjustment":
        """Take one more step, unless it would leave the range in which a joint is of use."""
        match remedy:
            case Remedy.STIFFER:
                return self._replace(stiffness=min(self.stiffness + 1, 5))
            case Remedy.SOFTER:
                return self._replace(stiffness=max(self.stiffness - 1, -2))
            case Remedy.MORE_DAMPING:
                return self._replace(damping=min(self.damping + 1, 3))
        return self._replace(armature=min(self.armature + 1, 3))


@dataclass(frozen=True)
class Wishes:
    frequency: float | None = None
    """With this or the next, sound gains are replaced too."""
    damping_ratio: float | None = None
    adjustments: Mapping[str, Adjustment] = field(default_factory=dict)
    """These are by the path of a joint."""


class Response(NamedTuple):
    """A joint's gains, and how it answers a small step of its target. Each figure is the worst over its range."""

    stiffness: float
    damping: float
    armature: float
    frequency: float | None
    overshoot: float | None
    """It is a share of the step. It is None, like the next, for a joint that diverges or has no stiffness."""
    settling_time: float | None
    """After this it stays within 5% of the step. It is inf if it does not."""
    sag: float | None
    shakes: bool
    """Whether it diverges, or shakes between its force limits."""


class JointTuning(NamedTuple):
    prim: str
    axis: str
    turns: bool
    before: Response
    after: Response
    follower_armatures: Mapping[str, float]
    """The new armature of each follower that gets one."""
    moved: frozenset[str]
    """The joint, its followers, and the tendons that its motors pull."""
    load: float
    """The greatest effort that gravity asks of it."""
    max_force: float

    @property
    def is_changed(self) -> bool:
        return self.before[:3] != self.after[:3] or bool(self.follower_armatures)
