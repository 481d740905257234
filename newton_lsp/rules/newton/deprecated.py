"""Names that Newton has replaced, and how to migrate them."""

import math
from collections.abc import Iterator
from dataclasses import replace

from newton_lsp.base.findings import Finding, Fix, Site, Tag
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Deprecation, Property
from newton_lsp.catalog.versions import is_before
from newton_lsp.physics.attributes.declarations import meanings
from newton_lsp.physics.joints.axes import ONE_AXIS
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import hint, tidy, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change

CODE = "NEWTON.DEP.101"
MATERIAL_API = "NewtonMaterialAPI"
SOLREF = "mjc:solref"
_SPRING = ("newton:contactStiffness", "newton:contactDamping")


@rule(CODE, "newton-deprecated-name", partial=True)
def deprecated_attributes(prim: Prim) -> Iterator[Finding]:
    """Newton has a new name for this attribute or API.

    | Old | New |
    |---|---|
    | `newton:contact_ke`, `_kd`, `_kf`, `_ka` on a collider | `newton:contactStiffness`, `contactDamping`, `contactFrictionGain`, `contactAdhesion` on its material |
    | `mjc:solref` on a material | `newton:contactStiffness` and `newton:contactDamping` |
    | `newton:<axis>:limitStiffness`, `limitDamping` | `newton:limitStiffness`, `newton:limitDamping` |
    | `physics:masses` on particles | `newton:masses` |
    | `NewtonDCMotorClampingAPI` | `NewtonEffortSpeedClampingAPI` |
    | `newton:constEffort` | `newton:bias`, once the installed schemas have it |

    The last three are new in Newton 1.9, and earlier versions ignore them in silence. So those fixes are safe only if
    `newton-version` is 1.9, and nothing is reported if it is an earlier one.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        float newton:angular:limitStiffness = 500
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow"
    {
        float newton:limitStiffness = 500
    }
    ```
    """  # noqa: E501
    for name in prim.opinions:
        if name.startswith("newton:") or (name == "physics:masses" and prim.has("NewtonPointsDeformableSimAPI")):
            props = meanings(prim, name)
            is_deprecated = props and all(prop.deprecation for prop in props)
            if is_deprecated and (deprecation := _in_target(prim, props[0].deprecation)):
                site = prim.name_site(name)
                yield _report(site, name, deprecation, _migration(prim, props[0], deprecation, site))


@check(CODE, partial=True)
def deprecated_apis(prim: Prim) -> Iterator[Finding]:
    for api in prim.kind.applied:
        schema = prim.scene.catalog.schemas.get(api) if api.startswith("Newton") else None
        if schema and (deprecation := _in_target(prim, schema.deprecation)):
            site, new = prim.api_site(api), deprecation.replacement
            edit, safe = Edit(prim, site), not deprecation.since
            rename = fix(f"Change to {new}", edit.replace_api(api, new), safe=safe, restores=new) if new else None
            yield _report(site, api, deprecation, rename)


def _in_target(prim: Prim, deprecation: Deprecation | None) -> Deprecation | None:
    """Return a deprecation unless it is later than the target's Newton. It keeps `since` only if that is not known."""
    if deprecation is None or not deprecation.since:
        return deprecation
    target = target_of(prim.scene)
    if is_before(target.newton_version, deprecation.since):
        return None
    return replace(deprecation, since="") if target.surely_has(deprecation.since) else deprecation


def _report(site: Site, name: str, deprecation: Deprecation, migration: Fix | None) -> Finding:
    place = " on the bound physics material" if deprecation.on_material else ""
    way_out = f"use {deprecation.replacement}{place}" if deprecation.replacement else "remove it"
    if deprecation.since:
        way_out += f" if you run Newton {deprecation.since} or later, since earlier versions ignore that name"
    if deprecation.engine_warns:
        return warning(
            site, f"{name} is deprecated, and Newton warns about it; {way_out}", migration, tag=Tag.DEPRECATED
        )
    return hint(site, f"{name} is deprecated; {way_out}", migration, tag=Tag.DEPRECATED)


def _migration(prim: Prim, prop: Property, deprecation: Deprecation, site: Site) -> Fix | None:
    name, new = prop.name, deprecation.replacement
    edit = Edit(prim, site)
    home = prim.material if deprecation.on_material else prim
    if new is None or home is None:
        return None
    if home.authored(new) and not (home is prim and _is_in_other_spec(prim, name, new)):
        # If the material's value is -inf, Newton still reads the old attribute.
        superseded = home.number(new) != -math.inf
        is_repeat = not deprecation.since and prim.number(name) == home.number(new)
        return fix(f"Remove {name}, which {new} overrides", edit.remove(name), safe=is_repeat) if superseded else None
    if home is prim:
        # A per-axis value spreads to all axes under the new name.
        same_reach = name.count(":") == 1 or name.split(":")[1] == ONE_AXIS.get(prim.type)
        safe = same_reach and prim.number(name) != math.inf and not deprecation.since
        is_free = new not in prim.opinions or _is_in_other_spec(prim, name, new)
        return fix(f"Rename to {new}", edit.rename(name, new), safe=safe) if is_free else None
    value = prim.number(name)
    if value is None or not prop.accepts(value):
        return None
    # Other colliders may share the material, so this is not safe.
    return fix(f"Move to {new} on {home.name}", *_set_on_material(home, site, {new: value}), edit.remove(name))


def _is_in_other_spec(prim: Prim, name: str, new: str) -> bool:
    """Whether the spec that gives the old name its value lacks the new one, so that removing it would lose a value."""
    old = prim.opinion(name)
    return old is not None and all(each.owner != old.owner for each in prim.opinions.get(new, ()))


def _set_on_material(material: Prim, site: Site, values: dict[str, float]) -> Iterator[Change | None]:
    edit = Edit(material, site)
    if values and not material.has(MATERIAL_API):
        yield edit.apply(MATERIAL_API)
    for name, value in values.items():
        yield edit.set(name, tidy(value))


@check(CODE, on="Material", engine=Engine.NEWTON)
def solref_on_material(prim: Prim) -> Iterator[Finding]:
    if SOLREF not in prim.opinions or not prim.authored(SOLREF):
        return
    site = prim.name_site(SOLREF)
    migration = None
    if spring := _spring(prim):
        values = {name: value for name, value in zip(_SPRING, spring, strict=True) if not prim.authored(name)}
        changes = *_set_on_material(prim, site, values), Edit(prim, site).remove(SOLREF)
        migration = fix("Convert to a stiffness and a damping", *changes)
    yield _report(site, f"{SOLREF} on a material", Deprecation(" and ".join(_SPRING), engine_warns=True), migration)


def _spring(prim: Prim) -> tuple[float, float] | None:
    """Convert `SOLREF`, a time constant and damping ratio or two negated gains, to a stiffness and a damping."""
    pair = prim.vector(SOLREF, 2) or prim.array(SOLREF)
    if pair is None or len(pair) != 2 or not all(1e-9 < abs(each) < 1e30 for each in pair):
        return None
    first, second = map(float, pair)
    if first < 0 and second < 0:
        return -first, -second
    return (1 / (first * second) ** 2, 2 / first) if first > 0 and second > 0 else None
