"""PhysX's joint tuning: which values take effect."""

import math
from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related, Tag
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import meanings
from newton_lsp.physics.mechanisms.articulations import lacks_root, root_home, rootless_mechanism, why_standalone
from newton_lsp.physics.mechanisms.mechanism import JOINT, ROOT
from newton_lsp.physics.target.effective import COEFFICIENT, joint_tuning, tuned
from newton_lsp.physics.target.precedence import Cause, Effective, joint_axes, quantity_of
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import declare, of_schemas, rule
from newton_lsp.rules.reporting import hint, info, show, tidy, warning
from newton_lsp.stage.types import Prim

JOINT_API, AXIS_API = "PhysxJointAPI", "PhysxJointAxisAPI"
PROJECTION = "physxJoint:enableProjection"

declare(
    "PHYSX.JT.001",
    "physx-joint-values",
    """A value of PhysX's joint tuning is outside its range.

    Armature, friction, stiffness, damping and speed limits are at least 0, and a limit's restitution is at most 1. This
    covers the joint, per-axis, limit, mimic, drive envelope, tendon and joint state APIs. PhysX passes over a negative
    armature. It takes a negative speed limit for 0, which freezes the joint.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAPI"])
    {
        float physxJoint:armature = -0.02
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAPI"])
    {
        float physxJoint:armature = 0.02
    }
    ```
    """,
    claims=of_schemas(
        JOINT_API,
        AXIS_API,
        "PhysicsJointStateAPI",
        "PhysxDrivePerformanceEnvelopeAPI",
        "PhysxLimitAPI",
        "PhysxMimicJointAPI",
        "PhysxPhysicsDistanceJointAPI",
        "PhysxPhysicsGearJoint",
        "PhysxPhysicsRackAndPinionJoint",
        "PhysxTendonAxisAPI",
        "PhysxTendonAxisRootAPI",
    ),
)


@rule("PHYSX.JT.002", "physx-tuning-outside-articulation", on=JOINT)
def outside_articulation(prim: Prim) -> Iterator[Finding]:
    """PhysX drops armature, friction and speed limits on a joint that is in no articulation.

    A joint is in one if `PhysicsArticulationRootAPI` is on one of the connected bodies or joints, or on an ancestor of
    one, and `physics:excludeFromArticulation` is not set. Distance, gear and rack joints never are, nor is a joint to
    the world while the root is on a link. Where PhysX is the only target, the same goes for the `newton:` attributes
    that it reads. Where the root is missing, the first tuned joint of the mechanism stands for all.

    PhysX's documentation says that friction is read on a fixed joint too. It has no effect there, and is not reported.

    Bad:

    ```usda
    def Xform "door"
    {
        def Cube "frame" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "leaf" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

        def PhysicsRevoluteJoint "hinge" (prepend apiSchemas = ["PhysxJointAPI"])
        {
            rel physics:body0 = </door/frame>
            rel physics:body1 = </door/leaf>
            float physxJoint:jointFriction = 0.1
        }
    }
    ```

    Good:

    ```usda
    def Xform "door" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "frame" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "leaf" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

        def PhysicsRevoluteJoint "hinge" (prepend apiSchemas = ["PhysxJointAPI"])
        {
            rel physics:body0 = </door/frame>
            rel physics:body1 = </door/leaf>
            float physxJoint:jointFriction = 0.1
        }
    }
    ```
    """
    reason = why_standalone(prim)
    names = articulation_tuning(prim) if reason else []
    if not names:
        return
    mechanism, others = rootless_mechanism(prim), []
    if mechanism:
        members = (each.prim for each in mechanism.joints if rootless_mechanism(each.prim))
        tuned_joints = filter(articulation_tuning, members)
        has_followers = any(each.prim.has("PhysxMimicJointAPI") for each in mechanism.joints)
        if next(tuned_joints) is not prim or not lacks_root(mechanism) or has_followers:
            return  # To lose a coupling is graver, so the missing root is reported there.
        others = list(tuned_joints)
    more = f", and the tuning of {count(len(others), 'other joint')}," if others else ""
    home = root_home(mechanism) if mechanism else None
    way_out = f"apply one to {home.path}" if home else "it works only on articulation joints"
    reported = names[:1] if others else names
    for name in reported:
        site = prim.value_site(name)
        yield warning(
            site,
            f"PhysX drops {name} = {show(prim.get(name))}{more} because {reason}; {way_out}",
            fix(f"Apply {ROOT} to {home.name}", Edit(home, site).apply(ROOT)) if home else None,
            None if others else fix(f"Remove {name}", Edit(prim, site).remove(name)),
            related=[Related(other.site(), "its tuning is dropped too") for other in others[:5]],
        )


def articulation_tuning(prim: Prim) -> list[str]:
    """Return the attributes that are set on the joint and take effect only in an articulation."""
    names = [prop.name for prop in tuned(prim, ("physxJointAxis:", "physxDrivePerformanceEnvelope:"))]
    if not Engine.PHYSX.has_dropped(JOINT_API, target_of(prim.scene).physx_version):
        names += [prop.name for prop in tuned(prim, "physxJoint:")]
    engines = target_of(prim.scene).engines
    if engines and all(engine.does("tunes only articulation joints") for engine in engines):
        borrowed = (name for name in prim.opinions if quantity_of(name) and not Engine.PHYSX.owns(name))
        names += [name for name in borrowed if 0 < (prim.number(name) or 0) < math.inf]
    return names


