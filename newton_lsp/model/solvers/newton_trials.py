"""Runs the trials in Newton."""

from dataclasses import replace

from newton_lsp.base.progress import progress
from newton_lsp.catalog.engines import Engine
from newton_lsp.model.places import Places
from newton_lsp.model.report import Request
from newton_lsp.model.solvers.loader import NewtonLoader
from newton_lsp.model.trials.results import TrialReport
from newton_lsp.model.trials.runner import run_trials


def newton_trials(places: Places, request: Request) -> TrialReport:
    with NewtonLoader(places, request) as loader:
        report = TrialReport(Engine.NEWTON.value, loader.solver.class_name, loader.time_step)
        progress(report)
        for result in run_trials(loader.rig, loader.load):
            findings = tuple(map(request.weighed, result.findings))
            report = replace(report, results=(*report.results, replace(result, findings=findings)))
            progress(report)
    return replace(report, tainted=loader.tainted)
