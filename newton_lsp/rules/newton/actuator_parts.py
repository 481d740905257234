"""Newton's actuators that lack something that their APIs need, so that the import fails."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.joints.actuation import ACTUATOR, TARGETS
from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.mechanisms.mechanism import JOINT_ENABLED
from newton_lsp.physics.target.mujoco import axis_count
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import error
from newton_lsp.stage.types import Prim

CODE = "NEWTON.DJ.112"
_FAILS = "so Newton's import fails"
_NEURAL, _MODEL = "NewtonNeuralControlAPI", "newton:modelPath"
_LOOKUP, _POSITIONS, _EFFORTS = "NewtonPositionBasedClampingAPI", "newton:lookupPositions", "newton:lookupEfforts"
_SUPPLY = "newton:powerSupply"


@rule(CODE, "newton-incomplete-actuator", on=ACTUATOR, engine=Engine.NEWTON)
def unusable_joint(prim: Prim) -> Iterator[Finding]:
    """Newton's import fails on an actuator that it cannot put together.

    - Its joint must be enabled, and be the only one between its two bodies.
    - A neural controller needs `newton:modelPath`.
    - A position-based limit needs as many efforts as positions, with the positions in rising order.
    - A power supply needs a motor API on the actuator.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" {}

    def NewtonActuator "motor" (prepend apiSchemas = ["NewtonPDControlAPI", "NewtonPositionBasedClampingAPI"])
    {
        rel newton:targets = </elbow>
        float[] newton:lookupPositions = [0, 1]
        float[] newton:lookupEfforts = [20]
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" {}

    def NewtonActuator "motor" (prepend apiSchemas = ["NewtonPDControlAPI", "NewtonPositionBasedClampingAPI"])
    {
        rel newton:targets = </elbow>
        float[] newton:lookupPositions = [0, 1]
        float[] newton:lookupEfforts = [20, 10]
    }
    ```
    """
    paths = prim.targets(TARGETS)
    joint = prim.scene.prim(paths[0]) if paths else None
    if joint is None or not joint.complete or joint.type not in ONE_AXIS:
        return
    site = prim.target_site(TARGETS, joint.path)
    if joint.flag(JOINT_ENABLED) is False:
        yield error(site, f"{joint.name} is disabled, {_FAILS}; deactivate this actuator too")
    elif axis_count(joint) > 1:
        message = f"{joint.name} is merged with another joint between the same two bodies, {_FAILS}"
        yield error(site, f"{message}; put a light link between the joints")


@check(CODE, on=ACTUATOR, engine=Engine.NEWTON)
def missing_parts(prim: Prim) -> Iterator[Finding]:
    if prim.has(_NEURAL) and (not prim.authored(_MODEL)):
        yield error(prim.api_site(_NEURAL), f"{_NEURAL} has no {_MODEL}, {_FAILS}; name the network's file")
    # A program may register a motor of its own.
    knows_all = all(api in prim.scene.catalog.schemas for api in prim.kind.applied)
    if prim.targets(_SUPPLY) and knows_all and not prim.has("NewtonActuatorMotorBaseAPI"):
        yield error(prim.name_site(_SUPPLY), f"{_SUPPLY} feeds no motor, {_FAILS}; apply NewtonDCMotorAPI")


@check(CODE, on=_LOOKUP, engine=Engine.NEWTON)
def lookup_table(prim: Prim) -> Iterator[Finding]:
    if not prim.has(ACTUATOR) or prim.authored("newton:lookupTablePath"):
        return
    missing = [name for name in (_POSITIONS, _EFFORTS) if not prim.authored(name)]
    positions, efforts = prim.array(_POSITIONS), prim.array(_EFFORTS)
    if missing:
        yield error(prim.api_site(_LOOKUP), f"{_LOOKUP} has no {missing[0]}, {_FAILS}; write the table")
    elif missing or positions is None or efforts is None:
        return
    elif len(positions) != len(efforts):
        message = f"the table has {len(positions)} positions and {len(efforts)} efforts, {_FAILS}; give each one effort"
        yield error(prim.value_site(_EFFORTS), message)
    elif (positions[1:] < positions[:-1]).any():
        yield error(prim.value_site(_POSITIONS), f"{_POSITIONS} is not in rising order, {_FAILS}; sort the table")
