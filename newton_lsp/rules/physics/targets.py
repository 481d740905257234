"""What a joint's physics:body0 and physics:body1 point at."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.catalog.spelling import closest
from newton_lsp.physics.bodies.mass import MASS_API
from newton_lsp.physics.mechanisms.links import NonBodyTarget, non_body_targets, prim_at_end
from newton_lsp.physics.mechanisms.mechanism import (
    BODY,
    BODY_ENABLED,
    COLLIDER,
    ENDS,
    JOINT,
    JOINT_ENABLED,
    bodies_by_name,
    joints,
)
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, info, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Remove, SetValue

_MAX_CANDIDATES = 200
_MAX_RELATED = 10


@rule("PHYSICS.JT.002", "missing-joint-body", on=JOINT)
def missing_body(prim: Prim) -> Iterator[Finding]:
    """A joint's body does not exist, or is deactivated.

    The engine takes a path that leads nowhere for the world. The link is then pinned in space instead of to its
    parent, or the import fails with a complaint about a cycle.

    Bad:

    ```usda
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "shoulder"
    {
        rel physics:body0 = </Base>
        rel physics:body1 = </arm>
    }
    ```

    Good:

    ```usda
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "shoulder"
    {
        rel physics:body0 = </base>
        rel physics:body1 = </arm>
    }
    ```
    """
    joint = joints.at(prim)
    if not joint or not joint.doubt:
        return
    for end in ENDS:
        paths = prim.targets(end)
        if paths and prim.scene.surely_missing(paths[0]):
            site = prim.target_site(end, paths[0])
            meant = _likely_body(prim, paths[0], joint.bodies)
            effect = "so the engine attaches this end to the world" if joint.enabled else "and the joint is disabled"
            yield (error if joint.enabled else warning)(
                site,
                f"{end} is <{paths[0]}>, which does not exist, {effect}; "
                + (f"did you mean <{meant}>?" if meant else "point it at a rigid body"),
                _retarget(site, paths[0], meant) if meant else None,
            )
        elif paths and joint.enabled and joint.bodies and (inactive := prim.scene.deactivated(paths[0])):
            site = prim.target_site(end, paths[0])
            is_refused = end == ENDS[1] and target_of(prim.scene).engine_that("refuses a joint without a child")
            yield (error if is_refused else warning)(
                site,
                f"{end} is <{paths[0]}>, but {inactive.name} is deactivated, so the joint ties "
                f"{joint.bodies[0].name} to the world; deactivate the joint too",
                fix(f"Disable {prim.name}", Edit(prim, site).set(JOINT_ENABLED, False)),
                related=[Related(inactive.site(), "the deactivated prim")],
            )


@rule("PHYSICS.JT.003", "several-joint-bodies", on=JOINT)
def several_bodies(prim: Prim) -> Iterator[Finding]:
    """One end of a joint has several targets.

    Only the first is read. This often comes from `prepend rel` that was meant to replace a weaker layer's target.

    Bad:

    ```usda
    def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "right" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "axle"
    {
        rel physics:body1 = [</left>, </right>]
    }
    ```

    Good:

    ```usda
    def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "axle"
    {
        rel physics:body1 = </left>
    }
    ```
    """
    joint = joints.at(prim)
    if not joint:
        return
    for end, paths in zip(ENDS, joint.targets, strict=True):
        if len(paths) > 1:
            first, *extras = (prim.target_site(end, path) for path in paths)
            together = all(extra.layer == first.layer and extra.address.entry for extra in extras)
            yield warning(
                extras[0] if together else prim.value_site(end),
                f"{end} has {len(paths)} targets, but the engine reads only the first, <{paths[0]}>; keep one, and "
                "give any other body a joint of its own",
                fix("Keep only the first target", *(Remove(extra.address) for extra in extras)) if together else None,
            )


@rule("PHYSICS.JT.004", "joint-to-itself", on=JOINT)
def joint_to_itself(prim: Prim) -> Iterator[Finding]:
    """Both ends of a joint are the same rigid body.

    A target that is not a body stands for the nearest body above it, so this also happens when a nested link lacks
    `PhysicsRigidBodyAPI`. Newton refuses the whole asset.

    Bad:

    ```usda
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        def Cube "arm" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    }
    def PhysicsRevoluteJoint "shoulder"
    {
        rel physics:body0 = </base>
        rel physics:body1 = </base/arm>
    }
    ```

    Good:

    ```usda
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    }
    def PhysicsRevoluteJoint "shoulder"
    {
        rel physics:body0 = </base>
        rel physics:body1 = </base/arm>
    }
    ```
    """
    joint = joints.at(prim)
    if not (joint and not joint.doubt and joint.enabled and joint.body0 and joint.body0 is joint.body1):
        return
    parent, child = (prim_at_end(prim, end) for end in ENDS)
    if parent and child:
        site = prim.target_site(ENDS[1], child.path)
        nested = child is not parent and not child.has(BODY)
        way_out = f"make {child.name} a rigid body of its own" if nested else "point one end at the other link"
        yield error(
            site,
            f"both ends of this joint are the rigid body {joint.body0.name}, and no engine joins a body to itself; "
            + way_out,
            _make_body(child, site) if nested else None,
            related=[Related(prim.target_site(ENDS[0], parent.path), "the other end")],
        )


@rule("PHYSICS.JT.005", "joint-target-not-a-body", on=JOINT)
def target_not_a_body(prim: Prim) -> Iterator[Finding]:
    """A joint's target is no rigid body, or the joint has no target at all.

    An end that is no rigid body is fixed in the world, and a joint with two such ends is dropped. These anchors are
    normal: no target, a prim above the other body, a static collider, a disabled body and a site. A static collider
    or a disabled body is reported where the joints make it a link of the chain. One finding stands for all joints that
    name the target.

    Bad:

    ```usda
    def Xform "base" {}
    def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "shoulder"
    {
        rel physics:body0 = </base>
        rel physics:body1 = </arm>
    }
    ```

    Good:

    ```usda
    def Cube "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def Cube "arm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    def PhysicsRevoluteJoint "shoulder"
    {
        rel physics:body0 = </base>
        rel physics:body1 = </arm>
    }
    ```
    """
    if non_body := non_body_targets.at(prim):
        body = non_body.target.nearest(BODY)
        yield _disabled_link(non_body, body) if body else _no_body(non_body)
    joint = joints.at(prim)
    if not joint or joint.doubt or not joint.enabled or any(joint.targets):
        return
    # Targets that composition dropped, or that a stronger layer cleared, were not forgotten.
    if not any(any(each.targets for each in prim.opinions.get(end, ())) for end in ENDS):
        message = f"{prim.name} joins nothing, so the engine drops it; point {ENDS[1]} at the body that it moves"
        yield warning(prim.site(), message)


def _no_body(non_body: NonBodyTarget) -> Finding:
    target, (joint, end) = non_body.target, non_body.ends[0]
    site, *others = _sites(non_body)
    if not joint.bodies:
        message = f"neither end of this joint is a rigid body, so the engine drops it; apply {BODY} to {target.name}"
    else:
        effect = f"the joint ties {joint.bodies[0].name} to the world; apply {BODY} to {target.name} if it should move"
        message = f"{end} is <{target.path}>, which is no rigid body, so {effect}"
    is_frame = _is_static_group(target) and all(each.joint.body1 for each in non_body.ends)
    report = info if is_frame else warning
    return (error if _breaks_import(non_body) else report)(
        site,
        message,
        _make_body(target, site),
        related=[Related(target.site(), "the target"), *(Related(other, "also named here") for other in others)],
    )


def _disabled_link(non_body: NonBodyTarget, body: Prim) -> Finding:
    joint, parent = next((end.joint.prim, end.joint.body0) for end in non_body.ends if end.joint.body0)
    site = body.value_site(BODY_ENABLED)
    return (error if _breaks_import(non_body) else warning)(
        site,
        f"{BODY_ENABLED} is false, but {body.name} is a link of an articulation, so {joint.name} ties {parent.name} "
        "to the world; enable the body, or disable its joints too",
        fix(f"Enable {body.name}", Edit(body, site).set(BODY_ENABLED, True)),
        related=[Related(each, "a joint names it here") for each in _sites(non_body)],
    )


def _breaks_import(non_body: NonBodyTarget) -> bool:
    """Whether a target engine fails, as Newton does: the pinned link gets the world as a second parent."""
    return (
        non_body.pinned is not None
        and target_of(non_body.target.scene).engine_that("refuses a pinned link") is not None
    )


def _sites(non_body: NonBodyTarget) -> list[Site]:
    return [joint.prim.target_site(end, non_body.target.path) for joint, end in non_body.ends[:_MAX_RELATED]]


def _is_static_group(target: Prim) -> bool:
    """Whether it is a group of static colliders, such as a door's frame, with nothing to say that it is a link."""
    return not target.has(MASS_API) and any(prim.has(COLLIDER) for prim in target.descendants())


