"""Implements the trials' `Simulator` with ovphysx."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from newton_lsp.model.physx.contacts import ContactWatcher
from newton_lsp.model.physx.handover import BLOCK_PATH
from newton_lsp.model.physx.runtime import AttachedStage, read_binding
from newton_lsp.model.places import prim_name
from newton_lsp.model.trials.results import BLOCK, DofName
from newton_lsp.model.trials.rig import Rig, moves_to
from newton_lsp.model.trials.simulator import Contact, Reading, Servo
from newton_lsp.physics.joints.axes import AXIS_INDEX
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.physics.space.gravity import gravity_in
from newton_lsp.stage.numerics import Array

SOLVER = "PhysX"
_REAL_PART_FIRST, _REAL_PART_LAST = [0, 1, 2, 6, 3, 4, 5], [0, 1, 2, 4, 5, 6, 3]


class _Articulation(NamedTuple):
    """The bindings of one articulation. Each has a single row, with a column for each degree of freedom."""

    positions: Any
    velocities: Any
    targets: Any
    speeds: Any
    efforts: Any
    columns: Mapping[DofName, int]


class PhysXSimulator:
    """Only the joints of articulations can be read and commanded. PhysX keeps the stage's unit of length."""

    def __init__(self, rig: Rig, attach: Callable[[], AttachedStage], time_step: float, has_block: bool) -> None:
        """`attach` gives the asset in its start pose, and ends the run of any other simulator."""
        self.solver, self.time_step = SOLVER, time_step
        self._rig, self._attach, self._meters = rig, attach, rig.places.scene.meters_per_unit
        self._kilograms, self._has_block = rig.places.scene.kilograms_per_unit, has_block
        self._bind(attach())
        self.bodies: Sequence[str] = [*self._poses.prim_paths, *([BLOCK] if has_block else [])]
        self.dofs: Sequence[DofName] = [dof for each in self._articulations for dof in each.columns]
        self.servos: Sequence[Servo] = [servo for servo in self._servos() if servo.stiffness]
        self.speed_servos: Sequence[Servo] = [servo for servo in self._servos() if not servo.stiffness]
        self.particles: Sequence[str] = ()
        self.edges: Mapping[str, Array] = {}
        self.gravity: Array = np.array(gravity_in(rig.places.scene)[rig.robot.engine])
        velocities = read_binding(self._stage.bind("RIGID_BODY_VELOCITY", *rig.bodies)).reshape(-1, 6)[:, :3]
        self.start_speed = float(np.nan_to_num(np.linalg.norm(velocities, axis=1)).max(initial=0.0)) * self._meters
        axes = [rig.axes[dof] for dof in self.dofs]
        self._units = np.array([1.0 if axis.turns else self._meters for axis in axes])
        self._wraps = np.array(
            [axis.turns and math.isinf(axis.upper_limit.value - axis.lower_limit.value) for axis in axes], bool
        )

    def reset(self) -> None:
        # Only a fresh load also forgets cached contacts and sleeping bodies.
        if (stage := self._attach()) is not self._stage:
            self._bind(stage)
        self._last_positions = self._dof_values(lambda each: each.positions)
        self._efforts: dict[int, float] = {}
        self._block_force: Array | None = None

    def set_targets(self, targets: Array) -> None:
        self._write(lambda each: each.targets, self._by_dof(self.servos, targets))

    def set_speeds(self, speeds: Array) -> None:
        self._write(lambda each: each.speeds, self._by_dof(self.speed_servos, speeds))

    def set_efforts(self, efforts: Array) -> None:
        self._efforts = dict(enumerate(efforts * self._units / (self._kilograms * self._meters**2)))

    def put_block(self, pose: Array, mass: float) -> None:
        block, placed = self._block, np.concatenate([pose[:3] / self._meters, pose[3:]])
        factor = mass / self._kilograms / read_binding(block["MASS"]).item()
        for quantity in ("INERTIA", "MASS"):
            block[quantity].write((read_binding(block[quantity]) * factor).astype(np.float32))
        block["POSE"].write(placed[None, _REAL_PART_LAST].astype(np.float32, order="C"))
        block["VELOCITY"].write(np.zeros((1, 6), np.float32))

    def push_block(self, force: Array) -> None:
        self._block_force = (force[None] / (self._kilograms * self._meters)).astype(np.float32)

    def step(self, count: int) -> None:
        for _ in range(count):  # PhysX forgets a force after each step.
            if self._efforts:
                self._write(lambda each: each.efforts, self._efforts)
            if self._block_force is not None:
                self._block["FORCE"].write(self._block_force)
            self._stage.step(1, self.time_step)
        self._contacts.update()

    def read(self) -> Reading:
        positions = self._dof_values(lambda each: each.positions)
        positions -= self._wraps * math.tau * np.round((positions - self._last_positions) / math.tau)
        self._last_positions = positions
        bindings = [self._poses, self._block["POSE"]] if self._has_block else [self._poses]
        poses = np.vstack([read_binding(each).reshape(-1, 7) for each in bindings]).astype(float)[:, _REAL_PART_FIRST]
        poses[:, :3] *= self._meters
        return Reading(positions, self._dof_values(lambda each: each.velocities), poses, np.zeros((0, 3)))

    def contacts(self) -> list[Contact]:
        return self._contacts.named(moves_to(self._rig, self, self.read()))

    def _bind(self, stage: AttachedStage) -> None:
        self._stage = stage
        self._poses = stage.bind("RIGID_BODY_POSE", *self._rig.bodies)
        self._contacts = ContactWatcher(self._rig, stage, self._poses.prim_paths)
        self._articulations = list(self._bound_articulations())
        quantities = ("POSE", "VELOCITY", "MASS", "INERTIA", "FORCE") if self._has_block else ()
        self._block = {each: stage.bind(f"RIGID_BODY_{each}", BLOCK_PATH) for each in quantities}

    def _by_dof(self, servos: Sequence[Servo], targets: Array) -> dict[int, float]:
        return {servo.dof: target / self._units[servo.dof] for servo, target in zip(servos, targets, strict=True)}

    def _write(self, binding_of: Callable[[_Articulation], Any], by_dof: Mapping[int, float]) -> None:
        wanted = {self.dofs[dof]: value for dof, value in by_dof.items()}
        for articulation in self._articulations:
            values = read_binding(binding_of(articulation))
            for dof, column in articulation.columns.items():
                values[0, column] = wanted.get(dof, values[0, column])
            binding_of(articulation).write(values)

    def _bound_articulations(self) -> Iterator[_Articulation]:
        joints_by_base: dict[str, list[str]] = {}
        for joint in self._rig.joints:
            if self._stage.role(joint) == "ARTICULATION_JOINT":
                joints_by_base.setdefault(self._rig.base_of(joint), []).append(joint)
        for joints in joints_by_base.values():
            link = max(self._rig.ends(self._rig.joints[joints[0]]), key=lambda end: end in self._rig.bodies)
            quantities = ("POSITION", "VELOCITY", "POSITION_TARGET", "VELOCITY_TARGET", "ACTUATION_FORCE")
            positions, velocities, targets, speeds, efforts = (
                self._stage.bind(f"ARTICULATION_DOF_{each}", link) for each in quantities
            )
            if positions.count and (columns := dict(self._columns(joints, positions))):
                yield _Articulation(positions, velocities, targets, speeds, efforts, columns)

    def _columns(self, joints: Sequence[str], binding: Any) -> Iterator[tuple[DofName, int]]:
        """Find the joints' axes among PhysX's names, where "hip:1" is a generic joint's turn about Y."""
        dof_names = binding.dof_names
        for joint, name in self._joint_names(joints, binding):
            item = self._rig.joints[joint]
            for axis in item.axes:
                is_generic_turn = axis.name.startswith("rot") and item.type.value == JOINT
                dof_name = f"{name}:{AXIS_INDEX[axis.axis.value]}" if is_generic_turn else name
                if dof_name in dof_names:
                    yield DofName(joint, axis.name), dof_names.index(dof_name)

    def _joint_names(self, joints: Sequence[str], binding: Any) -> Iterator[tuple[str, str]]:
        """Yield each joint with PhysX's name for it. PhysX numbers names that repeat, so those go by their links."""
        rig, link_names = self._rig, binding.body_names
        joint_uses = Counter(map(prim_name, joints))
        link_uses = Counter(map(prim_name, rig.members[rig.base_of(joints[0])]))
        for joint in joints:
            ends = [prim_name(end) for end in rig.ends(rig.joints[joint])]
            if joint_uses[prim_name(joint)] == 1:
                yield joint, prim_name(joint)
            elif all(link_uses[end] == 1 and end in link_names for end in ends):
                # Parents come first, and each link but the first has one joint to its parent.
                yield joint, binding.joint_names[max(map(link_names.index, ends)) - 1]

    def _dof_values(self, binding_of: Callable[[_Articulation], Any]) -> Array:
        rows = [read_binding(binding_of(each))[0, list(each.columns.values())] for each in self._articulations]
        return np.asarray(np.concatenate([np.zeros(0), *rows]) * self._units)

    def _servos(self) -> Iterator[Servo]:
        for index, dof in enumerate(self.dofs):
            drive = self._rig.axes[dof].drive
            if drive and max(drive.stiffness.value, drive.damping.value) > 0:
                stiffness = max(drive.stiffness.value, 0.0)
                target = drive.target_position if stiffness else drive.target_velocity
                yield Servo(
                    dof.joint, {index: 1.0}, target.value, stiffness, drive.damping.value, drive.max_force.value
                )
