"""Thicknesses and masses, which hold a value for each element of a kind that a token beside them names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Fix, Site, Tag
from newton_lsp.physics.deformable.families import CABLE, CLOTH, SIM_APIS, VOLUME, Family, family_of, simulated
from newton_lsp.physics.misspellings import is_misspelt
from newton_lsp.rules.deformable.arrays import and_more, first, numbers, removal
from newton_lsp.rules.deformable.cables import Cable, read_cable
from newton_lsp.rules.deformable.cloth import read_cloth
from newton_lsp.rules.deformable.volumes import read_volume
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import of_applied, rule
from newton_lsp.rules.reporting import join, show, tidy, warning
from newton_lsp.stage.numerics import Array, np

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

THICKNESSES, MASSES = "physics:thicknesses", "physics:masses"
THICKNESS_TYPE = "physics:thicknesses:elementType"
OLD_THICKNESSES = {
    CABLE: ("physics:curvesThickness", "physics:thickness"),
    CLOTH: ("physics:surfaceThickness", "physics:thickness"),
}
"""The deprecated names on the material, in the order in which Newton tries them."""


def element_counts(prim: Prim) -> dict[str, int] | None:
    """How many values each element type takes. None if the geometry is malformed."""
    if cable := read_cable(prim):
        return {"constant": 1, "curve": len(cable.counts), "segment": len(cable.segments), "point": len(cable.points)}
    if cloth := read_cloth(prim):
        return {"constant": 1, "face": len(cloth.counts), "point": len(cloth.points)}
    if volume := read_volume(prim):
        return {"constant": 1, "tetrahedron": len(volume.tets), "point": len(volume.points)}
    return None


def default_thickness(prim: Prim) -> float:
    """1 mm. Newton takes a stage without metersPerUnit to be in metres."""
    meters = prim.scene.metadata("metersPerUnit")
    return 0.001 / float(meters if meters and meters > 0 else 1)


def old_thickness(material: Prim | None, family: Family) -> float | None:
    if material is None or not material.has(family.material_api):
        return None
    values = map(material.number, OLD_THICKNESSES[family])
    return next((value for value in values if value is not None and 0 < value < np.inf), None)


def thicknesses(prim: Prim, family: Family) -> tuple[str, Array] | None:
    """The element type and the values that Newton uses. None where those that are written cannot be used."""
    values, kind = numbers(prim, THICKNESSES), prim.token(THICKNESS_TYPE) or ""
    if values is not None and not len(values):
        return "constant", np.array([old_thickness(prim.material, family) or default_thickness(prim)])
    if values is None or len(values) != (element_counts(prim) or {}).get(kind):
        return None
    return (kind, values) if np.all(np.isfinite(values) & (values > 0)) else None


def point_radii(cable: Cable) -> Array | None:
    """For a cable of one curve."""
    if (resolved := thicknesses(cable.prim, CABLE)) is None:
        return None
    kind, values = resolved
    if kind == "segment":
        ends = cable.segments.ravel()
        values = np.bincount(ends, np.repeat(values, 2)) / np.bincount(ends)
    return np.broadcast_to(values / 2, len(cable.points))


@rule("DEFORM.BODY.010", "deformable-element-values", on=SIM_APIS, claims=of_applied(*SIM_APIS))
def element_values(prim: Prim) -> Iterator[Finding]:
    """`physics:thicknesses` or `physics:masses` does not fit the geometry.

    Each needs an `elementType` token beside it, and one finite, positive value for each element of that type. With
    `constant` that is a single value. Otherwise Newton ignores the whole array, and takes a thickness of 1 mm or
    computes the masses from the density.

    Masses with no element type are deprecated. Newton takes them per point, and allows 0.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        float[] physics:thicknesses = [0.02]
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        float[] physics:thicknesses = [0.02]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```
    """
    for name in (MASSES,) if family_of(prim) is VOLUME else (THICKNESSES, MASSES):
        values, kind = numbers(prim, name), prim.get(f"{name}:elementType") or ""
        if values is None or not isinstance(kind, str) or not (len(values) or kind):
            continue
        if (counts := element_counts(prim)) and (not kind or kind in counts):
            yield from _misfits(prim, name, values, kind, counts)


def _misfits(prim: Prim, name: str, values: Array, kind: str, counts: dict[str, int]) -> Iterator[Finding]:
    token = f"{name}:elementType"
    if not len(values):
        if not is_misspelt(prim, name):
            site = prim.name_site(token)
            message = f"{token} is {show(kind)}, but {name} has no values, so Newton ignores it; write them"
            yield warning(site, message, removal(prim, site, token))
    elif not kind:
        if not is_misspelt(prim, token):
            yield _untyped(prim, name, values, counts)
    elif len(values) != counts[kind]:
        site = prim.value_site(name)
        wanted = "a single one" if kind == "constant" else f"{counts[kind]}, one for each {kind}"
        yield warning(
            site,
            f"{name} has {count(len(values), 'value')}; the element type {show(kind)} takes {wanted}, "
            "or Newton ignores them all",
            *_retypings(prim, site, token, len(values), counts),
        )
    elif name == MASSES:
        yield from _lost_masses(prim, values, kind)


def _untyped(prim: Prim, name: str, values: Array, counts: dict[str, int]) -> Finding:
    site, token = prim.name_site(name), f"{name}:elementType"
    if name == MASSES and len(values) == counts["point"]:
        typed = fix('Set the element type to "point"', Edit(prim, site).set(token, "point"))
        message = f'{name} without {token} is deprecated; set that to "point", which keeps the total mass'
        return warning(site, message, typed if values.all() else None, tag=Tag.DEPRECATED)
    fitting = [show(kind) for kind, size in counts.items() if size == len(values)] or list(map(show, counts))
    message = f"{name} has no {token}, so Newton ignores it; set that to {join(fitting)}"
    return warning(site, message, *_retypings(prim, site, token, len(values), counts))


def _retypings(prim: Prim, site: Site, token: str, size: int, counts: dict[str, int]) -> Iterator[Fix | None]:
    for kind in counts:
        if counts[kind] == size:
            yield fix(f"Set the element type to {show(kind)}", Edit(prim, site).set(token, kind))


def _lost_masses(prim: Prim, masses: Array, kind: str) -> Iterator[Finding]:
    site = prim.value_site(MASSES)
    if masses.min() == 0:
        yield warning(
            site,
            f"{MASSES} is 0 at index {first(masses == 0)}{and_more(masses == 0, 'zeros')}; each must be greater, "
            "or Newton ignores them all (to hold a point still, use a PhysicsAttachment)",
        )
        return
    cloth, volume = read_cloth(prim), read_volume(prim)
    corners = cloth.indices if cloth else volume.tets.ravel() if volume else None
    if kind == "point" and corners is not None and (loose := np.bincount(corners, minlength=len(masses)) == 0).any():
        yield warning(
            site,
            f"point {first(loose)} belongs to no {'face' if cloth else 'tetrahedron'}{and_more(loose, 'such points')}, "
            "so Newton ignores its mass; remove the point",
        )


@rule("DEFORM.CLOTH.006", "cloth-without-thickness", on=CLOTH.api)
def without_thickness(prim: Prim) -> Iterator[Finding]:
    """A cloth has no thickness.

    Its mass, its stiffness and its distance from what it touches all depend on one. Newton warns and assumes 1 mm,
    where earlier versions assumed 2 mm.

    Bad:

    ```usda
    def Mesh "patch" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]
    }
    ```

    Good:

    ```usda
    def Mesh "patch" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]
        int[] faceVertexCounts = [3]
        int[] faceVertexIndices = [0, 1, 2]
        float[] physics:thicknesses = [0.0005]
        uniform token physics:thicknesses:elementType = "constant"
    }
    ```
    """
    values = numbers(prim, THICKNESSES)
    if values is None or len(values) or prim.get(THICKNESS_TYPE) or simulated(prim) is not CLOTH:
        return
    material = prim.material
    if material is None and prim.authored("material:binding:physics"):
        return
    # An old name gives a thickness, or has a finding of its own.
    if any(not each.complete or any(map(each.authored, OLD_THICKNESSES[CLOTH])) for each in (prim, material) if each):
        return
    is_shell = prim.token("newton:massModel") == "shell" and (prim.number("newton:shellThickness") or 0) > 0
    if not is_shell and not is_misspelt(prim, THICKNESSES) and read_cloth(prim):
        site = prim.site(CLOTH.api)
        edit = Edit(prim, site)
        changes = edit.set(THICKNESSES, [tidy(default_thickness(prim))]), edit.set(THICKNESS_TYPE, "constant")
        yield warning(
            site,
            f"this cloth has no {THICKNESSES}, so Newton assumes 1 mm for its mass and stiffness; write its thickness",
            fix("Write a thickness of 1 mm", *changes),
        )
