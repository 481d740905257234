"""Bodies and scenery that are drawn, and have nothing that collides."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.bodies.bounds import shapes_of
from newton_lsp.physics.bodies.fit import robot_has_no_collider
from newton_lsp.physics.bodies.mass import has_inertia, parts_of
from newton_lsp.physics.bodies.scenery import collider_left_behind, obstacles_without_collider, scenery_of
from newton_lsp.physics.mechanisms.anchors import immobile_bodies
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, is_dynamic, joints_of_body
from newton_lsp.physics.target.scene import physics_scene
from newton_lsp.rules.registry import STAGE, rule
from newton_lsp.rules.reporting import info, warning
from newton_lsp.stage.types import Prim

_MOST_LISTED = 10


@rule("PHYSICS.FIT.010", "link-without-collider", on=BODY)
def link_without_collider(prim: Prim) -> Iterator[Finding]:
    """A moving body is drawn, but has no collider, so it passes through everything.

    Many robots leave out the colliders of inner links on purpose, so that is an info. It is a warning if the robot has
    no collider at all, if a lone body has a ground to fall through, or if the body's collider lies beside it in the
    prim tree and so stays behind. A body whose collider is switched off is not reported. One that also lacks an
    inertia has its own rule.

    Bad:

    ```usda
    def Cube "torso" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
    {
        double size = 0.2
        float physics:mass = 5
        float3 physics:diagonalInertia = (0.03, 0.03, 0.03)
    }
    ```

    Good:

    ```usda
    def Cube "torso" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI", "PhysicsCollisionAPI"])
    {
        double size = 0.2
        float physics:mass = 5
        float3 physics:diagonalInertia = (0.03, 0.03, 0.03)
    }
    ```
    """
    if not is_dynamic(prim) or any(part.has(COLLIDER) for part in parts_of(prim)):
        return
    if not shapes_of(prim).visuals or immobile_bodies.at(prim):
        return
    site = prim.site(BODY)
    if collider := collider_left_behind(prim):
        yield warning(
            collider.site(COLLIDER),
            f"{collider.name} has the shape of {prim.name} but is not below it, so it stays where it is, and the body "
            f"collides with nothing; move it under {prim.path}",
            related=[Related(site, "the body")],
        )
    elif not has_inertia(prim):
        return
    elif robot_has_no_collider(prim):
        message = f"no link of this robot has a collider, so it touches nothing; apply {COLLIDER} to their shapes"
        yield replace(warning(site, message), cause="whole robot", is_said_once=True)
    elif not joints_of_body.at(prim) and scenery_of(prim.scene).colliders:
        message = f"{prim.name} is drawn but has no collider, so it falls through the ground"
        yield replace(warning(site, f"{message}; apply {COLLIDER} to a shape of it"), cause="lone body")
    else:
        finding = info(
            site,
            f"{prim.name} is drawn but has no collider, so it passes through the ground and everything else; apply "
            f"{COLLIDER} to a shape of it, if it should touch things",
        )
        yield replace(finding, cause="no collider")


@rule("PHYSICS.FIT.014", "scenery-without-collider", on=STAGE)
def scenery_without_collider(root: Prim) -> Iterator[Finding]:
    """Walls or furniture are drawn, but nothing collides with them.

    Robots and objects pass through them. Scenery may be only for the camera, so this is one info for a stage. It needs
    a physics scene, and a static shape of 30 cm or more in two directions that has no collider in its place. What lies
    flat on a ground plane is left out.

    Bad:

    ```usda
    def PhysicsScene "scene"
    {
    }
    def Cube "desk"
    {
    }
    ```

    Good:

    ```usda
    def PhysicsScene "scene"
    {
    }
    def Cube "desk" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
    }
    ```
    """
    scene = root.scene
    scene.doubt_lengths()
    if physics_scene(scene) and (obstacles := obstacles_without_collider(scene)):
        first, others = obstacles[0], sum(map(scene.count_with_repeats, obstacles)) - 1
        subject = f"{first.name} and {count(others, 'other shape')} are" if others else f"{first.name} is"
        related = dict.fromkeys(Related(each.site(), "also here") for each in obstacles if each.site() != first.site())
        finding = info(
            first.site(),
            f"{subject} drawn without a collider, so things pass through; apply {COLLIDER} to what should be touched",
            related=list(related)[:_MOST_LISTED],
        )
        yield replace(finding, prim=first.path)
