"""Mimic joints, in Newton's or PhysX's spelling, on which Newton's import fails."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.versions import is_before
from newton_lsp.physics.joints.actuation import MIMIC_API
from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.joints.dofs import Mimic, dofs_of, mimic_of
from newton_lsp.physics.mechanisms.mechanism import JOINT, joints, mechanisms
from newton_lsp.physics.target.mujoco import JOINT_EQUALITY, axis_count
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, as_written, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, tidy
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import SetValue

_APIS = (MIMIC_API, "PhysxMimicJointAPI")


@rule("NEWTON.DJ.110", "newton-mimic-chain", on=_APIS, engine=Engine.NEWTON)
def mimic_chain(prim: Prim) -> Iterator[Finding]:
    """In Newton, the leader of a mimic joint must not be a follower itself.

    The import fails with "Reference joint 2 is already a mimic joint", and names no prim. A gripper's fingers are often
    chained in this way, which PhysX accepts. The fix follows the first leader, with the product of the gearings and the
    offset that goes with it. Joints with `MjcEqualityJointAPI` may be chained, and so may any in Newton 1.6.

    Bad:

    ```usda
    def Cube "a" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "b" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "c" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "motor"
    {
        rel physics:body1 = </a>
    }

    def PhysicsRevoluteJoint "knuckle" (prepend apiSchemas = ["NewtonMimicAPI"])
    {
        rel physics:body1 = </b>
        rel newton:mimicJoint = </motor>
        float newton:mimicCoef1 = -1
    }

    def PhysicsRevoluteJoint "tip" (prepend apiSchemas = ["NewtonMimicAPI"])
    {
        rel physics:body1 = </c>
        rel newton:mimicJoint = </knuckle>
        float newton:mimicCoef1 = 0.5
    }
    ```

    Good:

    ```usda
    def Cube "a" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "c" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsRevoluteJoint "motor"
    {
        rel physics:body1 = </a>
    }

    def PhysicsRevoluteJoint "tip" (prepend apiSchemas = ["NewtonMimicAPI"])
    {
        rel physics:body1 = </c>
        rel newton:mimicJoint = </motor>
        float newton:mimicCoef1 = -0.5
    }
    ```
    """
    chain: dict[Prim, Mimic] = {}
    first = prim
    while first not in chain and (coupling := _coupling(first)):
        chain[first], first = coupling
    if len(chain) < 2 or is_before(target_of(prim.scene).newton_version, "1.7"):
        return
    leader = list(chain)[1]
    site = prim.target_site(chain[prim].leader, leader.path)
    related = [Related(leader.value_site(chain[leader].leader), f"{leader.name} follows this joint")]
    if first not in chain:
        message = f"{leader.name} is a follower itself, so Newton's import fails; follow {first.name} directly"
        yield error(site, message, _follow_directly(chain, first, site), related=related)
    elif first is prim and prim.path == max(each.path for each in chain):
        message = f"following {leader.name} leads back to this joint, so Newton's import fails; let one joint lead"
        yield error(site, message, related=related)


def _coupling(joint: Prim) -> tuple[Mimic, Prim] | None:
    """Return how the joint follows another, and that leader, if Newton imports the two as a mimic joint."""
    mimic = mimic_of(joint) if _is_imported(joint) and not joint.has(JOINT_EQUALITY) else None
    leader = joint.scene.prim(joint.targets(mimic.leader)[0]) if mimic else None
    return (mimic, leader) if mimic and leader and leader is not joint and _is_imported(leader) else None


def _is_imported(prim: Prim) -> bool:
    joint = joints.at(prim)
    return bool(joint and not joint.doubt and joint.enabled and joint.bodies)


def _follow_directly(chain: dict[Prim, Mimic], first: Prim, site: Site) -> Fix | None:
    """Make the chain's last follower follow `first`. Between types of joint, each spelling has units of its own."""
    follower, leader, *_ = chain
    path = as_written(first.path, leader.path, site.address.entry or "")
    if path is None or first.type not in ONE_AXIS or any(joint.type != first.type for joint in chain):
        return None
    gearing, offset = 1.0, 0.0
    for joint, mimic in chain.items():
        own_gearing, own_offset = joint.number(mimic.gearing), joint.number(mimic.offset)
        if own_gearing is None or own_offset is None:
            return None
        offset += gearing * mimic.sign * own_offset
        gearing *= mimic.sign * own_gearing
    own, edit = chain[follower], Edit(follower, site)
    values = {own.gearing: tidy(own.sign * gearing), own.offset: tidy(own.sign * offset)}
    changes = [edit.set(name, value + 0.0) for name, value in values.items() if value != follower.number(name)]
    return fix(f"Follow {first.name} with the combined gearing", SetValue(site.address, path, "rel"), *changes)


@rule("NEWTON.DJ.111", "newton-mimic-ends", on=_APIS, engine=Engine.NEWTON)
def mimic_ends(prim: Prim) -> Iterator[Finding]:
    """Newton couples only revolute, prismatic and generic joints, with as many axes each and in one articulation.

    Its import fails on anything else. Several joints between the same two bodies count as one joint with all their
    axes, since Newton merges them.

    Bad:

    ```usda
    def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "right" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

    def PhysicsFixedJoint "leader"
    {
        rel physics:body1 = </left>
    }

    def PhysicsRevoluteJoint "follower" (prepend apiSchemas = ["NewtonMimicAPI"])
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

    def PhysicsRevoluteJoint "follower" (prepend apiSchemas = ["NewtonMimicAPI"])
    {
        rel physics:body1 = </right>
        rel newton:mimicJoint = </leader>
    }
    ```
    """
    coupling = _coupling(prim)
    if coupling is None:
        return
    mimic, leader = coupling
    reason = _why_no_engine_couples(prim, leader)
    if reason and not prim.has(MIMIC_API) and target_of(prim.scene).engine_that("couples only articulation joints"):
        return  # The rules on PhysX's mimic joints report it.
    reason = reason or _unlike_axes(prim, leader)
    if reason:
        site = prim.target_site(mimic.leader, leader.path)
        yield error(site, f"{reason}, so Newton's import fails; couple two like joints of one articulation")


def _why_no_engine_couples(follower: Prim, leader: Prim) -> str | None:
    for joint in (follower, leader):
        if joint.type not in (*ONE_AXIS, JOINT):
            return f"{joint.name} is {joint.described}"
    articulations = {_articulation(follower), _articulation(leader)} - {None}
    return f"{leader.name} is in another articulation" if len(articulations) > 1 else None


def _unlike_axes(follower: Prim, leader: Prim) -> str | None:
    if any(joint.type in ONE_AXIS and not dofs_of(joint) for joint in (follower, leader)):
        return None  # An axis token is not valid, which has a finding.
    ours, theirs = axis_count(follower), axis_count(leader)
    if ours == theirs:
        return None
    return f"{follower.name} has {count(ours, 'axis', 'axes')} in Newton and {leader.name} has {theirs}"


def _articulation(joint: Prim) -> Prim | None:
    """Return a body that stands for the joint's articulation. Newton makes none of a single body."""
    mechanism = mechanisms.at(joint)
    return mechanism.bodies[0] if mechanism and mechanism.roots and len(mechanism.bodies) > 1 else None
