"""Runs the trials in their order, in any engine."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Severity
from newton_lsp.base.progress import progress
from newton_lsp.model.report import Step
from newton_lsp.model.trials import blame, results
from newton_lsp.model.trials.drop import drop
from newton_lsp.model.trials.hold import hold
from newton_lsp.model.trials.invalid_values import invalid_values
from newton_lsp.model.trials.jobs.drive import drive
from newton_lsp.model.trials.jobs.grasp import grasp
from newton_lsp.model.trials.jobs.opening import open_parts
from newton_lsp.model.trials.jobs.stand import stand
from newton_lsp.model.trials.jobs.strain import strain
from newton_lsp.model.trials.results import Trial, TrialOutcome, TrialResult
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.run import Diverged
from newton_lsp.model.trials.settle import settle
from newton_lsp.model.trials.simulator import Load, Refused, Setup, Unavailable
from newton_lsp.model.trials.track import track
from newton_lsp.model.trials.travel import travel
from newton_lsp.model.trials.verdict import failed, passed
from newton_lsp.model.trials.wording import solver_and_step


def _load_trial(rig: Rig, load: Load) -> TrialResult:
    if config := rig.places.scene.graph.config:
        if errors := [
            replace(each, code=results.REFUSED) for each in config.findings if each.severity is Severity.ERROR
        ]:
            raise Refused(errors)
        if config.unknown:
            raise Unavailable(f"the config does not show {', '.join(config.unknown)}")
    if invalid := list(invalid_values(rig.places)):
        raise Refused(invalid)
    simulator = load(Setup())
    simulator.reset()
    simulator.step(1)
    drives = len(simulator.servos) + len(simulator.speed_servos)
    parts = [count(len(simulator.bodies), "body", "bodies"), count(drives, "drive")]
    if simulator.particles:
        parts.append(count(len(simulator.particles), "particle"))
    return passed(Trial.LOAD, f"{', '.join(parts)} {solver_and_step(simulator)}")


_HIDING = {
    results.STARTS_INSIDE: "links start inside each other",
    results.JITTER: "the drives shake",
    results.NOT_FOLLOWED: "a joint does not follow its leader",
}
JOBS: dict[Trial, Callable[[Rig, Load], TrialResult]] = {
    Trial.GRASP: grasp,
    Trial.STAND: stand,
    Trial.DRIVE: drive,
    Trial.OPEN: open_parts,
    Trial.STRAIN: strain,
}
_TRIALS: dict[Trial, Callable[[Rig, Load], TrialResult]] = {
    Trial.LOAD: _load_trial,
    Trial.HOLD: hold,
    Trial.TRACK: track,
    Trial.TRAVEL: travel,
    Trial.DROP: drop,
    Trial.SETTLE: settle,
    **JOBS,
}


def run_trials(rig: Rig, load: Load) -> Iterator[TrialResult]:
    """Yield the result of each trial as it ends. A cause that an earlier trial has reported is not reported again."""
    load = cache(load)
    earlier: list[TrialResult] = []
    for trial in Trial:
        progress(Step(f"Running the {trial.title()} trial"))
        if not rig.has_moving_parts and rig.robot.complete:
            result = results.unfit(trial, "the asset has nothing that moves")
        elif reason := _reason_to_skip(trial, earlier):
            result = results.skipped(trial, reason)
        else:
            result = _without_repeats(_run(trial, rig, load), earlier)
        earlier.append(_unless_hidden(result, earlier) if trial in JOBS else result)
        yield earlier[-1]


def _reason_to_skip(trial: Trial, earlier: list[TrialResult]) -> str | None:
    # Settle has a solver of its own.
    if earlier and earlier[0].outcome is not TrialOutcome.PASSED and trial is not Trial.SETTLE:
        return "the asset does not load" if earlier[0].outcome is TrialOutcome.FAILED else earlier[0].detail
    diverged = [result for result in earlier if any(finding.code == results.DIVERGED for finding in result.findings)]
    if diverged and diverged[0].trial not in JOBS and trial not in (Trial.TRAVEL, Trial.SETTLE):
        return f"the asset diverges in {diverged[0].trial.title()}"
    return None


def _run(trial: Trial, rig: Rig, load: Load) -> TrialResult:
    try:
        with np.errstate(all="ignore"):
            return _TRIALS[trial](rig, load)
    except Unavailable as reason:
        return results.skipped(trial, str(reason))
    except Refused as refusal:
        return TrialResult(trial, TrialOutcome.FAILED, str(refusal), tuple(refusal.findings))
    except Diverged as error:
        return failed(trial, [blame.divergence(rig, error)], error.run.recording.motion(error.run.time))


def _unless_hidden(result: TrialResult, earlier: list[TrialResult]) -> TrialResult:
    """Count a failed job as skipped if an earlier trial has found what would fail any job."""
    if result.outcome is not TrialOutcome.FAILED:
        return result
    for finding in (finding for each in earlier for finding in each.findings):
        if finding.code in _HIDING and (finding.severity is not Severity.INFO or finding.code == results.STARTS_INSIDE):
            return results.skipped(result.trial, f"{_HIDING[finding.code]}, which hides the rest")
    return result


def _without_repeats(result: TrialResult, earlier: list[TrialResult]) -> TrialResult:
    reported = [finding for each in earlier for finding in each.findings]
    new = [
        finding
        for finding in result.findings
        if not any(
            old.severity.rank <= finding.severity.rank and finding.site in (old.site, *(r.site for r in old.related))
            for old in reported
        )
    ]
    return replace(result, findings=tuple(new))
