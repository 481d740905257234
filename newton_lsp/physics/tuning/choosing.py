"""Chooses stiffness, damping and armature for the driven joints of one mechanism."""

import math
from collections.abc import Iterator

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.controls import controls_of
from newton_lsp.physics.dynamics.response import will_shake
from newton_lsp.physics.dynamics.stepping import stepping_of
from newton_lsp.physics.joints.actuators import MJC_ACTUATOR
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.target.scene import target_of
from newton_lsp.physics.tuning.data import Adjustment, JointTuning, Response, Wishes
from newton_lsp.physics.tuning.ranges import Driven, Ranges
from newton_lsp.physics.tuning.steps import Loop, step_answers
from newton_lsp.stage.numerics import Array, np

_HERTZ = 5.0
_SAG = {True: math.radians(0.5), False: 0.001}
"""The stiffness keeps the sag below this, by whether the joint turns. Sound gains may sag six times as far."""
_FINGER = {True: (0.01, 2.0), False: (1.0, 500.0)}
"""A joint with less than the first as its inertia may be a finger. The second is its least stiffness."""
_SOUND_OVERSHOOT, _SOUND_SECONDS = 0.3, 2.0
_QUICKEST = 0.5
"""A step cannot resolve more swings than this. Only its damping holds such a spring."""
_OVERSHOOT = 0.02
_ARMATURE_SECONDS = 0.015
"""The first armature that the trials ask for gives the stiffness this time constant. Each further one is treble."""
_ROUNDS = 10


def _rounded(numbers: Array) -> Array:
    return np.array([float(f"{number:.3g}") for number in numbers])


