"""Opinions that composition discards: under an instance, beneath an explicit list, inside an undefined prim."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related, Site
from newton_lsp.catalog.spelling import closest
from newton_lsp.physics.bodies.shapes import SIZES
from newton_lsp.physics.mechanisms.links import is_detached
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, JOINT
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import info, join, warning
from newton_lsp.stage.dropped import (
    Contents,
    api_replacement,
    can_end_instancing,
    contents_of,
    ignored_children,
    undefined_ancestor,
)
from newton_lsp.stage.types import Prim, Scene
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import ApplyApi, Remove, SetValue


@rule("STAGE.009", "opinion-under-instance")
def opinion_under_instance(prim: Prim) -> Iterator[Finding]:
    """A prim is overridden or defined under an instance, where OpenUSD ignores it.

    The children of an `instanceable` prim come only from what it references. Write the opinion there, or switch
    instancing off for this prim. It is a warning where physics is lost, or a transform or size in an instance that has
    physics, and otherwise only worth knowing.

    Bad:

    ```usda
    def Xform "link" (instanceable = true; prepend references = </Template>)
    {
        over "shape" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    }
    class Xform "Template"
    {
        def Cube "shape" {}
    }
    ```

    Good:

    ```usda
    def Xform "link" (instanceable = true; prepend references = </Template>)
    {
    }
    class Xform "Template"
    {
        def Cube "shape" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {}
    }
    ```
    """
    for owner, key in ignored_children(prim):
        contents = contents_of(prim.scene, [key])
        if not (contents.schemas or contents.properties or contents.defines_prims):
            continue
        instancing = SetValue(Address(owner.path, Part.METADATA, "instanceable"), False, "bool")
        report = warning if _changes_physics(prim, contents) else info
        yield report(
            Site(key.layer, Address(key.path)),
            f"{prim.name} is an instance, so OpenUSD ignores all that is written here; write it in what {prim.name} "
            "references, or set instanceable = false",
            fix(f"Switch instancing off for {prim.name}", instancing) if can_end_instancing(prim, owner) else None,
        )


@rule("STAGE.010", "api-list-replaced")
def api_list_replaced(prim: Prim) -> Iterator[Finding]:
    """An `apiSchemas` list without `prepend` discards the physics APIs of weaker layers.

    The prim then stops being the body or collider that it references. An empty list is taken as meant, and a list that
    repeats some of the weaker physics APIs is only worth knowing. To take one API away, use `delete apiSchemas`.

    Bad:

    ```usda
    def Cube "crate" (prepend references = </Template>; apiSchemas = ["PhysicsMassAPI"]) {}
    class Cube "Template" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    ```

    Good:

    ```usda
    def Cube "crate" (prepend references = </Template>; prepend apiSchemas = ["PhysicsMassAPI"]) {}
    class Cube "Template" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
    ```
    """
    replacement = api_replacement(prim)
    if not replacement or not replacement.entries:
        return
    site, entries, weaker = replacement
    physical = [api for api in weaker if _is_physics_schema(prim.scene, api)]
    deleted = prim.deleted_apis()
    lost = [api for api in physical if not prim.has(api) and api not in deleted]
    if lost:
        report = warning if set(physical).isdisjoint(entries) else info
        yield report(
            site,
            f"without prepend, this list replaces the weaker ones, so {prim.name} loses {join(lost, 'and')}; write "
            "prepend apiSchemas",
            fix("Prepend the list", Remove(site.address), *(ApplyApi(site.owner, api) for api in entries)),
            related=[Related(weaker[api], f"{api} is applied here") for api in lost],
        )


@rule("STAGE.011", "joint-in-undefined-prim", on=JOINT, partial=True)
def joint_in_undefined_prim(prim: Prim) -> Iterator[Finding]:
    """A joint is defined inside an `over` that nothing defines, so it is not on the stage.

    This is what remains after the link that held the joint is renamed. The bodies that it should join are then apart,
    and rules say nothing of what follows from that.

    Bad:

    ```usda
    def Xform "robot"
    {
        def Cube "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        over "old_palm"
        {
            def PhysicsFixedJoint "mount" { rel physics:body1 = </robot/palm>; }
        }
    }
    ```

    Good:

    ```usda
    def Xform "robot"
    {
        def Cube "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
            def PhysicsFixedJoint "mount" { rel physics:body1 = </robot/palm>; }
        }
    }
    ```
    """
    above = undefined_ancestor(prim)
    if above and above.parent and is_detached(prim):
        meant = closest(above.name, [each.name for each in above.parent.children if each.live], 0.6)
        yield warning(
            prim.site(),
            f"{prim.name} joins nothing, because it lies in {above.name}, an over that no layer defines; "
            + (f"did you mean {meant}?" if meant else "move it into a prim that exists"),
            related=[Related(above.site(), "the over")],
        )


def _changes_physics(instance: Prim, contents: Contents) -> bool:
    scene = instance.scene
    if any(_is_physics_schema(scene, name) for name in contents.schemas):
        return True
    if any(
        name == "material:binding:physics" or (":" in name and scene.catalog.declarations(name))
        for name in contents.properties
    ):
        return True
    reshapes = any(name.startswith("xformOp") or name in SIZES for name in contents.properties)
    return reshapes and any(each.has(BODY, COLLIDER) for each in instance.descendants())


def _is_physics_schema(scene: Scene, entry: str) -> bool:
    schema = scene.catalog.schemas.get(entry.partition(":")[0])
    return bool(schema and schema.physics)
