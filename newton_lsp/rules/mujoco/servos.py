"""MuJoCo actuators that cannot take their joint through its range."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.controls import controls_of
from newton_lsp.physics.dynamics.figures import travel
from newton_lsp.physics.joints.actuators import MJC_ACTUATOR, MJC_GEAR, servo_range, transmissions
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import warning
from newton_lsp.stage.types import Prim

_RANGE = "mjc:ctrlRange"
_LEAST_SHARE, _MOST_TIMES = 0.1, 30


@rule("MUJOCO.012", "mujoco-servo-range", on=MJC_ACTUATOR)
def servo_misses_range(prim: Prim) -> Iterator[Finding]:
    """A MuJoCo actuator cannot take its joint through its range.

    A position servo aims at its control divided by its gear, in radians or metres. So a control range with the signs
    of the mirrored joint, or a gear that is left over from a torque motor, keeps the joint in a corner. That is
    reported below a tenth of the joint's range. A control range of more than 30 times a hinge's range is in degrees.
    An actuator of any kind with a gear of 0 exerts nothing.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
        float physics:lowerLimit = -90
        float physics:upperLimit = 0
    }
    def MjcActuator "servo"
    {
        rel mjc:target = </hinge>
        uniform token mjc:biasType = "affine"
        uniform double[] mjc:gainPrm = [500, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:biasPrm = [0, -500, -50, 0, 0, 0, 0, 0, 0, 0]
        uniform double mjc:ctrlRange:max = 1.57
    }
    ```

    Good:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
        float physics:lowerLimit = -90
        float physics:upperLimit = 0
    }
    def MjcActuator "servo"
    {
        rel mjc:target = </hinge>
        uniform token mjc:biasType = "affine"
        uniform double[] mjc:gainPrm = [500, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:biasPrm = [0, -500, -50, 0, 0, 0, 0, 0, 0, 0]
        uniform double mjc:ctrlRange:min = -1.57
    }
    ```
    """
    reached = transmissions.at(prim) or []
    if len(reached) != 1:
        return
    joint = reached[0].joint
    gear = prim.array(MJC_GEAR) if prim.authored(MJC_GEAR) else None
    if gear is not None and len(gear) and not gear[0]:
        yield warning(
            prim.value_site(MJC_GEAR),
            f"the first number of {MJC_GEAR} is 0, so {prim.name} exerts nothing on {joint.name}; write 1 there",
        )
        return
    targets = servo_range(reached[0])
    controls = next(iter(controls_of(joint, Engine.NEWTON).values()), None)
    if not targets or not controls or not 0 < controls.upper - controls.lower < math.inf or joint.number("mjc:ref"):
        return
    (low, high), span = targets, controls.upper - controls.lower
    is_geared = gear is not None and len(gear) > 0 and gear[0] != 1
    if controls.clamped(high) - controls.clamped(low) < _LEAST_SHARE * span:
        advice = "set the gear to 1, or multiply the range by it" if is_geared else "give it the joint's range"
        effect = f"most of that is out of reach; {advice}"
    elif controls.turns and high - low > max(_MOST_TIMES * span, 2 * math.tau):
        effect = "nearly every control presses it against a limit; write the range in radians"
    else:
        return
    ends = [travel(each, controls.turns) for each in (low, high, controls.lower, controls.upper)]
    yield warning(
        prim.value_site(MJC_GEAR if is_geared else next(filter(prim.authored, (f"{_RANGE}:max", f"{_RANGE}:min")))),
        f"{prim.name} aims between {ends[0]} and {ends[1]}, but {joint.name} moves from {ends[2]} to {ends[3]}, so "
        + effect,
        related=[Related(joint.site(), "the joint")],
    )
