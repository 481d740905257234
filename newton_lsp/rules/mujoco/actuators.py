"""MuJoCo's actuators."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.mechanisms.links import SITES
from newton_lsp.physics.target.mujoco import why_not_in_tree
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import error, show, warning
from newton_lsp.stage.numerics import np
from newton_lsp.stage.types import Prim

_ACTUATOR, _TARGET = "MjcActuator", "mjc:target"
_BIAS, _BIAS_TYPE = "mjc:biasPrm", "mjc:biasType"
_DYNAMICS, _STATE_SIZE = "mjc:dynType", "mjc:actDim"
_STATE_SIZES = {"none": 0, "integrator": 1, "filter": 1, "filterexact": 1, "muscle": 1}
_REFUSES = "SolverMuJoCo refuses the model"


@rule("MUJOCO.010", "mujoco-actuator-target", on=_ACTUATOR)
def actuator_target(prim: Prim) -> Iterator[Finding]:
    """A MuJoCo actuator must push on exactly one revolute or prismatic joint, tendon or site.

    With no target or several, Newton's import fails. With another kind of target, `SolverMuJoCo` drops the actuator,
    and the controls of all later ones move up by one place. That includes a spherical joint and a body, which MuJoCo
    itself could actuate.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
    }

    def MjcActuator "motor"
    {
        rel mjc:target = </link>
    }
    ```

    Good:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </link>
    }

    def MjcActuator "motor"
    {
        rel mjc:target = </hinge>
    }
    ```
    """
    paths, written = prim.targets(_TARGET), prim.opinion(_TARGET)
    if len(paths) > 1:
        message = f"{_TARGET} has {count(len(paths), 'target')}, so Newton's import fails"
        yield error(prim.target_site(_TARGET, paths[1]), f"{message}; give each an actuator, or join them in a tendon")
    elif paths:
        target = prim.scene.prim(paths[0])
        if target and target.complete and target.has_known_type and (reason := _why_not_actuated(target)):
            yield error(
                prim.target_site(_TARGET, target.path),
                f"{target.name} {reason}, so SolverMuJoCo drops this actuator; name a revolute or prismatic joint of "
                "the articulation, a tendon or a site",
            )
    elif not (written and written.targets):
        message = f"this actuator has no {_TARGET}, so Newton's import fails; name its joint, or deactivate it"
        yield error(prim.value_site(_TARGET), message)


def _why_not_actuated(target: Prim) -> str | None:
    if target.has("MjcTendon"):
        return None
    if target.has(*SITES):
        return None if target.has("Gprim") else "is a site without a shape"
    return why_not_in_tree(target) if target.type in ONE_AXIS else f"is {target.described}"


@rule("MUJOCO.011", "mujoco-actuator-settings", on=_ACTUATOR)
def unused_bias(prim: Prim) -> Iterator[Finding]:
    """The settings of a MuJoCo actuator do not fit together.

    Without `mjc:biasType = "affine"`, `mjc:biasPrm` is not used: what was meant as a position servo pushes with a
    constant force. `SolverMuJoCo` refuses an `mjc:actDim` or an `mjc:actRange` that does not fit `mjc:dynType`, and a
    muscle whose first two parameters are no range.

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
        uniform double[] mjc:gainPrm = [100, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:biasPrm = [0, -100, -10, 0, 0, 0, 0, 0, 0, 0]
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
        uniform double[] mjc:gainPrm = [100, 0, 0, 0, 0, 0, 0, 0, 0, 0]
        uniform double[] mjc:biasPrm = [0, -100, -10, 0, 0, 0, 0, 0, 0, 0]
        uniform token mjc:biasType = "affine"
    }
    ```
    """
    bias = prim.array(_BIAS) if prim.authored(_BIAS) else None
    if bias is not None and bias.any() and (prim.token(_BIAS_TYPE) == "none"):
        site = prim.name_site(_BIAS)
        yield warning(
            site,
            f'{_BIAS} is not used while {_BIAS_TYPE} is "none", so this actuator is a plain motor that follows no '
            'position; set the type to "affine"',
            fix(f'Set {_BIAS_TYPE} to "affine"', Edit(prim, site).set(_BIAS_TYPE, "affine")),
        )


@check("MUJOCO.011", on=_ACTUATOR)
def inner_state(prim: Prim) -> Iterator[Finding]:
    dynamics, size = prim.token(_DYNAMICS) or "", prim.number(_STATE_SIZE)
    if dynamics not in _STATE_SIZES:
        return
    if size is not None and size >= 0 and size != _STATE_SIZES[dynamics]:
        site = prim.value_site(_STATE_SIZE)
        yield error(
            site,
            f"{_STATE_SIZE} is {show(size)}; with the {_DYNAMICS} {show(dynamics)} it must be "
            f"{_STATE_SIZES[dynamics]}, or {_REFUSES}",
            fix(f"Remove {_STATE_SIZE}", Edit(prim, site).remove(_STATE_SIZE)),
        )
    ends = [name for name in ("mjc:actRange:min", "mjc:actRange:max") if prim.authored(name)]
    is_range = (prim.number("mjc:actRange:min") or 0) < (prim.number("mjc:actRange:max") or 0)
    if dynamics == "none" and is_range and prim.token("mjc:actLimited") != "false":
        site = prim.name_site(ends[0])
        yield error(
            site,
            f'mjc:actRange limits an inner state, and with the {_DYNAMICS} "none" there is none, so {_REFUSES}; '
            "to limit the control, write mjc:ctrlRange",
            fix("Remove mjc:actRange", *map(Edit(prim, site).remove, ends)),
        )


@check("MUJOCO.011", on=_ACTUATOR)
def muscle(prim: Prim) -> Iterator[Finding]:
    for kind, parameters in (("mjc:gainType", "mjc:gainPrm"), (_BIAS_TYPE, _BIAS)):
        numbers = prim.array(parameters) if prim.authored(parameters) else np.empty(0)
        if prim.token(kind) == "muscle" and numbers is not None and (len(numbers) < 2 or numbers[0] >= numbers[1]):
            message = f"a muscle needs its range of lengths, lowest first, at the start of {parameters}, or {_REFUSES}"
            yield error(prim.value_site(parameters if len(numbers) else kind), message)
