"""Runs a model in any of Newton's solvers, through `solver.step`."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import newton
import numpy as np

from newton_lsp.catalog.solvers import Solver
from newton_lsp.catalog.versions import is_before
from newton_lsp.model.built import WORLD, Built
from newton_lsp.model.contacts import contact_depths, pipeline_for
from newton_lsp.model.solvers.refusals import traced
from newton_lsp.model.trials.results import BLOCK, DofName
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.simulator import Contact, Reading, Servo
from newton_lsp.physics.joints.axes import AXIS_INDEX
from newton_lsp.stage.numerics import Array

_SCALAR_JOINTS = (newton.JointType.PRISMATIC, newton.JointType.REVOLUTE, newton.JointType.D6)
_POSITION_MODES = (newton.JointTargetMode.POSITION, newton.JointTargetMode.POSITION_VELOCITY)
_SPEED_MODES = (newton.JointTargetMode.VELOCITY, newton.JointTargetMode.POSITION_VELOCITY)
_KEEP_JOINT_COORDINATES = ("mujoco", "featherstone")
"""The other solvers move bodies, and the joints' positions must be worked out from those."""
_TOUCHING = -1e-4
"""Newton also lists pairs that are only near. A contact is one that is deeper than this."""
_REAL_PART_FIRST, _REAL_PART_LAST = [0, 1, 2, 6, 3, 4, 5], [0, 1, 2, 4, 5, 6, 3]


class NewtonDof(NamedTuple):
    """Where Newton's arrays hold a degree of freedom."""

    name: DofName
    coordinate: int
    velocity: int
    target: int
    turns: bool


class Command(NamedTuple):
    """How a servo's target is given to Newton: an entry of a control array is set to `slope * target + intercept`."""

    servo: Servo
    array: str
    entry: int
    slope: float
    intercept: float


