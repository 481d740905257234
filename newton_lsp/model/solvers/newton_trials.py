"""Runs the trials in Newton."""

from dataclasses import replace

from newton_lsp.base.findings import Severity
from newton_lsp.base.progress import progress
from newton_lsp.catalog.engines import Engine
from newton_lsp.model.places import Places
from newton_lsp.model.report import Request
from newton_lsp.model.solvers import set_up
from newton_lsp.model.solvers.loader import NewtonLoader
from newton_lsp.model.trials.results import TrialOutcome, TrialReport
from newton_lsp.model.trials.runner import run_trials


def newton_trials(places: Places, request: Request) -> TrialReport:
    with NewtonLoader(places, request) as loader:
        report = TrialReport(
            Engine.NEWTON.value, loader.solver.class_name, loader.time_step, conditions=set_up.conditions_of(loader)
        )
        progress(report)
        for result in run_trials(loader.rig, loader.load):
            findings = tuple(map(request.weighed, result.findings))
            report = replace(report, results=(*report.results, replace(result, findings=findings)))
            progress(report)
        if report.results[0].outcome is TrialOutcome.PASSED:
            report = _with_remarks(report, loader, request)
    return replace(report, tainted=loader.tainted)


def _with_remarks(report: TrialReport, loader: NewtonLoader, request: Request) -> TrialReport:
    """Add what the set-up may hide. A run that goes wrong needs any number of contacts, so that is not judged."""
    remarks, needs = list(set_up.other_version(loader.rig)), None
    if report.ran_fully:
        needs = set_up.most_needs(loader)
        if all(finding.severity is Severity.INFO for finding in report.findings):
            remarks += set_up.overflow(loader)
        remarks += set_up.needs_resolver(loader)
    return replace(report, needs=needs, remarks=tuple(map(request.weighed, remarks)))
