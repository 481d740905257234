"""PhysxJointAPI under PhysX 0.7, which dropped it."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Restores, Tag
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.declarations import properties_of
from newton_lsp.physics.target.effective import COEFFICIENT, joint_opinions, tuned
from newton_lsp.physics.target.precedence import Quantity, effective, joint_axes, quantity_of
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix, removal
from newton_lsp.rules.physx.joint_values import AXIS_API, JOINT_API
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import hint, show, tidy, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change


@rule("PHYSX.JT.006", "physx-joint-api-removed", on=JOINT_API)
def joint_api_removed(prim: Prim) -> Iterator[Finding]:
    """PhysX 0.7 ignores `PhysxJointAPI`.

    Runs with `physx-version = "0.7"`. The fix moves armature and speed limit to `PhysxJointAxisAPI`, on each axis where
    they took effect under 0.6. Where Newton is a target and used the value, the fix also writes it to Newton's
    attribute. `physxJoint:jointFriction` is a coefficient, and has no exact counterpart in the per-axis efforts.

    Bad, with `physx-version = "0.7"`:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysxJointAPI"])
    {
        float physxJoint:armature = 0.02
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
    version = target_of(prim.scene).physx_version
    if not Engine.PHYSX.has_dropped(JOINT_API, version):
        return
    gone = f"PhysX {version} no longer has {JOINT_API}"
    names = [prop.name for prop in tuned(prim, "physxJoint:")]
    for name in names:
        yield _ignored(prim, name, f"{gone}, so {name} = {show(prim.get(name))} is ignored")
    if not names:
        site = prim.api_site(JOINT_API)
        leftovers = properties_of(prim, JOINT_API)
        only_defaults = all(len(prim.opinions[name]) == 1 and (prim.number(name) or 0) >= 0 for name in leftovers)
        yield hint(site, f"{gone}; remove it", removal(prim, site, [JOINT_API], safe=only_defaults), tag=Tag.DEPRECATED)


def _ignored(prim: Prim, name: str, effect: str) -> Finding:
    site = prim.name_site(name)
    edit = Edit(prim, site)
    if name == COEFFICIENT:
        message = f"{effect}; set staticFrictionEffort and dynamicFrictionEffort of {AXIS_API}, as forces or torques"
        # The efforts depend on the joint's load, so only the author can give them.
        is_replaced = any(each.endswith("FrictionEffort") for each in prim.opinions)
        return warning(
            site, message, fix(f"Remove {name}", edit.remove(name)) if is_replaced else None, tag=Tag.DEPRECATED
        )
    moves = list(_moves(prim, name, edit))
    title, way_out = (f"Move to {AXIS_API}", f"move it to {AXIS_API}") if moves else (f"Remove {name}", "remove it")
    # A value that goes nowhere has lost to another, and only the author can say which of the two is meant.
    restores = Restores(physx_version="0.6")
    migration = fix(title, *moves, edit.remove(name), safe=bool(moves), restores=restores, migrates=name)
    return warning(site, f"{effect}; {way_out}", migration, tag=Tag.DEPRECATED)


def _moves(prim: Prim, name: str, edit: Edit) -> Iterator[Change | None]:
    """Yield the changes that keep each engine's values as they were under PhysX 0.6, once `name` is removed."""
    joint = joint_opinions(prim)
    quantity, _ = quantity_of(name) or (Quantity.ARMATURE, None)
    value = tidy(prim.number(name) or 0.0)
    for axis in joint_axes(prim.kind):
        if effective(quantity, Engine.PHYSX, joint, axis, "0.6").source == name:
            if not prim.has(f"{AXIS_API}:{axis}"):
                yield edit.apply(f"{AXIS_API}:{axis}")
            yield edit.set(f"physxJointAxis:{axis}:{name.partition(':')[2]}", value)
    for engine in sorted(target_of(prim.scene).engines):
        if value and effective(quantity, engine, joint, None, target_of(prim.scene).physx_version).source == name:
            yield edit.set(engine.precedence[quantity][0].attribute, value)
