"""Grasp: a gripper holds a wooden block of half its opening, under the block's weight and then a shake.

The weight pulls straight out of the gripper, whichever way that points, so that the palm cannot carry the block.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from newton_lsp.base.findings import Finding, Remedy, Severity, Subject
from newton_lsp.model.places import collider_name, prim_name
from newton_lsp.model.trials import blame, results
from newton_lsp.model.trials.jobs import grippers
from newton_lsp.model.trials.jobs.common import for_each, judged
from newton_lsp.model.trials.jobs.grippers import Gripper, Hand
from newton_lsp.model.trials.results import Measurement, Trial, TrialResult
from newton_lsp.model.trials.rig import Rig, moves_to
from newton_lsp.model.trials.run import Diverged, Run
from newton_lsp.model.trials.servos import TOLERANCE, Servos
from newton_lsp.model.trials.simulator import BLOCK_FRICTION, Load, Servo, Setup, Unavailable
from newton_lsp.model.trials.solids import moved
from newton_lsp.model.trials.wording import amount, solver_and_step, weight
from newton_lsp.physics.dynamics.figures import figure
from newton_lsp.stage.numerics import Array

_WOOD = 500.0
_GRAVITY = 9.81
_DEPTHS = (0.25, 0.5, 0.0, 0.625, 0.75)
"""The block's centre is tried at these shares of its side behind the ends of the pads, until one holds."""
_CARRY_SECONDS, _SHAKE_SECONDS, _SHAKE_HERTZ, _SHAKE = 0.5, 0.5, 4.0, 0.5
# The block is lost once it has slipped by this share of its side, and pierced once the pads are that deep in it.
_MOST_SLIP, _MOST_DEPTH = 0.5, 0.25
_LOAD_SECONDS, _LOAD_SLIP, _MOST_DOUBLINGS, _HALVINGS = 0.2, 0.1, 11, 4
_SLIPPERY, _CRUSHING = 0.2, 300.0
"""A loss is blamed on a friction below the first, and on a squeeze of more than this many times the block's weight."""


def grasp(rig: Rig, load: Load) -> TrialResult:
    def attempt(hand: Hand) -> TrialResult:
        try:
            gripper = grippers.measure_gripper(Servos(rig, load(Setup(held=bool(rig.floating)))), hand)
            return _grasp(rig, load, gripper) if gripper else results.unfit(Trial.GRASP, "")
        except Unavailable as reason:
            return results.skipped(Trial.GRASP, str(reason))

    return for_each(Trial.GRASP, grippers.find_hands(rig), attempt, "opposing fingers that a drive closes")


def _grasp(rig: Rig, load: Load, gripper: Gripper) -> TrialResult:
    fingers = frozenset(body for finger in gripper.hand.fingers for body in finger)
    setup = Setup(held=bool(rig.floating), block=gripper.opening / 2, touched=fingers)
    servos, tries = Servos(rig, load(setup)), []
    for depth in _DEPTHS:
        tries.append(_Grip(servos, gripper, setup, depth))
        if not tries[-1].finding:
            break
    grip = tries[0] if tries[-1].finding else tries[-1]
    values = {"opening": gripper.opening, "block_mass": grip.mass, "squeeze": grip.squeeze, "slip": grip.slip}
    measurement = Measurement(gripper.hand.palm or gripper.sides[0][0], values, robot=rig.root_of(gripper.sides[0][0]))
    if grip.finding:
        measurement = measurement._replace(values=values | {"heaviest_load": None}, headline="drops its block")
        return judged(Trial.GRASP, grip.run, measurement, "", [grip.finding])
    result = judged(Trial.GRASP, grip.run, measurement, "")
    heaviest = grip.heaviest_load()
    measurement = measurement._replace(
        values=values | {"heaviest_load": heaviest}, headline=f"holds {weight(heaviest)}"
    )
    detail = (
        f"{gripper.hand.name} opens {amount(gripper.opening, False)}, squeezes with {figure(grip.squeeze, 2)} N, lets "
        f"{weight(grip.mass)} slip {amount(grip.slip, False)}, and {measurement.headline}"
    )
    return replace(result, detail=detail, measurements=(measurement,))


