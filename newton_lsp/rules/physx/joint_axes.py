"""PhysX's per-axis APIs on an axis where they are not read."""

from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Fix, Tag
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import properties_of
from newton_lsp.physics.mechanisms.articulations import enabled_roots, is_articulation_joint, why_standalone
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.physics.target.effective import tuned
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix, removal
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import hint, info, join, show, warning
from newton_lsp.stage.types import Prim

_LIMIT = "PhysxLimitAPI"
_PER_AXIS = ("PhysxJointAxisAPI", _LIMIT, "PhysxDrivePerformanceEnvelopeAPI", "PhysicsJointStateAPI")


@rule("PHYSX.JT.007", "physx-axis-not-on-joint", on=_PER_AXIS)
def axis_not_on_joint(prim: Prim) -> Iterator[Finding]:
    """A per-axis PhysX API names an axis that PhysX does not read on this type of joint.

    | Joint | `PhysxJointAxisAPI` | `PhysxLimitAPI` |
    |---|---|---|
    | revolute | `angular` | `angular` |
    | prismatic | `linear` | `linear` |
    | spherical | `rotX`, `rotY`, `rotZ` | `cone` |
    | distance | none | `distance` |
    | generic | `rotX`, `rotY`, `rotZ` | those, `transX`, `transY`, `transZ`, `distance` |

    `PhysxDrivePerformanceEnvelopeAPI` and `PhysicsJointStateAPI` are checked too. An instance that sets nothing gets
    only a hint. Inside an articulation PhysX's limits are hard under any name, so there a wrong instance of
    `PhysxLimitAPI` has never had an effect, and is an info.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAxisAPI:rotX"])
    {
        float physxJointAxis:rotX:armature = 0.02
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAxisAPI:angular"])
    {
        float physxJointAxis:angular:armature = 0.02
    }
    ```
    """
    if not prim.has(JOINT):
        return
    for api in _PER_AXIS:
        read = prim.scene.catalog.instances_for(api, prim.kind)
        for instance in prim.kind.instances(api):
            if instance not in read:
                yield replace(_unread(prim, api, instance, read), cause=f"{api} on {prim.type}")


def _unread(prim: Prim, api: str, instance: str, read: tuple[str, ...]) -> Finding:
    entry = f"{api}:{instance}"
    site = prim.api_site(entry)
    names = properties_of(prim, entry)
    way_out = f"it reads {join([show(each) for each in read])} there" if read else "it has no axis for this API"
    message = f"PhysX ignores {entry} on {prim.described}; {way_out}"
    if not any(prop.schema == entry for prop in tuned(prim, tuple(names))):
        return hint(site, message, removal(prim, site, [entry], safe=not names), tag=Tag.UNNECESSARY)
    same_but_case = [each for each in read if each.lower() == instance.lower()]
    candidates = same_but_case or (read if len(read) == 1 else ())
    renames = [change_instance(prim, api, instance, new, safe=bool(same_but_case)) for new in candidates]
    if api == _LIMIT and is_articulation_joint(prim):
        # No instance name makes PhysX soften this limit, so a rename only helps an engine that reads the API too.
        readers = {engine for prop in tuned(prim, tuple(names)) for engine in prop.readers} - {Engine.PHYSX}
        reader = min(readers & target_of(prim.scene).engines, default=None)
        if reader is None:
            message = f"PhysX ignores {entry}, and under any name, since an articulation joint's limits are always hard"
            return info(site, message, removal(prim, site, [entry]))
        return info(site, f"{reader.label} ignores {entry} on {prim.described}; {way_out}", *renames)
    return warning(site, message, *renames, removal(prim, site, [entry]))


def change_instance(prim: Prim, api: str, old: str, new: str, *, safe: bool) -> Fix | None:
    """Rename an instance of an API along with its properties, if the new names are free."""
    entry = f"{api}:{old}"
    edit = Edit(prim, prim.api_site(entry))
    names = {name: name.replace(f":{old}:", f":{new}:", 1) for name in properties_of(prim, entry)}
    if any(new_name in prim.opinions or len(prim.opinions[name]) > 1 for name, new_name in names.items()):
        return None
    renames = (edit.rename(name, new_name) for name, new_name in names.items())
    return fix(
        f"Change to {api}:{new}", edit.replace_api(entry, f"{api}:{new}"), *renames, safe=safe, restores=f"{api}:{new}"
    )


@rule("PHYSX.JT.008", "physx-limit-tuning-in-articulation", on=_LIMIT, engine=Engine.PHYSX)
def limit_in_articulation(prim: Prim) -> Iterator[Finding]:
    """The limits of an articulation joint are always hard in PhysX, whatever `PhysxLimitAPI` says.

    Its stiffness, damping, restitution and bounce threshold reach only standalone joints. Newton does read the
    stiffness and damping, so those are reported only under `target = "physx"`.

    Bad, with `target = "physx"`:

    ```usda
    def Xform "door" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "frame" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "leaf" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

        def PhysicsRevoluteJoint "hinge" (prepend apiSchemas = ["PhysxLimitAPI:angular"])
        {
            rel physics:body0 = </door/frame>
            rel physics:body1 = </door/leaf>
            float physics:lowerLimit = 0
            float physics:upperLimit = 90
            float physxLimit:angular:stiffness = 0.5
        }
    }
    ```

    Good:

    ```usda
    def Xform "door"
    {
        def Cube "frame" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "leaf" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}

        def PhysicsRevoluteJoint "hinge" (prepend apiSchemas = ["PhysxLimitAPI:angular"])
        {
            rel physics:body0 = </door/frame>
            rel physics:body1 = </door/leaf>
            float physics:lowerLimit = 0
            float physics:upperLimit = 90
            float physxLimit:angular:stiffness = 0.5
        }
    }
    ```
    """
    # Newton's own assets set their limit springs through this API, and it alone makes PhysX an inferred target.
    others = target_of(prim.scene).allowed_engines - {Engine.PHYSX}
    read = [f"{_LIMIT}:{instance}" for instance in prim.scene.catalog.instances_for(_LIMIT, prim.kind)]
    props = [prop for prop in tuned(prim, "physxLimit:") if prop.schema in read and others.isdisjoint(prop.readers)]
    if not props or not enabled_roots(prim) or why_standalone(prim):
        return
    for entry in dict.fromkeys(prop.schema for prop in props):
        site = prim.api_site(entry)
        names = [prop.name for prop in props if prop.schema == entry]
        listed = join([name.rpartition(":")[2] for name in names], "and")
        yield info(
            site,
            f"PhysX does not use the {listed} of {entry}, because an articulation joint's limits are always hard",
            fix(f"Remove the {listed}", *map(Edit(prim, site).remove, names)),
        )
