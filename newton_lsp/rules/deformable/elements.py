"""Rules on thicknesses and masses, which hold one value for each element of the type that a token names."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Fix, Site, Tag
from newton_lsp.physics.deformable.families import CLOTH, SIM_APIS, VOLUME, family_of, simulated
from newton_lsp.physics.deformable.materials import (
    MASSES,
    OLD_THICKNESSES,
    PHYSICS_BINDING,
    THICKNESS_TYPE,
    THICKNESSES,
    default_thickness,
)
from newton_lsp.physics.deformable.shapes import Cable, Cloth, element_counts, elements, read_deformable
from newton_lsp.physics.space.arrays import numbers
from newton_lsp.rules.deformable.arrays import and_more, first, remove_properties
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import of_applied, rule
from newton_lsp.rules.reporting import join, show, tidy, warning
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import Change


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
    names = [MASSES] if family_of(prim) is VOLUME else [THICKNESSES, MASSES]
    for name in names:
        values, kind = numbers(prim, name), prim.get(f"{name}:elementType") or ""
        if values is None or not isinstance(kind, str) or not (len(values) or kind):
            continue
        if (counts := element_counts(prim)) and (not kind or kind in counts):
            yield from _unusable_values(prim, name, values, kind, counts)


def _unusable_values(prim: Prim, name: str, values: Array, kind: str, counts: dict[str, int]) -> Iterator[Finding]:
    token = f"{name}:elementType"
    if not len(values):
        site = prim.name_site(token)
        message = f"{token} is {show(kind)}, but {name} has no values, so Newton ignores it; write them"
        yield warning(site, message, remove_properties(prim, site, token))
    elif not kind:
        yield _untyped(prim, name, values, counts)
    elif len(values) != counts[kind]:
        site = prim.value_site(name)
        wanted = "a single one" if kind == "constant" else f"{counts[kind]}, one for each {kind}"
        yield warning(
            site,
            f"{name} has {count(len(values), 'value')}; the element type {show(kind)} takes {wanted}, "
            "or Newton ignores them all",
            *_element_type_fixes(prim, site, token, len(values), counts),
        )
    elif name == MASSES:
        yield from _ignored_masses(prim, values, kind)


def _untyped(prim: Prim, name: str, values: Array, counts: dict[str, int]) -> Finding:
    site, token = prim.name_site(name), f"{name}:elementType"
    if name == MASSES and len(values) == counts["point"]:
        typed = fix('Set the element type to "point"', Edit(prim, site).set(token, "point"))
        message = f'{name} without {token} is deprecated; set that to "point", which keeps the total mass'
        return warning(site, message, typed if values.all() else None, tag=Tag.DEPRECATED)
    fitting = [show(kind) for kind, size in counts.items() if size == len(values)] or list(map(show, counts))
    message = f"{name} has no {token}, so Newton ignores it; set that to {join(fitting)}"
    return warning(site, message, *_element_type_fixes(prim, site, token, len(values), counts))


def _element_type_fixes(prim: Prim, site: Site, token: str, size: int, counts: dict[str, int]) -> Iterator[Fix | None]:
    for kind in counts:
        if counts[kind] == size:
            yield fix(f"Set the element type to {show(kind)}", Edit(prim, site).set(token, kind))


def _ignored_masses(prim: Prim, masses: Array, kind: str) -> Iterator[Finding]:
    site = prim.value_site(MASSES)
    if masses.min() == 0:
        yield warning(
            site,
            f"{MASSES} is 0 at index {first(masses == 0)}{and_more(masses == 0, 'zeros')}; each must be greater, "
            "or Newton ignores them all (to hold a point still, use a PhysicsAttachment)",
        )
    elif kind == "point" and (deformable := read_deformable(prim)) and not isinstance(deformable, Cable):
        loose = np.bincount(elements(deformable).ravel(), minlength=len(masses)) == 0
        if loose.any():
            noun = "face" if isinstance(deformable, Cloth) else "tetrahedron"
            reason = f"point {first(loose)} belongs to no {noun}{and_more(loose, 'such points')}"
            yield warning(site, f"{reason}, so Newton ignores its mass; remove the point")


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
    if material is None and prim.authored(PHYSICS_BINDING):
        return
    # An old name gives a thickness, or has a finding of its own.
    if any(not each.complete or any(map(each.authored, OLD_THICKNESSES[CLOTH])) for each in (prim, material) if each):
        return
    is_shell = prim.token("newton:massModel") == "shell" and (prim.number("newton:shellThickness") or 0) > 0
    if not is_shell and read_deformable(prim):
        site = prim.site(CLOTH.api)
        yield warning(
            site,
            f"this cloth has no {THICKNESSES}, so Newton assumes 1 mm for its mass and stiffness; write its thickness",
            fix("Write a thickness of 1 mm", *set_thickness(Edit(prim, site), default_thickness(prim))),
        )


def set_thickness(edit: Edit, thickness: float) -> list[Change | None]:
    return [edit.set(THICKNESSES, [tidy(thickness)]), edit.set(THICKNESS_TYPE, "constant")]
