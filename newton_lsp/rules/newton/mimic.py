"""Newton's mimic joints."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.physics.joints.actuation import LEADER, MIMIC_API, MIMIC_ENABLED
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.rules.fixes import Edit, fix, removal
from newton_lsp.rules.newton.placement import misplaced
from newton_lsp.rules.registry import of_schemas, rule
from newton_lsp.rules.reporting import error, warning
from newton_lsp.stage.types import Prim


@rule("NEWTON.DJ.003", "newton-mimic-api", on=MIMIC_API, claims=of_schemas(MIMIC_API), strict=True)
def mimic_api(prim: Prim) -> Iterator[Finding]:
    """A mimic joint must follow exactly one other joint, with finite coefficients.

    Without a leader Newton skips the coupling in silence, of several it takes the first, and its import fails if a
    joint follows itself. A coupling that `newton:mimicEnabled` switches off is checked only under the `simready`
    profile.

    Bad:

    ```usda
    def PhysicsPrismaticJoint "left" {}

    def PhysicsPrismaticJoint "right" (prepend apiSchemas = ["NewtonMimicAPI"])
    {
        rel newton:mimicJoint = </right>
    }
    ```

    Good:

    ```usda
    def PhysicsPrismaticJoint "left" {}

    def PhysicsPrismaticJoint "right" (prepend apiSchemas = ["NewtonMimicAPI"])
    {
        rel newton:mimicJoint = </left>
    }
    ```
    """
    yield from misplaced(prim, MIMIC_API, "the joint that follows")
    simready = prim.scene.options.profile == "simready"
    if not prim.has(JOINT) or (prim.flag(MIMIC_ENABLED) is False and not simready):
        return
    paths = prim.targets(LEADER)
    if paths:
        yield from _leader(prim, paths)
    # Newton still reads MuJoCo's earlier name for the leader.
    elif not ((winner := prim.opinion(LEADER)) and winner.targets) and (simready or not prim.targets("mjc:target")):
        site = prim.api_site(MIMIC_API)
        yield warning(
            site,
            f"{MIMIC_API} has no {LEADER}, so Newton couples nothing; name the joint to follow",
            removal(prim, site, [MIMIC_API]),
        )


def _leader(prim: Prim, paths: list[str]) -> Iterator[Finding]:
    leader = prim.scene.prim(paths[0])
    site = prim.target_site(LEADER, paths[0])
    if leader is prim:
        yield error(site, f"{LEADER} names this joint itself, so Newton's import fails; name the joint to follow")
    elif leader and leader.complete and leader.has_known_type and not leader.has(JOINT):
        yield error(site, f"{leader.path} is {leader.described}, so Newton skips the coupling; name a joint")
    elif len(paths) > 1:
        message = f"{LEADER} has {count(len(paths), 'target')} and Newton follows only the first; keep one"
        site = prim.target_site(LEADER, paths[1])
        winner = prim.opinion(LEADER)
        only_first = winner.targets[:1] if winner and len(prim.opinions[LEADER]) == 1 else None
        keep = fix("Keep only the first", Edit(prim, site).set(LEADER, [*only_first])) if only_first else None
        yield warning(site, message, keep)
