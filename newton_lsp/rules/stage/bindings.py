"""Material bindings that do not give a collider its physics material."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.bodies.shapes import collides
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Remove

_API = "MaterialBindingAPI"
_MATERIAL_API = "PhysicsMaterialAPI"
_BINDING = "material:binding"
_COLLECTION = f"{_BINDING}:collection:"
_MAX_RELATED = 10


@rule("STAGE.013", "material-not-bound")
def material_not_bound(prim: Prim) -> Iterator[Finding]:
    """A binding does not give colliders its physics material, so they keep the default friction and density.

    A binding is a relationship with one target, a Material; a collection binding has a collection and a Material.
    Newton looks for a material only on a collider that has `MaterialBindingAPI` itself, even where the binding is on a
    prim above it. PhysX does without the API, so that is not reported where it is the only target. Bindings of
    materials that are only for rendering are left alone.

    Bad:

    ```usda
    def Material "rubber" (prepend apiSchemas = ["PhysicsMaterialAPI"]) {}
    def Cube "crate" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
        rel material:binding:physics = </rubber>
    }
    ```

    Good:

    ```usda
    def Material "rubber" (prepend apiSchemas = ["PhysicsMaterialAPI"]) {}
    def Cube "crate" (prepend apiSchemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"])
    {
        rel material:binding:physics = </rubber>
    }
    ```
    """
    reported: set[Prim] = set()
    # Backwards, so that the binding for physics comes before the general one.
    for name in sorted((name for name in prim.opinions if name.startswith(_BINDING)), reverse=True):
        purpose = _purpose(name)
        if purpose not in ("", "physics"):
            continue
        if not prim.opinions[name][0].is_relationship:
            yield from _not_a_relationship(prim, name)
            continue
        paths = prim.targets(name)
        targets = [target for path in paths if (target := prim.scene.prim(path.partition(".")[0]))]
        materials = [target for target in targets if target.has(_MATERIAL_API)]
        # A target that does not exist has a finding of its own.
        if not paths or len(targets) < len(paths) or not (purpose or materials):
            continue
        if malformed := _malformed(prim, name, paths, targets):
            yield malformed
        elif materials and materials[-1] not in reported:
            reported.add(materials[-1])
            yield from _without_api(prim, name, materials[-1])


def _purpose(name: str) -> str:
    """Return the purpose in a binding's name, which is empty for a binding that serves all purposes."""
    if name.startswith(_COLLECTION):
        return name.removeprefix(_COLLECTION).rpartition(":")[0]
    return name.removeprefix(_BINDING).removeprefix(":")


def _not_a_relationship(prim: Prim, name: str) -> Iterator[Finding]:
    if any(map(collides, (prim, *prim.descendants()))):
        message = f"{name} is an attribute, so it binds nothing and can make the import fail"
        yield error(prim.name_site(name), f"{message}; write rel {name} = </path/to/material>")


def _malformed(prim: Prim, name: str, paths: list[str], targets: list[Prim]) -> Finding | None:
    site = prim.value_site(name)
    if name.startswith(_COLLECTION):
        collection = paths[0].partition(".collection:")[2]
        if len(paths) != 2 or not collection:
            return warning(site, f"{name} binds nothing; it needs two targets, a collection and then a Material")
        if targets[0].complete and not targets[0].has(f"CollectionAPI:{collection}"):
            return warning(site, f"{name} binds nothing; apply CollectionAPI:{collection} to {targets[0].name}")
    elif len(paths) > 1:
        extras = [prim.target_site(name, path) for path in paths[1:]]
        together = all(extra.layer == site.layer and extra.address.entry for extra in extras)
        keep = fix("Keep only the first target", *(Remove(extra.address) for extra in extras)) if together else None
        return warning(site, f"{name} has {len(paths)} targets, so Newton binds none of them; keep one", keep)
    material = targets[-1]
    # The API on another kind of prim has a finding of its own.
    if material.complete and material.has_known_type and not material.has("Material", _MATERIAL_API):
        return warning(site, f"{name} points at {material.described}, so it binds nothing; point it at a Material")
    return None


def _without_api(prim: Prim, name: str, material: Prim) -> Iterator[Finding]:
    """Report the colliders that the binding is meant for, and that an engine asks for no material."""
    # With no target, only OpenUSD's own demand holds: that the prim with the binding has the API.
    is_invalid = not prim.has(_API) and not target_of(prim.scene).engines
    if not is_invalid and not target_of(prim.scene).engine_that("needs the binding API on each collider"):
        return
    candidates = (each for each in (prim, *prim.descendants()) if not each.has(_API) and collides(each))
    colliders = [each for each in candidates if each.material is material and _nearest_binder(each, name) is prim]
    if not colliders:
        return
    site = prim.name_site(name)
    engine = target_of(prim.scene).label_of_engine_that("needs the binding API on each collider")
    subject = colliders[0].name + (f" and {count(len(colliders) - 1, 'other collider')}" if colliders[1:] else "")
    yield warning(
        site,
        f"{engine} gives {subject} the default friction and not that of {material.name}, because it looks for a "
        f"material only on a collider that has {_API}; apply that",
        fix(f"Apply {_API} to {subject}", *(Edit(each, site).apply(_API) for each in colliders)),
        related=[Related(each.site(), f"lacks {_API}") for each in colliders[:_MAX_RELATED] if each is not prim],
    )


def _nearest_binder(collider: Prim, name: str) -> Prim | None:
    return next((each for each in (collider, *collider.ancestors()) if each.authored(name)), None)
