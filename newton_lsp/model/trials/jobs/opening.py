"""Open: a hand pushes each door, drawer or lid through its range, and lets go."""

import math
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from newton_lsp.base.findings import Finding, Severity, Subject
from newton_lsp.model.places import collider_name, prim_name
from newton_lsp.model.trials import blame, results
from newton_lsp.model.trials.jobs import common
from newton_lsp.model.trials.posing import Poser
from newton_lsp.model.trials.results import DofName, Measurement, Trial, TrialResult
from newton_lsp.model.trials.rig import WORLD, Rig
from newton_lsp.model.trials.run import Run
from newton_lsp.model.trials.servos import Servos
from newton_lsp.model.trials.simulator import Load, Servo, Setup, Unavailable
from newton_lsp.model.trials.verdict import failed
from newton_lsp.model.trials.wording import amount, solver_and_step
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.stage.numerics import Array

_HAND = 250.0
"""An adult pulls with about this many newtons with one arm."""
_LARGEST_PART = 3.0
_PUSH_SECONDS, _MOST_SECONDS, _RELEASE_SECONDS = 1.5, 4.0, 0.5
_LEAST_TRAVEL, _FULL_TRAVEL = 0.25, 0.97
_RESPONSE_SECONDS, _GROWTH = 0.1, 1.3
_DEEP_SHARE = 0.15
"""A part has swung into its body once it is this share of its size further inside the outline of that."""
_MOST_PARTS = 12


class _Part(NamedTuple):
    dof: DofName
    bodies: list[str]


def open_parts(rig: Rig, load: Load) -> TrialResult:
    poser = cache(lambda: Poser(rig, load(Setup())))

    def attempt(part: _Part) -> TrialResult:
        try:
            return _open(Servos(rig, load(Setup(held=bool(rig.floating)))), poser(), part)
        except Unavailable as reason:
            return results.skipped(Trial.OPEN, str(reason))

    return common.for_each(Trial.OPEN, _parts(rig), attempt, "door, drawer or lid without a drive", _MOST_PARTS)


def _parts(rig: Rig) -> list[_Part]:
    """Return what one limited joint without a drive ties to a base. It may have a handle, but no longer chain."""
    authored, parts = dict.fromkeys((WORLD, *rig.bodies), np.eye(4)), []
    for body in rig.tree:
        if len(dofs := rig.dofs_of(body)) != 1 or len(rig.dofs_above(body)) != 1:
            continue
        bodies = rig.subtree(body)
        size = common.size_of(rig.outline(bodies, authored))
        handles = [each for each in bodies[1:] if rig.dofs_of(each)]
        are_handles = all(common.size_of(rig.outline(rig.subtree(each), authored)) < size / 3 for each in handles)
        if (
            0 < size < _LARGEST_PART
            and are_handles
            and all(_is_passive(rig, dof) for each in bodies for dof in rig.dofs_of(each))
        ):
            parts.append(_Part(dofs[0], bodies))
    return parts


def _is_passive(rig: Rig, dof: DofName) -> bool:
    axis, dynamics = rig.axes[dof], rig.dynamics(dof)
    is_tied = dof.joint in rig.loop_joints or rig.leader(dof.joint) != dof.joint or any(rig.followers(dof))
    is_driven = axis.actuators or (axis.drive and axis.drive.stiffness.value > 0)
    return bool(
        dynamics and not is_tied and not is_driven and 0 < axis.upper_limit.value - axis.lower_limit.value < math.inf
    )


