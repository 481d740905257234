"""Variant sets that bring in nothing, or what is meant for another engine."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.spelling import closest
from newton_lsp.physics.joints.actuators import MJC_ACTUATOR
from newton_lsp.physics.joints.axes import DRIVE
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import info, join, show, warning
from newton_lsp.stage.dropped import Contents, VariantSet, contents_of, is_as_authored, variant_sets
from newton_lsp.stage.types import Prim, Scene
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import SetValue
from newton_lsp.syntax.paths import absolute

# Authors select these to switch a set off, whether or not it has such a variant.
_SWITCHED_OFF = ("", "none")
_MAX_LISTED = 6
_LOOK_SCHEMAS = frozenset({"Material", "Shader", "NodeGraph", "Scope", "MaterialBindingAPI"})
_LOOK_NAMES = ("material:binding", "primvars:", "inputs:", "outputs:", "info:", "visibility")


@rule("STAGE.008", "variant-not-composed")
def variant_not_composed(prim: Prim) -> Iterator[Finding]:
    """A variant selection names no variant, or no variant is selected where all the physics is.

    OpenUSD composes no variant and says nothing, so the engine gets bare geometry. This also covers a selection under
    a misspelt set's name, and a set that `variantSets` does not list. Selecting `""` or `"None"` is taken as meant.
    A set that only chooses colours or materials for rendering gets an info.

    Bad:

    ```usda
    def Cube "crate" (prepend variantSets = "Physics"; variants = {string Physics = "Rgid"})
    {
        variantSet "Physics" = {
            "Rigid" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        }
    }
    ```

    Good:

    ```usda
    def Cube "crate" (prepend variantSets = "Physics"; variants = {string Physics = "Rigid"})
    {
        variantSet "Physics" = {
            "Rigid" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        }
    }
    ```
    """
    sets = variant_sets(prim)
    if not sets:
        return
    defined = [each.name for each in sets if each.variants]
    misspelt = {closest(each.name, defined): each for each in sets if not each.variants and not each.is_listed}
    for each in sets:
        if not each.variants or (each.selection is not None and each.selection.lower() in _SWITCHED_OFF):
            continue
        if each.selection is None and each.name in misspelt:
            wrong = misspelt[each.name]
            message = f"{prim.name} has no variant set {wrong.name}, so this selects nothing; did you mean {each.name}?"
            yield warning(wrong.site, message)
        elif each.selection is None:
            yield from _unselected(prim, each)
        elif not each.is_listed:
            message = f"variantSets does not list {each.name}, so OpenUSD composes none of its variants"
            yield warning(each.site, f'{message}; add prepend variantSets = "{each.name}"')
        elif each.selection not in each.variants:
            yield _no_such_variant(prim, each, each.selection)


def _no_such_variant(prim: Prim, group: VariantSet, selection: str) -> Finding:
    names = sorted(group.variants)
    meant = closest(selection, names, 0.7)
    offered = [meant] if meant else names[:_MAX_LISTED]
    way_out = f"did you mean {show(meant)}?" if meant else f"select {join([show(name) for name in offered])}"
    return (warning if _may_matter(prim, group) else info)(
        group.site,
        f"{group.name} has no variant {show(selection)}, so none of its variants is composed; {way_out}",
        *(fix(f"Select {show(name)}", SetValue(group.site.address, name, "string")) for name in offered),
    )


def _may_matter(prim: Prim, group: VariantSet) -> bool:
    """Whether a variant set does more than to choose a look."""
    contents = contents_of(prim.scene, (key for keys in group.variants.values() for key in keys))
    is_look = contents.schemas <= _LOOK_SCHEMAS and all(name.startswith(_LOOK_NAMES) for name in contents.properties)
    return not (is_look and contents.properties) or "material:binding:physics" in contents.properties


def _unselected(prim: Prim, group: VariantSet) -> Iterator[Finding]:
    if not is_as_authored(prim.scene):
        return
    if any(each.has(BODY, COLLIDER) or each.doubt for each in (prim, *prim.descendants())):
        return
    with_physics = [
        name
        for name, keys in sorted(group.variants.items())
        if contents_of(prim.scene, keys).schemas & {BODY, COLLIDER}
    ][:_MAX_LISTED]
    if not with_physics:
        return
    fixes = []
    # The fix writes the whole `variants` field, so it would replace the selections of other sets.
    if group.is_listed and group.name.isidentifier() and all(each.selection is None for each in variant_sets(prim)):
        field = Address(group.site.address.path.rpartition("{")[0], Part.METADATA, "variants")
        fixes = [
            fix(f"Select {show(name)}", SetValue(field, [(group.name, name)], "dictionary")) for name in with_physics
        ]
    yield warning(
        group.site,
        f"no variant of {group.name} is selected, so {prim.name} has no bodies or colliders; select "
        + join([show(name) for name in with_physics]),
        *fixes,
    )


@rule("STAGE.016", "variant-for-another-engine")
def variant_for_another_engine(prim: Prim) -> Iterator[Finding]:
    """The selected variant is written for another engine than the target, and the set has one for the target.

    Importers put each engine's drives, actuators and tendons in a variant of its own. Which engine a variant is for
    follows from the schemas that set it apart from the others, and not from its name. MuJoCo's schemas count only
    where `SolverMuJoCo` is the solver. Nothing is said unless the settings or the physics scene name one engine.

    Bad:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["NewtonSceneAPI"])
    {
    }
    def Cube "box" (
        prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]
        variants = {string Physics = "physx"}
        prepend variantSets = "Physics"
    )
    {
        variantSet "Physics" = {
            "newton" (prepend apiSchemas = ["NewtonCollisionAPI"]) {
            }
            "physx" (prepend apiSchemas = ["PhysxCollisionAPI"]) {
            }
        }
    }
    ```

    Good:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["NewtonSceneAPI"])
    {
    }
    def Cube "box" (
        prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]
        variants = {string Physics = "newton"}
        prepend variantSets = "Physics"
    )
    {
        variantSet "Physics" = {
            "newton" (prepend apiSchemas = ["NewtonCollisionAPI"]) {
            }
            "physx" (prepend apiSchemas = ["PhysxCollisionAPI"]) {
            }
        }
    }
    ```
    """
    if not prim.has_variant_sets or not is_as_authored(prim.scene):
        return
    target = target_of(prim.scene)
    if not target.is_named or len(target.engines) != 1:
        return
    for group in variant_sets(prim):
        if group.is_listed and group.selection in group.variants and len(group.variants) > 1:
            yield from _for_another_engine(prim.scene, group, group.selection)


def _for_another_engine(scene: Scene, group: VariantSet, selection: str) -> Iterator[Finding]:
    target, contents = target_of(scene), contents_of(scene, group.variants[selection])
    selected = _physics_schemas(scene, contents)
    if set(selected.values()) <= {None, *target.engines}:
        return
    for name in sorted(group.variants.keys() - {selection}):
        other_contents = contents_of(scene, group.variants[name])
        other = _physics_schemas(scene, other_contents)
        gained = {schema: engine for schema, engine in other.items() if schema not in selected}
        lost = {engine for schema, engine in selected.items() if engine and schema not in other} - target.engines
        missed = sorted(schema for schema in gained if target.runs_in_mujoco or not schema.startswith("Mjc"))
        is_for_target = set(gained.values()) <= {None, *target.engines} and any(
            gained[schema] or (schema == DRIVE and MJC_ACTUATOR in selected) for schema in missed
        )
        # A variant with other bodies is another tool or model, and not the same one for another engine.
        if lost and is_for_target and other_contents.bodies == contents.bodies:
            finding = warning(
                group.site,
                f"{group.name} selects {show(selection)}, which is for {min(lost).label}, so {target.engine.label} "
                f"does not get the other's {join(missed[:_MAX_LISTED], 'and')}; select {show(name)}",
                fix(f"Select {show(name)}", SetValue(group.site.address, name, "string")),
            )
            yield replace(finding, cause=f"{group.name} {selection}")
            return


def _physics_schemas(scene: Scene, contents: Contents) -> dict[str, Engine | None]:
    """Map each physics schema of a variant to the engine that it belongs to, if any."""
    schemas = (scene.catalog.schemas.get(name.partition(":")[0]) for name in contents.schemas)
    return {schema.name: schema.engine for schema in schemas if schema and schema.physics}


@rule("STAGE.019", "variant-value-overridden")
def variant_value_overridden(prim: Prim) -> Iterator[Finding]:
    """A variant's physics value has no effect, because the prim has a value outside the variants too.

    A value that is written outside a variant is the stronger one, even in a sublayer. To let the variants choose, write
    it only in them. A layer above the asset may override a variant on purpose, and is not reported.

    Bad:

    ```usda
    def Cube "crate" (
        prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]
        variants = {string Load = "full"}
        prepend variantSets = "Load"
    )
    {
        float physics:mass = 100
        variantSet "Load" = {
            "full" {
                float physics:mass = 500
            }
        }
    }
    ```

    Good:

    ```usda
    def Cube "crate" (
        prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]
        variants = {string Load = "full"}
        prepend variantSets = "Load"
    )
    {
        variantSet "Load" = {
            "full" {
                float physics:mass = 500
            }
        }
    }
    ```
    """
    if len(prim.specs) < 2 or not any("{" in key.path for key in prim.specs):
        return
    for name, opinions in prim.opinions.items():
        values = [each for each in opinions if each.is_simple and not each.is_relationship]
        if len(values) < 2 or not prim.scene.catalog.declarations(name):
            continue
        for stronger, weaker in itertools.combinations(values, 2):
            is_outside = stronger.owner.path == absolute(".", weaker.owner.path) != weaker.owner.path
            is_same_asset = is_outside and stronger.owner.layer in prim.scene.layer_stack(weaker.owner.layer)
            if is_same_asset and stronger.value != weaker.value:
                yield warning(
                    weaker.site(),
                    f"{name} is {show(weaker.value)} in this variant, but the {show(stronger.value)} outside the "
                    "variants is stronger; write that value in the other variants instead",
                    related=[Related(stronger.site(), "the stronger value")],
                )
                break
