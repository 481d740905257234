"""What Newton's MuJoCo solver can make of an asset's bodies and joints."""

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import misfits
from newton_lsp.physics.bodies.mass import MASS, parts_of
from newton_lsp.physics.joints.dofs import simulated_dofs
from newton_lsp.physics.mechanisms.articulations import parallel_joints
from newton_lsp.physics.mechanisms.joint_tree import branch_of, reversed_joints
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import (
    BODY,
    COLLIDER,
    EQUALITIES,
    JOINT,
    Joint,
    is_dynamic,
    is_enabled,
    joints,
    joints_of_body,
    mechanisms,
)
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.derived import per_scene
from newton_lsp.stage.doubt import Doubt
from newton_lsp.stage.types import Prim, Scene

JOINT_EQUALITY = "MjcEqualityJointAPI"
_LEAST_MASS = 1e-15
"""MuJoCo takes a smaller mass for none."""


def axis_count(joint: Prim) -> int:
    """Return the axes of the joint that Newton builds. It merges all joints between the same two bodies into one."""
    merged = [each.prim for each in parallel_joints.at(joint) or ()] or [joint]
    return sum(len(simulated_dofs(each, Engine.NEWTON)) for each in merged)


def why_not_in_tree(prim: Prim) -> str | None:
    """Return why MuJoCo has no joint for this prim, as a clause that follows its name. Return None if it has one."""
    joint = joints.at(prim)
    if joint is None:
        return f"is {prim.described}"
    if not joint.enabled:
        return "is disabled"
    if joint.excluded:
        return "is excluded from the articulation"
    return "is an equality constraint" if prim.has(*EQUALITIES) else None


def parent_joint(body: Prim) -> Joint | None:
    """Return the first joint by which the body hangs in its tree."""
    branch = branch_of(body)
    return branch.joints[0] if branch and branch.joints else None


def _welded_children(body: Prim) -> list[Prim]:
    """List the children that cannot move against the body."""
    welds = [each for each in joints_of_body.at(body) or () if each.body0 is body and is_weld(each.prim)]
    return [each.body1 for each in welds if each.body1 and parent_joint(each.body1) == each]


def is_weld(joint: Prim) -> bool:
    """Whether Newton gives the joint no axis to move on."""
    return joint.has("PhysicsFixedJoint") or (joint.type == JOINT and not simulated_dofs(joint, Engine.NEWTON))


def is_refused_as_massless(body: Prim, groups_collide: bool = True) -> bool:
    """Whether SolverMuJoCo is the solver, and refuses the body because it and all that is welded on weigh nothing.

    With `groups_collide`, a collider on a group counts as if it were on the shapes, where it was meant to be.
    """
    if not target_of(body.scene).runs_in_mujoco or _may_have_mass(body, groups_collide) or not is_enabled(body):
        return False
    mechanism = mechanisms.at(body)
    if mechanism is None or doubt_about(body):
        return False
    if not mechanism.joints:
        return True  # Newton gives a lone body its free joint only if it has mass, and the solver needs that joint.
    if not mechanism.roots or any(reversed_joints.at(joint.prim) for joint in mechanism.joints):
        return False  # Other rules report these, and the tree is not settled until they are repaired.
    parent = parent_joint(body)
    if not is_dynamic(body) or (parent and is_weld(parent.prim)):
        return False
    welded = [body]
    for each in welded:
        welded.extend(child for child in _welded_children(each) if child not in welded)
    return not any(_may_have_mass(each, groups_collide) for each in welded)


def _may_have_mass(body: Prim, groups_collide: bool) -> bool:
    """Whether the body has a mass or a collider, or has a fault that may hide one."""
    mass = body.number(MASS)
    if mass and 0 < mass < _LEAST_MASS:
        return False
    if mass or _is_deformable(body) or misfits(body.scene.catalog, body.kind):
        return True
    return any(
        (
            part.has(COLLIDER)
            and (groups_collide or part.has("Gprim"))
            and part.flag("physics:collisionEnabled") is not False
        )
        or part.doubt
        or not part.has_known_type
        for part in parts_of(body)
        if part.live or part.doubt
    )


@per_scene
def total_axis_count(scene: Scene) -> int:
    """Return the degrees of freedom of the whole stage. A body without a parent has six."""
    parents = {body: parent_joint(body) for body in scene.prims(BODY) if is_enabled(body)}
    counts = {body: axis_count(joint.prim) if joint else 6 for body, joint in parents.items()}
    return sum(number * scene.count_with_repeats(body) for body, number in counts.items())


@per_scene
def has_nothing_to_move(scene: Scene) -> bool:
    """Whether the stage has colliders, but surely no rigid body and no deformable."""
    if scene.prims(BODY, "TetMesh") or not scene.prims(COLLIDER):
        return False
    return all(
        Doubt.COMPOSITION not in prim.doubt and not _is_deformable(prim) and BODY not in prim.misspelt_schemas
        for prim in scene.prims()
    )


def _is_deformable(prim: Prim) -> bool:
    return any("Deformable" in api for api in prim.kind.applied)
