"""What the trials give back. It is plain data, and needs no engine, OpenUSD or numpy."""

import math
from array import array
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, NamedTuple, TypeAlias

from newton_lsp.base.findings import Finding
from newton_lsp.physics.dynamics.figures import milliseconds

REFUSED = "TRIAL.001"
DIVERGED = "TRIAL.002"
SOLVER_DIED = "TRIAL.003"
NOT_HELD = "TRIAL.004"
JITTER = "TRIAL.005"
NOT_REACHED = "TRIAL.006"
NOT_FOLLOWED = "TRIAL.007"
BLOCKED = "TRIAL.008"
STARTS_INSIDE = "TRIAL.009"
NO_REST = "TRIAL.010"
DEFORMED = "TRIAL.011"
NEEDS_RESOLVER = "TRIAL.012"
OVERFLOW = "TRIAL.013"
NO_GRASP = "TRIAL.014"
GIVES_WAY = "TRIAL.015"
DOES_NOT_DRIVE = "TRIAL.016"
DOES_NOT_OPEN = "TRIAL.017"
STRAINED = "TRIAL.018"

BLOCK = "block"
"""This stands for the block that Grasp adds, where a body's path is expected."""


class Trial(StrEnum):
    LOAD = "load"
    HOLD = "hold"
    TRACK = "track"
    TRAVEL = "travel"
    DROP = "drop"
    SETTLE = "settle"
    GRASP = "grasp"
    STAND = "stand"
    DRIVE = "drive"
    OPEN = "open"
    STRAIN = "strain"


class TrialOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


class DofName(NamedTuple):
    """Names one degree of freedom in any engine."""

    joint: str
    """The path of the joint's prim."""
    axis: str
    """See `physics.joints.dofs.Dof.name`."""


class Ground(NamedTuple):
    """A plane that a trial adds: the points whose dot product with `normal` is `height`, in metres."""

    normal: tuple[float, float, float]
    height: float


Values: TypeAlias = Mapping[str, float | Mapping[str, float] | None]
"""Numbers by name, in SI units and radians. A table has one for each joint, and None was not measured."""


class Measurement(NamedTuple):
    """What a trial measured on one gripper, robot or joint."""

    prim: str
    values: Values
    headline: str = ""
    """A few words for a code lens, such as "holds 2.1 kg"."""
    robot: str | None = None
    """The prim that has that lens."""


class Needs(NamedTuple):
    """How much of MuJoCo's buffers a step fills."""

    contacts: int
    constraint_rows: int


class Conditions(NamedTuple):
    """How Newton was set up for the trials, besides its solver and its time step."""

    newton: str
    """The version that is installed."""
    integrator: str | None
    """It is None for a solver that offers no choice."""
    resolvers: tuple[str, ...]
    assumed: tuple[str, ...]
    """The settings whose values neither the user nor the asset gave."""


@dataclass(frozen=True, slots=True)
class Motion:
    """The frames of one run, in the stage's world space, metres and radians. Each array holds frame after frame."""

    times: tuple[float, ...]
    bodies: tuple[str, ...]
    poses: "array[float]"
    """Seven numbers for each body: its position, and its quaternion with the real part first."""
    dofs: tuple[DofName, ...]
    positions: "array[float]"
    targets: "array[float]"
    """NaN for a degree of freedom that has no target of its own."""
    particle_counts: tuple[tuple[str, int], ...]
    """Each cloth and soft body with the number of its particles, in the order of `particles`."""
    particles: "array[float]"
    ground: Ground | None = None
    failure_time: float | None = None
    block: float | None = None
    """The side of the cube that is `BLOCK` among the bodies."""

    def to_json(self) -> dict[str, Any]:
        frames = len(self.times)
        return {
            "times": list(self.times),
            "failure_time": self.failure_time,
            "ground": self.ground._asdict() if self.ground else None,
            "block": self.block,
            "bodies": list(self.bodies),
            "poses": _rows(self.poses, frames),
            "joints": [{"prim": dof.joint, "axis": dof.axis} for dof in self.dofs],
            "positions": _rows(self.positions, frames),
            "targets": _rows(self.targets, frames),
            "deformables": [{"prim": prim, "particles": number} for prim, number in self.particle_counts],
            "particles": _rows(self.particles, frames),
        }


