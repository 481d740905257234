"""Finds the values of one asset that two engines read differently."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import Parameter, source_of
from newton_lsp.physics.robot.compare import Difference, Key, differing_values, values_of
from newton_lsp.physics.robot.data import BuiltRobot
from newton_lsp.physics.space.gravity import gravity_in
from newton_lsp.physics.target.ignored import is_lost
from newton_lsp.stage.types import Scene

GRAVITY = Key("/", "gravity")
ACTUATOR = "actuator stiffness"
"""The end of the quantity that stands for the actuators on an axis."""
_ACTUATOR_GAINS = ("mjc:gainPrm", "mjc:biasPrm", "newton:kp")


def engine_differences(scene: Scene, first: BuiltRobot, second: BuiltRobot) -> list[Difference]:
    """Return what differs between the robots that two engines build. A value that one does not act on is None."""
    differences = differing_values(_used_values(scene, first), _used_values(scene, second))
    return [each for each in differences if _matters(scene, each, second.engine if each.old else first.engine)]


def _matters(scene: Scene, difference: Difference, other_engine: Engine) -> bool:
    """A value that only one engine has matters if the other engine loses something with it, unlike a default."""
    if (difference.old and difference.new) or difference.key.quantity.endswith(ACTUATOR):
        return True
    return _is_lost(scene, difference.key, difference.old or difference.new, other_engine)


def _is_lost(scene: Scene, key: Key, parameter: Parameter[object] | None, engine: Engine) -> bool:
    prim = scene.prim(key.prim)
    return bool(prim and parameter and parameter.site and is_lost(prim, engine, parameter.site.property_name))


def _used_values(scene: Scene, robot: BuiltRobot) -> dict[Key, Parameter[object]]:
    """Return the values that the engine acts on. One value on each axis stands for all attributes of its actuators."""
    actuators = {each.prim for joint in robot.joints for axis in joint.axes for each in axis.actuators}
    values = {
        key: parameter
        for key, parameter in values_of(robot).items()
        if key.prim not in actuators and not _is_lost(scene, key, parameter, robot.engine)
    }
    values[GRAVITY] = replace(robot.gravity, value=tuple(gravity_in(scene)[robot.engine]))
    return values | dict(_actuator_values(scene, robot))


def _actuator_values(scene: Scene, robot: BuiltRobot) -> Iterator[tuple[Key, Parameter[object]]]:
    for joint in robot.joints:
        for axis in joint.axes:
            if actuator := axis.actuators and scene.prim(axis.actuators[0].prim):
                stiffness = sum(each.gains(inertia=0.0)[0] for each in axis.actuators)
                site = source_of(actuator, *_ACTUATOR_GAINS) or actuator.site()
                parameter = Parameter(stiffness, "N·m/rad" if axis.turns else "N/m", site)
                yield Key(joint.path, f"joint {axis.name} {ACTUATOR}"), parameter
