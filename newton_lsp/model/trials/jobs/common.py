"""What the trials of a job share: the pose that they start from, the ground, and the form of their results."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.model.trials import results
from newton_lsp.model.trials.results import Ground, Measurement, Trial, TrialResult
from newton_lsp.model.trials.rig import Rig, moves_to
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.simulator import Setup, Simulator
from newton_lsp.model.trials.solids import Moves, moved, transform
from newton_lsp.model.trials.verdict import combined, failed, passed
from newton_lsp.stage.numerics import Array

Subject = TypeVar("Subject")
_GAP = 0.005
"""A robot starts this share of its height above the ground, since an outline lies a little inside a round collider."""


def for_each(
    trial: Trial, subjects: Sequence[Subject], attempt: Callable[[Subject], TrialResult], missing: str, most: int = 3
) -> TrialResult:
    """Try the first few subjects that turn out to fit. `missing` says what the asset lacks if none does."""
    parts: list[TrialResult] = []
    for index, subject in enumerate(subjects):
        if len(parts) == most:
            parts.append(results.skipped(trial, f"{count(len(subjects) - index, 'more candidate')}, to keep it short"))
            break
        if (part := attempt(subject)).fits:
            parts.append(part)
    return combined(trial, parts) if parts else results.unfit(trial, f"the asset has no {missing}")


def judged(
    trial: Trial, run: Run, measurement: Measurement, detail: str, findings: Iterable[Finding] = ()
) -> TrialResult:
    """Return the result for one subject, which has failed at the end of the run if there is a finding."""
    if findings := list(findings):
        return replace(failed(trial, findings, run.recording.motion(run.time)), measurements=(measurement,))
    return replace(passed(trial, detail, run.recording.motion()), measurements=(measurement,))


def start_moves(rig: Rig, simulator: Simulator) -> Moves:
    simulator.reset()
    return moves_to(rig, simulator, simulator.read())


def up_in(simulator: Simulator) -> Array | None:
    gravity = math.hypot(*simulator.gravity)
    return -simulator.gravity / gravity if gravity else None


def on_the_ground(rig: Rig, base: str, moves: Moves, up: Array) -> Setup:
    """Return the set-up in which a floating robot is alone on a ground, just below its lowest point."""
    heights = rig.outline(rig.floating[base], moves) @ up
    ground = Ground((up[0].item(), up[1].item(), up[2].item()), float(heights.min() - _GAP * np.ptp(heights)))
    return Setup(held=True, ground=ground, released=base, touched=frozenset(rig.floating[base]))


def mass_of(rig: Rig, bodies: Iterable[str]) -> float:
    return sum(rig.bodies[body].mass.value or 0.0 for body in bodies)


def center_of(rig: Rig, bodies: Sequence[str], moves: Moves) -> Array:
    """Return the centre of mass of some bodies, where the moves take them."""
    centers = []
    for body in map(rig.bodies.__getitem__, bodies):
        pose = moves[body.path] @ transform(body.position.value, body.orientation.value)
        centers.append(moved(pose, np.array(body.center_of_mass.value or (0.0, 0.0, 0.0))))
    return np.asarray(np.average(centers, axis=0, weights=[mass_of(rig, [body]) or 1e-9 for body in bodies]))


def size_of(points: Array) -> float:
    """Return the diagonal of the box round some points, or 0 if there are none."""
    return math.hypot(*np.ptp(points, axis=0)) if len(points) else 0.0


def unit(vector: Array, across: Array | None = None) -> Array:
    """Return the direction of a vector, or of its part at right angles to another direction. Zero stays zero."""
    vector = vector if across is None else vector - across * (vector @ across)
    return vector / (math.hypot(*vector) or 1.0)


def lowest_points(rig: Rig, bodies: Iterable[str], moves: Moves, up: Array) -> Mapping[str, float]:
    """Return the height of the lowest point of each body that has a collider."""
    outlines = {body: rig.outline([body], moves) for body in bodies}
    return {body: float((points @ up).min()) for body, points in outlines.items() if len(points)}


def tilt_of(before: Array, after: Array, up: Array) -> float:
    """Return the angle by which a body has leaned over between two of its moves."""
    return math.acos(np.clip(up @ after[:3, :3] @ before[:3, :3].T @ up, -1, 1))
