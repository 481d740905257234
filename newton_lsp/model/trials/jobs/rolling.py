"""Drives a robot on its wheels."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from newton_lsp.base.findings import Subject
from newton_lsp.model.places import collider_name, prim_name
from newton_lsp.model.trials import blame
from newton_lsp.model.trials.jobs import common
from newton_lsp.model.trials.jobs.driving import (
    AHEAD_SECONDS,
    LEAST_PROGRESS,
    MOST_SPEED,
    SETTLE_SECONDS,
    TURN_SECONDS,
    Way,
    drive_result,
    go_for,
    indices_of,
    stalled,
)
from newton_lsp.model.trials.jobs.wheels import UPRIGHT, Throttle, Wheel
from newton_lsp.model.trials.results import DofName, TrialResult
from newton_lsp.model.trials.rig import Rig, moves_to
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.servos import Servos, turns_freely
from newton_lsp.model.trials.simulator import Load, Setup, Unavailable
from newton_lsp.model.trials.solids import Moves, moved
from newton_lsp.model.trials.wording import amount
from newton_lsp.stage.numerics import Array

_MOST_WHEEL_SPEED = 5.0
_LEAST_GRIP = 0.5
"""A robot must go this share of the way that its wheels roll."""
_MOST_VEER, _MOST_TILT = math.radians(30), math.radians(15)
_SLIPPERY = 0.3


def on_wheels(rig: Rig, load: Load, setup: Setup, wheels: list[Wheel]) -> TrialResult:
    assert setup.released and setup.ground
    base, up, driven = setup.released, np.array(setup.ground.normal), [each for each in wheels if each.has_motor]
    if not driven:
        raise Unavailable(f"the wheels of {prim_name(base)} have no motor")
    servos = Servos(rig, load(setup))
    dofs, run = (
        indices_of(servos, [wheel.dof for wheel in driven]),
        Run(servos.simulator, "Drive", setup, may_chatter=True),
    )
    start, mass = moves_to(rig, run.simulator, run.now), common.mass_of(rig, rig.floating[base])
    throttle = Throttle(
        servos, run, {dof: mass * each.radius**2 / len(driven) for dof, each in zip(dofs, driven, strict=True)}
    )
    steering = _steering(servos, wheels)
    ahead = next((each for each in driven if not each.swivel), driven[0]).rolling
    heading = np.array([ahead * np.sign(ahead[np.abs(ahead).argmax()]), up])
    speed = min(
        MOST_SPEED, *(each.radius * min(_MOST_WHEEL_SPEED, rig.axes[each.dof].velocity_limit.value) for each in driven)
    )

    def go(velocity_at: Callable[[Array], Array], seconds: float) -> tuple[Way, Array]:
        """Steer and roll each wheel as the ground would pass under it, and return the metres of each radian too."""
        rolling = _steer(servos, run, throttle, steering, start, velocity_at, up)
        speeds = np.zeros(len(run.simulator.dofs))
        for dof, wheel in zip(dofs, driven, strict=True):
            speeds[dof] = velocity_at(wheel.center) @ rolling.get(wheel.dof, wheel.rolling) / wheel.radius
        # These weights give the speed ahead that fits the wheels' speeds best.
        return go_for(rig, run, throttle, base, speeds, seconds, heading), speeds * speed / (speeds @ speeds or 1.0)

    way, weights = go(lambda _: speed * heading[0], AHEAD_SECONDS)
    travel, commanded = float(weights @ way.travels), float(weights @ way.commanded)
    if common.tilt_of(start[base], moves_to(rig, run.simulator, run.now)[base], up) > _MOST_TILT and _are_in_line(
        wheels
    ):
        raise Unavailable(f"{prim_name(base)} tips over on its line of wheels, and needs a balance controller")
    if failure := _failure(servos, run, throttle, setup, dict(zip(dofs, driven, strict=True)), way, travel, commanded):
        is_plain = all(
            abs(each.rolling @ ahead) > UPRIGHT and (not each.swivel or each.dof in steering) for each in driven
        )
        if not is_plain and travel > LEAST_PROGRESS * commanded:
            raise Unavailable(f"the wheels of {prim_name(base)} point several ways, and the command may not suit them")
        return drive_result(servos, run, base, way, travel, None, failure)
    fixed = [each.center for each in wheels if not each.swivel] or [each.center for each in wheels]
    reach = 2 * common.size_of(np.array([each.center for each in wheels]))
    pivot = np.mean(fixed, axis=0) + reach * np.cross(up, heading[0])
    turn = go(lambda point: speed / reach * np.cross(up, point - pivot), TURN_SECONDS)[0].turn
    return drive_result(servos, run, base, way, travel, turn, None)


def _steering(servos: Servos, wheels: list[Wheel]) -> dict[DofName, tuple[int, Wheel]]:
    """Return the servo that steers each wheel, by the wheel's degree of freedom."""
    by_dof = {
        servos.simulator.dofs[servos[each].dof]: each for each in servos.leading if len(servos[each].weights) == 1
    }
    return {wheel.dof: (by_dof[wheel.swivel], wheel) for wheel in wheels if wheel.swivel in by_dof}


