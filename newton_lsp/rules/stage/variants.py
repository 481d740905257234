"""Variant sets that bring in nothing."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.spelling import closest
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import join, show, warning
from newton_lsp.stage.dropped import VariantSet, contents_of, is_as_authored, variant_sets
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import SetValue

# Authors select these to switch a set off, whether or not it has such a variant.
_SWITCHED_OFF = ("", "none")
_MAX_LISTED = 6


@rule("STAGE.008", "variant-not-composed")
def variant_not_composed(prim: Prim) -> Iterator[Finding]:
    """A variant selection names no variant, or no variant is selected where all the physics is.

    OpenUSD composes no variant and says nothing, so the engine gets bare geometry. This also covers a selection under
    a misspelt set's name, and a set that `variantSets` does not list. Selecting `""` or `"None"` is taken as meant.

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
            yield _no_such_variant(each, each.selection)


def _no_such_variant(group: VariantSet, selection: str) -> Finding:
    names = sorted(group.variants)
    meant = closest(selection, names, 0.7)
    offered = [meant] if meant else names[:_MAX_LISTED]
    way_out = f"did you mean {show(meant)}?" if meant else f"select {join([show(name) for name in offered])}"
    return warning(
        group.site,
        f"{group.name} has no variant {show(selection)}, so none of its variants is composed; {way_out}",
        *(fix(f"Select {show(name)}", SetValue(group.site.address, name, "string")) for name in offered),
    )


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
