"""PhysX's contact reports: who reports, and with which threshold and pairs."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import properties_of
from newton_lsp.physics.bodies.reporters import ACTORS, API, body_of_child_collider, is_actor, reporter_of
from newton_lsp.physics.mechanisms.links import doubt_about
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, ROOT, body_of, mechanisms
from newton_lsp.physics.target.effective import THRESHOLD, effective_threshold
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import declare, of_schemas, rule
from newton_lsp.rules.reporting import info, show, tidy, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Remove, Value

PAIRS = "physxContactReport:reportPairs"

declare(
    "PHYSX.CR.001",
    "contact-report-threshold",
    """A contact report's threshold is a force, and at least 0.

    With 0, every contact is reported. PhysX's documentation calls it an impulse, but the engine compares it with the
    force: a contact of 19.62 N is reported at 19 and not at 21, whatever the time step.

    Bad:

    ```usda
    def Cube "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxContactReportAPI"])
    {
        float physxContactReport:threshold = -1
    }
    ```

    Good:

    ```usda
    def Cube "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxContactReportAPI"])
    {
        float physxContactReport:threshold = 0
    }
    ```
    """,
    claims=of_schemas(API),
)


@rule("PHYSX.CR.002", "contact-report-threshold-of-one", on=API)
def threshold_of_one(prim: Prim) -> Iterator[Finding]:
    """A threshold of exactly 1 becomes 1 / `metersPerUnit`.

    PhysX takes the schema's fallback, 1, for not authored and uses its own default, which scales with the stage: 100 on
    a stage in centimetres. A stage without `metersPerUnit` is in centimetres. Any other number is used as written.

    Bad:

    ```usda
    #usda 1.0
    (
        metersPerUnit = 0.01
    )

    def Cube "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxContactReportAPI"])
    {
        float physxContactReport:threshold = 1
    }
    ```

    Good:

    ```usda
    #usda 1.0
    (
        metersPerUnit = 0.01
    )

    def Cube "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxContactReportAPI"])
    {
        float physxContactReport:threshold = 1.0001
    }
    ```
    """
    if not prim.authored(THRESHOLD) or prim.number(THRESHOLD) != 1 or not is_actor(prim):
        return
    scene = prim.scene
    used = tidy(effective_threshold(1.0, scene.meters_per_unit).value)
    if used == 1:
        return
    site = prim.value_site(THRESHOLD)
    edit = Edit(prim, site)
    verb = "is" if scene.metadata("metersPerUnit") else "is not authored, so it is"
    yield warning(
        site,
        f"{THRESHOLD} is exactly 1, which PhysX takes for not authored and replaces with {show(used)}"
        f" (metersPerUnit {verb} {show(scene.meters_per_unit)}); write 1.0001 to get about 1",
        fix("Change to 1.0001", edit.set(THRESHOLD, 1.0001)),
        fix(f"Change to {show(used)}, the value in effect", edit.set(THRESHOLD, used)),
    )


@rule("PHYSX.CR.003", "contact-report-pairs", on=API)
def report_pairs(prim: Prim) -> Iterator[Finding]:
    """`reportPairs` is empty, or names something that PhysX does not simulate.

    Without the relationship, contacts with every actor are reported. Once it is there, only those with its live
    targets are: if all are dead, nothing is reported. An empty list reports nothing in ovphysx 0.7, as the
    documentation says, but everything in 0.6.

    Bad:

    ```usda
    def Cube "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxContactReportAPI"])
    {
        rel physxContactReport:reportPairs = []
    }
    ```

    Good:

    ```usda
    def Cube "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxContactReportAPI"])
    {
    }
    ```
    """
    if not prim.authored(PAIRS) or not is_actor(prim):
        return
    paths = prim.targets(PAIRS)
    dead = {path: reason for path in paths if (reason := _why_dead(prim, path))}
    if len(dead) < len(paths):
        for path, state in dead.items():
            site = prim.target_site(PAIRS, path)
            message = f"{PAIRS} names {path}, which {state}, so no contact with it is reported; name a body or collider"
            yield warning(site, message, fix(f"Remove {path}", Remove(site.address) if site.address.entry else None))
        return
    winner = prim.opinion(PAIRS)
    if not paths and winner and winner.targets:
        return  # Composition dropped them, and has an error of its own.
    if len(dead) == 1:
        state = f"names only {paths[0]}, which {dead[paths[0]]}"
    else:
        state = f"has {count(len(dead), 'target')} and PhysX simulates none" if dead else "is empty"
    effect = "no contact is reported"
    if not paths and Engine.PHYSX.does("reports all contacts for empty pairs", target_of(prim.scene).physx_version):
        effect = "PhysX 0.6 reports every contact and 0.7 none"
    site = prim.value_site(PAIRS)
    only_opinion = len(prim.opinions[PAIRS]) == 1
    yield warning(
        site,
        f"{PAIRS} {state}, so {effect}; name a body or collider, or remove it to report all",
        fix(f"Remove {PAIRS} to report all contacts", Edit(prim, site).remove(PAIRS)) if only_opinion else None,
    )


def _why_dead(prim: Prim, path: str) -> str | None:
    """Return why PhysX does not simulate the prim at the path, as words that follow "which"."""
    target = prim.scene.prim(path)
    if target is None:
        return "does not exist" if prim.scene.surely_missing(path) else None
    if not target.live:
        return None if target.doubt else "is not active or not defined"
    return "is no body or collider" if target.complete and target.has_known_type and not target.has(*ACTORS) else None


@rule("PHYSX.CR.004", "contact-report-owner-silent", on=API)
def owner_silent(prim: Prim) -> Iterator[Finding]:
    """A child collider is a contact sensor, but its body does not report.

    On a collider below a rigid body, `PhysxContactReportAPI` only makes the collider selectable as a sensor. Reports
    are switched on by the API on the body, or on the root of its articulation. Otherwise the sensor reads zero, unless
    the other actor happens to report.

    Bad:

    ```usda
    def Xform "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
    {
        def Sphere "pad" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysxContactReportAPI"]) {}
    }
    ```

    Good:

    ```usda
    def Xform "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysxContactReportAPI"])
    {
        def Sphere "pad" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysxContactReportAPI"]) {}
    }
    ```
    """
    body = body_of_child_collider(prim)
    mechanism = mechanisms.at(body) if body else None
    if body and mechanism and not doubt_about(body) and not reporter_of(body):
        site = prim.api_site(API)
        yield warning(
            site,
            f"this collider's body, {body.path}, does not report contacts, so the sensor reads zero unless the other"
            f" actor does; apply {API} to the body{' or its articulation root' if mechanism.roots else ''} too",
            fix(f"Apply {API} to {body.name}", Edit(body, site).apply(API)),
            related=[Related(body.site(BODY), "the body")],
        )


@rule("PHYSX.CR.005", "contact-report-settings-on-collider", on=API)
def settings_on_collider(prim: Prim) -> Iterator[Finding]:
    """PhysX ignores a threshold or pairs on a child collider.

    It reads them once per actor: from the rigid body, or from the articulation root for the links. The documentation
    says that a root gives all links the same threshold, but a link with the API keeps its own.

    Bad:

    ```usda
    def Xform "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysxContactReportAPI"])
    {
        def Sphere "pad" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysxContactReportAPI"])
        {
            float physxContactReport:threshold = 5
        }
    }
    ```

    Good:

    ```usda
    def Xform "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysxContactReportAPI"])
    {
        float physxContactReport:threshold = 5

        def Sphere "pad" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysxContactReportAPI"]) {}
    }
    ```
    """
    body = body_of_child_collider(prim)
    if body is None:
        return
    actor = reporter_of(body) or body
    threshold = prim.number(THRESHOLD) if prim.authored(THRESHOLD) else None
    ignored: dict[str, Value] = {}
    if threshold is not None and threshold >= 0 and threshold not in (1, actor.number(THRESHOLD)):
        ignored[THRESHOLD] = tidy(threshold)
    if prim.authored(PAIRS) and not (actor.authored(PAIRS) and actor.targets(PAIRS) == prim.targets(PAIRS)):
        ignored[PAIRS] = [*winner.targets] if (winner := prim.opinion(PAIRS)) else []
    for name, value in ignored.items():
        site = prim.name_site(name)
        there, removal = Edit(actor, site), Edit(prim, site).remove(name)
        applied = [] if actor.has(API) else [there.apply(API)]
        move = fix(f"Move to {actor.name}", *applied, there.set(name, value), removal)
        yield warning(
            site,
            f"PhysX ignores {name} on a child collider; set it on {actor.path}",
            None if actor.authored(name) or value == [] else move,
            fix(f"Remove {name}", removal),
            related=[Related(actor.site(), "the actor that reports")],
        )


@rule("PHYSX.CR.006", "contact-report-on-direct-gpu", on=API)
def direct_gpu(prim: Prim) -> Iterator[Finding]:
    """Under DirectGPU, only dynamic bodies and articulation links give contact forces.

    A static collider's sensor reads zero there, and a child collider's is left out of queries. Both work on the CPU,
    and with GPU dynamics that read back to the CPU. The mode is chosen by the program, not by the asset.

    Bad:

    ```usda
    def Cube "floor" (prepend apiSchemas = ["PhysicsCollisionAPI", "PhysxContactReportAPI"]) {}
    ```

    Good:

    ```usda
    def Cube "foot" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxContactReportAPI"]) {}
    ```
    """
    if not prim.has(COLLIDER) or prim.has(BODY, ROOT) or prim.nearest("OmniPhysicsBodyAPI"):
        return
    body = body_of_child_collider(prim)
    if body and reporter_of(body):
        message = (
            f"under DirectGPU a child collider's sensor is left out of queries; read the force of {body.path} there"
        )
        yield info(prim.api_site(API), message)
    elif body is None and all(ancestor.complete for ancestor in prim.ancestors()):
        message = "under DirectGPU a static collider's sensor reads zero; read the force of the moving body there"
        yield info(prim.api_site(API), message)


@rule("PHYSX.CR.007", "contact-report-on-no-actor", on=API)
def on_no_actor(prim: Prim) -> Iterator[Finding]:
    """`PhysxContactReportAPI` is on a prim that is no rigid body, collider or articulation root.

    It is not inherited: the bodies below such a prim report nothing.

    Bad:

    ```usda
    def Xform "props" (prepend apiSchemas = ["PhysxContactReportAPI"])
    {
        def Cube "box" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    }
    ```

    Good:

    ```usda
    def Xform "props"
    {
        def Cube "box" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysxContactReportAPI"]) {}
    }
    ```
    """
    if prim.has(*ACTORS) or not prim.has_known_type:
        return
    site = prim.api_site(API)
    edit = Edit(prim, site)
    body = body_of(prim)
    actors = [body] if body else [below for below in prim.descendants() if below.live and below.has(BODY)]
    silent = [actor for actor in actors if not reporter_of(actor)]
    removal = [edit.unapply(API), *map(edit.remove, properties_of(prim, API))]
    place = body.path if body else "the bodies below" if actors else "a body"
    movable = silent and len(removal) == 1
    yield warning(
        site,
        f"{API} is on {prim.described} that is no rigid body, collider or articulation root, so it reports nothing;"
        f" apply it to {place}",
        fix(f"Move {API} to {place}", *(Edit(each, site).apply(API) for each in silent), *removal) if movable else None,
        fix(f"Remove {API}", *removal),
    )