def _make_body(target: Prim, site: Site) -> Fix | None:
    return fix(f"Apply {BODY} to {target.name}", Edit(target, site).apply(BODY)) if target.has("Xformable") else None


def _likely_body(joint: Prim, path: str, taken: list[Prim]) -> str | None:
    """Return the body with the most similar name, and of several with that name the one closest to the joint."""
    by_name = bodies_by_name(joint.scene)
    name: str | None = path.rpartition("/")[2]
    if name and name not in by_name and len(by_name) <= _MAX_CANDIDATES:
        name = closest(name, (each for each, bodies in by_name.items() if len(bodies) > 1 or bodies[0] not in taken))
    candidates = [body.path for body in by_name.get(name or "", ())[:_MAX_CANDIDATES] if body not in taken]
    for scope in (*(ancestor.path for ancestor in joint.ancestors()), ""):
        if near := [each for each in candidates if each.startswith(scope + "/")]:
            return near[0] if len(near) == 1 else None
    return None


def _retarget(site: Site, old: str, new: str) -> Fix | None:
    """Replace only the tail that differs, since a referenced layer spells paths under its own root."""
    written = site.address.entry
    shared = old
    while shared and not new.startswith(shared + "/"):
        shared = shared.rpartition("/")[0]
    if not written or not written.endswith(tail := old.removeprefix(shared)):
        return None
    path = written.removesuffix(tail) + new.removeprefix(shared)
    return fix(
        f"Change to <{path}>",
        SetValue(site.address, path, "rel"),
        safe=old.lower() == new.lower(),
        restores=site.property_name,
    )
