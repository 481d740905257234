"""Fixes that write computed gains, into a drive or an actuator alike."""

import math

from newton_lsp.base.findings import Fix, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.attributes import MotorAttribute, gain_attributes
from newton_lsp.physics.dynamics.data import DofDynamics
from newton_lsp.physics.dynamics.joint import dynamics_by_dof
from newton_lsp.physics.dynamics.response import will_shake
from newton_lsp.physics.dynamics.stepping import stepping_of
from newton_lsp.physics.joints.actuators import MJC_GAIN
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.joints.motor import Motor, critical_damping
from newton_lsp.physics.robot.axes import drive_gain_factor
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.reporting import join, show, tidy
from newton_lsp.syntax.changes import Change

NEW_FREQUENCY = 10
"""The natural frequency in hertz that is given to a drive without stiffness."""


def rounded_up(number: float) -> float:
    """Round a number away from zero, to three significant digits."""
    if not 0 < abs(number) < math.inf:
        return number
    step = 10.0 ** (math.floor(math.log10(abs(number))) - 2)
    return tidy(math.copysign(math.ceil(abs(number) / step - 1e-4) * step, number))


def site_of(*places: MotorAttribute) -> Site:
    """Point at the first of these numbers that is authored, or else at their prim."""
    authored = next((each for each in places if each.prim.authored(each.name)), places[0])
    return authored.prim.value_site(authored.name)


def settling_damping(dof: Dof, dynamics: DofDynamics, motor: Motor, stiffness: float) -> float:
    """Return the damping that the motor needs at a stiffness: the critical one, or more if the time step asks."""
    controls, scene = dynamics.controls, dof.joint.scene
    critical = critical_damping(stiffness + controls.passive_stiffness, dynamics.effective_inertia or 0.0)
    stepping = stepping_of(scene, target_of(scene).engine)
    return max(critical - controls.passive_damping, stepping.safe_damping(stiffness, motor) if stepping else 0.0)


def gains_fix(
    purpose: str, site: Site, dof: Dof, dynamics: DofDynamics, motor: Motor, gains: tuple[float | None, float | None]
) -> Fix | None:
    """Return a fix that gives the motor a stiffness and a damping, as the joint feels them. None keeps one as it is.

    There is no fix if the drive would shake with those gains.
    """
    places, scene = gain_attributes(dof, motor), dof.joint.scene
    stiffness = (dynamics.stiffness or 0.0) if gains[0] is None else gains[0]
    if will_shake(
        dynamics.controls, stiffness, dynamics.effective_inertia or 0.0, stepping_of(scene, target_of(scene).engine)
    ):
        return None
    at_joint = motor.gain_factor(dynamics.effective_inertia or 0.0)
    numbers = {
        place: rounded_up(gain / at_joint / place.factor)
        for place, gain in zip(places, gains, strict=True)
        if gain is not None and at_joint
    }
    if all(math.isclose(place.number, number, rel_tol=1e-6) for place, number in numbers.items()):
        return None
    # A MuJoCo actuator can replace the stiffness of a drive, which is then not the place to change it.
    if places[0] in numbers and not math.isclose(places[0].number * places[0].factor, motor.stiffness):
        return None
    settings = [f"{place.label.rpartition(':')[2]} = {show(number)}" for place, number in numbers.items()]
    return fix(f"{purpose}: {join(settings, 'and')}", *gain_changes(site, places[0], numbers))


def stability_fix(site: Site, dof: Dof, dynamics: DofDynamics, motor: Motor) -> Fix | None:
    """Return a fix that makes the motor stable at the target's time step, or None if it needs none."""
    stepping = stepping_of(dof.joint.scene, target_of(dof.joint.scene).engine)
    if stepping is None or dynamics.instability is None or dynamics.instability.motor != motor:
        return None
    if is_meant_as_acceleration(dof, motor):  # Its gains are too high for that reason, which has its own fix.
        return None
    stiffness, damping = motor.gains(dynamics.effective_inertia or 0.0)
    gains: tuple[float | None, float | None]
    inertia = dynamics.effective_inertia or 0.0
    if will_shake(dynamics.controls, stiffness, inertia, stepping):
        stiffness = inertia / stepping.seconds**2
        gains = stiffness, settling_damping(dof, dynamics, motor, stiffness)
    elif stepping.safe_damping(stiffness, motor):
        gains = None, settling_damping(dof, dynamics, motor, stiffness)
    else:
        slowing = stepping.slowing(stiffness, damping, dynamics.instability.growth)
        gains = stiffness * slowing**2 or None, damping * slowing or None
    return gains_fix("Make it stable at this time step", site, dof, dynamics, motor, gains)


def is_meant_as_acceleration(dof: Dof, motor: Motor) -> bool:
    """Return whether a motor is an acceleration drive that the engine takes for a force drive."""
    is_drive = motor.prim == dof.joint.path and dof.joint.token(dof.drive_attribute("type")) == "acceleration"
    return is_drive and target_of(dof.joint.scene).engine is Engine.NEWTON


def force_drive_fix(site: Site, dof: Dof) -> Fix | None:
    """Return a fix that turns an acceleration drive into the force drive that acts alike at the start pose."""
    dynamics = dynamics_by_dof(dof.joint, target_of(dof.joint.scene).engine).get(dof)
    if dynamics is None or not dynamics.effective_inertia:
        return None
    factor = dynamics.effective_inertia * drive_gain_factor(dof, True) / drive_gain_factor(dof, False)
    edit, names = Edit(dof.joint, site), map(dof.drive_attribute, ("stiffness", "damping"))
    changes = [edit.set(name, rounded_up(gain * factor)) for name in names if (gain := dof.joint.number(name))]
    title = "Scale the gains by the inertia, and make it a force drive"
    return fix(title, *changes, edit.set(dof.drive_attribute("type"), "force"))


def gain_changes(site: Site, stiffness: MotorAttribute, numbers: dict[MotorAttribute, float]) -> list[Change | None]:
    edit = Edit(stiffness.prim, site)
    if stiffness.item is None:
        return [edit.set(place.name, number) for place, number in numbers.items()]
    array = stiffness.prim.array(stiffness.name)
    bias = [] if array is None else array.tolist()
    bias += [0.0] * (3 - len(bias))
    for place, number in numbers.items():
        bias[place.item or 0] = number
    changes = [edit.set(stiffness.name, bias)]
    gain = stiffness.prim.array(MJC_GAIN)
    # The gain must grow with the stiffness, so that each command still means the same position.
    if stiffness in numbers and stiffness.number and gain is not None and len(gain):
        first, *rest = gain.tolist()
        changes.append(edit.set(MJC_GAIN, [tidy(first * numbers[stiffness] / stiffness.number), *rest]))
    return changes
