"""What a comparison of the two engines gives back. It is plain data, and needs no engine, OpenUSD or numpy."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from newton_lsp.base.findings import Finding, Site
from newton_lsp.model.trials.results import DofName
from newton_lsp.physics.attributes.parameters import Parameter
from newton_lsp.physics.dynamics.figures import figure


class Disagreement(NamedTuple):
    """A parameter that the engines read differently."""

    prim: str
    quantity: str
    """See `physics.robot.compare.Key`."""
    newton: Parameter[object] | None
    """None, as for `physx`, where the engine does not act on it."""
    physx: Parameter[object] | None
    site: Site

    @property
    def words(self) -> str:
        return f"{self.quantity} is {_shown(self.newton)} in Newton and {_shown(self.physx)} in PhysX"


class Parting(NamedTuple):
    """A degree of freedom that moves differently in the two engines."""

    dof: DofName
    seen: str
    """Where it is in each engine when they are furthest apart."""
    cause: str
    site: Site
    """The line that explains it, or the joint if none does."""


@dataclass(frozen=True, slots=True)
class EngineComparison:
    solver: str | None = None
    """Newton's solver. None, like `time_step`, if the asset could not be opened."""
    time_step: float | None = None
    disagreements: tuple[Disagreement, ...] = ()
    compared: int = 0
    """The number of degrees of freedom whose motion was compared."""
    partings: tuple[Parting, ...] = ()
    skipped: str | None = None
    """Why no motion was compared, unless a finding says so."""
    findings: tuple[Finding, ...] = ()
    """An engine's refusal, divergence, crash or hang."""
    tainted: bool = False
    """Native code may have damaged the worker's memory, so the next request needs a fresh one."""


def _shown(parameter: Parameter[object] | None) -> str:
    if parameter is None or parameter.value is None:
        return "not used"
    if parameter.value == math.inf:
        return "unlimited"
    return f"{_plain(parameter.value)} {parameter.unit}".strip()


def _plain(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_plain, value))})"
    if isinstance(value, bool):
        return str(value).lower()
    return figure(value + 0.0) if isinstance(value, float) else str(value)
