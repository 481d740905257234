"""How PhysX ties an articulation to the world, which depends on where its root is."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.joints.frames import free_axes
from newton_lsp.physics.mechanisms.anchors import anchors_of
from newton_lsp.physics.mechanisms.articulations import enabled_roots
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import (
    BODY,
    EXCLUDE,
    FIXED_JOINT,
    JOINT,
    KINEMATIC,
    ROOT,
    Joint,
    joints,
    mechanisms,
)
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, exclusion, fix
from newton_lsp.rules.physx.joint_values import articulation_tuning
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, info, warning
from newton_lsp.stage.types import Prim


@rule("PHYSX.ART.101", "physx-floating-root", on=ROOT, engine=Engine.PHYSX)
def floating_root(prim: Prim) -> Iterator[Finding]:
    """With the root on a link, PhysX counts an articulation as floating, even if a fixed joint ties it to the world.

    That joint holds as a separate constraint, which gives a little under load, and programs see a floating base with
    six more degrees of freedom. For a fixed base, put the root on that joint or on a prim above the links.

    Bad:

    ```usda
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsArticulationRootAPI"])
    {
    }
    def PhysicsFixedJoint "anchor"
    {
        rel physics:body1 = </base>
    }
    ```

    Good:

    ```usda
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
    }
    def PhysicsFixedJoint "anchor" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        rel physics:body1 = </base>
    }
    ```
    """
    anchor = _only_anchor(prim) if prim.has(BODY) else None
    if anchor is None or not anchor.prim.has(FIXED_JOINT) or enabled_roots(prim) != [prim]:
        return
    site = prim.api_site(ROOT)
    changes = Edit(anchor.prim, site).apply(ROOT), Edit(prim, site).unapply(ROOT)
    has_settings = prim.has("PhysxArticulationAPI", "NewtonArticulationRootAPI", "PhysxContactReportAPI")
    yield info(
        site,
        f"{ROOT} is on a link, so PhysX counts the articulation as floating although {anchor.prim.name} ties it to the "
        "world; for a fixed base, move the root to that joint or to a prim above the links",
        None if has_settings else fix(f"Move {ROOT} to {anchor.prim.name}", *changes),
        related=[Related(anchor.prim.site(), "the joint to the world")],
    )


@rule("PHYSX.ART.102", "physx-kinematic-link", on=BODY, engine=Engine.PHYSX)
def kinematic_link(prim: Prim) -> Iterator[Finding]:
    """PhysX builds no articulation that has a kinematic link, not even as its base.

    All its joints then become standalone ones, which drift under load and take no armature or friction. For a base that
    stays put, use a fixed joint to the world. For one that a program moves, exclude its joint from the articulation.
    PhysX does build the articulation if its root is on another link.

    Bad:

    ```usda
    def Xform "arm" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
            bool physics:kinematicEnabled = true
        }
        def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "shoulder" { rel physics:body0 = </arm/base>; rel physics:body1 = </arm/link>; }
    }
    ```

    Good:

    ```usda
    def Xform "arm" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsFixedJoint "anchor" { rel physics:body1 = </arm/base>; }
        def Cube "link" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "shoulder" { rel physics:body0 = </arm/base>; rel physics:body1 = </arm/link>; }
    }
    ```
    """
    mechanism = mechanisms.at(prim) if KINEMATIC in prim.opinions and prim.flag(KINEMATIC) else None
    if mechanism is None or len(mechanism.bodies) < 2:
        return
    if all(root.has(BODY) and root is not prim for root in enabled_roots(prim)):
        return
    # Newton refuses a kinematic child too, and has a rule for that.
    is_child = any(joint.body0 and joint.body1 is prim for joint in mechanism.joints)
    if is_child and Engine.NEWTON in target_of(prim.scene).engines:
        return
    site = prim.value_site(KINEMATIC)
    is_held = is_child or bool(anchors_of(mechanism))  # A kinematic base that only becomes dynamic falls.
    yield error(
        site,
        f"{KINEMATIC} is true on a link, so PhysX builds no articulation and all its joints are standalone; make "
        f"{prim.name} dynamic and hold it with a fixed joint, or set {EXCLUDE} on its joints",
        fix(f"Make {prim.name} dynamic", Edit(prim, site).set(KINEMATIC, False)) if is_held else None,
    )


@rule("PHYSX.JT.105", "physx-welds-joint-to-world", on=JOINT, engine=Engine.PHYSX)
def welded_anchor(prim: Prim) -> Iterator[Finding]:
    """PhysX takes an articulation's joint to the world for a fixed base, whatever its type.

    A pendulum that is hinged to the world, or a cart on a rail, then never moves, and nothing is logged. Add a base
    link that a fixed joint holds, and start the moving joint there. A joint that is excluded from the articulation
    moves too, and so does one whose articulation has its root on a link, but those take no armature or friction.

    Bad:

    ```usda
    def Xform "door" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "leaf" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsRevoluteJoint "hinge" { rel physics:body1 = </door/leaf>; }
    }
    ```

    Good:

    ```usda
    def Xform "door" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "frame" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "leaf" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def PhysicsFixedJoint "anchor" { rel physics:body1 = </door/frame>; }
        def PhysicsRevoluteJoint "hinge" { rel physics:body0 = </door/frame>; rel physics:body1 = </door/leaf>; }
    }
    ```
    """
    joint = joints.at(prim)
    if joint is None or len(joint.bodies) != 1 or not any(free_axes(prim) or ()):
        return
    anchor, roots = _only_anchor(prim), enabled_roots(prim)
    if anchor is None or not roots or any(root.has(BODY) for root in roots):
        return
    site, may_exclude = prim.site(), prim not in roots and not articulation_tuning(prim)
    yield warning(
        site,
        f"{prim.name} ties the articulation to the world, so PhysX welds {joint.bodies[0].name} in place and the "
        "joint never moves; start it at a base link that a fixed joint holds"
        + (", or exclude it" if may_exclude else ""),
        exclusion(prim, site) if may_exclude else None,
    )


def _only_anchor(member: Prim) -> Joint | None:
    """Return the joint that ties a body's or joint's mechanism to the world, if it surely has just one."""
    mechanism = mechanisms.at(member)
    if mechanism is None or doubt_about(member):
        return None
    anchors = anchors_of(mechanism)
    return anchors[0] if len(anchors) == 1 and not anchors[0].has_lost_child else None
