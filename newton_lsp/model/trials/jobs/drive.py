"""Drive: a robot on wheels or on a planar base goes ahead as far as it is told to, and then turns."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from newton_lsp.base.findings import Severity, Subject
from newton_lsp.model.places import collider_name, prim_name
from newton_lsp.model.trials import blame, results
from newton_lsp.model.trials.jobs import common
from newton_lsp.model.trials.jobs.wheels import LEVEL, UPRIGHT, Throttle, Wheel, find_wheels
from newton_lsp.model.trials.results import DofName, Measurement, Trial, TrialResult
from newton_lsp.model.trials.rig import Rig, moves_to
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.servos import Servos, turns_freely
from newton_lsp.model.trials.simulator import Load, Setup, Unavailable
from newton_lsp.model.trials.solids import Moves, moved
from newton_lsp.model.trials.wording import amount, solver_and_step
from newton_lsp.stage.numerics import Array

_SETTLE_SECONDS, _RAMP_SECONDS, _AHEAD_SECONDS, _TURN_SECONDS = 0.5, 0.5, 2.0, 1.5
_MOST_SPEED, _MOST_WHEEL_SPEED = 0.5, 5.0
_PLANAR_TURN_SPEED, _LEAST_PLANAR_RANGE = 0.5, 3.0
# It must go this share of the commanded way, and this share of the way that its wheels roll.
_LEAST_PROGRESS, _LEAST_GRIP = 0.1, 0.5
_MOST_VEER, _MOST_TILT = math.radians(30), math.radians(15)


class _Way(NamedTuple):
    """What a robot did in one stretch."""

    distance: float
    drift: float
    turn: float
    travels: Array
    """How far each degree of freedom moved."""
    commanded: Array
    """How far each was told to."""


def drive(rig: Rig, load: Load) -> TrialResult:
    missing = "driven wheels or planar base"
    if not any(turns_freely(axis) or rig.floating for axis in rig.axes.values()):
        return results.unfit(Trial.DRIVE, f"the asset has no {missing}")
    simulator = load(Setup(held=bool(rig.floating)))
    up, start = common.up_in(simulator), common.start_moves(rig, simulator)
    if up is None:
        return results.unfit(Trial.DRIVE, "the scene has no gravity")
    bases = dict(_planar_bases(rig, start, up))
    wheeled = {base: wheels for base in rig.floating if len(wheels := list(find_wheels(rig, base, start, up))) > 1}

    def attempt(body: str) -> TrialResult:
        try:
            if body in wheeled:
                return _on_wheels(rig, load, common.on_the_ground(rig, body, start, up), wheeled[body])
            return _on_planar_base(Servos(rig, simulator), body, bases[body], up)
        except Unavailable as reason:
            return results.skipped(Trial.DRIVE, str(reason))

    return common.for_each(Trial.DRIVE, [*wheeled, *bases], attempt, missing)


def _go(rig: Rig, run: Run, throttle: Throttle, base: str, speeds: Array, seconds: float, heading: Array) -> _Way:
    """Speed up smoothly and keep going. `heading` has the directions ahead and up."""
    began, positions, wanted = run.time, run.now.positions, throttle.wanted.copy()
    before, (ahead, up) = moves_to(rig, run.simulator, run.now), heading

    def control(interval: float) -> None:
        throttle.apply(speeds * min((run.time - began) / _RAMP_SECONDS, 1.0), interval)

    run.advance(seconds, control=control)
    now, left = moves_to(rig, run.simulator, run.now), np.cross(up, ahead)
    way = common.center_of(rig, [base], now) - common.center_of(rig, [base], before)
    turned = now[base][:3, :3] @ before[base][:3, :3].T @ ahead
    turn = math.atan2(turned @ left, turned @ ahead)
    return _Way(float(way @ ahead), float(way @ left), turn, run.now.positions - positions, throttle.wanted - wanted)


def _indices(servos: Servos, dofs: list[DofName]) -> list[int]:
    if unseen := [dof for dof in dofs if dof not in servos.simulator.dofs]:
        raise Unavailable(f"{prim_name(unseen[0].joint)} cannot be commanded in {servos.simulator.solver}")
    return [servos.simulator.dofs.index(dof) for dof in dofs]


def _result(
    servos: Servos,
    run: Run,
    base: str,
    way: _Way,
    travel: float,
    turn: float | None,
    failure: tuple[str, blame.Cause] | None,
) -> TrialResult:
    values = {"distance": way.distance, "wheel_travel": travel, "drift": way.drift, "veer": way.turn, "turn": turn}
    headline = "does not drive" if failure else f"drives {amount(way.distance, False)}"
    measurement, findings = Measurement(base, values, headline, servos.rig.root_of(base)), []
    if failure:
        evidence = f"{prim_name(base)} {failure[0]} {solver_and_step(run.simulator)}"
        findings.append(blame.finding_of(servos, results.DOES_NOT_DRIVE, Severity.WARNING, evidence, failure[1], base))
    detail = (
        f"{prim_name(base)} goes {amount(way.distance, False)} for a travel of {amount(travel, False)}, drifts "
        f"{amount(abs(way.drift), False)}, and then turns {amount(turn or 0.0, True)}"
    )
    return common.judged(Trial.DRIVE, run, measurement, detail, findings)


def _stalled(servos: Servos, throttle: Throttle, dof: int) -> blame.Cause:
    """Blame what keeps a joint from moving: its limit, its friction or its motor."""
    axis, joint, motor = servos.axis(dof), servos.joint(dof), throttle.motor_of(dof)
    limit = axis.upper_limit if throttle.wanted[dof] > 0 else axis.lower_limit
    if abs(throttle.wanted[dof]) > abs(limit.value) and limit.site:
        return blame.Cause(
            limit.site, joint, f"{prim_name(joint)} stops at its limit: remove the limits", Subject.LIMITS
        )
    if axis.friction.site and axis.friction.value > min(abs(throttle.efforts[dof]), motor.max_effort) / 2:
        words = (
            f"the friction of {prim_name(joint)} takes most of its motor's effort: lower it, or strengthen the motor"
        )
        return blame.Cause(axis.friction.site, joint, words, Subject.JOINT)
    return blame.too_weak(servos, motor, throttle.efforts[dof], ", or check what drags on the ground")


# Wheels


def _on_wheels(rig: Rig, load: Load, setup: Setup, wheels: list[Wheel]) -> TrialResult:
    assert setup.released and setup.ground
    base, up, driven = setup.released, np.array(setup.ground.normal), [each for each in wheels if each.has_motor]
    if not driven:
        raise Unavailable(f"the wheels of {prim_name(base)} have no motor")
    servos = Servos(rig, load(setup))
    dofs, run = (
        _indices(servos, [wheel.dof for wheel in driven]),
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
        _MOST_SPEED, *(each.radius * min(_MOST_WHEEL_SPEED, rig.axes[each.dof].velocity_limit.value) for each in driven)
    )

    def go(velocity_at: Callable[[Array], Array], seconds: float) -> tuple[_Way, Array]:
        """Steer and roll each wheel as the ground would pass under it, and return the metres of each radian too."""
        rolling = _steer(servos, run, throttle, steering, start, velocity_at, up)
        speeds, per_radian = np.zeros(len(run.simulator.dofs)), np.zeros(len(run.simulator.dofs))
        for dof, wheel in zip(dofs, driven, strict=True):
            speeds[dof] = velocity_at(wheel.center) @ rolling.get(wheel.dof, wheel.rolling) / wheel.radius
            per_radian[dof] = speeds[dof]
        # These weights give the speed ahead that fits the wheels' speeds best.
        return _go(rig, run, throttle, base, speeds, seconds, heading), per_radian * speed / (speeds @ speeds or 1.0)

    way, weights = go(lambda _: speed * heading[0], _AHEAD_SECONDS)
    travel, commanded = float(weights @ way.travels), float(weights @ way.commanded)
    if common.tilt_of(start[base], moves_to(rig, run.simulator, run.now)[base], up) > _MOST_TILT and _are_in_line(
        wheels
    ):
        raise Unavailable(f"{prim_name(base)} tips over on its line of wheels, and needs a balance controller")
    if failure := _failure(servos, run, throttle, setup, dict(zip(dofs, driven, strict=True)), way, travel, commanded):
        is_plain = all(
            abs(each.rolling @ ahead) > UPRIGHT and (not each.swivel or each.dof in steering) for each in driven
        )
        if not is_plain and travel > _LEAST_PROGRESS * commanded:
            raise Unavailable(f"the wheels of {prim_name(base)} point several ways, and the command may not suit them")
        return _result(servos, run, base, way, travel, None, failure)
    fixed = [each.center for each in wheels if not each.swivel] or [each.center for each in wheels]
    reach = 2 * common.size_of(np.array([each.center for each in wheels]))
    pivot = np.mean(fixed, axis=0) + reach * np.cross(up, heading[0])
    turn = go(lambda point: speed / reach * np.cross(up, point - pivot), _TURN_SECONDS)[0].turn
    return _result(servos, run, base, way, travel, turn, None)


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
        goal[index] = np.clip(first + sign * angle, *sorted(servos.limits(index)))
        angle = sign * (goal[index] - first)
        rolling[dof] = math.cos(angle) * wheel.rolling + math.sin(angle) * left
    run.advance(_SETTLE_SECONDS, goal, lambda interval: throttle.apply(np.zeros(len(run.simulator.dofs)), interval))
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
    way: _Way,
    travel: float,
    commanded: float,
) -> tuple[str, blame.Cause] | None:
    """Return what went wrong on the way ahead, and its cause."""
    shares = {dof: way.travels[dof] / way.commanded[dof] for dof in wheels if abs(way.commanded[dof]) > 1e-3}
    slowest, went = min(shares, key=shares.__getitem__), f"goes {amount(way.distance, False)}"
    if travel < _LEAST_PROGRESS * commanded:
        return f"{went} of a commanded {amount(commanded, False)}", _stalled(servos, throttle, slowest)
    if abs(way.turn) > _MOST_VEER:
        event = f"veers by {amount(abs(way.turn), True)} while it is told to go straight"
    elif way.distance < _LEAST_GRIP * travel:
        event = f"{went} while its wheels roll {amount(travel, False)}"
    else:
        return None
    is_uneven = shares[slowest] < max(shares.values()) / 2
    in_the_air = _in_the_air(servos.rig, run, setup, list(wheels.values()))
    return event, in_the_air or (_stalled(servos, throttle, slowest) if is_uneven else _no_grip(servos.rig, wheels))


def _in_the_air(rig: Rig, run: Run, setup: Setup, wheels: list[Wheel]) -> blame.Cause | None:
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
    words = (
        f"{prim_name(wheel.bodies[0])} hangs {amount(gaps[wheel.dof], False)} above the ground, on which "
        f"{prim_name(min(sorted(lowest), key=lowest.__getitem__))} rests: check the heights of the axles, and the colliders"
    )
    joint = rig.joints[wheel.dof.joint]
    return blame.Cause(joint.frame0.position.site or joint.site, joint.path, words, Subject.COLLIDER)


def _no_grip(rig: Rig, wheels: Mapping[int, Wheel]) -> blame.Cause:
    """Blame the material with the least friction among the driven wheels' colliders, or else the first collider."""
    colliders = [rig.solids.paths[solid] for wheel in wheels.values() for solid in rig.solids.on_bodies(wheel.bodies)]
    bound = {rig.colliders[path].material.value for path in colliders}
    materials = [each for each in rig.robot.materials if each.path in bound and each.dynamic_friction.value < 0.5]
    advice = "what else drags on the ground"
    if material := min(materials, key=lambda each: each.dynamic_friction.value, default=None):
        site = material.dynamic_friction.site or material.site
        return blame.Cause(site, material.path, f"raise the friction of the wheels, or check {advice}", Subject.CONTACT)
    words = f"check the shape of {collider_name(colliders[0])} and of the other wheels, and {advice}"
    return blame.Cause(rig.places.site(colliders[0]), colliders[0], words, Subject.COLLIDER)


