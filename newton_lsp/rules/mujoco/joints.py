"""Joints and joint equalities that SolverMuJoCo cannot build."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.joints.actuation import LEADER
from newton_lsp.physics.joints.axes import AXIS, ONE_AXIS
from newton_lsp.physics.joints.dofs import dofs_of, mimic_of, simulated_dofs
from newton_lsp.physics.joints.frames import joint_frame
from newton_lsp.physics.mechanisms.articulations import parallel_joints
from newton_lsp.physics.mechanisms.mechanism import EQUALITIES, EXCLUDE, JOINT, joints
from newton_lsp.physics.space.geometry import Vector, dot
from newton_lsp.physics.target.effective import joint_tuning
from newton_lsp.physics.target.mujoco import JOINT_EQUALITY, axis_count, parent_joint, why_not_in_tree
from newton_lsp.physics.target.precedence import Quantity
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import error, info, warning
from newton_lsp.stage.types import Prim

_PARALLEL = 1 - 1e-9
"""Two unit vectors lie on one line if their product is at least this large."""


@rule("MUJOCO.030", "mujoco-joint-equality", on=JOINT_EQUALITY)
def joint_equality(prim: Prim) -> Iterator[Finding]:
    """A joint equality must couple two joints of the articulation that have one axis each.

    `SolverMuJoCo` refuses a fixed or spherical joint at either end, a joint that is excluded from the articulation, and
    one that Newton has merged with another between the same two bodies. Newton skips an equality whose leader is
    disabled or is no joint.

    Bad:

    ```usda
    def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "right" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsSphericalJoint "leader"
    {
        rel physics:body1 = </left>
    }

    def PhysicsRevoluteJoint "follower" (prepend apiSchemas = ["MjcEqualityJointAPI"])
    {
        rel physics:body1 = </right>
        rel newton:mimicJoint = </leader>
    }
    ```

    Good:

    ```usda
    def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "right" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "leader"
    {
        rel physics:body1 = </left>
    }

    def PhysicsRevoluteJoint "follower" (prepend apiSchemas = ["MjcEqualityJointAPI"])
    {
        rel physics:body1 = </right>
        rel newton:mimicJoint = </leader>
    }
    ```
    """
    own = joints.at(prim)
    name = LEADER if prim.targets(LEADER) else "mjc:target"
    paths = prim.targets(name)
    leader = prim.scene.prim(paths[0]) if paths else None
    if not own or not own.enabled or not leader or not leader.complete or not leader.has_known_type:
        return
    if name == LEADER and (leader is prim or not leader.has(JOINT)):
        return  # NEWTON.DJ.003 reports these two under Newton's name for the leader.
    site, way_out = prim.target_site(name, leader.path), "an equality couples two joints with one axis each"
    row = joints.at(leader)
    if not row or not row.enabled:
        yield error(site, f"{leader.name} {why_not_in_tree(leader)}, so Newton skips this equality; {way_out}")
    elif leader is prim:
        yield error(site, f"{name} names this joint itself, so SolverMuJoCo refuses the model; {way_out}")
    elif reason := _why_not_one_axis(prim):
        message = f"{prim.name} {reason}, so SolverMuJoCo refuses the model; {way_out}"
        yield error(prim.api_site(JOINT_EQUALITY), message)
    elif reason := _why_not_one_axis(leader):
        yield error(site, f"{leader.name} {reason}, so SolverMuJoCo refuses the model; {way_out}")


def _why_not_one_axis(joint: Prim) -> str | None:
    if joint.type not in (*ONE_AXIS, JOINT):
        return f"is {joint.described}"
    if joint.type in ONE_AXIS and not dofs_of(joint):
        return None  # Its axis token is not valid, which has a finding.
    axes = axis_count(joint)
    return why_not_in_tree(joint) or (None if axes == 1 else f"has {axes} axes in Newton")


@rule("MUJOCO.105", "mujoco-unsupported-joint", on="PhysicsDistanceJoint", engine=Engine.NEWTON)
def distance_joint(prim: Prim) -> Iterator[Finding]:
    """`SolverMuJoCo` cannot simulate this joint.

    It has no distance joint, not even to close a loop. It also fails on two joints between the same bodies that move
    on the same axis, which is usually a joint that was copied and not edited.

    Bad:

    ```usda
    def Cube "bob" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsDistanceJoint "cord"
    {
        rel physics:body1 = </bob>
        float physics:maxDistance = 1
    }
    ```

    Good:

    ```usda
    def Cube "bob" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsSphericalJoint "rod"
    {
        rel physics:body1 = </bob>
    }
    ```
    """
    joint = joints.at(prim)
    if joint and joint.enabled and joint.bodies and not prim.has(*EQUALITIES) and target_of(prim.scene).runs_in_mujoco:
        yield error(
            prim.site(),
            "SolverMuJoCo has no distance joint, and refuses the model; use a spatial MjcTendon with a range, or set "
            "solver to one that has it",
        )


@check("MUJOCO.105", on=tuple(ONE_AXIS), engine=Engine.NEWTON)
def axis_used_twice(prim: Prim) -> Iterator[Finding]:
    merged = [joint.prim for joint in parallel_joints.at(prim) or ()]
    direction = _direction(prim) if merged and target_of(prim.scene).runs_in_mujoco else None
    if direction is None or _has_armature(prim):
        return
    for other in merged[: merged.index(prim)]:
        theirs = _direction(other) if other.type == prim.type else None
        if theirs and abs(dot(direction, theirs)) > _PARALLEL and not _has_armature(other):
            yield error(
                prim.value_site(AXIS),
                f"{other.name} already moves the same two bodies on this axis, so the mass matrix is singular and "
                "SolverMuJoCo fails; remove one joint, or give it another axis",
                related=[Related(other.site(), "the other joint")],
            )
            return


def _direction(joint: Prim) -> Vector | None:
    frame, dofs = joint_frame(joint, 0), dofs_of(joint)
    return frame.axes[dofs[0].axis] if frame and frame.axes and dofs else None


def _has_armature(joint: Prim) -> bool:
    return bool(joint_tuning(joint, Engine.NEWTON)[Quantity.ARMATURE].value)


@rule("MUJOCO.108", "mujoco-drops-loop-joint", on=JOINT, engine=Engine.NEWTON)
def dropped_loop_joint(prim: Prim) -> Iterator[Finding]:
    """`SolverMuJoCo` drops this joint that closes a loop, or a mimic coupling on it.

    It holds a joint that is excluded from the articulation with equality constraints, and has those only for a weld, a
    hinge and a ball. Any other loop stays open. Such a joint also has no position there, so it can neither follow nor
    lead. This is a warning where the solver is named, and an info where it is only assumed.

    Bad:

    ```usda
    def Cube "rod" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsSphericalJoint "pivot"
    {
        rel physics:body1 = </rod>
    }

    def PhysicsPrismaticJoint "guide"
    {
        rel physics:body1 = </rod>
        uniform bool physics:excludeFromArticulation = true
    }
    ```

    Good:

    ```usda
    def Cube "rod" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsSphericalJoint "pivot"
    {
        rel physics:body1 = </rod>
        uniform bool physics:excludeFromArticulation = true
    }

    def PhysicsPrismaticJoint "guide"
    {
        rel physics:body1 = </rod>
    }
    ```
    """
    if (
        prim.type not in ("PhysicsPrismaticJoint", JOINT)
        or not _closes_loop(prim)
        or not target_of(prim.scene).runs_in_mujoco
    ):
        return
    turns = [dof.turns for dof in simulated_dofs(prim, Engine.NEWTON)]
    # A generic joint without axes is no fixed joint to the solver.
    if not turns or [turns.count(False), turns.count(True)] not in target_of(prim.scene).solver.loop_joint_axes:
        message = "SolverMuJoCo closes loops only with fixed, revolute and spherical joints, so it leaves this one open"
        yield _ignored(prim, prim.name_site(EXCLUDE), f"{message}; exclude another joint of the loop")


@check("MUJOCO.108", on=("NewtonMimicAPI", "PhysxMimicJointAPI"), engine=Engine.NEWTON)
def dropped_coupling(prim: Prim) -> Iterator[Finding]:
    mimic = mimic_of(prim) if target_of(prim.scene).runs_in_mujoco and not prim.has(JOINT_EQUALITY) else None
    leader = prim.scene.prim(prim.targets(mimic.leader)[0]) if mimic else None
    if mimic and leader and (excluded := next(filter(_closes_loop, (prim, leader)), None)):
        message = f"{excluded.name} is excluded from the articulation, so SolverMuJoCo drops this coupling"
        yield _ignored(prim, prim.target_site(mimic.leader, leader.path), f"{message}; exclude another joint instead")


def _closes_loop(prim: Prim) -> bool:
    """Whether the joint is excluded from the tree. One that alone holds a body to the world becomes a tree's root."""
    joint = joints.at(prim)
    if (
        not joint
        or not (joint.enabled and joint.excluded and not joint.doubt and joint.bodies)
        or prim.has(*EQUALITIES)
    ):
        return False
    return len(joint.bodies) == 2 or parent_joint(joint.bodies[0]) is not None


def _ignored(prim: Prim, site: Site, message: str) -> Finding:
    return (warning if target_of(prim.scene).rigid_solver.is_named else info)(site, message)
