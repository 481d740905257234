"""Relationships that point at nothing."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Site
from newton_lsp.catalog.spelling import closest
from newton_lsp.physics.attributes.declarations import is_physics
from newton_lsp.physics.joints.actuation import TARGETS
from newton_lsp.physics.mechanisms.mechanism import COLLIDER, ENDS
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, info, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Remove, SetValue

# Other rules know what these mean to an engine.
_NEEDED = (TARGETS, "mjc:target")
"""An actuator without a target fails the import too."""
_CHECKED_ELSEWHERE = frozenset({*ENDS, "physics:src0", "physics:src1", "physxContactReport:reportPairs"})


@rule("STAGE.003", "dead-target")
def dead_target(prim: Prim) -> Iterator[Finding]:
    """A relationship's target does not exist.

    OpenUSD keeps the path, and the engine finds nothing there: no material is bound, no pair is filtered, no joint is
    mimicked. This covers material bindings and the relationships of the physics schemas. A binding that only serves
    rendering is merely worth knowing.

    Bad:

    ```usda
    def Xform "world"
    {
        def Cube "crate" (prepend apiSchemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"])
        {
            rel material:binding:physics = </world/ruber>
        }

        def Material "rubber" (prepend apiSchemas = ["PhysicsMaterialAPI"])
        {
        }
    }
    ```

    Good:

    ```usda
    def Xform "world"
    {
        def Cube "crate" (prepend apiSchemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"])
        {
            rel material:binding:physics = </world/rubber>
        }

        def Material "rubber" (prepend apiSchemas = ["PhysicsMaterialAPI"])
        {
        }
    }
    ```
    """
    scene = prim.scene
    for name, opinions in prim.opinions.items():
        if opinions[0].is_relationship and name not in _CHECKED_ELSEWHERE and _is_known(prim, name):
            targets = prim.targets(name)
            for target in targets:
                if scene.surely_missing(target.partition(".")[0]):
                    yield _report(prim, name, target, prim.target_site(name, target))
            if not targets:
                yield from _out_of_reach(prim, name)


def _is_known(prim: Prim, name: str) -> bool:
    declared = prim.kind.properties.get(name)
    return name.startswith("material:binding") or bool(declared and is_physics(prim.scene.catalog, declared))


def _matters_to_physics(prim: Prim, name: str) -> bool:
    """Whether an engine would follow the relationship. A general binding may give a collider a physics material."""
    if not name.startswith("material:binding") or "physics" in name.split(":"):
        return True
    is_in_use = name == "material:binding" and prim.has(COLLIDER) and not prim.authored("material:binding:physics")
    return is_in_use and bool(prim.scene.prims("PhysicsMaterialAPI"))


def _report(prim: Prim, name: str, target: str, site: Site) -> Finding:
    parent_path, _, last = target.rpartition("/")
    parent = prim.scene.prim(parent_path or "/")
    meant = closest(last, [child.name for child in parent.children]) if parent else None
    entry = site.address.entry
    effect = "Newton's import fails" if name == TARGETS else "it has no effect"
    message = f"{name} points at <{entry or target}>, which does not exist, so {effect}"
    respell = None
    if meant and entry:
        path = f"{entry.rpartition('/')[0]}/{meant}"
        message += f"; did you mean <{path}>?"
        respell = fix(
            f"Change to <{path}>",
            SetValue(site.address, path, "rel"),
            safe=meant.lower() == last.lower(),
            restores=name,
        )
    report = warning if _matters_to_physics(prim, name) else info
    if name == TARGETS:
        report = error
    is_needed = name in _NEEDED and len(prim.targets(name)) == 1
    removal = fix("Remove this target", Remove(site.address)) if entry and not is_needed else None
    return report(site, message, respell, removal)


def _out_of_reach(prim: Prim, name: str) -> Iterator[Finding]:
    """Report targets that composition drops, because they lie outside the prim that is referenced."""
    opinions = prim.opinions[name]
    if len(opinions) == 1 and opinions[0].owner.layer not in prim.scene.layer_stack(prim.scene.graph.root):
        for entry in opinions[0].targets:
            site = opinions[0].site(entry=entry)
            report = warning if _matters_to_physics(prim, name) else info
            yield report(site, f"{name} points at <{entry}>, outside the referenced prim, so OpenUSD drops the target")