@rule("PHYSX.JT.003", "physx-value-counts-as-unset", on=(JOINT_API, AXIS_API))
def counts_as_unset(prim: Prim) -> Iterator[Finding]:
    """A zero or an infinity cannot switch off what a weaker attribute sets.

    PhysX cannot see whether an attribute is authored, so it takes a value like the fallback for no opinion: 0 for
    armature and friction, and `inf` or FLT_MAX for a speed limit. The next attribute in line then applies. The order is
    `physxJointAxis:`, `physxJoint:`, `newton:`.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "wheel" (prepend apiSchemas = ["PhysxJointAPI"])
    {
        float physxJoint:maxJointVelocity = inf
        float newton:velocityLimit = 90
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "wheel" (prepend apiSchemas = ["PhysxJointAPI"])
    {
        float physxJoint:maxJointVelocity = 1000000
        float newton:velocityLimit = 90
    }
    ```
    """
    for name, winners in _losers(prim, Cause.NO_OPINION):
        # The friction coefficient is a setting of its own beside the efforts, so neither is meant to clear the other.
        winner = next((each for each in winners if name in each.passed_over and each.source != COEFFICIENT), None)
        if winner is None or winner.source is None or not 0 < winner.value < math.inf:
            continue
        site = prim.value_site(name)
        edit = Edit(prim, site)
        value = prim.number(name)
        way_out = "a large finite number" if value else "a tiny positive number"
        stand_in = 1e6 if value else 1e-9
        yield warning(
            site,
            f"{name} is {show(value)}, which PhysX takes for not set, so {winner.source} = {show(winner.value)}"
            f" applies; remove that, or write {way_out} here",
            fix(f"Change to {show(stand_in)}", edit.set(name, stand_in)),
            fix(f"Remove {name}", edit.remove(name)),
            related=[Related(prim.value_site(winner.source), f"{winner.source} is set here")],
        )


@rule("PHYSX.JT.004", "physx-value-overridden", on=(JOINT_API, AXIS_API))
def overridden(prim: Prim) -> Iterator[Finding]:
    """PhysX uses another attribute's value in place of this one, on every axis of the joint.

    `physxJointAxis:` goes before `physxJoint:`, and that before `newton:`. The exception is the coefficient
    `physxJoint:jointFriction`, which any static friction effort or viscous friction switches off.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAPI", "PhysxJointAxisAPI:angular"])
    {
        float physxJoint:maxJointVelocity = 360
        float physxJointAxis:angular:maxJointVelocity = 90
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAxisAPI:angular"])
    {
        float physxJointAxis:angular:maxJointVelocity = 90
    }
    ```
    """
    for name, winners in _losers(prim, Cause.OVERRIDDEN):
        value = prim.number(name) or 0.0
        if len(winners) < len(joint_axes(prim.kind)) or not 0 < value < math.inf:
            continue
        if not Engine.PHYSX.owns(name) and not target_of(prim.scene).engine_that("overrides newton joint tuning"):
            continue
        winner = next((each for each in winners if name == COEFFICIENT or tidy(each.value) != tidy(value)), None)
        # A negative winner has a finding of its own.
        if winner is None or (prim.number(winner.source or name) or 0) < 0:
            continue
        reason = next(loss.reason for loss in winner.lost if loss.name == name)
        site = prim.value_site(name)
        other_readers = (meanings(prim, name)[0].readers & target_of(prim.scene).engines) - {Engine.PHYSX}
        yield info(
            site,
            f"PhysX does not use {name} = {show(value)} because {reason}",
            None if other_readers else fix(f"Remove {name}", Edit(prim, site).remove(name)),
            related=[Related(prim.value_site(winner.source), f"{winner.source} is set here")] if winner.source else (),
        )


def _losers(prim: Prim, cause: Cause) -> Iterator[tuple[str, list[Effective]]]:
    """Yield each attribute that has no effect for this cause, with what PhysX uses on each axis where that is so."""
    if sum(1 for name in prim.opinions if quantity_of(name)) < 2:
        return
    outcomes: dict[str, list[Effective]] = {}
    for axis in joint_axes(prim.kind):
        for outcome in joint_tuning(prim, Engine.PHYSX, axis).values():
            for loss in outcome.lost:
                if loss.cause is cause:
                    outcomes.setdefault(loss.name, []).append(outcome)
    yield from outcomes.items()


@rule("PHYSX.JT.005", "physx-joint-projection", partial=True)
def projection(prim: Prim) -> Iterator[Finding]:
    """No version of PhysX in use reads `physxJoint:enableProjection`.

    It once pulled the bodies of a drifting joint back together. Put the joint in an articulation, where it cannot
    drift, or raise the solver's position iteration count. `false` gets only a hint.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAPI"])
    {
        bool physxJoint:enableProjection = true
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAPI"])
    {
    }
    ```
    """
    if PROJECTION not in prim.opinions:
        return
    site = prim.name_site(PROJECTION)
    removal = fix(f"Remove {PROJECTION}", Edit(prim, site).remove(PROJECTION), safe=True)
    if prim.flag(PROJECTION):
        message = (
            f"{PROJECTION} is true, but PhysX no longer reads it; only an articulation keeps a joint from drifting"
        )
        yield warning(site, message, removal, tag=Tag.DEPRECATED)
    else:
        yield hint(site, f"PhysX no longer reads {PROJECTION}; remove it", removal, tag=Tag.DEPRECATED)
