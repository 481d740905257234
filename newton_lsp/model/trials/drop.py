"""Drop: a free body or floating robot, dropped on a ground, comes to rest on it. Falling over is no failure."""

import math
from typing import NamedTuple

import numpy as np

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Observation, Severity, Subject
from newton_lsp.model.places import prim_name
from newton_lsp.model.trials import results
from newton_lsp.model.trials.results import Ground, Trial, TrialResult
from newton_lsp.model.trials.rig import Rig, moves_to
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.simulator import Load, Reading, Setup
from newton_lsp.model.trials.solids import Solids
from newton_lsp.model.trials.verdict import failed, observed, passed
from newton_lsp.model.trials.wording import solver_and_step
from newton_lsp.physics.dynamics.figures import figure, length
from newton_lsp.stage.numerics import Array

_HEIGHT = 0.05
"""The ground lies this many metres below the lowest collider, or less for a small asset."""
_WINDOW = 0.5
_MOST_WINDOWS = 12
_REST = 0.02
"""A body rests while its height changes by less than this share of its size. So a ball may roll on."""


class _Dropped(NamedTuple):
    base: str
    solids: list[int]
    size: float
    """The diagonal of the box round its colliders."""


def drop(rig: Rig, load: Load) -> TrialResult:
    if not rig.floating:
        return results.unfit(Trial.DROP, "the asset has no free body or floating robot")
    if rig.has_deformables:
        return results.skipped(Trial.DROP, "the asset has deformables, which may hold its free bodies; Settle runs it")
    authored, solids = load(Setup()), rig.solids
    gravity = math.hypot(*authored.gravity)
    if not gravity:
        return results.skipped(Trial.DROP, "the scene has no gravity")
    authored.reset()
    solids.place(moves_to(rig, authored, authored.read()))
    corners, up = solids.corners(), -authored.gravity / gravity
    dropped = _dropped(rig, solids, set(authored.bodies))
    if not dropped:
        return results.skipped(Trial.DROP, "no free body or floating robot has both a mass and a collider to land on")
    heights = corners @ up
    gap = min(_HEIGHT, max(each.size for each in dropped) / 2)
    ground = Ground((up[0].item(), up[1].item(), up[2].item()), float(heights.min()) - gap)

    setup = Setup(ground=ground)
    run = Run(load(setup), "Drop", setup)
    longest_fall = max(heights[each.solids].min() for each in dropped) - ground.height
    run.advance(min(math.sqrt(2 * longest_fall / gravity), _MOST_WINDOWS * _WINDOW))
    start = _heights(rig, run, solids, [run.start], ground)[0]
    for _ in range(_MOST_WINDOWS):
        window = _heights(rig, run, solids, run.advance(_WINDOW), ground)
        findings = [finding for each in dropped if (finding := _restless(rig, run, each, start, window))]
        if not findings:
            detail = f"{count(len(dropped), 'free object')} at rest after {figure(run.time)} s"
            return passed(Trial.DROP, detail, run.recording.motion())
    return failed(Trial.DROP, findings, run.recording.motion(run.time))


def _dropped(rig: Rig, solids: Solids, simulated: set[str]) -> list[_Dropped]:
    corners, dropped = solids.corners(), []
    for base, bodies in rig.floating.items():
        own = [solid for solid, body in enumerate(solids.bodies) if body in bodies and body in simulated]
        if own and any(rig.bodies[body].mass.value != 0 for body in bodies):
            dropped.append(_Dropped(base, own, math.hypot(*np.ptp(corners[own].reshape(-1, 3), axis=0))))
    return dropped


def _heights(rig: Rig, run: Run, solids: Solids, readings: list[Reading], ground: Ground) -> Array:
    """Return the height of each solid's centre above the ground, with a row for each reading."""
    rows = []
    for reading in readings:
        solids.place(moves_to(rig, run.simulator, reading))
        rows.append(solids.corners().mean(axis=1) @ ground.normal - ground.height)
    return np.array(rows)


def _restless(rig: Rig, run: Run, dropped: _Dropped, start: Array, window: Array) -> Finding | None:
    """Report an object that has fallen through the ground, or whose height still changes."""
    heights = window[:, dropped.solids].mean(axis=1)
    name, when = prim_name(dropped.base), f"{figure(run.time)} s after a drop {solver_and_step(run.simulator)}"
    severity = Severity.WARNING
    if heights.max() < 0:
        evidence = f"{name} is {length(-heights[-1])} below the ground {when}"
        advice = "check that its colliders are not filtered out, and that their contact is stiff enough for its mass"
    elif np.ptp(heights) < _REST * dropped.size:
        return None
    elif heights.max() > start[dropped.solids].mean() + dropped.size:
        evidence = f"{name} is thrown {length(heights.max())} high {when}, higher than it fell from"
        advice = "check its start velocity, its drives, its inertia and the stiffness of its contact"
    else:
        severity = Severity.INFO
        evidence = f"{name} still moves up and down by {length(np.ptp(heights))} {when}"
        advice = "if it should come to rest, add damping or friction to its joints, or lower its restitution"
    site = rig.places.site(dropped.base)
    return observed(results.NO_REST, severity, site, dropped.base, Observation(evidence, advice), Subject.COLLIDER)