class Tuner:
    """Its arrays have a number for each driven joint."""

    def __init__(self, ranges: Ranges, engine: Engine) -> None:
        self._ranges, self._engine, self._driven = ranges, engine, ranges.driven
        scene = self._driven[0].dof.joint.scene
        target, self._stepping = target_of(scene), stepping_of(scene, engine)
        self._seconds = (target.physx_step if engine is Engine.PHYSX else target.newton_step).seconds
        explicit = [
            self._stepping.explicit_gains(each.motors[0][1]) if self._stepping else (False, False)
            for each in self._driven
        ]
        self._explicit_stiffness, self._explicit_damping = np.array(explicit).T
        inertias = np.diagonal(ranges.masses, axis1=1, axis2=2)
        self._heaviest, self._lightest = inertias.max(axis=0), inertias.min(axis=0)
        self._passive = np.array(
            [
                (each.dynamics.controls.passive_stiffness, each.dynamics.controls.passive_damping)
                for each in self._driven
            ]
        ).T
        self._sag = np.array([_SAG[each.dof.turns] for each in self._driven])

    def tune(self, wishes: Wishes) -> list[JointTuning]:
        old = np.array([(each.dynamics.stiffness or 0.0, each.dynamics.damping or 0.0) for each in self._driven]).T
        before = self._responses(old[0], old[1], np.zeros(len(self._driven)))
        adjustments = [wishes.adjustments.get(each.dof.joint.path) for each in self._driven]
        is_sound = np.array([self._is_sound(index, each) for index, each in enumerate(before)])
        is_asked = bool(wishes.frequency or wishes.damping_ratio)
        is_new = ~is_sound | is_asked | np.array([each is not None for each in adjustments])
        stiffer, damper, levels = np.array([each or Adjustment() for each in adjustments]).T

        stiffness = self._stiffness(wishes)
        if not wishes.frequency:
            stiffness = np.where(is_sound & is_asked, old[0], stiffness) * 3.0**stiffer
        stiffness = np.where(is_new, _rounded(stiffness), old[0])
        asked = np.where(levels > 0, stiffness * _ARMATURE_SECONDS**2 * 3.0 ** (levels - 1), 0.0)
        followers = np.array([sum(gearing**2 for gearing in each.gearings.values()) - 1 for each in self._driven])
        ratio = (wishes.damping_ratio or 1.0) * 2.0**damper
        asked, needed = _rounded(asked), np.zeros(len(self._driven))
        for _ in range(_ROUNDS):
            # A follower gets what the trials ask for too, since a solver holds a coupling the firmer the heavier it is.
            added = asked * (1 + followers) + needed
            damping = np.where(is_new, _rounded(self._damping(stiffness, added, ratio)), old[1])
            lacking = _rounded(np.where(is_new, self._lacking_inertia(stiffness, damping, added), 0.0))
            after = self._responses(stiffness, damping, added, own=asked + needed)
            overshoots = np.array([each.overshoot or 0.0 for each in after])
            is_lively = is_new & (overshoots > _OVERSHOOT) & (wishes.damping_ratio is None)
            if not lacking.any() and not is_lively.any():
                break
            needed, ratio = needed + lacking, np.where(is_lively, 1.15 * ratio, ratio)
        rows = zip(self._driven, before, after, asked.tolist(), self._ranges.loads.tolist(), strict=True)
        return [self._row(*row) for row in rows]

    def _is_sound(self, index: int, response: Response) -> bool:
        if response.shakes or response.overshoot is None or response.settling_time is None:
            return False
        if self._explicit_stiffness[index] and (response.frequency or 0.0) * self._seconds > _QUICKEST:
            return False
        is_firm = (response.sag or 0.0) <= 6 * self._sag[index]
        return bool(is_firm and response.overshoot <= _SOUND_OVERSHOOT and response.settling_time <= _SOUND_SECONDS)

    def _stiffness(self, wishes: Wishes) -> Array:
        if wishes.frequency:
            return np.asarray(np.maximum(self._heaviest * (math.tau * wishes.frequency) ** 2 - self._passive[0], 0.0))
        most_inertia, least = np.array([_FINGER[each.dof.turns] for each in self._driven]).T
        needed = np.maximum(self._ranges.loads / self._sag, np.where(self._heaviest < most_inertia, least, 0.0))
        # An explicit damper must stay weak for the step, so its joint is made no quicker than the load demands.
        hertz = np.where(self._explicit_damping, min(_HERTZ, 0.01 / self._seconds), _HERTZ)
        return np.asarray(np.maximum(needed, self._heaviest * (math.tau * hertz) ** 2))

    def _damping(self, stiffness: Array, added: Array, ratio: Array) -> Array:
        wanted = 2 * ratio * np.sqrt((stiffness + self._passive[0]) * (self._heaviest + added)) - self._passive[1]
        # An implicit damping of the step times the stiffness is stable at any inertia. Twice that has a margin.
        is_steadying = self._explicit_stiffness & ~self._explicit_damping
        return np.asarray(np.maximum(wanted, np.where(is_steadying, self._seconds * stiffness, 0.0)))

    def _lacking_inertia(self, stiffness: Array, damping: Array, added: Array) -> Array:
        """Return the armature without which gains would be close to diverging, or to shaking once they saturate."""
        masses = self._ranges.masses + np.diag(added)
        felt = 1 / np.diagonal(np.linalg.inv(masses), axis1=1, axis2=2).max(axis=0)
        spring = self._seconds**2 * stiffness * self._explicit_stiffness
        lacking = np.where(
            self._explicit_damping, spring + 2 * self._seconds * damping - 2 * felt, spring / 4 - self._lightest - added
        )
        return np.where(lacking > 0, 1.2 * lacking, 0.0)

    def _responses(self, stiffness: Array, damping: Array, added: Array, own: Array | None = None) -> list[Response]:
        """`added` is all the new armature that a joint feels, and `own` the part that is its own."""
        springs, dampers = stiffness + self._passive[0], damping + self._passive[1]
        loop = Loop(springs, dampers, self._explicit_stiffness, self._explicit_damping, self._seconds)
        overshoots, seconds = step_answers(self._ranges.masses + np.diag(added), loop)
        responses = []
        for index, each in enumerate(self._driven):
            gain, controls = float(stiffness[index]), each.dynamics.controls
            is_known = gain > 0 and not math.isnan(overshoots[index])
            lightest = float(self._lightest[index] + added[index])
            responses.append(
                Response(
                    gain,
                    float(damping[index]),
                    controls.armature + (0.0 if own is None else float(own[index])),
                    math.sqrt(springs[index] / (self._heaviest[index] + added[index])) / math.tau if gain > 0 else None,
                    float(overshoots[index]) if is_known else None,
                    float(seconds[index]) if is_known else None,
                    float(self._ranges.loads[index] / springs[index]) if gain > 0 else None,
                    (gain > 0 and not is_known) or will_shake(controls, gain, lightest, self._stepping),
                )
            )
        return responses

    def _row(self, driven: Driven, before: Response, after: Response, asked: float, load: float) -> JointTuning:
        dof, followers = driven.dof, [each for each in driven.gearings if each != driven.dof]
        armatures = {each.joint.path: self._armature(each) + asked for each in followers if asked}
        moved = frozenset((*(each.joint.path for each in driven.gearings), *_tendons(driven)))
        force = min(
            sum(motor.max_force * abs(motor.gearing) for _, motor in driven.motors),
            driven.dynamics.controls.effort_limit,
        )
        return JointTuning(dof.joint.path, dof.name, dof.turns, before, after, armatures, moved, load, force)

    def _armature(self, dof: Dof) -> float:
        return controls_of(dof.joint, self._engine)[dof].armature


def _tendons(driven: Driven) -> Iterator[str]:
    for dof, motor in driven.motors:
        actuator = dof.joint.scene.prim(motor.prim)
        if actuator and actuator.has(MJC_ACTUATOR):
            yield from actuator.targets("mjc:target")
