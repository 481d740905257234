"""Runs in the model worker: one motion in SolverMuJoCo, on the fast path and through `solver.step`."""

import numpy as np

from newton_lsp.model import service
from newton_lsp.model.places import Places
from newton_lsp.model.trials.results import Ground
from newton_lsp.model.trials.simulator import Setup


def largest_differences(request):
    """Return whether the fast path is used, how far the joints move, and how far the two paths' readings part."""
    scene = service.open_scene(service._start("cpu"), request)
    from newton_lsp.model.solvers.loader import NewtonLoader
    from newton_lsp.model.trials.run import Run

    with NewtonLoader(Places(scene, request.file), request) as loader:
        simulator = loader.load(Setup(ground=Ground((0, 0, 1), -0.2)))
        is_fast, runs = simulator.is_fast, []
        for simulator.is_fast in (is_fast, False):
            run = Run(simulator, "Comparing")
            runs.append(run.advance(0.3, run.targets + 0.03) + run.advance(0.2))
    fast, slow = ([np.array(column) for column in zip(*readings, strict=True)] for readings in runs)
    positions, velocities, poses = (float(np.abs(fast[field] - slow[field]).max()) for field in range(3))
    return is_fast, float(np.ptp(slow[0], axis=0).max()), max(positions, poses), velocities
