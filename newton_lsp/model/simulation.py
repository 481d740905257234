"""Steps the model, and names the first body or particle that goes non-finite or runs away."""

import math
from typing import Any

import newton
import numpy as np

from newton_lsp.base.progress import progress
from newton_lsp.model.built import Built
from newton_lsp.model.contacts import pipeline_for
from newton_lsp.model.importer_messages import plain_words
from newton_lsp.model.report import Simulation, Step, figure

# VBD is the one solver of Newton's that takes rigid bodies, cables, cloth and soft bodies alike.
_SOLVER = "VBD"
_STEP = 1 / 240
# A body runs away at this many m/s beyond its starting speed and free fall. Robots that start in the ground reach 44.
_RUNAWAY = 100.0


def simulate(built: Built, model: Any, seconds: float) -> Simulation:
    """Step the built model, or a replication of it, and return how that ended."""
    try:
        return _run(built, model, seconds)
    except (ValueError, NotImplementedError, RuntimeError) as error:
        message = f"Newton's {_SOLVER} solver cannot step this model: {plain_words(str(error), None)}"
        return Simulation("refused", _SOLVER, 0.0, 0, message)


def _run(built: Built, model: Any, seconds: float) -> Simulation:
    if not model.body_count and not model.particle_count:
        return Simulation("passed", _SOLVER, 0.0, 0, "the model has nothing that moves")
    pipeline, solver = pipeline_for(model), newton.solvers.SolverVBD(model)
    state, following, control, contacts = model.state(), model.state(), model.control(), pipeline.contacts()
    gravity = float(np.linalg.norm(model.gravity.numpy(), axis=-1).max())
    allowance = _RUNAWAY + max(float(np.nan_to_num(speeds).max()) for speeds in _speeds(model, state).values())
    steps = math.ceil(seconds / _STEP - 1e-9)
    for step in range(1, steps + 1):
        state.clear_forces()
        pipeline.collide(state, contacts)
        solver.step(state, following, control, contacts, _STEP)
        state, following = following, state
        for kind, speeds in _speeds(model, state).items():
            # argmax picks the first NaN if there is one.
            worst = int(np.argmax(speeds))
            if not speeds[worst] <= allowance + gravity * step * _STEP:
                return _divergence(built, model, kind, worst, float(speeds[worst]), step)
        if step % 24 == 0:
            progress(Step(f"Simulating: {step * _STEP:.1f} of {seconds:g} s"))
    return Simulation("passed", _SOLVER, steps * _STEP, steps, f"nothing went non-finite or ran away in {seconds:g} s")


def _speeds(model: Any, state: Any) -> dict[str, Any]:
    """Return the linear speed of each body and particle, or NaN where any of its state is not finite."""
    speeds = {}
    for kind in ("body", "particle"):
        if getattr(model, f"{kind}_count"):
            place, velocity = (getattr(state, f"{kind}_{name}").numpy().astype(float) for name in ("q", "qd"))
            finite = np.isfinite(place).all(axis=1) & np.isfinite(velocity).all(axis=1)
            speeds[kind] = np.where(finite, np.linalg.norm(velocity[:, :3], axis=1), np.nan)
    return speeds


def _divergence(built: Built, model: Any, kind: str, index: int, speed: float, step: int) -> Simulation:
    if kind == "body":
        prim, name = built.body_prims[index % built.model.body_count], f"body {model.body_label[index]}"
    else:
        prim = built.particle_prim(index % built.model.particle_count)
        name = f"particle {index} of {prim}"
    outcome, event = (
        ("non-finite", "goes non-finite") if math.isnan(speed) else ("runaway", f"runs away at {figure(speed)} m/s")
    )
    message = f"{name} {event} after {figure(step * _STEP)} s (step {step}) under Newton's {_SOLVER} solver"
    return Simulation(outcome, _SOLVER, step * _STEP, step, message, prim)
