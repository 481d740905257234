"""What it takes to hold a joint against gravity, and how far a soft drive gives way."""

import math
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.imports import IgnoredRow
from newton_lsp.physics.dynamics.controls import controls_of_robot
from newton_lsp.physics.dynamics.data import Controls, DofDynamics
from newton_lsp.physics.dynamics.parts import COMPENSATION
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.mechanisms.mechanism import first_body_of, mechanisms
from newton_lsp.physics.target.ignored import ignored_values
from newton_lsp.physics.target.reading import Blame
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.types import Prim

_PROBES = [math.radians(degrees) for degrees in range(1, 181)]
_LOAD_ACCURACY = 1.01
SAG_ANGLE = math.radians(10)
_SAG_SHARE_OF_STROKE = 0.1
_SAG_METERS = 0.05


class Hold(NamedTuple):
    """A position that a joint's motors must hold, and gravity's effort on the joint there."""

    position: float
    effort: float


def holds_of(dof: Dof, dynamics: DofDynamics, engine: Engine) -> list[Hold]:
    """List the start, and then the drive's target if the load there is known: if no other joint leaves its start."""
    load, controls = dynamics.coupled_load, dynamics.controls
    if load is None or not dynamics.bears_load or _was_meant_weightless(dof, engine):
        return []
    holds = [Hold(controls.start, load.gravity)]
    if controls.leaves_start and sum(each.leaves_start for each in controls_of_robot(dof.joint, engine).values()) == 1:
        target = controls.clamped(controls.target)
        holds.append(Hold(target, _gravity_at(dynamics, target)))
    return holds


def heaviest_hold(dof: Dof, dynamics: DofDynamics, engine: Engine) -> Hold | None:
    """Return where a hinge that has limits has the most load, while all other joints stay at their start."""
    load, controls = dynamics.coupled_load, dynamics.controls
    if load is None or not dynamics.bears_load or not controls.turns or _was_meant_weightless(dof, engine):
        return None
    if not 0 < controls.upper - controls.lower < math.inf:
        return None
    peak = controls.start + math.atan2(load.gravity_slope, load.gravity)
    positions = [controls.clamped(peak + half_turns * math.pi) for half_turns in (0, -1, 1)]
    return max((Hold(each, _gravity_at(dynamics, each)) for each in positions), key=lambda hold: abs(hold.effort))


def sag_of(dynamics: DofDynamics, hold: Hold, least: float) -> float | None:
    """Return how far gravity pulls the joint from a position that its stiffness holds, if it is `least` or more.

    A joint that balances its links upright counts too, since the smallest push then topples them.
    """
    controls = dynamics.controls
    stiffness = (dynamics.stiffness or 0.0) + controls.passive_stiffness

    def gives_way(direction: float, distance: float) -> bool:
        pull = direction * _gravity_at(dynamics, hold.position + direction * distance)
        return pull > stiffness * distance + controls.friction

    if not controls.turns:
        sag = (abs(hold.effort) - controls.friction) / stiffness
        return sag if sag >= least else None
    for direction, room in ((1, controls.upper - hold.position), (-1, hold.position - controls.lower)):
        leans_on_limit = room < least and direction * hold.effort <= stiffness * least
        if not leans_on_limit and gives_way(direction, least):
            return next((each for each in _PROBES if each > least and not gives_way(direction, each)), math.pi)
    return None


def least_sag(controls: Controls) -> float:
    """Return the sag from which a drive counts as too soft for a position that it is authored to hold."""
    if controls.turns:
        return SAG_ANGLE
    return min(_SAG_METERS, _SAG_SHARE_OF_STROKE * (controls.upper - controls.lower))


def is_too_heavy(hold: Hold, controls: Controls) -> bool:
    if controls.passive_stiffness:  # The joint's own spring may carry the rest.
        return False
    return abs(hold.effort) > (controls.max_force + controls.friction) * _LOAD_ACCURACY


def fails_at_rest(dof: Dof, dynamics: DofDynamics, engine: Engine) -> bool:
    """Whether a drive is too weak or too soft already for its start or its target."""
    controls, holds = dynamics.controls, holds_of(dof, dynamics, engine)
    if not controls.max_force or any(is_too_heavy(hold, controls) for hold in holds):
        return True
    return bool(holds and dynamics.stiffness and sag_of(dynamics, holds[-1], least_sag(controls)))


def _was_meant_weightless(dof: Dof, engine: Engine) -> bool:
    """Whether the robot asks to have weight cancelled in a way that its target ignores. That is the fault to mend."""
    first_body = first_body_of(dof.joint)
    is_target = engine in target_of(dof.joint.scene).engines
    return bool(first_body and is_target and _loses_compensation(first_body, engine))


@per_prim
def _loses_compensation(first_body: Prim, engine: Engine) -> bool:
    mechanism = mechanisms.at(first_body)
    bodies = [body for body in mechanism.bodies if not body.authored(COMPENSATION)] if mechanism else []
    rows = (each.row for body in bodies for each in ignored_values(body, engine, Blame.ENGINE))
    return any(isinstance(row, IgnoredRow) and row.instead == COMPENSATION for row in rows)


def _gravity_at(dynamics: DofDynamics, position: float) -> float:
    load, controls = dynamics.coupled_load, dynamics.controls
    assert load
    return load.gravity_after(position - controls.start) if controls.turns else load.gravity
