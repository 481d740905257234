"""The rule on names from earlier revisions of the deformable schemas, with the fixes that convert them."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Fix, Site, Tag
from newton_lsp.physics.deformable.families import CABLE, CLOTH, SIM_APIS, Family, simulated
from newton_lsp.physics.deformable.materials import (
    OLD_MODULI,
    OLD_THICKNESSES,
    THICKNESSES,
    UNAPPLIED_SHEAR,
    converted_moduli,
    material_users,
    thicknesses,
)
from newton_lsp.rules.deformable.arrays import remove_properties
from newton_lsp.rules.deformable.elements import set_thickness
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, declare
from newton_lsp.rules.reporting import show, tidy, warning
from newton_lsp.stage.types import Prim

_THICKNESS_NAMES = tuple(dict.fromkeys(name for names in OLD_THICKNESSES.values() for name in names))

CODE = declare(
    "DEFORM.MAT.004",
    "deformable-deprecated-name",
    """A deformable uses a name from an earlier revision of its schemas.

    Newton still reads these on a material, and warns. On the geometry it ignores them.

    | Deprecated | Replacement |
    |---|---|
    | `physics:thickness`, `curvesThickness`, `surfaceThickness` | `physics:thicknesses` on the geometry |
    | `physics:stretchStiffness` and the like, for a cable | `physics:curvesStretchStiffness` and the like |
    | `physics:stretchStiffness` and `bendStiffness`, for cloth | `physics:surfaceStretchStiffness` and the like |

    The old stiffnesses are moduli, and the new ones belong to the whole cross-section, so renaming is not enough. The
    fix converts them with the thickness of the geometry that uses the material.

    Bad:

    ```usda
    def Material "rubber" (prepend apiSchemas = ["PhysicsCurvesDeformableMaterialAPI"])
    {
        float physics:stretchStiffness = 1000000
    }
    ```

    Good:

    ```usda
    def Material "rubber" (prepend apiSchemas = ["PhysicsCurvesDeformableMaterialAPI"])
    {
        float physics:curvesStretchStiffness = 78.54
    }
    ```
    """,
)


@check(CODE, on=(CABLE.material_api, CLOTH.material_api), partial=True)
def on_the_material(prim: Prim) -> Iterator[Finding]:
    families = [family for family in OLD_MODULI if prim.has(family.material_api)]
    for name in prim.opinions:
        site = prim.name_site(name)
        if any(name in OLD_THICKNESSES[family] for family in families):
            message = f"{name} is deprecated; write the thickness in {THICKNESSES}, on the geometry"
            move = _move_thickness(prim, families[0], site, name) if len(families) == 1 else None
            yield warning(site, message, move, tag=Tag.DEPRECATED)
        elif name in OLD_MODULI[families[0]]:
            new_name = OLD_MODULI[families[0]][name][0]
            if prim.authored(new_name) and len(families) == 1:
                message = f"{name} is deprecated, and {new_name} takes its place here; remove it"
                yield warning(site, message, remove_properties(prim, site, name), tag=Tag.DEPRECATED)
            else:
                message = f"{name} is deprecated; convert it to {new_name}, which has another unit"
                convert = _convert_moduli(prim, families[0], site) if len(families) == 1 else None
                yield warning(site, message, convert, tag=Tag.DEPRECATED)


def _move_thickness(material: Prim, family: Family, site: Site, name: str) -> Fix | None:
    users, value = material_users(material), material.number(name)
    if not users or value is None or not 0 < value < math.inf or len(material.opinions[name]) > 1:
        return None
    changes = [Edit(material, site).remove(name)]
    for user in users:
        if not user.authored(THICKNESSES):
            changes += set_thickness(Edit(user, site), value)
    # Which old names a material has decides where Newton takes its other stiffnesses from.
    others = {*OLD_THICKNESSES[family], *OLD_MODULI[family], *UNAPPLIED_SHEAR} - {name}
    alone = name != "physics:thickness" and others.isdisjoint(material.opinions)
    return fix("Move the thickness to the geometry", *changes, safe=alone)


def _convert_moduli(material: Prim, family: Family, site: Site) -> Fix | None:
    """Return a fix that converts all the moduli, since one new name changes how Newton reads the other old ones."""
    thickness = _common_thickness(material, family)
    old = [name for name in OLD_MODULI[family] if name in material.opinions]
    if thickness is None or any(len(material.opinions[name]) > 1 for name in old):
        return None
    edit = Edit(material, site)
    stiffnesses = converted_moduli(material, family, thickness)
    written = (edit.set(name, tidy(value)) for name, value in stiffnesses.items() if not material.authored(name))
    return fix(f"Convert the stiffnesses for a thickness of {show(thickness)}", *map(edit.remove, old), *written)


def _common_thickness(material: Prim, family: Family) -> float | None:
    resolved = [thicknesses(user, family) for user in material_users(material)]
    if not all(resolved):
        return None
    extremes = {tidy(extreme) for _, values in filter(None, resolved) for extreme in (values.min(), values.max())}
    return extremes.pop() if len(extremes) == 1 else None


@check(CODE, on=SIM_APIS)
def on_the_geometry(prim: Prim) -> Iterator[Finding]:
    for name in (*_THICKNESS_NAMES, *OLD_MODULI[CABLE]):
        if name not in prim.opinions or (family := simulated(prim)) is None:
            continue
        site, converted = prim.name_site(name), None
        if name not in _THICKNESS_NAMES:
            way_out = f"set the stiffness on the bound material, with {family.material_api}"
        elif family in OLD_THICKNESSES:
            way_out, value, edit = f"write {THICKNESSES}", prim.number(name), Edit(prim, site)
            if value and 0 < value < math.inf and not prim.authored(THICKNESSES):
                converted = fix(f"Change to {THICKNESSES}", edit.remove(name), *set_thickness(edit, value))
        else:
            way_out = "a soft body has no thickness"
        message = f"{name} is deprecated, and Newton ignores it on the geometry; {way_out}"
        yield warning(site, message, converted or remove_properties(prim, site, name), tag=Tag.DEPRECATED)
