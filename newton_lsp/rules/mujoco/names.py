"""MuJoCo's attributes that are not read where they stand, or not read by Newton at all."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import meanings
from newton_lsp.physics.joints.actuation import MIMIC_API
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, EQUALITIES, JOINT
from newton_lsp.physics.target.mujoco import JOINT_EQUALITY
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import info, join, warning
from newton_lsp.stage.types import Prim

_CONTACT_API, _EQUALITY_BASE = "MjcCollisionAPI", "MjcEqualityAPI"
_LIMIT_NAMES = {"mjc:solref": "mjc:solreflimit", "mjc:solimp": "mjc:solimplimit"}
_COUPLING_NAMES = ("mjc:target", "mjc:coef0", "mjc:coef1")
_CONTACT_NAMES = ("mjc:condim", "mjc:gap", "mjc:margin", "mjc:priority", "mjc:solimp", "mjc:solmix", "mjc:solref")
_BODY_NAMES = ("mjc:gravcomp", "mjc:sleep")
_FILTERS = "filter contacts with PhysicsFilteredPairsAPI or a PhysicsCollisionGroup"
_WAYS_OUT = {
    "mjc:compiler:boundInertia": "write each body's physics:diagonalInertia",
    "mjc:compiler:boundMass": "write each body's physics:mass",
    "mjc:compiler:setTotalMass": "scale each body's physics:mass and inertia",
    "mjc:conaffinity": _FILTERS,
    "mjc:contype": _FILTERS,
    "mjc:flag:override": "write the contact values on the colliders",
    "mjc:jointInParent": "give mjc:gear in the joint's own frame",
    "mjc:option:actuatorgroupdisable": "deactivate the actuators instead",
    "mjc:refSite": "the actuator pushes in the frame of its own site, and has no position to follow",
    "mjc:sliderSite": "it builds no slider-crank, so model one with joints",
}
"""These unread attributes change what MuJoCo simulates. The others concern its viewer and compiler."""


@rule("MUJOCO.001", "mujoco-name-misplaced", on=JOINT)
def on_joint(prim: Prim) -> Iterator[Finding]:
    """One of MuJoCo's attributes is on a prim where nothing reads it.

    Newton reads `mjc:` attributes without their API, but only on the prim that they describe:

    - `mjc:solref` and `mjc:solimp` are for contacts and equality constraints. A joint's limit takes `mjc:solreflimit`
      and `mjc:solimplimit`.
    - Contact values go on each collider. They are not passed down from a body or a group, as MJCF's defaults are.
      `MjcCollisionAPI` makes no collider without `PhysicsCollisionAPI`.
    - `mjc:gravcomp` and `mjc:sleep` go on a rigid body.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "hinge" (prepend apiSchemas = ["MjcJointAPI"])
    {
        rel physics:body1 = </link>
        uniform double[] mjc:solref = [0.05, 1]
    }
    ```

    Good:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "hinge" (prepend apiSchemas = ["MjcJointAPI"])
    {
        rel physics:body1 = </link>
        uniform double[] mjc:solreflimit = [0.05, 1]
    }
    ```
    """
    if prim.has(JOINT_EQUALITY, *EQUALITIES):
        return
    if prim.has(_EQUALITY_BASE):
        yield warning(prim.api_site(_EQUALITY_BASE), f"{_EQUALITY_BASE} alone does nothing; apply {join(EQUALITIES)}")
        return
    for name in _written(prim, tuple(_LIMIT_NAMES)):
        site, meant = prim.name_site(name), _LIMIT_NAMES[name]
        edit = Edit(prim, site)
        yield warning(
            site,
            f"{name} is ignored on a joint that is no equality constraint; for its limits, write {meant}",
            None if meant in prim.opinions else fix(f"Rename to {meant}", edit.rename(name, meant)),
            fix(f"Remove {name}", edit.remove(name)),
        )
    names = _written(prim, _COUPLING_NAMES)
    if names and not prim.has(MIMIC_API):
        site = prim.name_site(names[0])
        yield warning(
            site,
            f"{names[0]} is ignored, because {JOINT_EQUALITY} is not applied to {prim.name}",
            fix(f"Apply {JOINT_EQUALITY}", Edit(prim, site).apply(JOINT_EQUALITY)),
        )


@check("MUJOCO.001", on="Xformable")
def on_shape_or_body(prim: Prim) -> Iterator[Finding]:
    if prim.has(_CONTACT_API) and _lacks(prim, COLLIDER):
        site = prim.api_site(_CONTACT_API)
        yield warning(
            site,
            f"{_CONTACT_API} alone makes no collider in Newton; apply {COLLIDER} too",
            fix(f"Apply {COLLIDER}", Edit(prim, site).apply(COLLIDER)) if prim.has("Gprim") else None,
        )
        return
    for names, api, home in ((_CONTACT_NAMES, COLLIDER, "collider"), (_BODY_NAMES, BODY, "rigid body")):
        for name in _written(prim, names):
            if _lacks(prim, api):
                message = f"{name} is ignored, because {prim.name} has no {api}; write it on the {home} itself"
                yield warning(prim.name_site(name), message)


def _lacks(prim: Prim, api: str) -> bool:
    """Whether the API is absent, and neither misspelt nor deleted on purpose."""
    return not (prim.has(api) or api in prim.deleted_apis())


def _written(prim: Prim, names: tuple[str, ...]) -> list[str]:
    return [name for name in prim.opinions if name in names and prim.authored(name)]


@rule("MUJOCO.002", "newton-ignores-mujoco-setting", engine=Engine.NEWTON)
def not_imported(prim: Prim) -> Iterator[Finding]:
    """Newton does not import this part of a MuJoCo model.

    Newton reads the asset itself, and builds MuJoCo's model from its own. So it loses the compiler's bounds on mass,
    the contact override, actuator groups, reference and slider sites, collision masks and keyframes, even when
    `SolverMuJoCo` runs the result. Values at their defaults, and those that only concern MuJoCo's viewer, get no
    finding; hover says whether they are read.

    Bad:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "MjcCollisionAPI"])
    {
        int mjc:contype = 0
    }
    ```

    Good:

    ```usda
    def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "MjcCollisionAPI"]) {}
    ```
    """
    for name in prim.opinions:
        if name in _WAYS_OUT and prim.authored(name) and _is_set(prim, name):
            site = prim.name_site(name)
            removal = fix(f"Remove {name}", Edit(prim, site).remove(name))
            yield warning(site, f"Newton does not import {name}; {_WAYS_OUT[name]}", removal)


def _is_set(prim: Prim, name: str) -> bool:
    """Whether the property has a target, or a value other than its default."""
    prop, value = meanings(prim, name)[0], prim.get(name)
    if prop.type == "rel":
        return bool(prim.targets(name))
    return bool((value.tolist() if hasattr(value, "tolist") else value) != prop.default)


@check("MUJOCO.002", on="MjcKeyframe", engine=Engine.NEWTON)
def keyframe(prim: Prim) -> Iterator[Finding]:
    message = "Newton does not import keyframes; give each joint its start position with PhysicsJointStateAPI"
    yield info(prim.site(), message)
