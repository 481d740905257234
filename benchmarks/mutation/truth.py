"""Decides whether a mutant is broken, by running it in SolverMuJoCo beside its sound robot. No finding has a say."""

from functools import cache
from typing import NamedTuple

import numpy as np
import warp

from newton_lsp.model.places import Places
from newton_lsp.model.report import Request
from newton_lsp.model.service import open_scene
from newton_lsp.model.trials.run import Diverged, Run
from newton_lsp.model.trials.servos import Servos
from newton_lsp.model.trials.simulator import Refused, Setup, Simulator
from newton_lsp.stage.layers import Layers

HARMLESS = "harmless"
_SHARES = (0.25, 0.75)
_MOVE_SECONDS, _REST_SECONDS = 1.0, 0.5
_GROSS_ANGLE = np.radians(15)
_GROSS_SHARE_OF_SIZE = 0.1
_GROSS_SHARE_OF_TIME = 0.1

Goals = dict[str, float]
"""A target for each servo, by its joint or tendon."""


class _Reference(NamedTuple):
    """What a sound robot was told to do, and did."""

    setup: Setup
    script: list[Goals]
    poses: dict[str, np.ndarray]
    jobs: dict[str, dict]
    """The numbers of each job that it has."""


def verdict(sound: str, mutant: str) -> str:
    """Return "refused", "diverges", "differs", "fails its job" or `HARMLESS`."""
    reference = _reference(sound)
    try:
        with _loader(mutant) as loader, np.errstate(all="ignore"):
            poses = _perform(loader.load(reference.setup), reference.script)
            if _differs(reference.poses, poses):
                return "differs"
            jobs = {trial: _measured(loader, trial) for trial in reference.jobs}
    except Refused:
        return "refused"
    except Diverged:
        return "diverges"
    return "fails its job" if any(_is_far_worse(reference.jobs[each], jobs[each]) for each in jobs) else HARMLESS


def _measured(loader, trial: str) -> dict:
    """Return the numbers of a job, or nothing if it cannot be done. Whether the trial passes is not looked at."""
    from newton_lsp.model.trials.jobs import drive, grasp, stand

    result = {"grasp": grasp.grasp, "stand": stand.stand, "drive": drive.drive}[trial](loader.rig, cache(loader.load))
    return dict(result.measurements[0].values) if result.measurements else {}


def _is_far_worse(sound: dict, mutant: dict) -> bool:
    if not mutant:
        return True
    if "heaviest_load" in sound:
        return (mutant["heaviest_load"] or 0) < (sound["heaviest_load"] or 0) / 4
    if "sink" in sound:
        return mutant["sink"] > sound["sink"] + sound["clearance"] / 4
    return mutant["distance"] < sound["distance"] / 2 or abs(mutant["veer"] - sound["veer"]) > _GROSS_ANGLE


@cache
def _layers() -> Layers:
    layers = Layers()
    warp.config.log_level = warp.LOG_WARNING
    warp.config.enable_backward = False
    return layers


def _loader(file: str):
    scene = open_scene(_layers(), Request(file, file))
    # The schemas must be registered, which `Layers` does, before Newton is imported.
    from newton_lsp.model.solvers.loader import NewtonLoader

    return NewtonLoader(Places(scene, file), Request(file, file))


@cache
def _reference(file: str) -> _Reference:
    with _loader(file) as loader:
        setup = Setup(held=bool(loader.rig.floating))
        simulator = loader.load(setup)
        servos = Servos(loader.rig, simulator)
        script = []
        for share in _SHARES:
            ranges = {index: np.clip(servos.limits(index), -np.pi, np.pi) for index in servos.leading}
            targets = servos.targets_for({index: low + share * (high - low) for index, (low, high) in ranges.items()})
            script.append({servo.prim: target for servo, target in zip(simulator.servos, targets, strict=True)})
        jobs = {trial: values for trial in ("grasp", "stand", "drive") if (values := _measured(loader, trial))}
        return _Reference(setup, script, _perform(simulator, script), jobs)


def _perform(simulator: Simulator, script: list[Goals]) -> dict[str, np.ndarray]:
    """Hold the authored targets, then move to each set of goals and rest there. Return each body's poses over time."""
    run = Run(simulator, "Mutant")
    run.advance(_REST_SECONDS)
    readings = run.advance(_REST_SECONDS)
    for goals in script:
        targets = [goals.get(servo.prim, servo.target) for servo in simulator.servos]
        readings += run.advance(_MOVE_SECONDS, np.array(targets))
        readings += run.advance(_REST_SECONDS)
    poses = np.array([reading.poses for reading in readings])
    return {body: poses[:, index] for index, body in enumerate(simulator.bodies)}


def _differs(sound: dict[str, np.ndarray], mutant: dict[str, np.ndarray]) -> bool:
    if not sound.keys() <= mutant.keys():
        return True
    expected, actual = (np.array([poses[body] for body in sound]) for poses in (sound, mutant))
    size = np.linalg.norm(np.ptp(expected[..., :3], axis=0), axis=-1).max()
    distances = np.linalg.norm(expected[..., :3] - actual[..., :3], axis=-1)
    cosines = np.abs((expected[..., 3:] * actual[..., 3:]).sum(axis=-1))
    is_off = (distances > _GROSS_SHARE_OF_SIZE * size) | (cosines < np.cos(_GROSS_ANGLE / 2))
    return bool(is_off.any(axis=0).mean() >= _GROSS_SHARE_OF_TIME)
