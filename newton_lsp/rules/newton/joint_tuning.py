"""Newton's joint attributes."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.physics.mechanisms.mechanism import FIXED_JOINT, JOINT, joints_of_body
from newton_lsp.rules.fixes import Edit, fix, move
from newton_lsp.rules.registry import of_schemas, rule
from newton_lsp.rules.reporting import error
from newton_lsp.stage.types import Prim

API = "NewtonJointAPI"


@rule("NEWTON.DJ.002", "newton-joint-attributes", claims=of_schemas(API), strict=True)
def joint_tuning(prim: Prim) -> Iterator[Finding]:
    """Newton's joint tuning must be on a joint, and valid.

    Newton keeps a negative or NaN value without a word, and ignores tuning on anything but a joint. On a joint the
    attributes work with or without `NewtonJointAPI`.

    - `newton:armature`, `newton:damping` and `newton:friction` are finite and at least 0.
    - `newton:velocityLimit` is greater than 0; `inf` means no limit. An actuator's clamping API may have one too.
    - `newton:limitStiffness` and `newton:limitDamping` are finite and at least 0, or `-inf` for the engine's default.
      A stiffness of `inf` asks for a hard limit.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["NewtonJointAPI"])
    {
        float newton:armature = -0.02
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["NewtonJointAPI"])
    {
        float newton:armature = 0.02
    }
    ```
    """
    if prim.has(JOINT) or not prim.has_known_type:
        return
    tuning = prim.scene.catalog.schemas[API].properties
    names = [name for name in prim.opinions if name in tuning and not _is_actuator_setting(prim, name)]
    if not names and not prim.has(API):
        return
    holding = [each.prim for each in joints_of_body.at(prim) or () if each.body1 is prim]
    joint = holding[0] if len(holding) == 1 and not holding[0].has(FIXED_JOINT) else None
    if prim.has(API):
        site = prim.api_site(API)
        edit, moved = Edit(prim, site), move(prim, site, names, joint)
        yield error(
            site,
            f"{API} is on {prim.described}; Newton reads it only on joints, so move it to the joint or remove it",
            moved and fix(moved.title, edit.unapply(API), *moved.changes),
            fix(f"Remove {API} and its attributes", edit.unapply(API), *map(edit.remove, names)) if names else None,
            fix(f"Remove {API}", edit.unapply(API), safe=not names),
        )
        return
    for name in names:
        site = prim.name_site(name)
        yield error(
            site,
            f"{name} is on {prim.described}; Newton reads it only from joints, so move it to the joint or remove it",
            move(prim, site, [name], joint),
            fix(f"Remove {name}", Edit(prim, site).remove(name)),
        )


def _is_actuator_setting(prim: Prim, name: str) -> bool:
    catalog = prim.scene.catalog
    return any(prop.schema != API and prim.has(prop.schema) for prop in catalog.declarations(name)) or (
        catalog.is_open(prim.kind) and len(catalog.declarations(name)) > 1
    )
