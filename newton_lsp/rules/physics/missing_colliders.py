"""Bodies and scenery that are drawn, and have nothing that collides."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related, Site
from newton_lsp.physics.bodies.bounds import shapes_of
from newton_lsp.physics.bodies.mass import has_inertia, parts_of
from newton_lsp.physics.bodies.scenery import (
    as_floor,
    collider_left_behind,
    floors_of,
    is_in_robot_without_collider,
    obstacles_without_collider,
    scenery_of,
)
from newton_lsp.physics.dynamics.parts import body_part
from newton_lsp.physics.mechanisms.anchors import immobile_bodies
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, is_dynamic, is_enabled, joints_of_body, may_collide
from newton_lsp.physics.target.scene import physics_scene, target_of
from newton_lsp.rules.registry import STAGE, rule
from newton_lsp.rules.reporting import info, warning
from newton_lsp.stage.types import Prim

_MOST_LISTED = 10


@rule("PHYSICS.FIT.010", "link-without-collider", on=BODY)
def link_without_collider(prim: Prim) -> Iterator[Finding]:
    """A moving body is drawn, but has no collider, so it passes through everything.

    Many robots leave out the colliders of inner links on purpose, so that is an info. It is a warning if the robot has
    no collider at all, if a lone body has a ground to fall through, or if the body's collider lies beside it in the
    prim tree and so stays behind. A link whose collider is switched off is not reported. A body that also lacks an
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
    if not is_enabled(prim) or immobile_bodies.at(prim) or any(map(may_collide, parts_of(prim))):
        return
    site = prim.site(BODY)
    if is_in_robot_without_collider(prim):
        message = f"no link of this robot has a collider, so it touches nothing; apply {COLLIDER} to their shapes"
        yield replace(warning(site, message), cause="whole robot", is_said_once=True)
    elif collider := collider_left_behind(prim):
        yield warning(
            collider.site(COLLIDER),
            f"{collider.name} has the shape of {prim.name} but is not below it, so it stays where it is, and the body "
            f"collides with nothing; move it under {prim.path}",
            related=[Related(site, "the body")],
        )
    elif finding := _report_one_body(prim, site):
        yield finding


def _report_one_body(body: Prim, site: Site) -> Finding | None:
    is_switched_off = any(part.live and part.has(COLLIDER) for part in parts_of(body))
    is_alone_in_scenery = not joints_of_body.at(body) and bool(scenery_of(body.scene).colliders)
    if not shapes_of(body).visuals or (is_dynamic(body) and not (has_inertia(body) or is_switched_off)):
        return None
    if is_alone_in_scenery and is_dynamic(body) and body_part(body, target_of(body.scene).engine).gravity_scale:
        cause, advice = ("its collider is off", "switch it on") if is_switched_off else ("has no collider", "add one")
        message = f"{body.name} is drawn but {cause}, so it falls through the ground; {advice}"
        return replace(warning(site, message), cause=cause)
    if is_switched_off or not (is_dynamic(body) or is_alone_in_scenery):
        return None
    message = (
        f"{body.name} is drawn but has no collider, so it passes through the ground and everything else; apply "
        f"{COLLIDER} to a shape of it, if it should touch things"
    )
    return replace(info(site, message), cause="no collider")


@rule("PHYSICS.FIT.014", "scenery-without-collider", on=STAGE)
def scenery_without_collider(root: Prim) -> Iterator[Finding]:
    """Walls or furniture are drawn, but nothing collides with them.

    Robots and objects pass through them. Scenery may be only for the camera, so this is one info for a stage. It needs
    a physics scene, and a static shape of 30 cm or more in two directions that has no collider in its place. What lies
    flat on a ground plane is left out. It is a warning if the stage has bodies, and its only floor is such a shape.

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
        floor = next(filter(as_floor, obstacles), None) if not floors_of(scene) and scene.prims(BODY) else None
        first, others = floor or obstacles[0], sum(map(scene.count_with_repeats, obstacles)) - 1
        subject = f"{first.path} and {count(others, 'other shape')} are" if others else f"{first.path} is"
        effect = "bodies fall through the only floor" if floor else "things pass through"
        related = dict.fromkeys(Related(each.site(), "also here") for each in obstacles if each.site() != first.site())
        finding = (warning if floor else info)(
            first.site(),
            f"{subject} drawn where nothing collides, so {effect}; give a collider to what should be touched",
            related=list(related)[:_MOST_LISTED],
        )
        yield replace(finding, prim=first.path)