def _steer(
    servos: Servos,
    run: Run,
    throttle: Throttle,
    steering: Mapping[DofName, tuple[int, Wheel]],
    start: Moves,
    velocity_at: Callable[[Array], Array],
    up: Array,
) -> dict[DofName, Array]:
    """Stop, and turn the steered wheels along their velocities. Return the direction in which each then rolls."""
    goal, rolling = run.targets.copy(), {}
    for dof, (index, wheel) in steering.items():
        assert wheel.swivel
        velocity, left = velocity_at(wheel.center), np.cross(up, wheel.rolling)
        sign, first = np.sign(servos.rig.line_of(wheel.swivel, start)[1] @ up), run.start.positions[servos[index].dof]
        angle = math.atan((velocity @ left) / (velocity @ wheel.rolling or 1e-9))
        goal[index] = first + sign * angle
        goal = servos.within_limits(goal)
        angle = sign * (goal[index] - first)
        rolling[dof] = math.cos(angle) * wheel.rolling + math.sin(angle) * left
    run.advance(SETTLE_SECONDS, goal, lambda interval: throttle.apply(np.zeros(len(run.simulator.dofs)), interval))
    return rolling


def _are_in_line(wheels: list[Wheel]) -> bool:
    centers = np.array([wheel.center for wheel in wheels])
    spreads = np.linalg.svd(centers - centers.mean(axis=0), compute_uv=False)
    return bool(spreads[1] < 0.1 * spreads[0])


def _failure(
    servos: Servos,
    run: Run,
    throttle: Throttle,
    setup: Setup,
    wheels: Mapping[int, Wheel],
    way: Way,
    travel: float,
    commanded: float,
) -> tuple[str, blame.Suspect] | None:
    """Return what went wrong on the way ahead, and its cause."""
    shares = {dof: way.travels[dof] / way.commanded[dof] for dof in wheels if abs(way.commanded[dof]) > 1e-3}
    slowest, went = min(shares, key=shares.__getitem__), f"goes {amount(way.distance, False)}"
    if travel < LEAST_PROGRESS * commanded:
        return f"{went} of a commanded {amount(commanded, False)}", stalled(servos, throttle, slowest)
    if abs(way.turn) > _MOST_VEER:
        event = f"veers by {amount(abs(way.turn), True)} while it is told to go straight"
    elif way.distance < _LEAST_GRIP * travel:
        event = f"{went} while its wheels roll {amount(travel, False)}"
    else:
        return None
    is_uneven = shares[slowest] < max(shares.values()) / 2
    in_the_air = _in_the_air(servos.rig, run, setup, list(wheels.values()))
    return event, in_the_air or (
        stalled(servos, throttle, slowest) if is_uneven else _no_grip(servos.rig, run, setup, wheels)
    )


def _in_the_air(rig: Rig, run: Run, setup: Setup, wheels: list[Wheel]) -> blame.Suspect | None:
    """Blame the joint of a driven wheel that does not reach the ground."""
    assert setup.ground and setup.released
    moves, up = moves_to(rig, run.simulator, run.now), np.array(setup.ground.normal)
    gaps = {
        each.dof: moved(moves[each.bodies[0]], each.center) @ up - each.radius - setup.ground.height for each in wheels
    }
    wheel = max(wheels, key=lambda each: gaps[each.dof])
    if gaps[wheel.dof] < 0.01 * wheel.radius:
        return None
    lowest = common.lowest_points(rig, set(rig.floating[setup.released]) - set(wheel.bodies), moves, up)
    resting = min(sorted(lowest), key=lowest.__getitem__)
    words = (
        f"{prim_name(wheel.bodies[0])} hangs {amount(gaps[wheel.dof], False)} above the ground, on which "
        f"{prim_name(resting)} rests: check the heights of the axles, and the colliders"
    )
    joint = rig.joints[wheel.dof.joint]
    return blame.Suspect(joint.frame0.position.site or joint.site, joint.path, words, Subject.COLLIDER)


def _no_grip(rig: Rig, run: Run, setup: Setup, wheels: Mapping[int, Wheel]) -> blame.Suspect:
    """Blame a slippery wheel, or another part that drags on the ground, or else the wheels' shape."""
    assert setup.ground and setup.released
    solids, moves = rig.solids, moves_to(rig, run.simulator, run.now)
    tyres = solids.on_bodies(body for wheel in wheels.values() for body in wheel.bodies)
    materials = {each.path: each.dynamic_friction for each in rig.robot.materials}
    for solid in tyres:
        friction = materials.get(material := rig.colliders[solids.paths[solid]].material.value or "")
        if friction and friction.site and friction.value < _SLIPPERY:
            return blame.Suspect(friction.site, material, "raise the friction of the wheels", Subject.CONTACT)
    rigid = [
        body
        for body in rig.floating[setup.released]
        if not any(turns_freely(rig.axes[dof]) for dof in rig.dofs_above(body))
    ]
    for solid in sorted(set(solids.on_bodies(rigid)) - set(tyres)):
        height = (moved(moves[solids.bodies[solid]], solids.outlines[solid]) @ setup.ground.normal).min()
        if height - setup.ground.height < 0.01 * min(each.radius for each in wheels.values()):
            path, words = solids.paths[solid], "raise it, or let it roll or slide"
            if run.simulator.solver == "SolverMuJoCo":
                words += "; MuJoCo takes the ground's higher friction unless the collider has a higher mjc:priority"
            return blame.Suspect(
                rig.places.site(path), path, f"{collider_name(path)} drags on the ground: {words}", Subject.COLLIDER
            )
    path = solids.paths[tyres[0]]
    words = f"check the shape and the axis of {collider_name(path)}, and of the other wheels"
    return blame.Suspect(rig.places.site(path), path, words, Subject.COLLIDER)
