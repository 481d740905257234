"""A joint's limits and drives, and the axes that they act on."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Fix, Related, Site, Tag
from newton_lsp.physics.attributes.declarations import properties_of
from newton_lsp.physics.joints.axes import DRIVE, LIMIT, LIMITS, is_locked
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix, removal
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error, hint, join, show, tidy, warning
from newton_lsp.stage.types import Prim

_BOUNDS = {
    "PhysicsRevoluteJoint": LIMITS,
    "PhysicsPrismaticJoint": LIMITS,
    "PhysicsDistanceJoint": ("physics:minDistance", "physics:maxDistance"),
}
_OWN_LIMITS = _BOUNDS | {"PhysicsSphericalJoint": ("physics:coneAngle0Limit", "physics:coneAngle1Limit")}


@rule("PHYSICS.JT.006", "limits-out-of-order", on=tuple(_BOUNDS), partial=True)
def limits_out_of_order(prim: Prim) -> Iterator[Finding]:
    """A joint's lower limit is above its upper limit.

    No position satisfies both. Newton keeps them as they are, and its MuJoCo solver refuses the model. PhysX freezes an
    articulation joint at 0, and leaves a standalone hinge without limits. Two cases are valid: `low` above `high` in
    `PhysicsLimitAPI` locks that axis, and a negative distance means no limit.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        float physics:lowerLimit = 120
        float physics:upperLimit = -10
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        float physics:lowerLimit = -10
        float physics:upperLimit = 120
    }
    ```
    """
    lower, upper = _BOUNDS.get(prim.type, LIMITS)
    low, high = prim.number(lower), prim.number(upper)
    if low is None or high is None or not low > high or (lower != LIMITS[0] and high < 0):
        return
    site = prim.value_site(lower if prim.authored(lower) else upper)
    edit = Edit(prim, site)
    yield error(
        site,
        f"{lower} is {show(low)}, above {upper} ({show(high)}), so no position of the joint is valid; swap them",
        fix("Swap the limits", edit.set(lower, tidy(high)), edit.set(upper, tidy(low))),
        related=[Related(prim.value_site(upper), "the upper limit")],
    )


@rule("PHYSICS.JT.007", "axis-not-on-joint", on=(DRIVE, LIMIT))
def axis_not_on_joint(prim: Prim) -> Iterator[Finding]:
    """A drive or limit names an axis that the joint does not have.

    The engine reads only these, and ignores the rest in silence:

    | Joint | `PhysicsDriveAPI` | `PhysicsLimitAPI` |
    |---|---|---|
    | `PhysicsRevoluteJoint` | `angular` | none |
    | `PhysicsPrismaticJoint` | `linear` | none |
    | `PhysicsJoint` | `transX` to `rotZ`, unless locked | `transX` to `rotZ`, `distance` |
    | fixed, spherical, distance | none | none |

    Newton gives a `PhysicsJoint` only the axes that have a `PhysicsLimitAPI`, so there a driven axis needs one, if only
    without values.

    Bad:

    ```usda
    def PhysicsPrismaticJoint "finger" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:stiffness = 100
    }
    ```

    Good:

    ```usda
    def PhysicsPrismaticJoint "finger" (prepend apiSchemas = ["PhysicsDriveAPI:linear"])
    {
        float drive:linear:physics:stiffness = 100
    }
    ```
    """
    if not prim.has(JOINT):
        return
    catalog = prim.scene.catalog
    for entry in prim.kind.applied:
        api, _, axis = entry.partition(":")
        if api not in (DRIVE, LIMIT) or not axis:
            continue
        axes = catalog.instances_for(api, prim.kind)
        if axis not in axes:
            # Importers leave an instance named after the joint's axis, such as "X", beside the one that works.
            if axis in catalog.schemas[DRIVE].instances or not any(prim.has(f"{api}:{each}") for each in axes):
                yield _absent_axis(prim, api, axis, axes)
        elif api == DRIVE and prim.type == JOINT and axis != "distance":
            yield from _immobile_axis(prim, axis)


def _absent_axis(joint: Prim, api: str, axis: str, axes: tuple[str, ...]) -> Finding:
    entry = f"{api}:{axis}"
    site = joint.api_site(entry)
    if axes:
        way_out = f"use {join(axes)}"
    elif api == LIMIT and joint.type in _OWN_LIMITS:
        way_out = f"use {join(_OWN_LIMITS[joint.type], 'and')}"
    else:
        way_out = f"remove it, or use a generic {JOINT}"
    message = f"{entry} is ignored on {joint.described}; {way_out}"
    if any(joint.get(name) != joint.kind.properties[name].default for name in properties_of(joint, entry)):
        return warning(site, message, _move(joint, site, api, axis, axes), removal(joint, site, [entry]))
    return hint(site, message, removal(joint, site, [entry], safe=True), tag=Tag.UNNECESSARY)


def _immobile_axis(joint: Prim, axis: str) -> Iterator[Finding]:
    if not any(joint.number(f"drive:{axis}:physics:{gain}") for gain in ("stiffness", "damping")):
        return
    drive, limit = f"{DRIVE}:{axis}", f"{LIMIT}:{axis}"
    if is_locked(joint, axis):
        site = joint.api_site(drive)
        yield warning(
            site,
            f"{drive} does nothing, because the axis is locked by a low limit above the high one; unlock it, or remove "
            "the drive",
            removal(joint, site, [drive]),
            related=[Related(joint.value_site(f"limit:{axis}:physics:low"), "the limit that locks it")],
        )
    elif not joint.has(limit) and (engine := target_of(joint.scene).engine_that("drops drives without a limit")):
        site = joint.api_site(drive)
        yield warning(
            site,
            f"{engine.label} drops {drive}, because it frees only the axes that have a {LIMIT}; apply {limit}, which "
            "needs no values",
            fix(f"Apply {limit}", Edit(joint, site).apply(limit)),
        )


def _move(joint: Prim, site: Site, api: str, axis: str, axes: tuple[str, ...]) -> Fix | None:
    """Move the values to where this joint reads them, if there is one such place and it is free."""
    edit, entry = Edit(joint, site), f"{api}:{axis}"
    if len(axes) == 1 and not joint.has(f"{api}:{axes[0]}"):
        title, change = f"Change to {api}:{axes[0]}", edit.replace_api(entry, f"{api}:{axes[0]}")
        moved = {name: name.replace(f":{axis}:", f":{axes[0]}:") for name in properties_of(joint, entry)}
    elif api == LIMIT and joint.type in _BOUNDS and not is_locked(joint, axis):
        low, high = _BOUNDS[joint.type]
        title, change = f"Move the values to {low} and {high}", edit.unapply(entry)
        moved = {name: low if name.endswith("low") else high for name in properties_of(joint, entry)}
    else:
        return None
    if any(name in joint.opinions for name in moved.values()):
        return None
    return fix(title, change, *(edit.rename(old, new) for old, new in moved.items()))
