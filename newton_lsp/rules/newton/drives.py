"""What moves a joint in Newton: actuators, drives and mimic couplings."""

import math
from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.catalog.entries import Kind, Property
from newton_lsp.physics.joints.actuation import ACTUATOR, TARGETS, actuated_joints
from newton_lsp.physics.joints.axes import DRIVE, ONE_AXIS
from newton_lsp.physics.joints.dofs import is_newton_follower
from newton_lsp.physics.mechanisms.mechanism import EXCLUDE, JOINT
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import error, join, show, warning
from newton_lsp.stage.types import Prim

CODE = "NEWTON.DJ.001"
_CONTROLS = ("NewtonPDControlAPI", "NewtonPIDControlAPI", "NewtonNeuralControlAPI")
_CONTROL_BY_ATTRIBUTE = {"newton:modelPath": "NewtonNeuralControlAPI", "newton:ki": "NewtonPIDControlAPI"}
_BOUNDS = ("newton:integralMax", "newton:maxEffort", "newton:maxMotorEffort", "newton:saturationEffort")


def _is_actuator_attribute(prop: Property, kind: Kind) -> bool:
    return prop.name.startswith("newton:") and ACTUATOR in kind.schemas and prop.schema != "NewtonJointAPI"


@rule(CODE, "newton-joint-drive-api", on=ACTUATOR, claims=_is_actuator_attribute)
def actuator_target(prim: Prim) -> Iterator[Finding]:
    """An actuator must drive one joint with one control law, and its values must be valid.

    Newton's import fails unless a `NewtonActuator` targets a revolute or prismatic joint and has exactly one of
    `NewtonPDControlAPI`, `NewtonPIDControlAPI` and `NewtonNeuralControlAPI`. Gains, effort limits and the delay are at
    least 0.

    Under the `simready` profile also:

    - Every moving joint that is not excluded from the articulation has a drive, an actuator or a mimic leader.
    - Every drive authors a finite `maxForce` above 0, and an actuator's authored limits are finite.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" {}

    def NewtonActuator "motor"
    {
        rel newton:targets = </elbow>
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" {}

    def NewtonActuator "motor" (prepend apiSchemas = ["NewtonPDControlAPI"])
    {
        rel newton:targets = </elbow>
    }
    ```
    """
    paths = prim.targets(TARGETS)
    if not paths and not ((winner := prim.opinion(TARGETS)) and winner.targets):
        message = f"this actuator has no {TARGETS}, so Newton's import fails; name its joint, or deactivate it"
        yield error(prim.value_site(TARGETS), message)
    joint = prim.scene.prim(paths[0]) if paths else None
    if joint and joint.complete and joint.type not in ONE_AXIS:
        message = f"{joint.path} is {joint.described}; name a revolute or prismatic joint, or Newton's import fails"
        yield error(prim.target_site(TARGETS, joint.path), message)
    elif len(paths) > 1:
        message = f"{TARGETS} has {count(len(paths), 'target')} and Newton drives only the first; give each an actuator"
        yield warning(prim.target_site(TARGETS, paths[1]), message)


@check(CODE, on=ACTUATOR)
def control_law(prim: Prim) -> Iterator[Finding]:
    laws = [api for api in prim.kind.applied if api in _CONTROLS]
    # A program may register a control law of its own.
    if not laws and all(api in prim.scene.catalog.schemas for api in prim.kind.applied):
        site = prim.site()
        fitting = next((api for name, api in _CONTROL_BY_ATTRIBUTE.items() if name in prim.opinions), _CONTROLS[0])
        yield error(
            site,
            f"this actuator has no control law, so Newton's import fails; apply {join(_CONTROLS)}",
            fix(f"Apply {fitting}", Edit(prim, site).apply(fitting)),
        )
    for extra in laws[1:]:
        site = prim.api_site(extra)
        message = f"this actuator has both {laws[0]} and {extra}, so Newton's import fails; keep one"
        yield error(site, message, fix(f"Remove {extra}", Edit(prim, site).unapply(extra)))


@check(CODE, on=ACTUATOR, profile="simready")
def finite_bounds(prim: Prim) -> Iterator[Finding]:
    for name in _BOUNDS:
        if prim.authored(name) and prim.number(name) == math.inf:
            site = prim.value_site(name)
            removal = fix(f"Remove {name}", Edit(prim, site).remove(name), safe=len(prim.opinions[name]) == 1)
            yield error(site, f"{name} is inf; SimReady asks for a finite limit, or none written", removal)


@check(CODE, on=JOINT, profile="simready")
def driven(prim: Prim) -> Iterator[Finding]:
    if prim.has("PhysicsFixedJoint"):
        return
    own_axis = ONE_AXIS.get(prim.type)
    axes = [axis for axis in prim.kind.instances(DRIVE) if own_axis in (None, axis)]
    for axis in axes:
        yield from _force_limit(prim, axis)
    if not (axes or prim.flag(EXCLUDE) or actuated_joints.at(prim) or is_newton_follower(prim)):
        yield error(
            prim.site(),
            f"SimReady asks that every joint be driven; apply {DRIVE}:{own_axis or '<axis>'} with a maxForce,"
            f" add a {ACTUATOR}, or make it follow another with NewtonMimicAPI",
        )


def _force_limit(prim: Prim, axis: str) -> Iterator[Finding]:
    name = f"drive:{axis}:physics:maxForce"
    if not prim.authored(name):
        yield error(prim.api_site(f"{DRIVE}:{axis}"), f"SimReady asks that a drive have a force limit; author {name}")
    elif (force := prim.number(name)) in (0, math.inf):
        yield error(prim.value_site(name), f"{name} is {show(force)}; SimReady asks for a finite limit above 0")
