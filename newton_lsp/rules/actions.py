"""The editor's actions that compute a number. Unlike a fix, an action needs no finding."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Fix, Site
from newton_lsp.physics.bodies.inertia import (
    CENTER_OF_MASS,
    MassProperties,
    mass_from_colliders,
    mass_properties,
    principal_frame,
)
from newton_lsp.physics.bodies.mass import DIAGONAL_INERTIA, MASS_API, NEWTON_INERTIA, PRINCIPAL_AXES
from newton_lsp.physics.dynamics.joint import dynamics_by_dof, moved_joints
from newton_lsp.physics.dynamics.stability import inertia_share
from newton_lsp.physics.dynamics.stepping import stepping_of
from newton_lsp.physics.joints.dofs import Dof, dofs_of, posed_position
from newton_lsp.physics.joints.frames import joint_frame
from newton_lsp.physics.joints.motor import Motor
from newton_lsp.physics.mechanisms.mechanism import BODY, JOINT, joints
from newton_lsp.physics.space.geometry import degrees_from_cosine, dot, quaternion_of
from newton_lsp.physics.space.poses import pose_and_scale
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.gains import gains_fix, settling_damping, stability_fix
from newton_lsp.rules.physics.frames import frame_changes, written
from newton_lsp.rules.reporting import tidy
from newton_lsp.stage.numerics import np
from newton_lsp.stage.types import Prim

_SAME_METERS = 1e-5
_SAME_DEGREES = 0.1


def actions_on(prim: Prim, site: Site) -> list[Fix]:
    """List the actions that would change the prim, as edits of the spec at the site."""
    found = list(_gain_actions(prim, site))
    if prim.has(BODY):
        found.append(_inertia_from_colliders(prim, site))
    if prim.has(JOINT):
        found += _frames_from_poses(prim, site)
    return [each for each in found if each]


def _gain_actions(prim: Prim, site: Site) -> Iterator[Fix | None]:
    for joint in moved_joints(prim):
        rows = dynamics_by_dof(joint, target_of(prim.scene).engine)
        for dof, dynamics in rows.items():
            motor = dynamics.main_motor
            if motor is None or motor.prim != prim.path:
                continue
            needed = (dynamics.critical_damping or 0.0) - dynamics.controls.passive_damping
            stiffness = motor.gains(dynamics.effective_inertia or 0.0)[0]
            # A stiff drive can need more than critical damping to be stable at the time step.
            is_enough = needed >= settling_damping(dof, dynamics, motor, stiffness) * (1 - 1e-6)
            if (
                motor.stiffness > 0
                and needed > 0
                and not motor.shared
                and is_enough
                and _can_damp(dof, motor, stiffness, needed)
            ):
                purpose = f"Damp {dof.name} critically" if len(rows) > 1 else "Damp critically"
                yield gains_fix(purpose, site, dof, dynamics, motor, (None, needed))
            yield stability_fix(site, dof, dynamics, motor)


def _can_damp(dof: Dof, motor: Motor, stiffness: float, damping: float) -> bool:
    """Return whether a damping is sure to be stable. An explicit one must be weak for the joint's share of inertia."""
    engine = target_of(dof.joint.scene).engine
    stepping = stepping_of(dof.joint.scene, engine)
    if stepping is None or not stepping.explicit_gains(motor)[1]:
        return True
    return stepping.seconds**2 * stiffness + 2 * stepping.seconds * damping < 4 * (inertia_share(dof, engine) or 0.0)


def _inertia_from_colliders(body: Prim, site: Site) -> Fix | None:
    """Write the inertia and the centre of mass that the colliders have at the body's mass."""
    shaped, current = mass_from_colliders(body), mass_properties(body)
    if not shaped or not current or not 0 < shaped.mass < math.inf:
        return None
    wanted = shaped.scaled(current.mass / shaped.mass)
    scale = pose_and_scale(body)[1]
    if not all(scale) or (body.authored(DIAGONAL_INERTIA) and _is_same(wanted, current)):
        return None
    moments, axes = principal_frame(wanted.inertia)
    to_si = body.scene.kilograms_per_unit * body.scene.meters_per_unit**2
    edit = Edit(body, site)
    changes = [] if body.has(MASS_API) else [edit.apply(MASS_API)]
    changes += [
        edit.set(CENTER_OF_MASS, written([number / size for number, size in zip(wanted.center, scale, strict=True)])),
        edit.set(DIAGONAL_INERTIA, tuple(tidy(moment / to_si) for moment in moments)),
        edit.set(PRINCIPAL_AXES, written(quaternion_of(axes))),
    ]
    if body.authored(NEWTON_INERTIA):
        changes.append(edit.remove(NEWTON_INERTIA))
    return fix("Compute the inertia and the centre of mass from the colliders", *changes)


def _is_same(first: MassProperties, second: MassProperties) -> bool:
    close = np.allclose(first.inertia, second.inertia, rtol=0, atol=1e-5 * np.trace(first.inertia))
    return close and math.dist(first.center, second.center) < _SAME_METERS


def _frames_from_poses(prim: Prim, site: Site) -> Iterator[Fix | None]:
    """Move either frame onto the other, which makes the bodies' authored pose the joint's position 0."""
    joint, first, second = joints.at(prim), joint_frame(prim, 0), joint_frame(prim, 1)
    if not (joint and not joint.doubt and joint.bodies and first and second and first.axes and second.axes):
        return
    is_apart = math.dist(first.origin, second.origin) * prim.scene.meters_per_unit > _SAME_METERS
    is_turned = degrees_from_cosine(min(map(dot, first.axes, second.axes))) > _SAME_DEGREES
    starts = {dof: dof.start_position(target_of(prim.scene).engine) for dof in dofs_of(prim)}
    is_posed_at_start = any(
        start and math.isclose(posed_position(dof) or 0.0, start, rel_tol=1e-3) for dof, start in starts.items()
    )
    if (is_apart or is_turned) and not is_posed_at_start:
        gap = [to - start for start, to in zip(first.origin, second.origin, strict=True)] if is_apart else None
        for end in (1, 0):
            changes = frame_changes(prim, site, (first, second), end, gap, is_turned)
            yield fix(f"Compute the frame of body{end} from the bodies' poses", *changes)
