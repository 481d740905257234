"""Rules on a cable's normals and rest shape, which set its twist and the pose it springs back to."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.physics.deformable.families import CABLE
from newton_lsp.physics.deformable.rest_shapes import (
    NORMALS,
    PRIMVAR_NORMALS,
    REST_NORMALS,
    REST_POINTS,
    posed_normals,
    sets_no_twist,
)
from newton_lsp.physics.deformable.shapes import Cable, sound_cable
from newton_lsp.physics.space.arrays import numbers, to_world
from newton_lsp.rules.deformable.arrays import and_more, describe_non_finite, first, remove_properties
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.numerics import Array
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import SetValue


@rule("DEFORM.CURVE.004", "cable-rest-shape", on=CABLE.api)
def rest_shape(prim: Prim) -> Iterator[Finding]:
    """A cable's rest shape cannot be used.

    `physics:restShapePoints` needs one finite position for each point, and no two neighbours at the same place.
    Otherwise Newton ignores it, and the cable rests as it is posed.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0)]
        point3f[] physics:restShapePoints = [(0, 0, 0), (2, 0, 0)]
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0)]
        point3f[] physics:restShapePoints = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```
    """
    rest = numbers(prim, REST_POINTS, 3)
    if rest is None or not len(rest) or (cable := sound_cable(prim)) is None:
        return
    if reason := _describe_bad_rest(cable, rest):
        site = prim.value_site(REST_POINTS)
        yield warning(
            site, f"{reason}, or Newton lets the curve rest as it is posed", remove_properties(prim, site, REST_POINTS)
        )


def _describe_bad_rest(cable: Cable, rest: Array) -> str | None:
    if len(rest) != len(cable.points):
        return f"{REST_POINTS} has {count(len(rest), 'position')} for {len(cable.points)} points; it needs one each"
    if reason := describe_non_finite(rest):
        return f"rest {reason}; it must be finite"
    collapsed = cable.collapsed(to_world(cable.prim, rest))
    if collapsed.any():
        start, end = cable.segments[first(collapsed)]
        return f"rest points {start} and {end} coincide{and_more(collapsed, 'such pairs')}; they must be apart"
    return None


@rule("DEFORM.CURVE.005", "cable-normals", on=CABLE.api)
def normals(prim: Prim) -> Iterator[Finding]:
    """A cable's normals cannot set its twist.

    `normals`, `primvars:normals` and `physics:restNormals` need one value for each point, and the first two need the
    interpolation `vertex` or `varying`. Those that set the twist at rest must be finite, and not zero or along their
    segment. Otherwise Newton ignores them and chooses the twist itself.

    Bad:

    ```usda
    def BasisCurves "strap" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        normal3f[] physics:restNormals = [(1, 0, 0), (1, 0, 0), (1, 0, 0)]
    }
    ```

    Good:

    ```usda
    def BasisCurves "strap" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
        normal3f[] physics:restNormals = [(0, 0, 1), (0, 0, 1), (0, 0, 1)]
    }
    ```
    """
    name = PRIMVAR_NORMALS if prim.authored(PRIMVAR_NORMALS) else NORMALS
    posed, resting = posed_normals(prim, name), numbers(prim, REST_NORMALS, 3)
    if posed is None or resting is None or not (len(posed) or len(resting)) or (cable := sound_cable(prim)) is None:
        return
    rest = numbers(prim, REST_POINTS, 3)
    usable_rest = rest if rest is not None and _describe_bad_rest(cable, rest) is None else None
    spans = cable.spans(cable.world_points if usable_rest is None else to_world(prim, usable_rest))
    if len(resting):
        yield from _unusable(cable, REST_NORMALS, resting, spans)
    if not len(posed):
        return
    interpolation = prim.interpolation(name) or ("constant" if name == PRIMVAR_NORMALS else "vertex")
    if interpolation in ("vertex", "varying"):
        # In the pose alone, Newton replaces a bad normal by itself and keeps the others.
        sets_rest_twist = usable_rest is not None and not len(resting)
        yield from _unusable(cable, name, posed, spans if sets_rest_twist else None)
    else:
        site = prim.name_site(name)
        per_point = SetValue(Address(site.address.path, Part.METADATA, "interpolation"), "vertex", "token")
        yield warning(
            site,
            f'{name} has the interpolation {show(interpolation)}; it must be "vertex" or "varying", '
            "or Newton chooses the cable's twist itself",
            fix('Change the interpolation to "vertex"', per_point) if len(posed) == len(cable.points) else None,
        )


def _unusable(cable: Cable, name: str, values: Array, spans: Array | None) -> Iterator[Finding]:
    if len(values) != len(cable.points):
        reason = f"{name} has {count(len(values), 'value')} for {len(cable.points)} points; it needs one each"
    elif spans is not None and (bad := sets_no_twist(cable, values, spans)).any():
        point = cable.segments[first(bad), 0]
        reason = f"{name} is {show(tuple(values[point].tolist()))} at point {point}{and_more(bad, 'such points')}"
        reason += "; it must point away from its segment at rest"
    else:
        return
    site = cable.prim.value_site(name)
    yield warning(
        site, f"{reason}, or Newton ignores it for the cable's twist", remove_properties(cable.prim, site, name)
    )
