"""Newton's signed-distance-field colliders."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Related
from newton_lsp.catalog.entries import Kind, Property
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, declare
from newton_lsp.rules.reporting import error, show, tidy, warning
from newton_lsp.stage.types import Prim

API = "NewtonSDFCollisionAPI"
INNER, OUTER = "newton:sdfNarrowBandInner", "newton:sdfNarrowBandOuter"
RESOLUTION, VOXEL_SIZE = "newton:sdfMaxResolution", "newton:sdfTargetVoxelSize"
HYDROELASTIC = "newton:hydroelasticEnabled"


def _is_sdf_attribute(prop: Property, kind: Kind) -> bool:
    return prop.schema == API or (prop.schema == "NewtonCollisionAPI" and API in kind.schemas)


CODE = declare(
    "NEWTON.COL.002",
    "newton-sdf-attributes",
    """An SDF collider's attributes must be valid.

    Given an invalid value, Newton warns and uses its default, or keeps the value and builds a field that misses
    contacts. Attributes that are not authored are fine.

    - `newton:contactMargin`, `newton:contactGap` and `newton:sdfPadding` are finite and at least 0.
    - `newton:sdfMaxResolution` is a positive multiple of 8.
    - `newton:sdfTargetVoxelSize` and `newton:hydroelasticStiffness` are greater than 0.
    - `newton:sdfNarrowBandInner` is less than `newton:sdfNarrowBandOuter`, when both are authored.
    - `newton:sdfTextureFormat` is `uint8`, `uint16` or `float32`.
    - `newton:hydroelasticEnabled` is a `bool`. When true, it wants a resolution or a voxel size beside it. That is only
      a warning, because a program can attach a field to the mesh instead.

    `-inf` is the schema's fallback for the gap, the padding and the voxel size, but must not be written out.

    Bad:

    ```usda
    def Cube "pad" (prepend apiSchemas = ["NewtonSDFCollisionAPI"])
    {
        uniform int newton:sdfMaxResolution = 100
    }
    ```

    Good:

    ```usda
    def Cube "pad" (prepend apiSchemas = ["NewtonSDFCollisionAPI"])
    {
        uniform int newton:sdfMaxResolution = 104
    }
    ```
    """,
    claims=_is_sdf_attribute,
    strict=True,
)


@check(CODE, partial=True)
def band_order(prim: Prim) -> Iterator[Finding]:
    if INNER not in prim.opinions or not (prim.authored(INNER) and prim.authored(OUTER)):
        return
    inner, outer = prim.number(INNER), prim.number(OUTER)
    first, second = prim.opinion(INNER), prim.opinion(OUTER)
    if inner is None or outer is None or first is None or second is None or not inner >= outer:
        return
    # Across layers, the stronger opinion is the one that broke an order which held beneath it.
    blamed, other = sorted((first, second), key=lambda opinion: prim.specs.index(opinion.owner))
    edit = Edit(prim, blamed.site())
    swap = fix("Swap the bands", edit.set(INNER, tidy(outer)), edit.set(OUTER, tidy(inner)))
    negate = fix(f"Make the inner band negative: {show(-inner)}", edit.set(INNER, tidy(-inner)))
    yield error(
        blamed.site(),
        f"{INNER} is {show(inner)} and {OUTER} is {show(outer)}; the inner must be less, or the band is empty",
        negate if inner > 0 and outer > -inner else None,
        swap if inner > outer else None,
        fix(f"Remove {blamed.name} to get the default", edit.remove(blamed.name)),
        related=[Related(other.site(), f"{other.name} is set here")],
    )


@check(CODE, on="Gprim")
def hydroelastic_source(prim: Prim) -> Iterator[Finding]:
    if HYDROELASTIC not in prim.opinions or not prim.flag(HYDROELASTIC):
        return
    if not prim.authored(RESOLUTION) and not prim.authored(VOXEL_SIZE):
        site = prim.value_site(HYDROELASTIC)
        edit = Edit(prim, site)
        resolution = prim.scene.catalog.schemas[API].properties[RESOLUTION].default
        assert resolution is not None
        yield warning(
            site,
            f"hydroelastic contact needs an SDF source; author {RESOLUTION} or {VOXEL_SIZE}",
            fix(f"Add {RESOLUTION} = {resolution}", edit.set(RESOLUTION, resolution), safe=prim.has(API)),
            fix("Switch hydroelastic contact off", edit.set(HYDROELASTIC, False)),
        )
