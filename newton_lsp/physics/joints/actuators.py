"""The MuJoCo and Newton actuators that move a joint, with their gains."""

import math
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import is_read, si_factor
from newton_lsp.physics.joints.actuation import ACTUATOR, TARGETS
from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.joints.motor import Motor
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table
from newton_lsp.stage.types import Prim

MJC_ACTUATOR = "MjcActuator"
MJC_GAIN, MJC_BIAS, MJC_GEAR = "mjc:gainPrm", "mjc:biasPrm", "mjc:gear"
MJC_FORCE_RANGE, MJC_JOINT_FORCE_RANGE = "mjc:forceRange", "mjc:actuatorfrcrange"
NEWTON_GAINS = ("newton:kp", "newton:kd")
_NEWTON_OFFSETS = ("newton:ki", "newton:constEffort", "newton:bias")
_LINEAR_CONTROLS = ("NewtonPDControlAPI", "NewtonPIDControlAPI")
NEWTON_FORCE_LIMITS = ("newton:maxEffort", "newton:maxMotorEffort", "newton:saturationEffort")


class Transmission(NamedTuple):
    """How an actuator reaches one joint."""

    actuator: Prim
    joint: Prim
    coefficient: float
    """The joint's coefficient in a fixed tendon, else 1."""
    shared: bool


@Table
def transmissions(assembly: Assembly) -> dict[Prim, list[Transmission]]:
    """List each transmission under its joint, and under its actuator."""
    table: dict[Prim, list[Transmission]] = {}
    for actuator in assembly.having(ACTUATOR, MJC_ACTUATOR):
        paths = actuator.targets(TARGETS if actuator.has(ACTUATOR) else "mjc:target")
        target = actuator.scene.prim(paths[0]) if paths else None
        reached = _joints_of(target) if target else {}
        for joint, coefficient in reached.items():
            transmission = Transmission(actuator, joint, coefficient, shared=len(reached) > 1)
            table.setdefault(joint, []).append(transmission)
            table.setdefault(actuator, []).append(transmission)
    return table


def actuators_of(joint: Prim, engine: Engine) -> tuple[Motor, ...]:
    """Return the actuators with which the engine moves the joint."""
    found = transmissions.at(joint)
    return tuple(map(_motor, found)) if found and is_read(joint, TARGETS, engine) else ()


def _motor(transmission: Transmission) -> Motor:
    actuator = transmission.actuator
    if actuator.has(ACTUATOR):
        return _newton_motor(actuator, transmission.joint)
    gear = _numbers(actuator, MJC_GEAR, [1.0])[0]
    is_affine = actuator.token("mjc:biasType") == "affine"
    constant, per_position, per_velocity = _numbers(actuator, MJC_BIAS, [0.0] * 3) if is_affine else [0.0] * 3
    gain = _numbers(actuator, MJC_GAIN, [1.0])[0]
    max_force = mjc_limit(actuator, MJC_FORCE_RANGE, "mjc:forceLimited")
    if not is_affine and gain and actuator.token("mjc:gainType") in (None, "fixed"):
        max_force = min(max_force, abs(gain) * mjc_limit(actuator, "mjc:ctrlRange", "mjc:ctrlLimited"))
    return Motor(
        actuator.path,
        stiffness=-per_position + 0.0,
        # MuJoCo reads a positive number in the place of the damping as a damping ratio.
        damping=max(0.0, -per_velocity),
        damping_ratio=max(0.0, per_velocity) if per_position == -gain else 0.0,
        max_force=max_force,
        gearing=gear * transmission.coefficient,
        shared=transmission.shared,
        offsets_load=bool(constant),
    )


def servo_range(transmission: Transmission) -> tuple[float, float] | None:
    """Return the lowest and highest position that a MuJoCo position servo can aim at, if it has such a range."""
    actuator, motor = transmission.actuator, _motor(transmission)
    is_direct = actuator.token("mjc:gainType") == "fixed" and actuator.token("mjc:dynType") == "none"
    if not is_direct or not motor.stiffness > 0 or not motor.gearing or motor.offsets_load:
        return None
    if mjc_limit(actuator, "mjc:ctrlRange", "mjc:ctrlLimited") == math.inf:
        return None
    per_control = _numbers(actuator, MJC_GAIN, [1.0])[0] / motor.stiffness / motor.gearing
    low, high = sorted((actuator.number(f"mjc:ctrlRange:{end}") or 0.0) * per_control for end in ("min", "max"))
    return low, high


def mjc_limit(prim: Prim, prefix: str, switch: str) -> float:
    """Return the larger end of one of MuJoCo's ranges, or inf if the range is not in force."""
    low, high = prim.number(f"{prefix}:min") or 0.0, prim.number(f"{prefix}:max") or 0.0
    in_force = low < high and prim.token(switch) != "false"
    return max(abs(low), abs(high)) if in_force else math.inf


def newton_factors(joint: Prim) -> tuple[float, float]:
    """Return what turns the gains, which are per radian, and the efforts of a joint's NewtonActuator into SI units."""
    effort = si_factor(joint, f"drive:{ONE_AXIS[joint.type]}:physics:maxForce")
    return effort if joint.type == "PhysicsRevoluteJoint" else effort / joint.scene.meters_per_unit, effort


def _newton_motor(actuator: Prim, joint: Prim) -> Motor:
    gain, effort = newton_factors(joint)
    stiffness, damping = 0.0, 0.0
    if actuator.has(*_LINEAR_CONTROLS):
        stiffness, damping = (gain * (actuator.number(name) or 0.0) for name in NEWTON_GAINS)
    limits = [
        actuator.number(name)
        for name in NEWTON_FORCE_LIMITS
        if name in actuator.kind.properties and is_read(actuator, name, Engine.NEWTON)
    ]
    max_force = effort * min((limit for limit in limits if limit is not None), default=math.inf)
    offsets_load = any(map(actuator.number, _NEWTON_OFFSETS))
    return Motor(actuator.path, stiffness, damping, max_force, outside_solver=True, offsets_load=offsets_load)


def _joints_of(target: Prim) -> dict[Prim, float]:
    """Return the joints that an actuator's target stands for: itself, or those of a fixed tendon."""
    if target.type in ONE_AXIS:
        return {target: 1.0}
    if target.type != "MjcTendon" or target.token("mjc:type") != "fixed":
        return {}
    path = [target.scene.prim(each) for each in target.targets("mjc:path")]
    indices = _numbers(target, "mjc:path:indices", []) or range(len(path))
    coefficients = _numbers(target, "mjc:path:coef", [1.0] * len(indices))
    joints = [path[int(index)] if 0 <= index < len(path) else None for index in indices]
    pairs = zip(joints, coefficients, strict=False)
    return {joint: coefficient for joint, coefficient in pairs if joint and joint.type in ONE_AXIS}


def _numbers(prim: Prim, name: str, defaults: list[float]) -> list[float]:
    """Return as many numbers of an array as there are defaults, or all of them for no defaults."""
    array = prim.array(name) if prim.authored(name) else None
    numbers = [] if array is None else array.tolist()
    return (numbers + defaults[len(numbers) :])[: len(defaults) or None]
