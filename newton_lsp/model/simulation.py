"""Runs the asset as it is authored for a given time, with the trials' runner, and says whether it diverged."""

import math
from dataclasses import replace

import numpy as np

from newton_lsp.base.findings import Finding, Severity, Subject
from newton_lsp.base.progress import progress
from newton_lsp.model import report
from newton_lsp.model.places import Places
from newton_lsp.model.report import Request, Simulation, Step
from newton_lsp.model.solvers.loader import NewtonLoader, needs_python
from newton_lsp.model.trials import blame
from newton_lsp.model.trials.run import Diverged, Run
from newton_lsp.model.trials.simulator import Refused, Setup, Unavailable
from newton_lsp.model.trials.wording import solver_and_step

_STRETCH = 1.0
"""A long run goes this many seconds at a time, so that its readings do not pile up."""


def simulate(places: Places, request: Request) -> tuple[Simulation, list[Finding]]:
    """Step one copy of the asset. The worlds of a replication do not touch, so each would do the same."""
    progress(Step("Simulating"))
    with NewtonLoader(places, request) as loader, np.errstate(all="ignore"):
        setup = Setup(for_deformables=needs_python(loader.solver))
        solver = loader.solver_for(setup).class_name.removeprefix("Solver")
        if not loader.rig.has_moving_parts:
            return Simulation("passed", solver, 0.0, 0, "the model has nothing that moves"), []
        try:
            run = Run(loader.load(setup), "Simulating")
            while (left := request.simulate - run.time) > 1e-9:
                run.advance(min(left, _STRETCH))
        except Unavailable as reason:
            finding = places.finding(report.DIVERGED, Severity.INFO, None, str(reason))
            return Simulation("refused", solver, 0.0, 0, str(reason)), [finding]
        except Refused as refusal:
            finding = replace(refusal.findings[0], code=report.DIVERGED, severity=Severity.INFO, subject=Subject.NONE)
            return Simulation("refused", solver, 0.0, 0, finding.message, finding.prim), [finding]
        except Diverged as error:
            finding = replace(blame.divergence(loader.rig, error), code=report.DIVERGED, subject=Subject.NONE)
            outcome, run = "runaway" if math.isfinite(error.speed) else "non-finite", error.run
            return Simulation(outcome, solver, run.time, run.steps, finding.message, error.prim), [finding]
    message = f"nothing went non-finite or ran away in {request.simulate:g} s {solver_and_step(run.simulator)}"
    return Simulation("passed", solver, run.time, run.steps, message), []
