"""Rules on the materials of deformables: values that Newton changes, and values that it does not read."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.deformable.families import (
    CABLE,
    CLOTH,
    MATERIAL_APIS,
    SIM_APIS,
    VOLUME,
    is_bare_volume,
    simulated,
)
from newton_lsp.physics.deformable.materials import PHYSICS_BINDING, UNAPPLIED_SHEAR
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.deformable.arrays import remove_properties
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, declare, of_applied, rule
from newton_lsp.rules.reporting import error, info, join, show, warning
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.changes import SetValue

DAMPING_API = "NewtonCurvesDeformableMaterialAPI"
_POISSON = "physics:poissonsRatio"
_NEARLY_INCOMPRESSIBLE = 0.499
_VENDOR_NAMES = {f"omniphysics:{name}": f"physics:{name}" for name in ("youngsModulus", "poissonsRatio", "density")}


@rule(
    "DEFORM.MAT.001",
    "deformable-material-values",
    on=MATERIAL_APIS,
    partial=True,
    claims=of_applied(*MATERIAL_APIS, DAMPING_API),
)
def poissons_ratio(prim: Prim) -> Iterator[Finding]:
    """A deformable's material has a value that Newton ignores or changes.

    Density, Young's modulus, stiffness and damping are finite and at least 0. Newton ignores any other value.

    Poisson's ratio is above -1 and below 0.5. At 0.5 a material cannot be compressed at all, which Newton cannot
    simulate: from there up to 1 it takes 0.499, and it ignores a value further out.

    Bad:

    ```usda
    def Material "rubber" (prepend apiSchemas = ["PhysicsVolumeDeformableMaterialAPI"])
    {
        float physics:poissonsRatio = 0.7
    }
    ```

    Good:

    ```usda
    def Material "rubber" (prepend apiSchemas = ["PhysicsVolumeDeformableMaterialAPI"])
    {
        float physics:poissonsRatio = 0.47
    }
    ```
    """
    for opinion in prim.opinions.get(_POISSON, ()):
        ratio, site = opinion.value, opinion.site()
        if type(ratio) not in (int, float) or -1 < ratio < 0.5:
            continue
        reason = f"{_POISSON} is {show(ratio)}; it must be above -1 and below 0.5"
        if 0.5 <= ratio < 1:
            clamp = SetValue(site.address, _NEARLY_INCOMPRESSIBLE, opinion.type)
            change = fix(f"Change to {_NEARLY_INCOMPRESSIBLE}", clamp, safe=ratio == 0.5, restores=opinion.name)
            yield warning(site, f"{reason}, or Newton uses {_NEARLY_INCOMPRESSIBLE}", change)
        else:
            yield error(site, f"{reason}, or Newton ignores it and uses 0.3", remove_properties(prim, site, _POISSON))


UNREAD = declare(
    "DEFORM.MAT.002",
    "deformable-material-not-read",
    """Newton does not read a deformable's material.

    It takes the elastic properties only from a material with the API of the geometry's own family, and only under
    `physics:` names. Otherwise the deformable gets Newton's default stiffness.

    | Geometry | Material API |
    |---|---|
    | Cable | `PhysicsCurvesDeformableMaterialAPI` |
    | Cloth | `PhysicsSurfaceDeformableMaterialAPI` |
    | Soft body | `PhysicsVolumeDeformableMaterialAPI` |

    Bad:

    ```usda
    def Material "nylon" (prepend apiSchemas = ["PhysicsVolumeDeformableMaterialAPI"])
    {
        float physics:youngsModulus = 2e9
    }

    def BasisCurves "rope" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "MaterialBindingAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        rel material:binding:physics = </nylon>
    }
    ```

    Good:

    ```usda
    def Material "nylon" (prepend apiSchemas = ["PhysicsCurvesDeformableMaterialAPI"])
    {
        float physics:youngsModulus = 2e9
    }

    def BasisCurves "rope" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "MaterialBindingAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        rel material:binding:physics = </nylon>
    }
    ```
    """,
)


@check(UNREAD, on=(*SIM_APIS, VOLUME.type))
def unread_material(prim: Prim) -> Iterator[Finding]:
    family = simulated(prim) or (VOLUME if is_bare_volume(prim) else None)
    material = prim.material if family else None
    if family is None or material is None or not material.complete or family.material_api in material.kind.applied:
        return
    wanted = prim.scene.catalog.schemas[family.material_api].properties
    undeclared = [wanted[name] for name in material.opinions if name in wanted and name not in material.kind.properties]
    # A current name without its API is reported on that name.
    if not all(prop.deprecation for prop in undeclared):
        return
    if undeclared or material.has(*MATERIAL_APIS, DAMPING_API):
        site = prim.value_site(PHYSICS_BINDING)
        yield warning(
            site,
            f"{material.name} does not have {family.material_api}, "
            f"so Newton gives this {family.noun} its default stiffness; apply that API",
            fix(f"Apply {family.material_api}", Edit(material, site).apply(family.material_api)),
            related=[Related(material.site(), "the material")],
        )
    elif family is VOLUME and not target_of(prim.scene).engine_that("reads omniphysics materials"):
        yield from _vendor_names(material)


def _vendor_names(material: Prim) -> Iterator[Finding]:
    if names := [name for name in _VENDOR_NAMES if name in material.kind.properties and material.authored(name)]:
        site = material.name_site(names[0])
        edit = Edit(material, site)
        free = [name for name in names if _VENDOR_NAMES[name] not in material.opinions]
        renames = (edit.rename(name, _VENDOR_NAMES[name]) for name in free)
        yield warning(
            site,
            f"Newton ignores {join(names, 'and')} unless it is given PhysX's resolver; "
            f"use physics: names, with {VOLUME.material_api}",
            fix("Use the physics: names", edit.apply(VOLUME.material_api), *renames),
        )


IGNORED = declare(
    "DEFORM.MAT.003",
    "deformable-material-ignored",
    """A material property has no effect on a deformable.

    - A `GeomSubset` binds a physics material. Newton uses one material for the whole geometry.
    - Cloth has a shear stiffness. Newton's cloth resists shear with its stretch stiffness.

    Newton also draws a cloth with the material of the whole mesh, whatever its subsets bind. That gets only a note.

    Bad:

    ```usda
    def Material "cotton" (prepend apiSchemas = ["PhysicsSurfaceDeformableMaterialAPI"])
    {
        float physics:surfaceStretchStiffness = 200
        float physics:surfaceShearStiffness = 20
    }
    ```

    Good:

    ```usda
    def Material "cotton" (prepend apiSchemas = ["PhysicsSurfaceDeformableMaterialAPI"])
    {
        float physics:surfaceStretchStiffness = 200
    }
    ```
    """,
)


@check(IGNORED, on=CLOTH.material_api)
def cloth_shear(prim: Prim) -> Iterator[Finding]:
    for name in UNAPPLIED_SHEAR:
        # The deprecated name is a cable's too, and is reported as deprecated there.
        shared = name in prim.scene.catalog.schemas[CABLE.material_api].properties and prim.has(CABLE.material_api)
        if (value := prim.number(name)) is not None and 0 <= value < float("inf") and not shared:
            site = prim.name_site(name)
            yield warning(
                site,
                f"Newton does not apply {name} = {show(value)}: its cloth resists shear with the stretch stiffness",
                remove_properties(prim, site, name),
            )


@check(IGNORED, on="GeomSubset")
def subset_material(prim: Prim) -> Iterator[Finding]:
    if prim.parent is None or (family := simulated(prim.parent)) is None:
        return
    for name in (PHYSICS_BINDING, "material:binding"):
        material = next(filter(None, map(prim.scene.prim, prim.targets(name))), None)
        if material is None:
            continue
        site = prim.name_site(name)
        if name == PHYSICS_BINDING or material.has("PhysicsMaterialAPI", *MATERIAL_APIS):
            yield warning(
                site,
                f"Newton ignores the physics of {material.name} on a subset, and uses one material for the whole "
                f"{family.noun}; bind it to {prim.parent.name}",
                remove_properties(prim, site, name) if name == PHYSICS_BINDING else None,
            )
            return
        if family is CLOTH and prim.token("familyName") == "materialBind":
            yield info(site, f"Newton draws all of {prim.parent.name} with one material, and not with {material.name}")