class NewtonSimulator:
    """Implements `Simulator`. Newton takes lengths as the stage writes them, so they are converted here."""

    def __init__(self, built: Built, rig: Rig, solver: Solver, time_step: float) -> None:
        self.solver, self.time_step = solver.class_name, time_step
        self._built, self._model, self._meters = built, built.model, built.places.scene.meters_per_unit
        self._has_joint_coordinates = solver.name in _KEEP_JOINT_COORDINATES
        with traced(built, self.solver):
            self._solver = self._new_solver()
        self._has_stepped = False
        self._dofs = list(self._scalar_dofs(rig))
        self._pose_units = np.array([*[self._meters] * 3, 1, 1, 1, 1])
        self._turns = np.array([dof.turns for dof in self._dofs], bool)
        self._units = np.where(self._turns, 1.0, self._meters)
        self._coordinates = np.array([dof.coordinate for dof in self._dofs], int)
        self._velocities = np.array([dof.velocity for dof in self._dofs], int)
        # Newton counts from the authored pose, while a joint's limits count from MuJoCo's reference position.
        references = getattr(getattr(self._model, "mujoco", None), "dof_ref", None)
        self._references = references.numpy()[self._velocities] if references else np.zeros(len(self._dofs))
        commands = self._find_commands()
        self._commands = [command for command in commands if command.servo.stiffness]
        self._speed_commands = [command for command in commands if not command.servo.stiffness]

        builder = built.builder
        self.dofs: Sequence[DofName] = [dof.name for dof in self._dofs]
        self.servos: Sequence[Servo] = [command.servo for command in self._commands]
        self.speed_servos: Sequence[Servo] = [command.servo for command in self._speed_commands]
        self.bodies: Sequence[str] = [
            path or (BLOCK if label == BLOCK else "/")
            for path, label in zip(built.body_prims, builder.body_label, strict=True)
        ]
        self.particles: Sequence[str] = _particle_prims(built)
        self.edges: Mapping[str, Array] = _edges(built, self.particles)
        self.gravity: Array = self._model.gravity.numpy()[0].astype(float) * self._meters
        velocities = np.array([tuple(each)[:3] for each in (*builder.body_qd, *builder.particle_qd)]).reshape(-1, 3)
        self.start_speed = float(np.nan_to_num(np.linalg.norm(velocities, axis=1)).max(initial=0.0)) * self._meters

    def reset(self) -> None:
        model = self._model
        if self._has_stepped:
            self._reset_solver()
        self._has_stepped = False
        self._state, self._spare_state, self._control = model.state(), model.state(), model.control()
        # A cable's segments are where its points put them, which its joints' coordinates do not tell.
        if model.joint_count and newton.JointType.ROD not in self._built.builder.joint_type:
            newton.eval_fk(model, model.joint_q, model.joint_qd, self._state)
        self._actuator_states = [(actuator.state(), actuator.state()) for actuator in model.actuators]
        self._last_coordinates = _numbers(model.joint_q)[self._coordinates]
        self._efforts: Array | None = None
        self._block_force: Array | None = None

    def set_targets(self, targets: Array) -> None:
        self._give(self._commands, targets)

    def set_speeds(self, speeds: Array) -> None:
        self._give(self._speed_commands, speeds)

    def set_efforts(self, efforts: Array) -> None:
        self._efforts = efforts * self._units / self._meters**2

    def put_block(self, pose: Array, mass: float) -> None:
        """Write the pose of the last body, whose joint is the last too. Its mass is left to the solver's own class."""
        state, placed = self._state, (pose / self._pose_units)[_REAL_PART_LAST]
        state.body_q.numpy()[-1], state.joint_q.numpy()[-7:] = placed, placed
        state.body_qd.numpy()[-1], state.joint_qd.numpy()[-6:] = 0.0, 0.0

    def push_block(self, force: Array) -> None:
        self._block_force = force / self._meters

    def _give(self, commands: Sequence[Command], targets: Array) -> None:
        arrays = {name: self._control_array(name) for name in {command.array for command in commands}}
        for command, target in zip(commands, targets.tolist(), strict=True):
            arrays[command.array][command.entry] = command.slope * target + command.intercept

    def step(self, count: int) -> None:
        self._has_stepped = True
        with traced(self._built, self.solver):
            for _ in range(count):
                self._state.clear_forces()
                self._run_actuators()
                self._push()
                self._solver.step(self._state, self._spare_state, self._control, self._collide(), self.time_step)
                self._state, self._spare_state = self._spare_state, self._state

    def read(self) -> Reading:
        state = self._state
        if self._dofs and self._has_stepped and not self._has_joint_coordinates:
            newton.eval_ik(self._model, state, state.joint_q, state.joint_qd)
        coordinates = _numbers(state.joint_q)[self._coordinates]
        if not self._has_joint_coordinates:
            coordinates -= self._turns * math.tau * np.round((coordinates - self._last_coordinates) / math.tau)
            self._last_coordinates = coordinates
        poses = _numbers(state.body_q).reshape(-1, 7)[:, _REAL_PART_FIRST]
        particles = _numbers(state.particle_q).reshape(-1, 3)
        return self._in_si(coordinates, _numbers(state.joint_qd)[self._velocities], poses, particles)

    def contacts(self) -> list[Contact]:
        return self._named_contacts(contact_depths(self._model, self._spare_state, self._contacts))

    def _new_solver(self) -> Any:
        self._pipeline = pipeline_for(self._model)
        self._contacts = self._pipeline.contacts()
        return getattr(newton.solvers, self.solver)(self._model)

    def _reset_solver(self) -> None:
        """Make the solver forget its earlier run. A new one is the one sure way."""
        self._solver = self._new_solver()

    def _collide(self) -> Any:
        self._pipeline.collide(self._state, self._contacts)
        return self._contacts

    def _run_actuators(self) -> None:
        """Run Newton's own actuators, which no solver does by itself."""
        if self._actuator_states:
            self._control.joint_f.zero_()
            for actuator, (now, following) in zip(self._model.actuators, self._actuator_states, strict=True):
                actuator.step(self._state, self._control, now, following, self.time_step)
            self._actuator_states = [(following, now) for now, following in self._actuator_states]

    def _push(self) -> None:
        if self._efforts is not None:
            if not self._actuator_states:
                self._control.joint_f.zero_()
            self._control.joint_f.numpy()[self._velocities] += self._efforts
        if self._block_force is not None:
            self._state.body_f.numpy()[-1, :3] = self._block_force

    def _control_array(self, name: str) -> Array:
        """Return a view of one of the control's arrays. On the CPU, writing to it sets the array."""
        owner = self._control.mujoco if name == "ctrl" else self._control
        return np.asarray(getattr(owner, name).numpy())

    def _in_si(self, coordinates: Array, velocities: Array, poses: Array, particles: Array) -> Reading:
        poses[:, :3] *= self._meters
        positions = (coordinates + self._references) * self._units
        return Reading(positions, velocities * self._units, poses, particles * self._meters)

    def _named_contacts(self, depths: Mapping[tuple[int, int], float]) -> list[Contact]:
        prims, contacts = self._built.shape_prims, []
        for shapes, depth in depths.items():
            first, second = (prims[shape] for shape in sorted(shapes))
            if first and second and depth * self._meters > _TOUCHING:
                contacts.append(Contact((first, second), depth * self._meters))
        return contacts

    def _is_solved(self, joint: int) -> bool:
        """Return whether the joint's position can be read after a step."""
        return bool(self._built.builder.joint_articulation[joint] >= 0)

    def _scalar_dofs(self, rig: Rig) -> Iterator[NewtonDof]:
        builder, prims = self._built.builder, defaultdict(list)
        for path, joint in self._built.imported["path_joint_map"].items():
            if path in rig.joints:
                prims[joint].append(rig.joints[path])
        target_starts = _numbers(self._model.joint_target_q_start) if prims else ()
        for joint, items in sorted(prims.items()):
            if builder.joint_type[joint] not in _SCALAR_JOINTS or not self._is_solved(joint):
                continue
            # Newton merges the joints on one pair of bodies into one, and puts its sliding axes first.
            authored = [(item.path, axis) for item in items for axis in item.axes]
            slides, turns = builder.joint_dof_dim[joint]
            for place in range(slides + turns):
                velocity = builder.joint_qd_start[joint] + place
                alike = [(path, axis) for path, axis in authored if axis.turns == (place >= slides)]
                if len(items) == 1 and len(authored) > 1:
                    direction = np.abs(builder.joint_axis[velocity]).argmax()
                    alike = [(path, axis) for path, axis in alike if AXIS_INDEX[axis.axis.value] == direction]
                if alike:
                    path, axis = alike[0]
                    authored.remove(alike[0])
                    coordinate, target = builder.joint_q_start[joint] + place, int(target_starts[joint]) + place
                    yield NewtonDof(DofName(path, axis.name), coordinate, velocity, target, axis.turns)

    def _find_commands(self) -> list[Command]:
        return [*self._drive_commands(), *self._actuator_commands()]

    def _drive_commands(self) -> Iterator[Command]:
        builder = self._built.builder
        for index, dof in enumerate(self._dofs):
            stiffness, damping = builder.joint_target_ke[dof.velocity], builder.joint_target_kd[dof.velocity]
            mode, max_effort = builder.joint_target_mode[dof.velocity], builder.joint_effort_limit[dof.velocity]
            if stiffness > 0 and mode in _POSITION_MODES:
                yield self._joint_command(index, stiffness, damping + builder.joint_damping[dof.velocity], max_effort)
            elif damping > 0 and mode in _SPEED_MODES:
                yield self._joint_command(index, 0.0, damping, max_effort)

    def _actuator_commands(self) -> Iterator[Command]:
        """Yield a command for each Newton actuator that has gains and acts on one joint directly."""
        dofs = {dof.velocity: index for index, dof in enumerate(self._dofs)}
        for actuator in self._model.actuators:
            control = _direct_control(actuator)
            if not hasattr(control, "kp"):
                continue
            limits = [each.max_effort.numpy() for each in actuator.clamping if hasattr(each, "max_effort")]
            for row, velocity in enumerate(actuator.indices.numpy().tolist()):
                stiffness, damping = control.kp.numpy()[row], control.kd.numpy()[row]
                if min(stiffness, damping) >= 0 and max(stiffness, damping) > 0 and velocity in dofs:
                    max_effort = min((limit[row] for limit in limits), default=math.inf)
                    yield self._joint_command(dofs[velocity], stiffness, damping, max_effort)

    def _joint_command(self, index: int, stiffness: float, damping: float, max_effort: float) -> Command:
        dof, unit, reference = self._dofs[index], self._units[index], self._references[index]
        array, entry = "joint_target_q", dof.target
        if not stiffness:
            array, entry, reference = "joint_target_qd", dof.velocity, 0.0
        target = (getattr(self._model, array).numpy()[entry] + reference) * unit
        servo = self._servo(dof.name.joint, {index: 1.0}, target, stiffness, damping, max_effort)
        return Command(servo, array, entry, 1 / unit, -reference)

    def _servo(
        self, prim: str, weights: dict[int, float], target: float, stiffness: float, damping: float, max_effort: float
    ) -> Servo:
        """Make a servo from a target in SI units, and from gains and an effort in Newton's."""
        unit = self._units[next(iter(weights))]
        effort_unit = self._meters**2 / unit
        gains = float(stiffness * effort_unit / unit), float(damping * effort_unit / unit)
        return Servo(prim, weights, float(target), *gains, float(max_effort * effort_unit))


