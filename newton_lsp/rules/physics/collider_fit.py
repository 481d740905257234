"""Colliders that do not have the shape that is drawn."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.attributes.parameters import si_number
from newton_lsp.physics.bodies.bounds import box_of, shapes_of
from newton_lsp.physics.bodies.fit import Mismatch, collider_misfit
from newton_lsp.physics.bodies.hollows import has_open_hollow
from newton_lsp.physics.bodies.jaws import wedge_angle
from newton_lsp.physics.bodies.shapes import collides
from newton_lsp.physics.dynamics.figures import figure, length
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, body_of, joints_of_body
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import info, show, warning
from newton_lsp.stage.types import Prim

_WEDGE = 20
_APPROXIMATION = "physics:approximation"
_CONVEX = ("convexHull", "boundingCube", "boundingSphere")
_TRIANGLES = ("none", "meshSimplification")
_MARGINS = ("newton:contactMargin", "physxCollision:restOffset")
_USUAL_MARGIN, _WIDEST_MARGIN = 0.002, 0.25
_SLENDER = 3


@rule("PHYSICS.FIT.011", "collider-does-not-fit", on=BODY)
def collider_does_not_fit(prim: Prim) -> Iterator[Finding]:
    """A body collides at another size, or in another place, than it is drawn.

    The usual cause is a scale, offset or rotation that only one of the two meshes got, or that one got twice. The rule
    compares the box around a body's colliders with the box around its other visible shapes.

    Colliders are often simple stand-ins. In the working robots that were measured they go down to a quarter of what is
    drawn, and stick out by up to 1.2 diagonals. So only these are reported: less than an eighth of the size, more than
    five times the size, a gap of a fifth of the diagonal, or about the same size in a place that differs by as much.
    If the boxes have the same size to 0.5%, they are one shape, and a shift of 2% is reported.

    Bad:

    ```usda
    def Xform "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
    {
        def Cube "visual"
        {
            double size = 0.1
        }
        def Cube "collider" (prepend apiSchemas = ["PhysicsCollisionAPI"])
        {
            double size = 0.0001
        }
    }
    ```

    Good:

    ```usda
    def Xform "wrist" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
    {
        def Cube "visual"
        {
            double size = 0.1
        }
        def Cube "collider" (prepend apiSchemas = ["PhysicsCollisionAPI"])
        {
            double size = 0.1
        }
    }
    ```
    """
    misfit = collider_misfit(prim)
    if misfit is None:
        return
    mismatch, colliding, drawn = misfit
    if mismatch is Mismatch.SIZE:
        problem = f"is {length(max(colliding.size))} long, but {length(max(drawn.size))} are drawn"
        advice = "check the scale and the unit of both"
    else:
        problem = f"lies up to {length(drawn.overhang(colliding))} outside what is drawn"
        advice = "give both the same offset and rotation"
    colliders, visuals = shapes_of(prim)
    finding = warning(
        colliders[0].site(COLLIDER) if len(colliders) == 1 and not colliders[0].is_inside_instance else prim.site(BODY),
        f"what collides of {prim.name} {problem}, so it does not touch things where it seems to; {advice}",
        related=[Related(visuals[0].site(), "what is drawn")],
    )
    yield replace(finding, cause=mismatch.name)


@rule("PHYSICS.FIT.012", "approximation-loses-shape", on=COLLIDER)
def approximation_loses_shape(prim: Prim) -> Iterator[Finding]:
    """A mesh collides as a convex shape that fills its hollow, or as a ball although it is long.

    Nothing fits into a cup, a drawer or a ring that collides as its convex hull. `SolverMuJoCo` takes the hull of a
    plain triangle mesh too. A mesh counts as hollow if its middle is walled in on four or five sides. Links are often
    open shells that nothing needs to enter, so of the bodies with a joint only those that slide are judged. Whether the
    hollow matters depends on the task, so this is an info.

    Bad:

    ```usda
    def Mesh "bowl" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"])
    {
        uniform token physics:approximation = "convexHull"
        point3f[] points = [(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1), (0, 0, 0)]
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4]
    }
    ```

    Good:

    ```usda
    def Mesh "bowl" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"])
    {
        uniform token physics:approximation = "convexDecomposition"
        point3f[] points = [(-1, -1, 1), (1, -1, 1), (1, 1, 1), (-1, 1, 1), (0, 0, 0)]
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4]
    }
    ```
    """
    if prim.type != "Mesh" or not collides(prim) or prim.has("NewtonSDFCollisionAPI"):
        return
    is_written = prim.has("PhysicsMeshCollisionAPI") and prim.authored(_APPROXIMATION)
    approximation = prim.token(_APPROXIMATION) if is_written else "none"
    if approximation in _CONVEX:
        subject = f"{_APPROXIMATION} is {show(approximation)}"
    elif approximation in _TRIANGLES and target_of(prim.scene).runs_in_mujoco:
        subject = "SolverMuJoCo takes the convex hull of a triangle mesh"
    else:
        return
    if _may_hold_things(body_of(prim)) and has_open_hollow(prim):
        effect, better = f"fills the hollow of {prim.name}, so nothing can enter it", "convexDecomposition"
    elif approximation == "boundingSphere" and _is_slender(prim):
        effect, better = f"makes a ball of the slender {prim.name}", "convexHull"
    else:
        return
    site = prim.value_site(_APPROXIMATION) if is_written else prim.site(COLLIDER)
    change = fix(f"Use {better}", Edit(prim, site).set(_APPROXIMATION, better)) if is_written else None
    finding = info(site, f"{subject}, which {effect}; if that matters, use {show(better)}", change)
    yield replace(finding, cause=better)


@rule("PHYSICS.FIT.015", "hull-makes-wedge", on=COLLIDER)
def hull_makes_wedge(prim: Prim) -> Iterator[Finding]:
    """The convex hull of a gripper's jaw is a wedge, which presses out what the jaw should hold.

    A sliding jaw often has a rail at its root that reaches past its face. The hull then slants from the tip to the end
    of the rail. It is reported from 20°, where it uses up a friction of 0.36. With hulls that slant by 30°, an imported
    gripper dropped the block of Grasp at every stiffness, and with a decomposition it held 680 g.

    Bad:

    ```usda
    class Mesh "jaw" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"])
    {
        uniform token physics:approximation = "convexHull"
        point3f[] points = [(-0.03, 0, 0.02), (0.03, 0, 0.02), (0.02, 0, 0.03), (0.02, 0, 0.08), (0.03, 0.02, 0.02)]
        int[] faceVertexCounts = [3, 3, 3, 3, 3, 3]
        int[] faceVertexIndices = [0, 1, 2, 1, 3, 2, 0, 4, 1, 1, 4, 3, 3, 4, 2, 2, 4, 0]
    }
    def Cube "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double size = 0.03
    }
    def Mesh "left" (inherits = </jaw>) {}
    def Mesh "right" (inherits = </jaw>)
    {
        float xformOp:rotateZ = 180
        uniform token[] xformOpOrder = ["xformOp:rotateZ"]
    }
    def PhysicsPrismaticJoint "left_slide" { rel physics:body0 = </palm>; rel physics:body1 = </left>; }
    def PhysicsPrismaticJoint "right_slide"
    {
        rel physics:body0 = </palm>
        rel physics:body1 = </right>
        quatf physics:localRot0 = (0, 0, 0, 1)
    }
    ```

    Good:

    ```usda
    class Mesh "jaw" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"])
    {
        uniform token physics:approximation = "convexDecomposition"
        point3f[] points = [(-0.03, 0, 0.02), (0.03, 0, 0.02), (0.02, 0, 0.03), (0.02, 0, 0.08), (0.03, 0.02, 0.02)]
        int[] faceVertexCounts = [3, 3, 3, 3, 3, 3]
        int[] faceVertexIndices = [0, 1, 2, 1, 3, 2, 0, 4, 1, 1, 4, 3, 3, 4, 2, 2, 4, 0]
    }
    def Cube "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        double size = 0.03
    }
    def Mesh "left" (inherits = </jaw>) {}
    def Mesh "right" (inherits = </jaw>)
    {
        float xformOp:rotateZ = 180
        uniform token[] xformOpOrder = ["xformOp:rotateZ"]
    }
    def PhysicsPrismaticJoint "left_slide" { rel physics:body0 = </palm>; rel physics:body1 = </left>; }
    def PhysicsPrismaticJoint "right_slide"
    {
        rel physics:body0 = </palm>
        rel physics:body1 = </right>
        quatf physics:localRot0 = (0, 0, 0, 1)
    }
    ```
    """
    is_hull = prim.type == "Mesh" and prim.has("PhysicsMeshCollisionAPI") and prim.token(_APPROXIMATION) == "convexHull"
    if is_hull and collides(prim) and not prim.has("NewtonSDFCollisionAPI") and (angle := wedge_angle(prim)) > _WEDGE:
        site, jaw = prim.value_site(_APPROXIMATION), body_of(prim) or prim
        finding = warning(
            site,
            f"the convex hull of {jaw.name} slants by {angle:.0f}° where its face is flat, so the gripper presses out "
            'what it should hold; use "convexDecomposition"',
            fix("Use convexDecomposition", Edit(prim, site).set(_APPROXIMATION, "convexDecomposition")),
        )
        yield replace(finding, cause="wedge")


@rule("PHYSICS.FIT.013", "margin-swells-collider", on=COLLIDER)
def margin_swells_collider(prim: Prim) -> Iterator[Finding]:
    """A collider's margin is more than a quarter of its body's length.

    `newton:contactMargin` and `physxCollision:restOffset` move the surface outwards, so the body hovers by that much
    and a gripper closes on air. The distance at which contacts are only looked for is `newton:contactGap`, or
    `physxCollision:contactOffset`. At a quarter, the body collides half as long again as it is. Up to 2 mm is usual,
    and is not judged.

    Bad:

    ```usda
    def Sphere "pad" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "NewtonCollisionAPI"])
    {
        double radius = 0.01
        float newton:contactMargin = 0.02
    }
    ```

    Good:

    ```usda
    def Sphere "pad" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "NewtonCollisionAPI"])
    {
        double radius = 0.01
        float newton:contactGap = 0.02
    }
    ```
    """
    name = next((name for name in _MARGINS if name in prim.opinions and name in prim.kind.properties), None)
    if name is None or not _USUAL_MARGIN < si_number(prim, name) < math.inf or not collides(prim):
        return
    body = body_of(prim)
    box = box_of(body, shapes_of(body).colliders) if body else box_of(prim, [prim])
    margin = si_number(prim, name)
    if box and margin > _WIDEST_MARGIN * max(box.size) and not (body and collider_misfit(body)):
        finding = warning(
            prim.value_site(name),
            f"{name} puts the surface {length(margin)} outside {(body or prim).name}, which is only "
            f"{length(max(box.size))} long, so it touches things from afar; use less than "
            f"{figure(max(box.size) / 20 / prim.scene.meters_per_unit, 1)}",
        )
        yield replace(finding, cause=name)


def _may_hold_things(body: Prim | None) -> bool:
    joints = (joints_of_body.at(body) if body else None) or ()
    to_parent = [joint for joint in joints if joint.parent_and_child[1] is body]
    return not joints or any(joint.prim.type == "PhysicsPrismaticJoint" for joint in to_parent)


def _is_slender(mesh: Prim) -> bool:
    box = box_of(mesh, [mesh])
    return box is not None and max(box.size) > _SLENDER * min(box.size)
