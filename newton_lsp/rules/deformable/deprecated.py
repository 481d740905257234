"""Names from earlier revisions of the deformable schemas, and their conversion."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from newton_lsp.base.findings import Finding, Fix, Site, Tag
from newton_lsp.physics.deformable.families import CABLE, CLOTH, SIM_APIS, Family, family_of, simulated
from newton_lsp.rules.deformable.arrays import removal
from newton_lsp.rules.deformable.elements import OLD_THICKNESSES, THICKNESS_TYPE, THICKNESSES, thicknesses
from newton_lsp.rules.deformable.materials import UNAPPLIED_SHEAR
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, declare
from newton_lsp.rules.reporting import show, tidy, warning
from newton_lsp.stage.derived import Table

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim
    from newton_lsp.stage.scene import Scene

_THICKNESS_NAMES = tuple(dict.fromkeys(name for names in OLD_THICKNESSES.values() for name in names))
_STRETCH, _SHEAR, _BEND, _TWIST = (f"physics:{mode}Stiffness" for mode in ("stretch", "shear", "bend", "twist"))
_MODULI = {
    CABLE: {
        _STRETCH: ("physics:curvesStretchStiffness", math.pi / 4, 2),
        _SHEAR: ("physics:curvesShearStiffness", math.pi / 4, 2),
        _BEND: ("physics:curvesBendStiffness", math.pi / 64, 4),
        _TWIST: ("physics:curvesTwistStiffness", math.pi / 32, 4),
    },
    CLOTH: {_STRETCH: ("physics:surfaceStretchStiffness", 1.0, 1), _BEND: ("physics:surfaceBendStiffness", 1.0, 3)},
}
"""For each old modulus, the stiffness that replaces it: the modulus times a factor and a power of the thickness."""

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


@Table
def _users(scene: Scene) -> dict[Prim, list[Prim]]:
    """The simulation geometry that each material is bound to."""
    users: dict[Prim, list[Prim]] = {}
    for prim in scene.prims(CABLE.api, CLOTH.api):
        if (family := family_of(prim)) and (material := prim.material) and material.has(family.material_api):
            users.setdefault(material, []).append(prim)
    return users


@check(CODE, on=(CABLE.material_api, CLOTH.material_api), partial=True)
def on_the_material(prim: Prim) -> Iterator[Finding]:
    families = [family for family in _MODULI if prim.has(family.material_api)]
    for name in prim.opinions:
        site = prim.name_site(name)
        if any(name in OLD_THICKNESSES[family] for family in families):
            message = f"{name} is deprecated; write the thickness in {THICKNESSES}, on the geometry"
            move = _move_thickness(prim, families[0], site, name) if len(families) == 1 else None
            yield warning(site, message, move, tag=Tag.DEPRECATED)
        elif name in _MODULI[families[0]]:
            new_name = _MODULI[families[0]][name][0]
            if prim.authored(new_name) and len(families) == 1:
                message = f"{name} is deprecated, and {new_name} takes its place here; remove it"
                yield warning(site, message, removal(prim, site, name), tag=Tag.DEPRECATED)
            else:
                message = f"{name} is deprecated; convert it to {new_name}, which has another unit"
                convert = _convert_moduli(prim, families[0], site) if len(families) == 1 else None
                yield warning(site, message, convert, tag=Tag.DEPRECATED)


def _users_of(material: Prim) -> list[Prim]:
    users = (_users.at(material) or []) if material.complete else []
    return users if all(user.complete for user in users) else []


def _move_thickness(material: Prim, family: Family, site: Site, name: str) -> Fix | None:
    users, value = _users_of(material), material.number(name)
    if not users or value is None or not 0 < value < math.inf or len(material.opinions[name]) > 1:
        return None
    changes = [Edit(material, site).remove(name)]
    for user in users:
        if not user.authored(THICKNESSES):
            edit = Edit(user, site)
            changes += [edit.set(THICKNESSES, [tidy(value)]), edit.set(THICKNESS_TYPE, "constant")]
    # Which old names a material has decides where Newton takes its other stiffnesses from.
    others = {*OLD_THICKNESSES[family], *_MODULI[family], *UNAPPLIED_SHEAR} - {name}
    alone = name != "physics:thickness" and others.isdisjoint(material.opinions)
    return fix("Move the thickness to the geometry", *changes, safe=alone)


def _convert_moduli(material: Prim, family: Family, site: Site) -> Fix | None:
    """All of them at once, since one new name changes how Newton reads the old ones that are left."""
    thickness, moduli = _common_thickness(material, family), _MODULI[family]
    old = [name for name in moduli if name in material.opinions]
    if thickness is None or any(len(material.opinions[name]) > 1 for name in old):
        return None
    values = {}
    for name in old:
        modulus, (_, factor, power) = material.number(name), moduli[name]
        if modulus is not None and 0 <= modulus < math.inf:
            values[name] = tidy(modulus * factor * thickness**power)
    if family is CABLE and _has_only_old_names(material, family):
        inherited = {_SHEAR: values.get(_STRETCH), _TWIST: values.get(_BEND)}
        values = {name: value for name, value in inherited.items() if value is not None} | values
    edit = Edit(material, site)
    written = (
        edit.set(moduli[name][0], value) for name, value in values.items() if not material.authored(moduli[name][0])
    )
    return fix(f"Convert the stiffnesses for a thickness of {show(thickness)}", *map(edit.remove, old), *written)


def _common_thickness(material: Prim, family: Family) -> float | None:
    resolved = [thicknesses(user, family) for user in _users_of(material)]
    if not all(resolved):
        return None
    extremes = {tidy(extreme) for _, values in filter(None, resolved) for extreme in (values.min(), values.max())}
    return extremes.pop() if len(extremes) == 1 else None


def _has_only_old_names(material: Prim, family: Family) -> bool:
    current = set(material.scene.catalog.schemas[family.material_api].properties) - set(_MODULI[family])
    return not any(map(material.authored, current - {"physics:density", "physics:thickness"}))


@check(CODE, on=SIM_APIS)
def thickness_on_the_geometry(prim: Prim) -> Iterator[Finding]:
    for name in _THICKNESS_NAMES:
        if name in prim.opinions and (family := simulated(prim)):
            site, value = prim.name_site(name), prim.number(name)
            edit = Edit(prim, site)
            converted = None
            if family in OLD_THICKNESSES and value and 0 < value < math.inf and not prim.authored(THICKNESSES):
                changes = edit.set(THICKNESSES, [tidy(value)]), edit.set(THICKNESS_TYPE, "constant")
                converted = fix(f"Change to {THICKNESSES}", edit.remove(name), *changes)
            way_out = f"write {THICKNESSES}" if family in OLD_THICKNESSES else "a soft body has no thickness"
            yield warning(
                site,
                f"{name} is deprecated, and Newton ignores it on the geometry; {way_out}",
                converted or removal(prim, site, name),
                tag=Tag.DEPRECATED,
            )


@check(CODE, on=SIM_APIS)
def moduli_on_the_geometry(prim: Prim) -> Iterator[Finding]:
    for name in _MODULI[CABLE]:
        if name in prim.opinions and (family := simulated(prim)):
            site = prim.name_site(name)
            yield warning(
                site,
                f"{name} is deprecated, and Newton ignores it on the geometry; "
                f"set the stiffness on the bound material, with {family.material_api}",
                removal(prim, site, name),
                tag=Tag.DEPRECATED,
            )