class _Grip:
    """One attempt: it opens, closes on the block, carries it and shakes it."""

    def __init__(self, servos: Servos, gripper: Gripper, setup: Setup, depth: float) -> None:
        self._servos, self._rig, self._gripper = servos, servos.rig, gripper
        self._side = gripper.opening / 2
        self.mass = _WOOD * self._side**3
        self.run = Run(servos.simulator, "Grasp", setup, may_chatter=True)
        self._place = gripper.pinch - depth * self._side * gripper.axes[2]
        """Where the block should be, with the palm in its authored pose."""
        self._orientation = gripper.axes.T
        self._is_free = False
        self._most_squeeze = 0.0
        fingers = {dof for finger in gripper.hand.fingers for body in finger for dof in self._rig.dofs_of(body)}
        self._lags = {each: 0.0 for each in servos.followers if servos.simulator.dofs[each.dof] in fingers}
        """The furthest that each follower has been from where its leader puts it."""
        try:
            self._close()
        except Diverged as error:
            if error.prim != results.BLOCK:
                raise
        efforts = {index: servos.effort(index, self.run) for index in gripper.leverage}
        self._weakest = min(efforts, key=lambda index: abs(efforts[index] * gripper.leverage[index]))
        self._effort = efforts[self._weakest]
        self.squeeze = self._squeeze()
        self.slip = self._slip()
        self.finding = self._lost_in_closing() or self._lost_in_carrying()

    def _close(self) -> None:
        run, gripper = self.run, self._gripper

        def keep_outside(_: float) -> None:
            self._put(gripper.pinch + 2 * self._side * gripper.axes[2], self.mass)

        def keep_between(_: float) -> None:
            self._is_free = self._is_free or self._gap() < 1.1 * self._side
            if not self._is_free:
                self._put(self._place, self.mass)
                return
            self._most_squeeze, positions = max(self._most_squeeze, self._squeeze()), run.now.positions
            for each, lag in self._lags.items():
                self._lags[each] = max(lag, abs(positions[each.dof] - each.position_for(positions[each.leader])))

        self._servos.start(run)
        grippers.move(self._servos, run, gripper.open_goals, keep_outside)
        for _ in range(4):
            before = moved(self._palm(), gripper.pinch)
            run.advance(0.1, control=keep_outside)
            if math.dist(before, moved(self._palm(), gripper.pinch)) < 0.02 * self._side:
                break
            run.advance(0.5, control=keep_outside)
        else:
            raise Unavailable(f"the arm that carries {gripper.hand.name} does not keep still")
        self._put(self._place, self.mass)
        grippers.move(self._servos, run, gripper.closed_goals, keep_between)

    def _lost_in_closing(self) -> Finding | None:
        if self.slip < self._side and self._gap() > (1 - 2 * _MOST_DEPTH) * self._side:
            return None
        servos, pad = self._servos, next(self._pads())
        event = "pierces" if self.slip < self._side else "throws"
        lower = f"lower the force limit of {prim_name(self._servo.prim)}"
        remedy = Remedy.SOFTER
        follower = max(self._lags, key=lambda each: self._lags[each] / servos.span(each.dof), default=None)
        if follower and self._lags[follower] > TOLERANCE * servos.span(follower.dof):
            lag = amount(self._lags[follower], servos.axis(follower.dof).turns)
            words = (
                f"the coupling of {prim_name(servos.joint(follower.dof))} gives way by {lag}: {lower}, or add armature"
            )
            remedy = Remedy.MORE_ARMATURE
        elif self._most_squeeze > _CRUSHING * self.mass * _GRAVITY:
            words = f"it squeezes with {figure(self._most_squeeze, 2)} N: {lower}, or stiffen the contact of its pads"
        else:
            words = f"check the shape of {collider_name(pad)}, its collision filters and the stiffness of its contact"
            cause = blame.Suspect(self._rig.places.site(pad), pad, words, Subject.COLLIDER)
            return self._report(event, cause.needing(remedy, *self._drives))
        return self._report(
            event, blame.servo_cause(servos, self._servo, "maxForce", words).needing(remedy, *self._drives)
        )

    def _lost_in_carrying(self) -> Finding | None:
        self._place, began = self._block(), self.run.time

        def shake() -> tuple[float, float]:
            phase = math.tau * _SHAKE_HERTZ * max(self.run.time - began - _CARRY_SECONDS, 0.0)
            return _SHAKE * math.sin(2 * phase), 1 + _SHAKE * math.sin(phase)

        self.slip = self._carry(self.mass, _CARRY_SECONDS + _SHAKE_SECONDS, 2 * self._side, shake)
        if self.slip < _MOST_SLIP * self._side:
            return None
        return self._report("drops", self._cause_of_slip())

    def _cause_of_slip(self) -> blame.Suspect:
        rig, needed = self._rig, (1 + _SHAKE) * self.mass * _GRAVITY / (2 * BLOCK_FRICTION)
        if self.squeeze < 2 * needed:
            cause = blame.too_weak(self._servos, self._servo, self._effort)
            return cause._replace(
                words=f"it squeezes with only {figure(self.squeeze, 2)} N; {cause.words}", joints=self._drives
            )
        materials = {material.path: material for material in rig.robot.materials}
        for pad in self._pads():
            material = materials.get(rig.colliders[pad].material.value or "")
            if material and (friction := material.dynamic_friction).value < _SLIPPERY:
                words = f"the friction of {collider_name(pad)} is only {figure(friction.value)}: raise it"
                return blame.Suspect(friction.site or material.site, material.path, words, Subject.CONTACT)
        pad = next(self._pads())
        words = (
            f"{figure(self.squeeze, 2)} N should hold it, so check the shape and the contact of {collider_name(pad)}"
        )
        # A light block sinks into the pads, and a hard squeeze presses it out of them.
        remedy = Remedy.SOFTER if self.squeeze > 10 * needed else Remedy.STIFFER
        return blame.Suspect(rig.places.site(pad), pad, words, Subject.COLLIDER).needing(remedy, *self._drives)

    def heaviest_load(self) -> float:
        """Make the block heavier until it slips, and return the greatest mass that was held."""
        held, lost, self._place = self.mass, math.inf, self._block()
        turn = Rotation.from_quat(self.run.now.poses[-1, 3:], scalar_first=True)
        self._orientation = self._palm()[:3, :3].T @ turn.as_matrix()
        doublings = halvings = 0
        while doublings < _MOST_DOUBLINGS and halvings < _HALVINGS:
            mass = 2 * held if math.isinf(lost) else math.sqrt(held * lost)
            doublings, halvings = doublings + math.isinf(lost), halvings + math.isfinite(lost)
            try:
                self._put(self._place, mass)
                self.run.advance(_LOAD_SECONDS / 4)
                is_held = (
                    self._carry(mass, _LOAD_SECONDS, _LOAD_SLIP * self._side, lambda: (0.0, 1.0))
                    < _LOAD_SLIP * self._side
                )
            except Diverged:  # A load that the gripper was not made for is no fault of its own.
                break
            held, lost = (mass, lost) if is_held else (held, mass)
        return held

    def _carry(self, mass: float, seconds: float, most_slip: float, pull: Callable[[], tuple[float, float]]) -> float:
        """Pull the block across and out of the gripper by these shares of its weight, and return how far it slips."""

        def control(_: float) -> bool:
            direction = self._palm()[:3, :3] @ (np.array(pull()) @ self._gripper.axes[1:])
            self.run.simulator.push_block(mass * (_GRAVITY * direction - self.run.simulator.gravity))
            return self._slip() >= most_slip

        self.run.advance(seconds, control=control)
        return self._slip()

    def _put(self, place: Array, mass: float) -> None:
        """Put the block, without weight, at a place that moves with the palm."""
        palm, simulator = self._palm(), self.run.simulator
        turn = Rotation.from_matrix(palm[:3, :3] @ self._orientation).as_quat(scalar_first=True)
        self.run.put_block(np.concatenate([moved(palm, place), turn]), mass)
        simulator.push_block(-mass * simulator.gravity)

    def _palm(self) -> Array:
        return moves_to(self._rig, self.run.simulator, self.run.now, [self._gripper.hand.palm])[self._gripper.hand.palm]

    def _block(self) -> Array:
        return moved(np.linalg.inv(self._palm()), self.run.now.poses[-1, :3])

    def _slip(self) -> float:
        return math.dist(self._block(), self._place)

    def _gap(self) -> float:
        moves = grippers.relative_moves(self._rig, self.run, self.run.now, self._gripper.hand)
        return grippers.gap_of(self._rig, self._gripper, moves)

    def _squeeze(self) -> float:
        """Return the force on each face of the block that balances the servos' efforts."""
        leverage = self._gripper.leverage
        return max(sum(self._servos.effort(index, self.run) * each for index, each in leverage.items()), 0.0)

    def _pads(self) -> Iterator[str]:
        return grippers.finger_colliders(self._rig, self._gripper)

    @property
    def _drives(self) -> tuple[str, ...]:
        return tuple(self._servos[index].prim for index in self._gripper.leverage)

    @property
    def _servo(self) -> Servo:
        return self._servos[self._weakest]

    def _report(self, event: str, cause: blame.Suspect) -> Finding:
        hand = self._gripper.hand
        evidence = (
            f"{hand.name} {event} a wooden block of {amount(self._side, False)} and {weight(self.mass)} "
            f"{solver_and_step(self.run.simulator)}"
        )
        return blame.finding_of(
            self._servos, results.NO_GRASP, Severity.WARNING, evidence, cause, hand.palm or cause.prim
        )
