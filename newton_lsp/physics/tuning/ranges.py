"""The inertia and the load that a robot's driven joints meet over their whole ranges."""

import math
import random
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.controls import controls_of_robot, following_dofs
from newton_lsp.physics.dynamics.data import Controls, DofDynamics
from newton_lsp.physics.dynamics.joint import dynamics_by_dof
from newton_lsp.physics.dynamics.linkage import linkage_in_pose
from newton_lsp.physics.dynamics.stability import mass_matrix
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.joints.motor import Motor
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim

_POSES = 120


class Driven(NamedTuple):
    """A degree of freedom that a user commands to a position."""

    dof: Dof
    dynamics: DofDynamics
    gearings: dict[Dof, float]
    """How far it and each of its followers move with it."""
    motors: list[tuple[Dof, Motor]]
    """Each motor with a joint that it is on, and with its gearing to the driven one."""


class Ranges(NamedTuple):
    driven: list[Driven]
    masses: Array
    """For each pose, the mass matrix of the driven joints with their armatures. Joints without a drive are held."""
    loads: Array
    """For each driven joint, the greatest effort that gravity asks of it."""


@per_prim
def ranges_of(first_body: Prim, engine: Engine) -> Ranges | None:
    """Sample a mechanism's poses, with a fixed seed. Return None if one of its masses or links is not known."""
    controls = controls_of_robot(first_body, engine)
    driven, chance, masses, loads = _driven(controls, engine), random.Random(0), [], []
    if start := linkage_in_pose(first_body, engine, {}):
        driven.sort(key=lambda each: start.indices.get(each.dof, 0))
    for number in range(_POSES if driven else 0):
        pose = {dof: _position(each, number, chance) for dof, each in controls.items()}
        for leader in controls:
            for follower, gearing in following_dofs(leader, engine):
                pose[follower] = controls[follower].start + gearing * (pose[leader] - controls[leader].start)
        linkage = linkage_in_pose(first_body, engine, pose)
        if linkage is None or any(dof not in linkage.indices for each in driven for dof in each.gearings):
            return None
        moves = np.zeros((len(driven), len(linkage.coordinates)))
        for row, each in zip(moves, driven, strict=True):
            row[[linkage.indices[dof] for dof in each.gearings]] = list(each.gearings.values())
        masses.append(moves @ mass_matrix(linkage, controls) @ moves.T)
        loads.append(moves @ [0.0 if each.outweighs_base else each.load.gravity for each in linkage.coordinates])
    if not driven:
        return Ranges([], np.zeros((0, 0, 0)), np.zeros(0))
    is_known = np.isfinite(masses).all() and np.isfinite(loads).all() and np.linalg.eigvalsh(masses).min() > 0
    return Ranges(driven, np.array(masses), np.abs(loads).max(axis=0)) if is_known else None


def _position(controls: Controls, number: int, chance: random.Random) -> float:
    """Return the start, and for later numbers some position. An arm is most often stretched at 0 or at a limit."""
    reach = math.pi if controls.turns else 0.0
    lower = controls.lower if controls.lower > -10 * math.tau else controls.start - reach
    upper = controls.upper if controls.upper < 10 * math.tau else controls.start + reach
    special = [controls.start, controls.clamped(0.0), lower, upper]
    if number < len(special):
        return special[number]
    return chance.choice(special[1:]) if chance.random() < 0.5 else chance.uniform(lower, upper)


def _driven(controls: dict[Dof, Controls], engine: Engine) -> list[Driven]:
    found, taken = [], set[str]()
    for dof, own in controls.items():
        gearings = {dof: 1.0} | dict(following_dofs(dof, engine))
        dynamics = dynamics_by_dof(dof.joint, engine, also_limp=True).get(dof)
        if dynamics is None or dynamics.leader:
            continue
        homes = {motor.prim: each for each in reversed(gearings) if each in controls for motor in controls[each].motors}
        motors = [(homes[each.prim], each) for each in dynamics.coupled_motors if each.prim in homes and each.gearing]
        stiff = [pair for pair in motors if pair[1].stiffness > 0]
        # A drive without stiffness on a joint that turns freely is a wheel's, and one with damping alone a damper.
        if (
            not stiff
            and own.drive
            and not any(motor.has_gain for _, motor in motors)
            and math.isfinite(own.upper - own.lower)
        ):
            stiff = [] if own.actuators or own.drive.max_force == 0 else [(dof, own.drive)]
        tendons = {motor.prim for _, motor in stiff if motor.shared}
        if stiff and tendons.isdisjoint(taken):
            taken |= tendons
            found.append(Driven(dof, dynamics, gearings, stiff))
    return found
