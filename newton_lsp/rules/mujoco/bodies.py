"""Bodies that SolverMuJoCo refuses, and a stage that has none."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.bodies.bounds import shapes_of
from newton_lsp.physics.bodies.mass import DIAGONAL_INERTIA, MASS, MASS_API
from newton_lsp.physics.mechanisms.joint_tree import branches_above
from newton_lsp.physics.mechanisms.mechanism import BODY, KINEMATIC, is_enabled, mechanisms
from newton_lsp.physics.target.mujoco import has_nothing_to_move, is_refused_as_massless, is_weld, parent_joint
from newton_lsp.physics.target.scene import physics_scene, target_of
from newton_lsp.rules.fixes import Edit, fix, move, removal
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import error, info, show
from newton_lsp.stage.types import Prim

_SLEEP = "mjc:sleep"
_SMALL_MASS, _SMALL_MOMENT = 0.001, 1e-6
"""What a fix gives a link that only joins two joints, in kilograms and metres."""


@rule("MUJOCO.104", "mujoco-massless-body", on=BODY, engine=Engine.NEWTON)
def massless_body(prim: Prim) -> Iterator[Finding]:
    """`SolverMuJoCo` refuses a moving body without mass.

    A body gets its mass from `physics:mass` or from its colliders. An inertia alone, an armature, a shape that is only
    drawn and a collider that is switched off give it none. A massless frame is fine where a fixed joint holds it to its
    parent, or holds something with mass to it. A massless body without any joint is refused even if it is kinematic.

    Bad:

    ```usda
    def Xform "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI"]) {}

    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </wrist>
    }
    ```

    Good:

    ```usda
    def Xform "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 0.1
        float3 physics:diagonalInertia = (0.0001, 0.0001, 0.0001)
    }

    def PhysicsRevoluteJoint "hinge"
    {
        rel physics:body1 = </wrist>
    }
    ```
    """
    if not is_refused_as_massless(prim):
        return
    site, mechanism = prim.site(BODY), mechanisms.at(prim)
    edit = Edit(prim, site)
    changes = [edit.set(MASS, _SMALL_MASS)]
    if not any(prim.vector(DIAGONAL_INERTIA) or ()):
        changes.append(edit.set(DIAGONAL_INERTIA, (_SMALL_MOMENT,) * 3))
    if not prim.has(MASS_API):
        changes.append(edit.apply(MASS_API))
    mass = prim.number(MASS)
    lack = f"its mass of {show(mass)} counts as none" if mass else "has no mass and no collider to compute one from"
    is_alone = mechanism is not None and not mechanism.joints
    yield error(
        site,
        f"{prim.name} {'has no joint' if is_alone else 'moves'}, and {lack}, so SolverMuJoCo refuses the model; "
        f"set {MASS} and {DIAGONAL_INERTIA}, or add a collider",
        fix(f"Give it a mass of {show(_SMALL_MASS)}", *changes) if not shapes_of(prim).visuals else None,
        removal(prim, site, [BODY]) if is_alone else None,
    )


@rule("MUJOCO.106", "mujoco-body-settings", on=BODY, engine=Engine.NEWTON)
def sleep_policy(prim: Prim) -> Iterator[Finding]:
    """`SolverMuJoCo` refuses this setting on this body.

    `mjc:sleep` is for the first moving body of a tree. A kinematic base is held by an equality constraint, so the
    scene must not switch those off.

    Bad:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["MjcSceneAPI"])
    {
        uniform bool mjc:flag:equality = false
    }

    def Cube "table" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        bool physics:kinematicEnabled = true
    }
    ```

    Good:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["MjcSceneAPI"]) {}

    def Cube "table" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        bool physics:kinematicEnabled = true
    }
    ```
    """
    has_policy = _SLEEP in prim.opinions and prim.token(_SLEEP) in ("never", "allowed", "init")
    if has_policy and target_of(prim.scene).runs_in_mujoco and _first_to_move(prim) is not prim:
        site = prim.name_site(_SLEEP)
        yield error(
            site,
            f"{prim.name} is not the first moving body of its tree, so SolverMuJoCo refuses the model; "
            f"move {_SLEEP} to that body, or remove it",
            move(prim, site, [_SLEEP], _first_to_move(prim)),
            fix(f"Remove {_SLEEP}", Edit(prim, site).remove(_SLEEP)),
        )


def _first_to_move(body: Prim) -> Prim | None:
    """Return the first body that moves, on the way from the world to this one."""
    chain = [branch.body for branch in branches_above(body)]
    return next(filter(_moves, reversed(chain)), None)


def _moves(body: Prim) -> bool:
    """Whether a body can move against its parent. One without a parent floats."""
    joint = parent_joint(body)
    return joint is None or not is_weld(joint.prim)


@check("MUJOCO.106", on=BODY, engine=Engine.NEWTON)
def kinematic_without_equalities(prim: Prim) -> Iterator[Finding]:
    if KINEMATIC not in prim.opinions or not prim.flag(KINEMATIC) or not is_enabled(prim) or not _moves(prim):
        return
    settings = physics_scene(prim.scene)
    for name in ("mjc:flag:constraint", "mjc:flag:equality"):
        if settings and settings.flag(name) is False and target_of(prim.scene).runs_in_mujoco:
            yield error(
                settings.value_site(name),
                f"{name} is false, so SolverMuJoCo cannot hold the kinematic body {prim.name}, and refuses the model; "
                "switch it on, or weld that body to the world",
            )


@rule("MUJOCO.107", "mujoco-nothing-to-move", on="PhysicsScene", engine=Engine.NEWTON)
def nothing_to_move(prim: Prim) -> Iterator[Finding]:
    """`SolverMuJoCo` refuses a model without a body or a particle.

    A floor or a room is usually loaded together with a robot. So this is reported only on a physics scene, where that
    scene or the settings name the solver, and only as an info.

    Bad:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["MjcSceneAPI"]) {}

    def Cube "crate" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    ```

    Good:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["MjcSceneAPI"]) {}

    def Cube "crate" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysicsRigidBodyAPI"]) {}
    ```
    """
    scene = prim.scene
    target = target_of(scene)
    if target.runs_in_mujoco and target.rigid_solver.is_named and has_nothing_to_move(scene):
        message = "every collider here is static, so SolverMuJoCo refuses this stage unless it is loaded with a body"
        yield info(prim.site(), message)
