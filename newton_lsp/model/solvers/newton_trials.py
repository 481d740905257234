"""Runs the trials in Newton."""

from dataclasses import replace

from newton_lsp.base.findings import Finding, Severity
from newton_lsp.base.progress import progress
from newton_lsp.catalog.engines import Engine
from newton_lsp.model.places import Places
from newton_lsp.model.report import Request
from newton_lsp.model.solvers.loader import NewtonLoader
from newton_lsp.model.trials.results import BLOCKED, TrialReport
from newton_lsp.model.trials.runner import run_trials


def newton_trials(places: Places, request: Request) -> TrialReport:
    with NewtonLoader(places, request) as loader:
        report = TrialReport(Engine.NEWTON.value, loader.solver.class_name, loader.time_step)
        progress(report)
        for result in run_trials(loader.rig, loader.load):
            findings = tuple(_for_targets(finding, request) for finding in result.findings)
            report = replace(report, results=(*report.results, replace(result, findings=findings)))
            progress(report)
    return replace(report, tainted=loader.tainted)


def _for_targets(finding: Finding, request: Request) -> Finding:
    """Make a finding an info if the asset is meant for another engine only. Travel's hold in any engine."""
    if request.targets and Engine.NEWTON not in request.targets and finding.code != BLOCKED:
        return replace(finding, severity=Severity.INFO)
    return finding
