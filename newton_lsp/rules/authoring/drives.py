"""The action that gives a joint a drive, with gains for the links that it moves."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Fix, Site
from newton_lsp.physics.attributes.parameters import si_factor
from newton_lsp.physics.dynamics.controls import controls_of
from newton_lsp.physics.dynamics.data import DofDynamics
from newton_lsp.physics.dynamics.joint import dynamics_of
from newton_lsp.physics.dynamics.stability import inertia_share
from newton_lsp.physics.dynamics.stepping import stepping_of
from newton_lsp.physics.joints.axes import DRIVE
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.joints.motor import Motor
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.physics.robot.axes import drive_gain_factor
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.gains import NEW_FREQUENCY, rounded_up, settling_damping
from newton_lsp.rules.reporting import show, tidy
from newton_lsp.stage.types import Prim

_SAG_RADIANS, _SAG_METERS = math.radians(1), 0.005
"""A new drive gives way by no more than this under the weight of its links."""


def add_drives(joint: Prim, site: Site) -> Iterator[Fix | None]:
    """Yield a drive that holds the start position, for each degree of freedom that nothing moves yet."""
    if not joint.has(JOINT):
        return
    engine = target_of(joint.scene).engine
    rows = dynamics_of(joint, engine)
    drivable = joint.scene.catalog.instances_for(DRIVE, joint.kind)
    for dof, dynamics in zip(controls_of(joint, engine), rows, strict=False):
        controls = dynamics.controls
        is_moved = controls.actuators or dynamics.leader or (controls.drive and controls.drive.has_gain)
        is_free = not is_moved and controls.max_force > 0 and controls.lower < controls.upper
        if is_free and dof.name in drivable and (dynamics.effective_inertia or 0.0) > 0:
            yield _drive(f"Add a drive on {dof.name}" if len(rows) > 1 else "Add a drive", dof, dynamics, site)


def _drive(purpose: str, dof: Dof, dynamics: DofDynamics, site: Site) -> Fix | None:
    factor = drive_gain_factor(dof, per_inertia=False)
    stiffness, damping = (rounded_up(gain / factor) for gain in _gains(dof, dynamics))
    target_name = dof.drive_attribute("targetPosition")
    target = dynamics.controls.clamped(dynamics.controls.start) / si_factor(dof.joint, target_name)
    edit = Edit(dof.joint, site)
    api = [] if dof.has_drive else [edit.apply(f"{DRIVE}:{dof.name}")]
    aim = [] if dof.has_drive and dof.joint.authored(target_name) else [edit.set(target_name, tidy(target))]
    is_per_inertia = dof.joint.token(dof.drive_attribute("type")) == "acceleration"
    return fix(
        f"{purpose}: stiffness = {show(stiffness)} and damping = {show(damping)}",
        *api,
        *([edit.set(dof.drive_attribute("type"), "force")] if is_per_inertia else []),
        edit.set(dof.drive_attribute("stiffness"), stiffness),
        edit.set(dof.drive_attribute("damping"), damping),
        *aim,
    )


def _gains(dof: Dof, dynamics: DofDynamics) -> tuple[float, float]:
    """Return a stiffness and its critical damping in SI units. They are lowered if the time step cannot take them."""
    load, inertia = dynamics.coupled_load, dynamics.effective_inertia
    assert load and inertia
    if dof.turns:
        for_weight = math.hypot(load.gravity, load.gravity_slope) / _SAG_RADIANS
    else:
        for_weight = abs(load.gravity) / _SAG_METERS
    motor, engine = Motor(dof.joint.path), target_of(dof.joint.scene).engine
    stiffness = max(inertia * (math.tau * NEW_FREQUENCY) ** 2, for_weight)
    damping = settling_damping(dof, dynamics, motor, stiffness)
    stepping = stepping_of(dof.joint.scene, engine)
    if stepping is None or not all(stepping.explicit_gains(motor)):
        return stiffness, damping
    step = stepping.seconds
    growth = (step * step * stiffness + 2 * step * damping) / (4 * (inertia_share(dof, engine) or inertia))
    slowing = min(1.0, stepping.slowing(stiffness, damping, growth))
    return stiffness * slowing**2, damping * slowing
