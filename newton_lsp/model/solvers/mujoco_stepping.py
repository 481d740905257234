"""Runs a model in SolverMuJoCo, on MuJoCo's C engine.

Nearly all the time of `solver.step` goes into copying between Warp and MuJoCo. So only the first step of a run goes
through it, which hands over the state and the controls. The others step the solver's own MuJoCo model.
"""

import copy
import math
from collections.abc import Iterator, Sequence
from typing import Any

import mujoco
import newton
import numpy as np

from newton_lsp.base.settings import CHOICES
from newton_lsp.catalog.solvers import Solver
from newton_lsp.model.built import Built
from newton_lsp.model.solvers.stepping import Command, NewtonSimulator
from newton_lsp.model.trials.results import Needs
from newton_lsp.model.trials.rig import Rig
from newton_lsp.model.trials.simulator import Contact, Reading
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.numerics import Array

_FROM_JOINT_TARGET = 0
"""SolverMuJoCo's mark for an actuator that takes its control from a joint's target, and not from `mujoco.ctrl`."""
_LOST_SPEED = 1e6
"""No step is taken from this speed on. MuJoCo gives up at 1e10, and a single step can square a speed."""
_LAGGING = (mujoco.mjtDyn.mjDYN_NONE, mujoco.mjtDyn.mjDYN_FILTER, mujoco.mjtDyn.mjDYN_FILTEREXACT)

# MuJoCo would write its warnings to MUJOCO_LOG.TXT in the current folder, which holds the user's files.
mujoco.set_mju_user_warning(lambda _: None)


