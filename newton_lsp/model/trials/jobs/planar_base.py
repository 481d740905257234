"""Finds and drives a base that two slides and a turn tie to the world."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from newton_lsp.model.places import collider_name, prim_name
from newton_lsp.model.trials import blame
from newton_lsp.model.trials.jobs import common
from newton_lsp.model.trials.jobs.driving import (
    AHEAD_SECONDS,
    LEAST_PROGRESS,
    MOST_SPEED,
    SETTLE_SECONDS,
    TURN_SECONDS,
    drive_result,
    go_for,
    indices_of,
    stalled,
)
from newton_lsp.model.trials.jobs.wheels import LEVEL, UPRIGHT, Throttle
from newton_lsp.model.trials.results import DofName, TrialResult
from newton_lsp.model.trials.rig import Rig, moves_to
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.servos import Servos
from newton_lsp.model.trials.simulator import Unavailable
from newton_lsp.model.trials.solids import Moves
from newton_lsp.model.trials.wording import amount
from newton_lsp.stage.numerics import Array

_PLANAR_TURN_SPEED, _LEAST_PLANAR_RANGE = 0.5, 3.0


def planar_bases(rig: Rig, moves: Moves, up: Array) -> Iterator[tuple[str, list[DofName]]]:
    """Yield each body that two long level slides and a turn about the vertical tie to the world, with those three."""
    for body in rig.tree:
        dofs = rig.dofs_above(body)
        if not rig.dofs_of(body) or len(dofs) != 3 or rig.base_of(body) in rig.floating:
            continue
        *slides, turn = dofs = sorted(dofs, key=lambda dof: rig.axes[dof].turns)
        lines = {dof: rig.line_of(dof, moves)[1] for dof in dofs}
        ranges = [rig.axes[dof].upper_limit.value - rig.axes[dof].lower_limit.value for dof in slides]
        if (
            [rig.axes[dof].turns for dof in dofs] == [False, False, True]
            and min(ranges) >= _LEAST_PLANAR_RANGE
            and all(abs(lines[first] @ lines[second]) < LEVEL for first, second in combinations(dofs, 2))
            and abs(lines[turn] @ up) > UPRIGHT
        ):
            yield body, dofs


def on_planar_base(servos: Servos, body: str, names: list[DofName], up: Array) -> TrialResult:
    rig = servos.rig
    if not all((each := rig.dynamics(name)) and each.controls.motors for name in names):
        raise Unavailable(f"the planar base under {prim_name(body)} lacks a motor")
    dofs, run = indices_of(servos, names), Run(servos.simulator, "Drive", may_chatter=True)
    inertias = [(each.inertia if (each := rig.dynamics(name)) else None) or 1.0 for name in names]
    throttle = Throttle(servos, run, dict(zip(dofs, inertias, strict=True)))
    moves, speeds = moves_to(rig, run.simulator, run.now), np.zeros((3, len(run.simulator.dofs)))
    lines = [rig.line_of(name, moves)[1] for name in names]
    # It goes along the diagonal, towards the further limits, so that both slides work.
    signs = [
        1.0 if rig.axes[name].upper_limit.value >= -rig.axes[name].lower_limit.value else -1.0 for name in names[:2]
    ]
    speeds[1, dofs[:2]] = np.array(signs) * MOST_SPEED / math.sqrt(2)
    speeds[2, dofs[2]] = _PLANAR_TURN_SPEED * np.sign(lines[2] @ up)
    heading = np.array([common.unit(signs[0] * lines[0] + signs[1] * lines[1], across=up), up])
    go_for(rig, run, throttle, body, speeds[0], SETTLE_SECONDS, heading)
    way = go_for(rig, run, throttle, body, speeds[1], AHEAD_SECONDS, heading)
    turning = go_for(rig, run, throttle, body, speeds[2], TURN_SECONDS, heading)
    commanded = math.hypot(*way.commanded[dofs[:2]])
    for dof in dofs:
        stretch = turning if dof == dofs[2] else way
        if stretch.travels[dof] / stretch.commanded[dof] < LEAST_PROGRESS:
            if collider := blame.collider_in_the_way(servos, run, throttle.motor_of(dof)):
                raise Unavailable(f"{collider_name(collider)} is in the way of {prim_name(body)}")
            moved_by, wanted = (
                amount(abs(each[dof]), servos.axis(dof).turns) for each in (stretch.travels, stretch.commanded)
            )
            event = f"moves {moved_by} of a commanded {wanted} on {prim_name(servos.joint(dof))}"
            return drive_result(
                servos, run, body, way, commanded, turning.turn, (event, stalled(servos, throttle, dof))
            )
    return drive_result(servos, run, body, way, commanded, turning.turn, None)