@dataclass(frozen=True, slots=True)
class TrialResult:
    trial: Trial
    outcome: TrialOutcome
    detail: str
    """What was seen, or why the trial was skipped."""
    findings: tuple[Finding, ...] = ()
    motion: Motion | None = None
    measurements: tuple[Measurement, ...] = ()
    fits: bool = True
    """Whether the asset has what the trial is about. One that does not fit is skipped, and leaves nothing untested."""
    untested: tuple[str, ...] = ()
    """The parts that a trial which ran has left out, each with the reason."""

    def to_json(self) -> dict[str, Any]:
        return {
            "name": self.trial,
            "outcome": self.outcome,
            "detail": self.detail,
            "has_motion": self.motion is not None,
            "fits": self.fits,
            "measurements": [{"prim": each.prim, **_finite(each.values)} for each in self.measurements],
            "untested": list(self.untested),
        }


@dataclass(frozen=True, slots=True)
class TrialReport:
    """The results of all trials, in their order."""

    engine: str
    solver: str | None = None
    """None, like `time_step`, if the asset could not be opened."""
    time_step: float | None = None
    results: tuple[TrialResult, ...] = ()
    tainted: bool = False
    """Native code may have damaged the worker's memory, so the next request needs a fresh one."""
    conditions: Conditions | None = None
    needs: Needs | None = None
    """The most that any step needed. It is None for another solver than MuJoCo."""
    remarks: tuple[Finding, ...] = ()
    """The findings about the set-up, which belong to no single trial."""

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (*(finding for result in self.results for finding in result.findings), *self.remarks)

    @property
    def set_up(self) -> str:
        """Sentences that say how the trials ran and what of that was assumed. It is empty if Newton ran none."""
        if not self.conditions or not self.time_step or all(each.outcome == "skipped" for each in self.results):
            return ""
        newton, integrator, resolvers, assumed = self.conditions
        solver = f"{self.solver} ({integrator})" if integrator else self.solver
        text = f"Ran in Newton {newton}: {solver}, steps of {milliseconds(self.time_step)}, resolvers "
        text += f"{', '.join(resolvers) or 'none'}."
        return f"{text} Assumed, as no setting gives them: {', '.join(assumed)}." if assumed else text

    @property
    def why_not_run(self) -> str:
        """The reason for which not even Load ran on an asset that has something to try, or else an empty text."""
        first = self.results[0]
        return first.detail if first.fits and first.outcome is TrialOutcome.SKIPPED else ""

    @property
    def ran_fully(self) -> bool:
        """Whether no failure kept a later trial from running, so that no finding is missing."""
        has_loaded = self.results[0].outcome is TrialOutcome.PASSED
        return has_loaded and not any(finding.code in (DIVERGED, SOLVER_DIED) for finding in self.findings)

    @property
    def tally(self) -> str:
        """Text such as "3 passed, 1 failed, 2 skipped", about the trials that fit the asset."""
        counts = Counter(result.outcome for result in self.results if result.fits)
        return ", ".join(f"{counts[outcome]} {outcome}" for outcome in TrialOutcome if counts[outcome]) or "none fits"

    def result_of(self, trial: Trial) -> TrialResult:
        return next(result for result in self.results if result.trial == trial)

    @property
    def next_trial(self) -> Trial:
        """The trial that an unfinished report has come to."""
        return list(Trial)[min(len(self.results), len(Trial) - 1)]

    def ended_by(self, finding: Finding) -> "TrialReport":
        """Complete an unfinished report: the next trial fails with the finding, and the rest are skipped."""
        finished = list(Trial).index(self.next_trial)
        current, *rest = list(Trial)[finished:]
        failure = TrialResult(current, TrialOutcome.FAILED, finding.evidence, (finding,))
        not_run = (skipped(trial, f"{current.title()} did not finish") for trial in rest)
        return replace(self, results=(*self.results[:finished], failure, *not_run))

    def to_json(self) -> dict[str, Any]:
        """Return the report as JSON data, without findings or motion."""
        return {
            "engine": self.engine,
            "solver": self.solver,
            "time_step": self.time_step,
            "conditions": self.conditions._asdict() if self.conditions else None,
            "needs": self.needs._asdict() if self.needs else None,
            "trials": [each.to_json() for each in self.results],
        }


def skipped(trial: Trial, reason: str) -> TrialResult:
    return TrialResult(trial, TrialOutcome.SKIPPED, reason)


def unfit(trial: Trial, reason: str) -> TrialResult:
    """Return the result of a trial that the asset has nothing for."""
    return TrialResult(trial, TrialOutcome.SKIPPED, reason, fits=False)


def _finite(values: Values) -> Values:
    return {
        name: None if isinstance(each, float) and not math.isfinite(each) else each for name, each in values.items()
    }


def _rows(numbers: "array[float]", frames: int) -> list[list[float | None]]:
    """Split the numbers into a list for each frame. JSON has no NaN, so what is not finite becomes None."""
    plain = [round(number, 5) if math.isfinite(number) else None for number in numbers]
    width = len(plain) // frames
    return [plain[frame * width : (frame + 1) * width] for frame in range(frames)]