class MuJoCoSimulator(NewtonSimulator):
    def __init__(self, built: Built, rig: Rig, solver: Solver, time_step: float) -> None:
        super().__init__(built, rig, solver, time_step)
        self.is_fast = not self._needs_solver_step()
        """Whether it steps the MuJoCo model itself."""
        model, mapped = self._mj_model, self._solver.mjc_body_to_newton.numpy()[0]
        self._mj_bodies = np.flatnonzero(mapped >= 0)
        self._newton_bodies = mapped[self._mj_bodies]
        self._mj_dofs = np.array([self._mj_dof[dof.velocity] for dof in self._dofs], int)
        self._mj_coordinates = model.jnt_qposadr[model.dof_jntid[self._mj_dofs]]
        self.first_needs = Needs(self._first_data.ncon, self._first_data.nefc)
        """What MuJoCo's buffers held at the start pose, by which MuJoCo Warp sizes its own."""
        self.most_needs = self._fullest = Needs(0, 0)
        self._shapes = self._solver.mjc_geom_to_newton_shape.numpy()[0]

    def set_efforts(self, efforts: Array) -> None:
        super().set_efforts(efforts)
        self._mj_data.qfrc_applied[self._mj_dofs] = self._efforts

    def put_block(self, pose: Array, mass: float) -> None:
        super().put_block(pose, mass)
        joint = self._mj_data.joint(self._mj_model.body_jntadr[self._mj_block])
        joint.qpos, joint.qvel = pose / self._pose_units, 0.0
        self._weigh_block(mass)

    def push_block(self, force: Array) -> None:
        super().push_block(force)
        self._mj_data.xfrc_applied[self._mj_block, :3] = self._block_force

    @property
    def _mj_block(self) -> int:
        return int(self._mj_bodies[self._newton_bodies.argmax()])

    def _weigh_block(self, mass: float) -> None:
        """Scale all that MuJoCo has derived from the block's mass. The rest of the model stays as Newton made it."""
        model, body = self._mj_model, self._mj_block
        factor, dofs = mass / model.body_mass[body], model.dof_bodyid == body
        for grows in (model.body_mass, model.body_subtreemass, model.body_inertia):
            grows[body] *= factor
        model.dof_M0[dofs] *= factor
        model.body_invweight0[body] /= factor
        model.dof_invweight0[dofs] /= factor

    def _give(self, commands: Sequence[Command], targets: Array) -> None:
        super()._give(commands, targets)
        for command, target in zip(commands, targets.tolist(), strict=True):
            if (actuator := self._mj_actuators.get((command.array, command.entry))) is not None:
                # MuJoCo's positions include the reference position, which a joint target leaves out.
                intercept = command.intercept if command.array == "ctrl" else 0.0
                self._mj_data.ctrl[actuator] = command.slope * target + intercept

    def step(self, count: int) -> None:
        data = self._mj_data
        for _ in range(count):
            if self._is_lost():
                break
            if self.is_fast and self._has_stepped:
                mujoco.mj_step(self._mj_model, self._mj_data)
            else:
                super().step(1)
                self._poses = super().read().poses / self._pose_units
            if data.ncon > self._fullest.contacts or data.nefc > self._fullest.constraint_rows:
                self._fullest = Needs(*map(max, self._fullest, (data.ncon, data.nefc)))
                self.most_needs = Needs(*map(max, self.most_needs, self._needs_in_warp()))

    def _needs_in_warp(self) -> Needs:
        """Return what MuJoCo Warp needs for the last step. Between two boxes it may make only one contact."""
        data = self._mj_data
        geoms = data.contact.geom
        is_kept = (self._mj_model.geom_type[geoms] != int(mujoco.mjtGeom.mjGEOM_BOX)).any(axis=1)
        is_kept[np.unique(geoms, axis=0, return_index=True)[1]] = True
        of_contacts = data.efc_id[data.efc_type >= int(mujoco.mjtConstraint.mjCNSTR_CONTACT_FRICTIONLESS)]
        return Needs(int(is_kept.sum()), data.nefc - int((~is_kept[of_contacts]).sum()))

    def read(self) -> Reading:
        reading = self._read_from_mujoco() if self.is_fast and self._has_stepped else super().read()
        if self._is_lost():
            fastest = self._mj_model.dof_bodyid[np.argmax(np.abs(self._mj_data.qvel))]
            reading.poses[self._newton_bodies[self._mj_bodies == fastest]] = np.nan
        return reading

    def _is_lost(self) -> bool:
        """Return whether the state has run so far away that one more step could crash MuJoCo."""
        velocities = self._mj_data.qvel
        return self._has_stepped and not velocities.dot(velocities) < _LOST_SPEED**2

    def _read_from_mujoco(self) -> Reading:
        data, poses = self._mj_data, self._poses.copy()
        mujoco.mj_kinematics(self._mj_model, data)
        poses[self._newton_bodies, :3] = data.xpos[self._mj_bodies]
        poses[self._newton_bodies, 3:] = data.xquat[self._mj_bodies]
        coordinates = data.qpos[self._mj_coordinates] - self._references
        return self._in_si(coordinates, data.qvel[self._mj_dofs], poses, np.zeros((0, 3)))

    def contacts(self) -> list[Contact]:
        contacts, depths = self._mj_data.contact, dict[tuple[int, int], float]()
        for geoms, distance in zip(contacts.geom.tolist(), contacts.dist.tolist(), strict=True):
            shapes = int(self._shapes[geoms[0]]), int(self._shapes[geoms[1]])
            if min(*geoms, *shapes) >= 0:
                depths[shapes] = max(-distance, depths.get(shapes, -math.inf))
        return self._named_contacts(depths)

    def _new_solver(self) -> Any:
        # Only MuJoCo Warp can put bodies to sleep, which saves it time and is not needed to judge a motion.
        integrator = target_of(self._built.places.scene).integrator
        solver = newton.solvers.SolverMuJoCo(
            self._model,
            use_mujoco_cpu=True,
            enable_sleeping=False,
            integrator=integrator if integrator in CHOICES["integrator"][1:] else None,
        )
        self._mj_model, self._mj_data = solver.mj_model, solver.mj_data
        # MuJoCo would answer a divergence by going back to the start pose, as if nothing had happened.
        self._mj_model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
        self._first_data = copy.copy(self._mj_data)
        mapped = solver.mjc_dof_to_newton_dof.numpy()[0].tolist() if solver.mjc_dof_to_newton_dof else []
        self._mj_dof = {velocity: mj_dof for mj_dof, velocity in enumerate(mapped)}
        return solver

    def _reset_solver(self) -> None:
        mujoco.mj_copyData(self._mj_data, self._mj_model, self._first_data)

    def _collide(self) -> None:
        """MuJoCo finds its contacts by itself."""

    def _is_solved(self, joint: int) -> bool:
        return self._built.builder.joint_qd_start[joint] in self._mj_dof

    def _needs_solver_step(self) -> bool:
        """Return whether Newton does work of its own between MuJoCo's steps, or derives a control from the state."""
        builder = self._built.builder
        for joint, child in enumerate(builder.joint_child):
            first, count = builder.joint_qd_start[joint], sum(builder.joint_dof_dim[joint])
            if count and builder.body_flags[child] & newton.BodyFlags.KINEMATIC:
                return True
            if builder.joint_type[joint] == newton.JointType.BALL and any(builder.joint_target_qd[first : first + 3]):
                return True
        return bool(self._model.actuators or self._model.particle_count)

    def _find_commands(self) -> list[Command]:
        self._mj_actuators: dict[tuple[str, int], int] = {}
        """The MuJoCo actuator that each entry of a control array feeds."""
        solver, commands = self._solver, list(self._drive_commands())
        for actuator in range(self._mj_model.nu):
            if solver.mjc_actuator_ctrl_source.numpy()[actuator] != _FROM_JOINT_TARGET:
                self._mj_actuators["ctrl", int(solver.mjc_actuator_to_newton_idx.numpy()[actuator])] = actuator
            elif solver.mjc_actuator_to_newton_idx.numpy()[actuator] >= 0:
                target = int(solver.mjc_actuator_to_newton_target_q_idx.numpy()[actuator])
                self._mj_actuators["joint_target_q", target] = actuator
            elif (coded := int(solver.mjc_actuator_to_newton_idx.numpy()[actuator])) < -1:
                self._mj_actuators["joint_target_qd", -coded - 2] = actuator
        commands += self._direct_commands()
        return [*map(self._within_ranges, commands), *self._actuator_commands()]

    def _within_ranges(self, command: Command) -> Command:
        """Narrow a servo to the control range and the force range of its MuJoCo actuator."""
        model, servo = self._mj_model, command.servo
        actuator = self._mj_actuators.get((command.array, command.entry))
        if actuator is not None and model.actuator_ctrllimited[actuator]:
            intercept = command.intercept if command.array == "ctrl" else 0.0
            lower, upper = sorted((model.actuator_ctrlrange[actuator] - intercept) / command.slope)
            servo = servo._replace(target_range=(float(lower), float(upper)))
        if actuator is not None and model.actuator_forcelimited[actuator]:
            force = np.abs(model.actuator_forcerange[actuator]).max() * abs(model.actuator_gear[actuator, 0])
            servo = servo._replace(max_effort=min(servo.max_effort, float(force)))
        return command._replace(servo=servo)

    def _direct_commands(self) -> Iterator[Command]:
        """Yield a command for each actuator of `mujoco.ctrl` that is a servo on a joint or a fixed tendon."""
        model = self._mj_model
        for (array, index), actuator in self._mj_actuators.items():
            gain, (bias, spring, damper) = model.actuator_gainprm[actuator, 0], model.actuator_biasprm[actuator, :3]
            is_affine = model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_AFFINE
            pull = spring or damper
            is_servo = is_affine and gain and pull < 0 and mujoco.mjtDyn(model.actuator_dyntype[actuator]) in _LAGGING
            if array != "ctrl" or not is_servo or not (weights := self._lengths_per_position(actuator)):
                continue
            # The actuator's length is `total` times the servo's position, and its force is 0 at the target.
            total = sum(map(abs, weights.values()))
            if len(weights) == 1:
                total = sum(weights.values())
            dof = next(iter(weights))
            slope, intercept = -pull * total / self._units[dof] / gain, -bias / gain
            target = (self._model.control().mujoco.ctrl.numpy()[index] - intercept) / slope
            is_tendon = model.actuator_trntype[actuator] == mujoco.mjtTrn.mjTRN_TENDON
            prim = self._model.mujoco.actuator_target_label[index] if is_tendon else self._dofs[dof].name.joint
            damping = -damper * total**2 + model.dof_damping[self._mj_dof[self._dofs[dof].velocity]]
            shares = {each: weight / total for each, weight in weights.items()}
            servo = self._servo(prim, shares, target, -spring * total**2, damping, math.inf)
            yield Command(servo, array, index, slope, intercept)

    def _lengths_per_position(self, actuator: int) -> dict[int, float]:
        """Return how much each degree of freedom lengthens an actuator, or nothing if that is not constant."""
        model, target = self._mj_model, self._mj_model.actuator_trnid[actuator, 0]
        coefficients = {}
        if model.actuator_trntype[actuator] == mujoco.mjtTrn.mjTRN_JOINT:
            coefficients = {target: 1.0}
        elif model.actuator_trntype[actuator] == mujoco.mjtTrn.mjTRN_TENDON:
            wraps = slice(model.tendon_adr[target], model.tendon_adr[target] + model.tendon_num[target])
            if (model.wrap_type[wraps] == mujoco.mjtWrap.mjWRAP_JOINT).all():
                coefficients = dict(zip(model.wrap_objid[wraps], model.wrap_prm[wraps], strict=True))
        dofs = {model.dof_jntid[self._mj_dof[dof.velocity]]: index for index, dof in enumerate(self._dofs)}
        gear = model.actuator_gear[actuator, 0]
        if not gear or not coefficients.keys() <= dofs.keys():
            return {}
        return {dofs[joint]: float(gear * coefficient) for joint, coefficient in coefficients.items() if coefficient}
