"""Puts a joint's controls together with what its linkage puts on it."""

import math
from typing import NamedTuple

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.controls import controls_of, following_dofs, leaders
from newton_lsp.physics.dynamics.data import DofDynamics, Load
from newton_lsp.physics.dynamics.linkage import Linkage, linkage_of
from newton_lsp.physics.dynamics.stability import stability_of
from newton_lsp.physics.dynamics.stepping import Stepping, stepping_of
from newton_lsp.physics.joints.actuation import ACTUATOR
from newton_lsp.physics.joints.actuators import MJC_ACTUATOR, transmissions
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.joints.motor import Motor
from newton_lsp.physics.mechanisms.mechanism import EQUALITIES, JOINT, joints
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.derived import per_prim
from newton_lsp.stage.types import Prim, Scene


class JointTable(NamedTuple):
    """Every degree of freedom of a stage, as one engine reads them."""

    engine: Engine
    stepping: Stepping | None
    """What stability was judged for, or None if it was not judged."""
    rows: list[DofDynamics]
    remarks: tuple[Finding, ...] = ()
    """For a config, its errors and what could not be worked out."""


class _Share(NamedTuple):
    """A coordinate that moves with a leader, or the leader's own."""

    coordinate: int
    gearing: float
    armature: float


@per_prim
def dynamics_of(joint: Prim, engine: Engine) -> tuple[DofDynamics, ...]:
    """Return the dynamics of each of the joint's `simulated_dofs`. A joint that is switched off has none."""
    row = joints.at(joint)
    controls = controls_of(joint, engine) if row and row.enabled else {}
    if not controls:
        return ()
    linkage, following = linkage_of(joint, engine), leaders.at(joint)
    leader = following.leader.path if following else None
    found = []
    for dof, own in controls.items():
        load, coupled_load, bears_load = None, None, False
        if linkage and dof in linkage.indices:
            shares = [_Share(linkage.indices[dof], 1.0, 0.0), *_follower_shares(dof, linkage, engine)]
            coordinate = linkage.coordinates[linkage.indices[dof]]
            load = _known(coordinate.load)
            coupled_load = _known(_coupled(shares, linkage)) if shares[1:] else load
            in_loop = any(share.coordinate in linkage.in_loops for share in shares)
            bears_load = not (in_loop or leader or coordinate.outweighs_base)
        is_stable, instability = stability_of(dof, own, engine)
        motors = _follower_motors(dof, engine)
        found.append(
            DofDynamics(joint.path, own, load, coupled_load, leader, bears_load, is_stable, instability, motors)
        )
    return tuple(found)


def dynamics_by_dof(joint: Prim, engine: Engine, also_limp: bool = False) -> dict[Dof, DofDynamics]:
    """Return `dynamics_of` by degree of freedom, or nothing for a limp joint, which spares a check its linkage."""
    controls = controls_of(joint, engine)
    if not also_limp and not any(
        each.motors or each.passive_stiffness or each.passive_damping for each in controls.values()
    ):
        return {}
    return dict(zip(controls, dynamics_of(joint, engine), strict=False))


def dynamics_at(prim: Prim) -> tuple[DofDynamics, ...]:
    """Return the dynamics of the prim's `moved_joints`, in the target's engine."""
    return tuple(each for joint in moved_joints(prim) for each in dynamics_of(joint, target_of(prim.scene).engine))


def moved_joints(prim: Prim) -> list[Prim]:
    """List a joint itself, or the joints that an actuator moves."""
    if not prim.live or not prim.has(JOINT, ACTUATOR, MJC_ACTUATOR):
        return []
    return [prim] if prim.has(JOINT) else [each.joint for each in transmissions.at(prim) or ()]


def joint_table(scene: Scene) -> JointTable:
    engine, config = target_of(scene).engine, scene.graph.config
    rows = all_dynamics(scene, engine)
    if config and "joint_pos" in config.unknown:
        rows = [
            each._replace(controls=each.controls._replace(start=math.nan), load=None, coupled_load=None)
            for each in rows
        ]
    return JointTable(engine, stepping_of(scene, engine), rows, config.findings if config else ())


def all_dynamics(scene: Scene, engine: Engine) -> list[DofDynamics]:
    """List the stage's degrees of freedom in the order of their joints.

    A joint that only closes a loop adds none, so it is listed only if it has a motor.
    """
    found = []
    for prim in scene.prims(JOINT):
        joint = joints.at(prim)
        closes_loop = prim.has(*EQUALITIES) or bool(joint and joint.excluded)
        found += [each for each in dynamics_of(prim, engine) if each.controls.motors or not closes_loop]
    return found


def _follower_motors(leader: Dof, engine: Engine) -> tuple[Motor, ...]:
    return tuple(
        motor._replace(gearing=motor.gearing * gearing)
        for follower, gearing in following_dofs(leader, engine)
        for motor in controls_of(follower.joint, engine)[follower].motors
    )


def _follower_shares(leader: Dof, linkage: Linkage, engine: Engine) -> list[_Share]:
    return [
        _Share(linkage.indices[dof], gearing, controls_of(dof.joint, engine)[dof].armature)
        for dof, gearing in following_dofs(leader, engine)
        if dof in linkage.indices
    ]


def _coupled(shares: list[_Share], linkage: Linkage) -> Load:
    """Return the load on a leader while its followers move with it. How it changes with the pose is left out."""
    inertia = gravity = 0.0
    for index, gearing, armature in shares:
        load = linkage.coordinates[index].load
        entries = (other.gearing * linkage.mass_entry(index, other.coordinate) for other in shares)
        inertia += gearing * (sum(entries) + gearing * armature)
        gravity += gearing * load.gravity
    return Load(inertia, gravity, 0.0)


def _known(load: Load) -> Load | None:
    return load if all(map(math.isfinite, load)) else None
