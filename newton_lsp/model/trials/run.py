"""Steps a simulator, records its motion, and stops it when it diverges."""

import math
import time
from array import array
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

import numpy as np

from newton_lsp.base.progress import progress
from newton_lsp.model.report import Step
from newton_lsp.model.trials.results import Motion
from newton_lsp.model.trials.simulator import Contact, Reading, Setup, Simulator
from newton_lsp.stage.numerics import Array

_READING_INTERVAL = 0.02
_SINGLE_STEPS = 8
"""The first steps are read one by one, to see which joint a divergence starts in before it spreads."""

# A body runs away at this many m/s beyond its starting speed and free fall. Robots that start in the ground reach 44.
_RUNAWAY_SPEED = 100.0
# The same for a joint, in rad/s or m/s. It is close to 10,000 turns a minute.
_RUNAWAY_JOINT_SPEED = 1000.0
# A stiff drive may jump to its target in one step. So a speed must last, unless it is this many times too high.
_HOPELESS = 100.0

MOST_FRAMES = 300
MOST_NUMBERS = 1_000_000
_PROGRESS_SECONDS = 0.5


Control: TypeAlias = Callable[[float], bool | None]
"""This is called with the seconds up to the next reading, and may end a stretch of a run by returning True."""


class Diverged(Exception):
    """Something went non-finite or ran away."""

    def __init__(self, run: "Run", prim: str, speed: float, dof: int | None = None) -> None:
        self.run = run
        self.prim = prim
        """The body, deformable or joint that it shows on."""
        self.dof = dof
        self.speed = speed
        """NaN if it is not finite."""


class _Frame(NamedTuple):
    time: float
    reading: Reading
    targets: Array