# A planar base


def _planar_bases(rig: Rig, moves: Moves, up: Array) -> Iterator[tuple[str, list[DofName]]]:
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


def _on_planar_base(servos: Servos, body: str, names: list[DofName], up: Array) -> TrialResult:
    rig = servos.rig
    if not all((each := rig.dynamics(name)) and each.controls.motors for name in names):
        raise Unavailable(f"the planar base under {prim_name(body)} lacks a motor")
    dofs, run = _indices(servos, names), Run(servos.simulator, "Drive", may_chatter=True)
    inertias = [(each.inertia if (each := rig.dynamics(name)) else None) or 1.0 for name in names]
    throttle = Throttle(servos, run, dict(zip(dofs, inertias, strict=True)))
    moves, speeds = moves_to(rig, run.simulator, run.now), np.zeros((3, len(run.simulator.dofs)))
    lines = [rig.line_of(name, moves)[1] for name in names]
    # It goes along the diagonal, towards the further limits, so that both slides work.
    signs = [
        1.0 if rig.axes[name].upper_limit.value >= -rig.axes[name].lower_limit.value else -1.0 for name in names[:2]
    ]
    speeds[1, dofs[:2]] = np.array(signs) * _MOST_SPEED / math.sqrt(2)
    speeds[2, dofs[2]] = _PLANAR_TURN_SPEED * np.sign(lines[2] @ up)
    heading = np.array([common.unit(signs[0] * lines[0] + signs[1] * lines[1], across=up), up])
    _go(rig, run, throttle, body, speeds[0], _SETTLE_SECONDS, heading)
    way = _go(rig, run, throttle, body, speeds[1], _AHEAD_SECONDS, heading)
    turning = _go(rig, run, throttle, body, speeds[2], _TURN_SECONDS, heading)
    commanded = math.hypot(*way.commanded[dofs[:2]])
    for dof in dofs:
        stretch = turning if dof == dofs[2] else way
        if stretch.travels[dof] / stretch.commanded[dof] < _LEAST_PROGRESS:
            if collider := blame.scenery_in_the_way(servos, run, throttle.motor_of(dof)):
                raise Unavailable(f"{collider_name(collider)} is in the way of {prim_name(body)}")
            moved_by, wanted = (
                amount(abs(each[dof]), servos.axis(dof).turns) for each in (stretch.travels, stretch.commanded)
            )
            event = f"moves {moved_by} of a commanded {wanted} on {prim_name(servos.joint(dof))}"
            return _result(servos, run, body, way, commanded, turning.turn, (event, _stalled(servos, throttle, dof)))
    return _result(servos, run, body, way, commanded, turning.turn, None)