def _open(servos: Servos, poser: Poser, part: _Part) -> TrialResult:
    rig, simulator, name = servos.rig, servos.simulator, prim_name(part.bodies[0])
    if part.dof not in simulator.dofs:
        raise Unavailable(f"{prim_name(part.dof.joint)} cannot be pushed in {simulator.solver}")
    dof, axis, start = simulator.dofs.index(part.dof), rig.axes[part.dof], poser.start_positions[part.dof]
    whole = max(axis.upper_limit.value - start, axis.lower_limit.value - start, key=abs)
    origin, direction = rig.line_of(part.dof, moves := common.start_moves(rig, simulator))
    # The hand takes a door by its far edge.
    lever = (
        float(np.linalg.norm(np.cross(rig.outline(part.bodies, moves) - origin, direction), axis=1).max())
        if axis.turns
        else 1.0
    )

    run = Run(simulator, "Open", may_chatter=True)
    force = round(_push(servos, run, dof, whole, _HAND * lever) / lever, 2)
    reached = float(run.now.positions[dof] - start)
    findings = []
    # MuJoCo's friction is soft, so a part creeps under any force. That does not count as opening.
    dynamics = rig.dynamics(part.dof)
    needed = max(force, dynamics.controls.friction / lever if dynamics else 0.0)
    if reached / whole < _LEAST_TRAVEL or needed > 0.99 * _HAND:
        evidence = (
            f"{name} needs more than the {figure(_HAND)} N of a hand; with {figure(force, 2)} N it moves "
            f"{amount(abs(reached), axis.turns)} of {amount(abs(whole), axis.turns)} in {figure(run.time)} s "
            f"{solver_and_step(simulator)}"
        )
        cause = _resistance(servos, run, part, _HAND * lever)
        findings.append(
            blame.finding_of(servos, results.DOES_NOT_OPEN, Severity.WARNING, evidence, cause, part.dof.joint)
        )
    else:
        simulator.set_efforts(np.zeros(len(simulator.dofs)))
        run.advance(_RELEASE_SECONDS)
    rebound = max(math.copysign(1, whole) * (start + reached - float(run.now.positions[dof])), 0.0)
    values = {"force": force, "travel": abs(reached), "range": abs(whole), "rebound": rebound}
    headline = f"{name} sticks" if findings else f"{name} opens with {figure(force, 2)} N"
    measurement = Measurement(part.dof.joint, values, headline, rig.root_of(part.bodies[0]))
    if not findings and (blocked := _into_its_body(servos, poser, part, whole)):
        result = failed(Trial.OPEN, [blocked[0]], poser.motion([part.dof], blocked[1]))
        return replace(result, measurements=(measurement._replace(headline=f"{name} opens into its body"),))
    detail = f"{name} opens {amount(abs(reached), axis.turns)} with {figure(force, 2)} N"
    if rebound > 0.01 * abs(whole):
        detail += f", and goes back {amount(rebound, axis.turns)}"
    return common.judged(Trial.OPEN, run, measurement, detail, findings)


def _push(servos: Servos, run: Run, dof: int, whole: float, most: float) -> float:
    """Move a part at an even speed with a limited effort, and return the effort that it took beside its inertia."""
    dynamics = servos.rig.dynamics(run.simulator.dofs[dof])
    inertia, sign, speed = (dynamics and dynamics.inertia) or 0.0, math.copysign(1, whole), abs(whole) / _PUSH_SECONDS
    effort, resistances = 0.0, list[float]()
    last: tuple[float, float] | None = None

    def control(_: float) -> bool:
        nonlocal effort, last
        way, now = sign * (run.now.positions[dof] - run.start.positions[dof]), sign * run.now.velocities[dof]
        resistance = effort - inertia * (now - last[1]) / (run.time - last[0]) if last else 0.0
        # It slows down before the end, so that it does not bounce off the limit.
        wanted = min(speed, max(abs(whole) - way, 0.0) / (2 * _RESPONSE_SECONDS))
        if now > speed / 4 and way < 0.9 * abs(whole):
            resistances.append(resistance)
        effort = resistance + inertia * (wanted - now) / _RESPONSE_SECONDS
        if now < wanted / 2 and resistance > 0:  # What sticks, or is light against its damping, needs more than that.
            effort = max(effort, _GROWTH * resistance, 1e-4 * most)
        effort, last = float(np.clip(effort, -most, most)), (run.time, now)
        run.simulator.set_efforts(sign * effort * np.eye(len(run.simulator.dofs))[dof])
        return bool(way > _FULL_TRAVEL * abs(whole))

    run.advance(_MOST_SECONDS, control=control)
    return max(float(np.quantile(resistances, 0.75)), 0.0) if resistances else max(effort, 0.0)


