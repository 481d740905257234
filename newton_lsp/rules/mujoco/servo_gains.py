"""MuJoCo's position servos whose gains are half written, or that fight over one joint."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.controls import controls_of_robot, leaders
from newton_lsp.physics.joints.actuators import MJC_ACTUATOR, MJC_BIAS, MJC_GAIN, actuators_of, transmissions
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import info, show, tidy, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change

_BIAS_TYPE, _TARGET = "mjc:biasType", "mjc:target"


@rule("MUJOCO.013", "mujoco-broken-servo", on=MJC_ACTUATOR)
def broken_servo(prim: Prim) -> Iterator[Finding]:
    """An actuator is written as a servo, but its numbers do not make one.

    A position servo has the bias type "affine", its stiffness first in `mjc:gainPrm`, and the negative of that second
    in `mjc:biasPrm`. Without the bias it is a plain motor. Without the gain, which is then 1, it hardly follows its
    control. With a positive number in the bias it pushes its joint away from the target. With the stiffness first in
    the bias, it exerts that much all the time.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
    }
    def MjcActuator "servo"
    {
        rel mjc:target = </hinge>
        uniform token mjc:biasType = "affine"
        uniform double[] mjc:gainPrm = [100, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:biasPrm = [0, 100, -10, 0, 0, 0, 0, 0, 0, 0]
    }
    ```

    Good:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
    }
    def MjcActuator "servo"
    {
        rel mjc:target = </hinge>
        uniform token mjc:biasType = "affine"
        uniform double[] mjc:gainPrm = [100, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:biasPrm = [0, -100, -10, 0, 0, 0, 0, 0, 0, 0]
    }
    ```
    """
    if prim.token(_BIAS_TYPE) != "affine":
        return
    if not prim.authored(MJC_BIAS):
        yield warning(
            prim.value_site(_BIAS_TYPE),
            f'the bias is "affine", but there is no {MJC_BIAS}, so {prim.name} is a plain motor that follows no '
            "position; write the negative stiffness and damping there, after a 0",
        )
        return
    bias = prim.array(MJC_BIAS)
    per_position = float(bias[1]) if bias is not None and len(bias) > 1 else 0.0
    site = prim.value_site(MJC_BIAS)
    edit = Edit(prim, site)
    gain = prim.array(MJC_GAIN)
    stiffness = float(gain[0]) if gain is not None and len(gain) else 0.0
    if bias is not None and len(bias) and stiffness > 1 and bias[0] == -stiffness != per_position:
        numbers = [0.0, *map(tidy, bias[:2].tolist())]
        yield warning(
            site,
            f"{MJC_BIAS} starts with {show(-stiffness)}, which is a constant effort there; the stiffness and the "
            "damping belong after a 0",
            fix("Put a 0 before them", edit.set(MJC_BIAS, [*numbers, *[0.0] * (10 - len(numbers))])),
        )
    elif bias is not None and per_position > 0:
        numbers = [tidy(-number if index == 1 else number) for index, number in enumerate(bias.tolist())]
        changes = [edit.set(MJC_BIAS, list(numbers))]
        changes += [_gain_of(edit, per_position)] if per_position > 1 and not prim.authored(MJC_GAIN) else []
        yield warning(
            site,
            f"{MJC_BIAS}[1] is {show(per_position)}, so {prim.name} pushes harder the farther its joint has gone; "
            f"write {show(-per_position)}",
            fix(f"Change to {show(-per_position)}", *changes),
        )
    elif per_position < -1 and not prim.authored(MJC_GAIN):
        yield warning(
            site,
            f"the stiffness is {show(-per_position)}, but there is no {MJC_GAIN}, so {prim.name} aims at its control "
            f"divided by {show(-per_position)}; write the stiffness first in {MJC_GAIN}",
            fix(f"Write {show(-per_position)} in {MJC_GAIN}", _gain_of(edit, -per_position)),
        )


def _gain_of(edit: Edit, stiffness: float) -> Change | None:
    return edit.set(MJC_GAIN, [tidy(stiffness), *[0.0] * 9])


@rule("MUJOCO.014", "mujoco-servos-share-joint", on=MJC_ACTUATOR)
def servos_share_joint(prim: Prim) -> Iterator[Finding]:
    """Two position servos target one joint, while another joint of the robot has no motor.

    This is what a copied actuator leaves when its target is not changed. The two servos pull against each other, and
    the other joint hangs limp. A velocity servo or a motor beside a position servo is not reported.
    A program may use one of the two at a time, so it is an info.

    Bad:

    ```usda
    def Cube "upper" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "fore" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "shoulder"
    {
        rel physics:body1 = </upper>
    }
    def PhysicsRevoluteJoint "elbow"
    {
        rel physics:body0 = </upper>
        rel physics:body1 = </fore>
    }
    def MjcActuator "shoulder_servo"
    {
        rel mjc:target = </shoulder>
        uniform token mjc:biasType = "affine"
        uniform double[] mjc:gainPrm = [100, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:biasPrm = [0, -100, -10, 0, 0, 0, 0, 0, 0, 0]
    }
    def MjcActuator "elbow_servo"
    {
        rel mjc:target = </shoulder>
        uniform token mjc:biasType = "affine"
        uniform double[] mjc:gainPrm = [100, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:biasPrm = [0, -100, -10, 0, 0, 0, 0, 0, 0, 0]
    }
    ```

    Good:

    ```usda
    def Cube "upper" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "fore" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "shoulder"
    {
        rel physics:body1 = </upper>
    }
    def PhysicsRevoluteJoint "elbow"
    {
        rel physics:body0 = </upper>
        rel physics:body1 = </fore>
    }
    def MjcActuator "shoulder_servo"
    {
        rel mjc:target = </shoulder>
        uniform token mjc:biasType = "affine"
        uniform double[] mjc:gainPrm = [100, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:biasPrm = [0, -100, -10, 0, 0, 0, 0, 0, 0, 0]
    }
    def MjcActuator "elbow_servo"
    {
        rel mjc:target = </elbow>
        uniform token mjc:biasType = "affine"
        uniform double[] mjc:gainPrm = [100, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:biasPrm = [0, -100, -10, 0, 0, 0, 0, 0, 0, 0]
    }
    ```
    """
    reached = transmissions.at(prim) or []
    if len(reached) != 1:
        return
    joint = reached[0].joint
    servos = [motor.prim for motor in actuators_of(joint, Engine.NEWTON) if motor.stiffness > 0 and not motor.shared]
    first = prim.scene.prim(servos[0]) if prim.path in servos[1:] else None
    if first is None:
        return
    robot = controls_of_robot(joint, Engine.NEWTON)
    limp = next((dof.joint for dof, each in robot.items() if not each.motors and not leaders.at(dof.joint)), None)
    if limp:
        yield info(
            prim.value_site(_TARGET),
            f"{first.name} and {prim.name} are both position servos of {joint.name}, so they pull against each other, "
            f"while {limp.name} has no motor; one of them may have the wrong target",
            related=[Related(first.site(), "the other servo")],
        )