def _direct_control(actuator: Any) -> Any:
    """Return an actuator's control law, or None if a transmission stands between it and its joints."""
    if is_before(newton.__version__, "1.9"):
        return actuator.drive
    return actuator.control if isinstance(actuator.transmission, newton.actuators.TransmissionDirect) else None


def _numbers(array: Any) -> Array:
    """Return a copy of one of Newton's arrays. Newton leaves some empty ones as None."""
    return np.zeros(0) if array is None else np.array(array.numpy(), float)


def _particle_prims(built: Built) -> list[str]:
    return [built.particle_prim(particle) or "/" for particle in range(built.model.particle_count)]


def _edges(built: Built, particle_prims: Sequence[str]) -> dict[str, Array]:
    builder, edges = built.builder, defaultdict(list)
    for kind, parent, child in zip(builder.joint_type, builder.joint_parent, builder.joint_child, strict=True):
        if kind == newton.JointType.ROD and parent != WORLD:
            edges[built.body_prims[child]].append((parent, child))
    for corners in (*builder.tri_indices, *builder.tet_indices):
        points = [builder.body_count + corner for corner in corners]
        edges[particle_prims[corners[0]]] += zip(points, points[1:] + points[:1], strict=True)
    return {prim: np.array(pairs) for prim, pairs in edges.items() if prim}
