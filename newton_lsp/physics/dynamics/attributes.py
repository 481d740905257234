"""The attributes in which a motor's gains and force limits are written, and their units."""

from typing import NamedTuple

from newton_lsp.physics.attributes.parameters import si_factor
from newton_lsp.physics.joints.actuation import ACTUATOR
from newton_lsp.physics.joints.actuators import (
    MJC_BIAS,
    MJC_FORCE_RANGE,
    MJC_JOINT_FORCE_RANGE,
    NEWTON_FORCE_LIMITS,
    NEWTON_GAINS,
    newton_factors,
)
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.joints.motor import Motor
from newton_lsp.physics.robot.axes import drive_gain_factor
from newton_lsp.stage.protocol import ConfigValue
from newton_lsp.stage.types import Prim


class MotorAttribute(NamedTuple):
    """Where one of a motor's numbers is written."""

    prim: Prim
    name: str
    factor: float
    """It turns the written number into the motor's."""
    item: int | None = None
    """The number's index, if the attribute is an array."""

    @property
    def number(self) -> float:
        if self.item is None:
            return self.prim.number(self.name) or 0.0
        numbers = self.prim.array(self.name)
        return float(numbers[self.item]) if numbers is not None and self.item < len(numbers) else 0.0

    @property
    def label(self) -> str:
        if given := self._in_config:
            return given.name
        return self.name if self.item is None else f"{self.name}[{self.item}]"

    @property
    def shown_factor(self) -> float:
        """The factor of the number that the author wrote, which a config has in SI units."""
        return 1.0 if self._in_config else self.factor

    @property
    def shown(self) -> float:
        return given.number if (given := self._in_config) else self.number

    @property
    def _in_config(self) -> ConfigValue | None:
        config = self.prim.scene.graph.config
        return config.values.get(f"{self.prim.path}.{self.name}") if config else None


def gain_attributes(dof: Dof, motor: Motor) -> tuple[MotorAttribute, MotorAttribute]:
    """Return where the motor's stiffness and its damping are written."""
    prim = _prim_of(motor, dof)
    if prim is dof.joint:
        names = dof.drive_attribute("stiffness"), dof.drive_attribute("damping")
        factor = drive_gain_factor(dof, motor.per_inertia)
    elif prim.has(ACTUATOR):
        names, factor = NEWTON_GAINS, newton_factors(dof.joint)[0]
    else:
        return MotorAttribute(prim, MJC_BIAS, -1.0, 1), MotorAttribute(prim, MJC_BIAS, -1.0, 2)
    return MotorAttribute(prim, names[0], factor), MotorAttribute(prim, names[1], factor)


def force_attributes(dof: Dof, motor: Motor) -> list[MotorAttribute]:
    """List the authored attributes that limit the effort. Their factors give an effort at the joint."""
    prim, found = _prim_of(motor, dof), []
    if dof.has_drive and not motor.outside_solver:
        name = dof.drive_attribute("maxForce")
        found.append(MotorAttribute(dof.joint, name, si_factor(dof.joint, name)))
    if prim.has(ACTUATOR):
        found += [MotorAttribute(prim, name, newton_factors(dof.joint)[1]) for name in NEWTON_FORCE_LIMITS]
    elif prim is not dof.joint:
        found += _range(prim, MJC_FORCE_RANGE, abs(motor.gearing))
    found += _range(dof.joint, MJC_JOINT_FORCE_RANGE, 1.0)
    return [each for each in found if each.factor and each.prim.authored(each.name)]


def _range(prim: Prim, prefix: str, factor: float) -> list[MotorAttribute]:
    return [MotorAttribute(prim, f"{prefix}:max", factor), MotorAttribute(prim, f"{prefix}:min", -factor)]


def _prim_of(motor: Motor, dof: Dof) -> Prim:
    return dof.joint.scene.prim(motor.prim) or dof.joint
