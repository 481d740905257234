"""The thickness and the material values that Newton uses for a deformable."""

import math

from newton_lsp.physics.deformable.families import CABLE, CLOTH, Family, family_of
from newton_lsp.physics.deformable.shapes import Cable, element_counts
from newton_lsp.physics.space.arrays import numbers
from newton_lsp.stage.derived import per_scene
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim, Scene

THICKNESSES, MASSES = "physics:thicknesses", "physics:masses"
THICKNESS_TYPE = "physics:thicknesses:elementType"
OLD_THICKNESSES = {
    CABLE: ("physics:curvesThickness", "physics:thickness"),
    CLOTH: ("physics:surfaceThickness", "physics:thickness"),
}
"""The deprecated names of the thickness on a material, in the order in which Newton tries them."""
PHYSICS_BINDING = "material:binding:physics"
UNAPPLIED_SHEAR = ("physics:surfaceShearStiffness", "physics:shearStiffness")
_STRETCH, _SHEAR, _BEND, _TWIST = (f"physics:{mode}Stiffness" for mode in ("stretch", "shear", "bend", "twist"))
OLD_MODULI = {
    CABLE: {
        _STRETCH: ("physics:curvesStretchStiffness", math.pi / 4, 2),
        _SHEAR: ("physics:curvesShearStiffness", math.pi / 4, 2),
        _BEND: ("physics:curvesBendStiffness", math.pi / 64, 4),
        _TWIST: ("physics:curvesTwistStiffness", math.pi / 32, 4),
    },
    CLOTH: {_STRETCH: ("physics:surfaceStretchStiffness", 1.0, 1), _BEND: ("physics:surfaceBendStiffness", 1.0, 3)},
}
"""For each old modulus, the stiffness that replaces it: the modulus times a factor and a power of the thickness."""


def default_thickness(prim: Prim) -> float:
    """Return 1 mm in stage units. Newton takes a stage without metersPerUnit to be in metres."""
    meters = prim.scene.metadata("metersPerUnit")
    return 0.001 / float(meters if meters and meters > 0 else 1)


def _old_thickness(material: Prim | None, family: Family) -> float | None:
    if material is None or not material.has(family.material_api):
        return None
    values = map(material.number, OLD_THICKNESSES[family])
    return next((value for value in values if value is not None and 0 < value < np.inf), None)


def thicknesses(prim: Prim, family: Family) -> tuple[str, Array] | None:
    """Return the element type and the thicknesses that Newton uses, or None if the authored ones are unusable."""
    values, kind = numbers(prim, THICKNESSES), prim.token(THICKNESS_TYPE) or ""
    if values is not None and not len(values):
        return "constant", np.array([_old_thickness(prim.material, family) or default_thickness(prim)])
    if values is None or len(values) != (element_counts(prim) or {}).get(kind):
        return None
    return (kind, values) if np.all(np.isfinite(values) & (values > 0)) else None


def point_radii(cable: Cable) -> Array | None:
    """Return the radius at each point of a cable that has one curve."""
    if (resolved := thicknesses(cable.prim, CABLE)) is None:
        return None
    kind, values = resolved
    if kind == "segment":
        ends = cable.segments.ravel()
        values = np.bincount(ends, np.repeat(values, 2)) / np.bincount(ends)
    return np.broadcast_to(values / 2, len(cable.points))


@per_scene
def _users(scene: Scene) -> dict[Prim, list[Prim]]:
    """Map each material to the simulation geometry that is bound to it."""
    users: dict[Prim, list[Prim]] = {}
    for prim in scene.prims(CABLE.api, CLOTH.api):
        if (family := family_of(prim)) and (material := prim.material) and material.has(family.material_api):
            users.setdefault(material, []).append(prim)
    return users


def material_users(material: Prim) -> list[Prim]:
    """Return the cables and cloths that are bound to the material, or none if any of them is not fully known."""
    users = _users(material.scene).get(material, []) if material.complete else []
    return users if all(user.complete for user in users) else []


def converted_moduli(material: Prim, family: Family, thickness: float) -> dict[str, float]:
    """Return the stiffnesses that Newton derives from the material's old moduli, under their current names."""
    moduli, values = OLD_MODULI[family], {}
    for name, (_, factor, power) in moduli.items():
        if (modulus := material.number(name)) is not None and 0 <= modulus < math.inf and name in material.opinions:
            values[name] = modulus * factor * thickness**power
    if family is CABLE and _has_only_old_names(material, family):
        inherited = {_SHEAR: values.get(_STRETCH), _TWIST: values.get(_BEND)}
        values = {name: value for name, value in inherited.items() if value is not None} | values
    return {moduli[name][0]: value for name, value in values.items()}


def _has_only_old_names(material: Prim, family: Family) -> bool:
    current = set(material.scene.catalog.schemas[family.material_api].properties) - set(OLD_MODULI[family])
    return not any(map(material.authored, current - {"physics:density", "physics:thickness"}))


def has_known_material(cable: Prim) -> bool:
    material = cable.material
    return material.complete if material else not cable.authored(PHYSICS_BINDING)


def cable_response(material: Prim | None) -> tuple[bool, dict[str, float | None]] | None:
    """Return what a material says of a cable's stiffness, damping and contacts."""
    if material is None:
        return None
    declared = material.kind.properties
    names = (name for name in material.opinions if name in declared and name.startswith(("physics:", "newton:")))
    values = {name: material.number(name) for name in names if not name.endswith(("density", "hickness"))}
    changed = {name: value for name, value in values.items() if value != declared[name].default}
    return material.has(CABLE.material_api), changed