def _into_its_body(servos: Servos, poser: Poser, part: _Part, whole: float) -> tuple[Finding, float] | None:
    """Report a part that moves inwards and meets its own body. One that meets it on the way out has generous limits."""
    rig, dof, axis = servos.rig, part.dof, servos.rig.axes[part.dof]
    hit = poser.deep_hit(dof, whole)
    if hit is None or rig.dofs_above(obstacle := rig.solids.bodies[hit.obstacle]):
        return None
    own = [each for each in rig.members[rig.base_of(dof.joint)] if not rig.dofs_above(each)]
    body = rig.outline([WORLD] if obstacle == WORLD else own, poser.moves_at(dof, 0.0))

    def part_at(move: float) -> Array:
        return rig.outline(part.bodies, poser.moves_at(dof, move))

    if not len(body):
        return None
    onwards, backwards = (math.dist(part_at(sign * hit.move / 2).mean(axis=0), body.mean(axis=0)) for sign in (1, -1))
    if onwards < backwards and not poser.deep_hit(dof, -hit.move):
        site = (axis.upper_limit if whole > 0 else axis.lower_limit).site
        words = "the other direction is clear, so check the sign of the limits and the direction of the axis"
    elif obstacle != WORLD and _depth_inside(body, part_at(whole / 2)) - _depth_inside(body, part_at(0.0)) > (
        _DEEP_SHARE * common.size_of(part_at(0.0))
    ):
        site, words = axis.axis.site, "check the axis and the joint's frames"
    else:
        return None
    evidence = (
        f"{prim_name(part.bodies[0])} moves into its own body: after {amount(hit.move, axis.turns)} it is "
        f"{amount(hit.depth, False)} inside {collider_name(rig.solids.paths[hit.obstacle])}"
    )
    cause = blame.Suspect(site or rig.places.site(dof.joint), dof.joint, words, Subject.LIMITS)
    return blame.finding_of(servos, results.DOES_NOT_OPEN, Severity.WARNING, evidence, cause, dof.joint), hit.move


def _depth_inside(body: Array, part: Array) -> float:
    """Return how far a part reaches into the convex hull of a body. Its corners may be outside, so midpoints count."""
    planes, corners = ConvexHull(body).equations, part[:: len(part) // 50 + 1]
    points = ((corners[:, None] + corners[None]) / 2).reshape(-1, 3)
    return max(float(-(points @ planes[:, :3].T + planes[:, 3]).max(axis=1).min()), 0.0)


def _resistance(servos: Servos, run: Run, part: _Part, most: float) -> blame.Suspect:
    """Blame what holds a part against the hand's greatest effort. Raises `Unavailable` if that may be meant."""
    rig, joint, dof = servos.rig, part.dof.joint, run.simulator.dofs.index(part.dof)
    axis, dynamics, name = servos.axis(dof), rig.dynamics(part.dof), prim_name(part.bodies[0])
    assert dynamics
    pushed = Servo(joint, {dof: 1.0}, 0.0, 0.0, 0.0, most)
    way, speed = abs(run.now.positions[dof] - run.start.positions[dof]), abs(run.now.velocities[dof])
    if axis.friction.value > most / 2:
        return blame.Suspect(axis.friction.site or rig.places.site(joint), joint, "lower its friction", Subject.JOINT)
    if axis.spring_stiffness * way > most / 2:
        raise Unavailable(f"a stiff spring holds {name}, which may be meant")
    if axis.damping.value * speed > most / 4:
        return blame.Suspect(axis.damping.site or rig.places.site(joint), joint, "lower its damping", Subject.JOINT)
    if axis.drive and axis.drive.damping.value * speed > most / 4:
        return blame.servo_cause(servos, pushed, "damping", "lower the damping of its drive, which acts as a brake")
    for contact in blame.contacts_across(servos, run, pushed):
        own, other = sorted(contact.colliders, key=lambda each: rig.body_of(each) not in part.bodies)
        is_fixed = not rig.dofs_above(rig.body_of(other)) and rig.body_of(other) not in rig.floating
        if not is_fixed or len(rig.dofs_above(rig.body_of(own))) > 1:
            raise Unavailable(f"{collider_name(other)} is in the way of {name}, which may be meant")
        words = f"{collider_name(own)} jams against {collider_name(other)}: move one, or filter collisions between them"
        return blame.Suspect(rig.places.site(own), own, words, Subject.OVERLAP)
    if axis.armature.site and axis.armature.value > (dynamics.inertia or 0.0) / 2:
        return blame.Suspect(axis.armature.site, joint, "lower its armature", Subject.JOINT)
    heaviest = rig.bodies[max(part.bodies, key=lambda body: common.mass_of(rig, [body]))]
    words = f"it weighs {figure(common.mass_of(rig, part.bodies))} kg: check its mass and its inertia"
    return blame.Suspect(heaviest.mass.site or heaviest.site, heaviest.path, words, Subject.MASS)
