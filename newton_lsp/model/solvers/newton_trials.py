"""Runs the trials in Newton."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Severity
from newton_lsp.base.progress import progress
from newton_lsp.catalog.engines import Engine
from newton_lsp.model.places import Places
from newton_lsp.model.report import Request
from newton_lsp.model.solvers import set_up
from newton_lsp.model.solvers.loader import NewtonLoader
from newton_lsp.model.trials.results import TrialOutcome, TrialReport, TrialResult, skipped
from newton_lsp.model.trials.runner import JOBS, run_trials
from newton_lsp.model.trials.simulator import Setup, Simulator, Unavailable
from newton_lsp.physics.target.units import unconverted_units


def newton_trials(places: Places, request: Request) -> TrialReport:
    with NewtonLoader(places, request) as loader:
        report = TrialReport(
            Engine.NEWTON.value, loader.solver.class_name, loader.time_step, conditions=set_up.conditions_of(loader)
        )
        progress(report)
        for result in _results(loader):
            findings = tuple(map(request.weighed, result.findings))
            report = replace(report, results=(*report.results, replace(result, findings=findings)))
            progress(report)
        if report.results[0].outcome is TrialOutcome.PASSED:
            report = _with_remarks(report, loader, request)
    return replace(report, tainted=loader.tainted)


def _results(loader: NewtonLoader) -> Iterator[TrialResult]:
    """Yield each trial's result. Newton reads every length as metres, so other units give it another robot."""
    scene = loader.rig.places.scene

    def load(setup: Setup) -> Simulator:
        for key, size in unconverted_units(scene).items():
            raise Unavailable(f"{key} is {size:g}, which Newton ignores; convert the numbers, and set it to 1")
        return loader.load(setup)

    for result in run_trials(loader.rig, load):
        has_run = result.outcome is not TrialOutcome.SKIPPED
        if has_run and result.trial in JOBS and scene.metadata("metersPerUnit") is None:
            yield skipped(result.trial, "metersPerUnit is not set, so the robot's size is in doubt")
        else:
            yield result


def _with_remarks(report: TrialReport, loader: NewtonLoader, request: Request) -> TrialReport:
    """Add what the set-up may hide. A run that goes wrong needs any number of contacts, so that is not judged."""
    remarks, needs = list(set_up.other_version(loader.rig)), None
    if report.ran_fully:
        needs = set_up.most_needs(loader)
        if all(finding.severity is Severity.INFO for finding in report.findings):
            remarks += set_up.overflow(loader)
        remarks += set_up.needs_resolver(loader)
    return replace(report, needs=needs, remarks=tuple(map(request.weighed, remarks)))