class MotionRecorder:
    """Keeps evenly spread frames of a motion of any length, and always its last."""

    def __init__(self, simulator: Simulator, setup: Setup | None = None) -> None:
        self._simulator, self._setup = simulator, setup or Setup()
        numbers = 7 * len(simulator.bodies) + 2 * len(simulator.dofs) + 1
        self._has_particles = 3 * (numbers + 3 * len(simulator.particles)) <= MOST_NUMBERS
        if self._has_particles:
            numbers += 3 * len(simulator.particles)
        self._most_frames = max(3, min(MOST_FRAMES, MOST_NUMBERS // numbers))
        self._frames: list[_Frame] = []
        self._interval = _READING_INTERVAL / 2

    def add(self, seconds: float, reading: Reading, targets: Array) -> None:
        """Add a frame, with the target of each degree of freedom."""
        frames = self._frames
        # The first steps are all kept, or a divergence within them would play as one jump.
        is_early = len(frames) <= min(_SINGLE_STEPS + 1, self._most_frames // 4)
        is_close = len(frames) > 1 and frames[-1].time - frames[-2].time < self._interval
        if (frames and frames[-1].time == seconds) or (is_close and not is_early):
            frames.pop()
        if len(frames) == self._most_frames:
            del frames[1::2]
            self._interval = 0.99 * (frames[-1].time - frames[-2].time)
        frames.append(_Frame(seconds, reading, targets))

    def motion(self, failure_time: float | None = None) -> Motion:
        simulator, readings = self._simulator, [frame.reading for frame in self._frames]
        owners = simulator.particles if self._has_particles else ()
        return Motion(
            times=tuple(round(frame.time, 6) for frame in self._frames),
            bodies=tuple(simulator.bodies),
            poses=_packed([reading.poses for reading in readings]),
            dofs=tuple(simulator.dofs),
            positions=_packed([reading.positions for reading in readings]),
            targets=_packed([frame.targets for frame in self._frames]),
            particle_counts=tuple((prim, len(list(particles))) for prim, particles in groupby(owners)),
            particles=_packed([reading.particles[: len(owners)] for reading in readings]),
            ground=self._setup.ground,
            block=self._setup.block,
            failure_time=None if failure_time is None else round(failure_time, 6),
        )


class Run:
    """One run from the start pose."""

    def __init__(self, simulator: Simulator, title: str, setup: Setup | None = None, may_chatter: bool = False) -> None:
        """With `may_chatter`, a joint runs away only at a speed that no drive with a limited effort can give it."""
        simulator.reset()
        self._most_joint_speed = _RUNAWAY_JOINT_SPEED * (_HOPELESS if may_chatter else 1)
        self.simulator = simulator
        self.steps = 0
        self.start = self.now = simulator.read()
        self.targets = np.array([servo.target for servo in simulator.servos])
        self.first_contacts: list[Contact] = []
        self.peak_velocities = np.zeros(len(simulator.dofs))
        """The highest finite speed that each degree of freedom has had."""
        self._title, self._reported = title, time.monotonic()
        self._too_fast_since: float | None = None
        self.recording = MotionRecorder(simulator, setup)
        self._record()

    @property
    def time(self) -> float:
        return self.steps * self.simulator.time_step

    def aim(self, targets: Array) -> None:
        self.targets = targets
        self.simulator.set_targets(targets)

    def put_block(self, pose: Array, mass: float) -> None:
        """Move the block. The jump does not count as a speed."""
        self.simulator.put_block(pose, mass)
        self.now = self.now._replace(poses=np.vstack([self.now.poses[:-1], pose]))
        self._record()

    def advance(self, seconds: float, goal: Array | None = None, control: Control | None = None) -> list[Reading]:
        """Simulate, and return the readings on the way. The targets move smoothly to `goal`. Raises `Diverged`."""
        simulator, first_step, first_targets = self.simulator, self.steps, self.targets
        total = max(1, math.ceil(seconds / simulator.time_step - 1e-9))
        # An odd count keeps a vibration that turns round at every step from looking still.
        stride = round(_READING_INTERVAL / simulator.time_step) | 1
        readings = []
        while (done := self.steps - first_step) < total:
            count = 1 if self.steps < _SINGLE_STEPS else min(stride, total - done)
            if goal is not None:
                share = (1 - math.cos(math.pi * (done + count) / total)) / 2
                self.aim(first_targets + share * (goal - first_targets))
            if control and control(count * simulator.time_step):
                break
            self._step(count)
            readings.append(self.now)
        return readings

    def _step(self, count: int) -> None:
        self.simulator.step(count)
        self.steps += count
        before, self.now = self.now, self.simulator.read()
        if self.steps == 1:
            self.first_contacts = self.simulator.contacts()
        self._record()
        self._watch(before, count * self.simulator.time_step)
        if time.monotonic() - self._reported > _PROGRESS_SECONDS:
            self._reported = time.monotonic()
            progress(Step(f"{self._title}: {self.time:.2f} s"))

    def _record(self) -> None:
        targets = np.full(len(self.simulator.dofs), np.nan)
        for servo, target in zip(self.simulator.servos, self.targets, strict=True):
            if len(servo.weights) == 1:
                targets[servo.dof] = target
        self.recording.add(self.time, self.now, targets)

    def _watch(self, before: Reading, seconds: float) -> None:
        """Raise `Diverged` if the newest reading is not finite, or if something has been too fast for a while."""
        joint_speeds = np.where(np.isfinite(self.now.positions), np.abs(self.now.velocities), np.nan)
        self.peak_velocities = np.fmax(self.peak_velocities, joint_speeds)
        speeds = np.linalg.norm(points_of(self.now) - points_of(before), axis=1) / seconds
        allowed = _RUNAWAY_SPEED + self.simulator.start_speed + math.hypot(*self.simulator.gravity) * self.time
        joint_excess = joint_speeds / (self._most_joint_speed + np.abs(self.start.velocities))
        excess = np.concatenate([joint_excess, speeds / allowed])
        worst = excess.max(initial=0.0)
        if worst <= 1:
            self._too_fast_since = None
            return
        if self._too_fast_since is None:
            self._too_fast_since = self.time
        if worst < _HOPELESS and self.time - self._too_fast_since < _READING_INTERVAL:
            return
        # argmax picks the first NaN if there is one.
        if not joint_excess.max(initial=0.0) <= 1:
            dof = int(np.argmax(joint_excess))
            raise Diverged(self, self.simulator.dofs[dof].joint, float(joint_speeds[dof]), dof)
        point = int(np.argmax(speeds))
        raise Diverged(self, [*self.simulator.bodies, *self.simulator.particles][point], float(speeds[point]))


def points_of(reading: Reading) -> Array:
    """Return the positions of the bodies and then of the particles."""
    return np.concatenate([reading.poses[:, :3], reading.particles])


def _packed(frames: Sequence[Array]) -> "array[float]":
    return array("f", np.asarray(frames, dtype=np.float32).tobytes())
