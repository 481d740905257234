"""Gives an asset the same commands in two engines, and finds the joints that move differently."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from newton_lsp.base.findings import Finding
from newton_lsp.model.trials import blame
from newton_lsp.model.trials.results import NOT_REACHED, DofName, Motion
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.servos import TOLERANCE, Servos
from newton_lsp.model.trials.simulator import Contact, Simulator
from newton_lsp.model.trials.track import goals_of
from newton_lsp.stage.numerics import Array

_HOLD_SECONDS, _MOVE_SECONDS, _REST_SECONDS = 1.0, 1.0, 0.5
_LIMP_SECONDS = 0.1
"""A joint that no engine drives is judged only this long. It then meets a limit, where any two solvers differ."""


class EngineRun(NamedTuple):
    """What one engine did with the commands."""

    servos: Servos
    motion: Motion
    peak_speeds: dict[DofName, float]
    contacts: list[Contact]
    """Those of the first step, and of each rest."""
    misses: dict[DofName, Finding]
    """What Track would say of each servo that does not come to rest on its last target."""

    def positions(self, dof: DofName, times: Array) -> Array:
        rows = np.array(self.motion.positions).reshape(len(self.motion.times), -1)
        return np.asarray(np.interp(times, self.motion.times, rows[:, self.motion.dofs.index(dof)]))


class Gap(NamedTuple):
    """The moment at which a degree of freedom's two positions are furthest apart."""

    dof: DofName
    time: float
    first: float
    second: float
    starts_apart: bool


def commanded_run(rig: Rig, simulator: Simulator, goals: dict[frozenset[DofName], list[float]]) -> EngineRun:
    """Hold the start pose, and then move all servos to two positions. Raises `Diverged`.

    `goals` gains the positions of the servos that it lacks, so that the next engine's are sent to the same ones.
    """
    # As in the trials, only a robot that has held its pose is allowed to chatter when it moves.
    Run(simulator, f"Holding in {simulator.solver}").advance(_HOLD_SECONDS)
    servos, run = Servos(rig, simulator), Run(simulator, f"Moving in {simulator.solver}", may_chatter=True)
    own_goals = {
        index: goals.setdefault(frozenset(simulator.dofs[dof] for dof in servos[index].weights), positions)
        for index in servos.leading
        if (positions := _near_goals(servos, index))
    }
    run.advance(_HOLD_SECONDS)
    contacts = [*run.first_contacts, *simulator.contacts()]
    for move in range(2):
        run.advance(_MOVE_SECONDS, servos.targets_for({index: each[move] for index, each in own_goals.items()}))
        run.advance(_REST_SECONDS)
        contacts += simulator.contacts()
    speeds = dict(zip(simulator.dofs, run.peak_velocities.tolist(), strict=True))
    motion = run.recording.motion()
    misses = {
        simulator.dofs[servos[tracking.servo].dof]: blame.miss(servos, run, tracking, NOT_REACHED)
        for tracking in servos.wait(run, servos.leading)
        if not tracking.is_on_target
    }
    return EngineRun(servos, motion, speeds, contacts, misses)


def _near_goals(servos: Servos, index: int) -> list[float]:
    """Return Track's positions, but at most half a span from the target. Wider moves make a robot hit itself."""
    target, reach = servos[index].target, servos.span(servos[index].dof) / 2
    return [min(max(goal, target - reach), target + reach) for goal in goals_of(servos, index)]


def gaps_between(first: EngineRun, second: EngineRun) -> Iterator[Gap]:
    """Yield the degrees of freedom of both runs that come further apart than a servo may miss its target."""
    driven = _driven(first.servos) | _driven(second.servos)
    all_times = np.array(first.motion.times)
    for index, dof in enumerate(first.motion.dofs):
        if dof not in second.motion.dofs:
            continue
        times = all_times[all_times <= (math.inf if dof in driven else _LIMP_SECONDS)]
        ours, theirs = first.positions(dof, times), second.positions(dof, times)
        distances = np.abs(ours - theirs) / first.servos.span(index)
        worst = int(distances.argmax())
        if distances[worst] > TOLERANCE:
            starts_apart = bool(distances[0] > TOLERANCE)
            yield Gap(dof, float(times[worst]), float(ours[worst]), float(theirs[worst]), starts_apart)


def _driven(servos: Servos) -> set[DofName]:
    """Return the degrees of freedom that a servo moves, and their followers."""
    indices = {dof for servo in servos.simulator.servos for dof in servo.weights}
    indices |= {follower.dof for follower in servos.followers if follower.leader in indices}
    return {servos.simulator.dofs[index] for index in indices}
