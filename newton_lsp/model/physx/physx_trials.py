"""Runs the trials in PhysX."""

from dataclasses import replace
from functools import cache

from newton_lsp.base.counting import count
from newton_lsp.base.progress import progress
from newton_lsp.catalog.engines import Engine
from newton_lsp.model.physx.loader import PhysXLoader
from newton_lsp.model.physx.simulator import SOLVER
from newton_lsp.model.places import Places, prim_name
from newton_lsp.model.trials.results import Trial, TrialOutcome, TrialReport, TrialResult
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.runner import run_trials
from newton_lsp.model.trials.simulator import Setup, Simulator
from newton_lsp.physics.target.scene import target_of

_JOINT_TRIALS = (Trial.HOLD, Trial.TRACK, Trial.TRAVEL)


def physx_trials(places: Places) -> TrialReport:
    time_step = target_of(places.scene).physx_step.seconds
    report = TrialReport(Engine.PHYSX.value, SOLVER, time_step)
    progress(report)
    with PhysXLoader(places, time_step) as loader:
        load = cache(loader.load)
        for result in run_trials(loader.rig, load):
            if result.trial in _JOINT_TRIALS and report.results[0].outcome is TrialOutcome.PASSED:
                result = _without_empty_pass(result, loader.rig, load(Setup()))
            report = replace(report, results=(*report.results, result))
            progress(report)
    return report


def _without_empty_pass(result: TrialResult, rig: Rig, simulator: Simulator) -> TrialResult:
    """Count a trial as skipped if it is about a joint that it could not see, unless it has failed on another."""
    unseen = {
        dof.joint: None
        for dof, axis in rig.axes.items()
        if dof not in simulator.dofs and dof.joint not in rig.loop_joints and len(rig.joints[dof.joint].axes) == 1
        if result.trial is Trial.TRAVEL or (axis.drive and axis.drive.stiffness.value > 0)
    }
    if not unseen or result.outcome is TrialOutcome.FAILED:
        return result
    first, *others = map(prim_name, unseen)
    names = f"{first} and {count(len(others), 'other joint')}" if others else first
    reason = f"{names} cannot be read, since PhysX shows only the moving joints between an articulation's links"
    if result.outcome is TrialOutcome.PASSED:
        reason += f"; of the rest, {result.detail}"
    return replace(result, outcome=TrialOutcome.SKIPPED, detail=reason)
