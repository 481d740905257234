"""A cable's normals and rest shape, which set its twist and the pose it springs back to."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding
from newton_lsp.physics.deformable.families import CABLE
from newton_lsp.rules.deformable.arrays import (
    REST_POINTS,
    and_more,
    first,
    integers,
    lengths,
    non_finite,
    numbers,
    placed,
    removal,
    stray_index,
    turned,
)
from newton_lsp.rules.deformable.cables import SHORTEST, Cable, sound_cable
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.numerics import Array, np
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.changes import SetValue

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

_NORMALS, _PRIMVAR, _REST_NORMALS = "normals", "primvars:normals", "physics:restNormals"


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
    if rest is not None and len(rest) and (cable := sound_cable(prim)) and (fault := _rest_fault(cable, rest)):
        site = prim.value_site(REST_POINTS)
        yield warning(site, f"{fault}, or Newton lets the curve rest as it is posed", removal(prim, site, REST_POINTS))


def _rest_fault(cable: Cable, rest: Array) -> str | None:
    if len(rest) != len(cable.points):
        return f"{REST_POINTS} has {count(len(rest), 'position')} for {len(cable.points)} points; it needs one each"
    if fault := non_finite(rest):
        return f"rest {fault}; it must be finite"
    collapsed = cable.collapsed(placed(cable.prim, rest))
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
    name = _PRIMVAR if prim.authored(_PRIMVAR) else _NORMALS
    posed, resting = _flattened(prim, name), numbers(prim, _REST_NORMALS, 3)
    if posed is None or resting is None or not (len(posed) or len(resting)) or (cable := sound_cable(prim)) is None:
        return
    rest = numbers(prim, REST_POINTS, 3)
    usable_rest = rest if rest is not None and _rest_fault(cable, rest) is None else None
    spans = cable.spans(cable.world_points if usable_rest is None else placed(prim, usable_rest))
    if len(resting):
        yield from _unusable(cable, _REST_NORMALS, resting, spans)
    if not len(posed):
        return
    interpolation = prim.interpolation(name) or ("constant" if name == _PRIMVAR else "vertex")
    if interpolation in ("vertex", "varying"):
        # In the pose alone, Newton mends a bad normal by itself and keeps the others.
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


def _flattened(prim: Prim, name: str) -> Array | None:
    values, indices = numbers(prim, name, 3), integers(prim, f"{name}:indices")
    if values is None or indices is None or name != _PRIMVAR or not len(indices):
        return values
    return values[indices] if stray_index(indices, len(values)) is None else None


def _unusable(cable: Cable, name: str, values: Array, spans: Array | None) -> Iterator[Finding]:
    if len(values) != len(cable.points):
        fault = f"{name} has {count(len(values), 'value')} for {len(cable.points)} points; it needs one each"
    elif spans is not None and (bad := _sets_no_twist(cable, values, spans)).any():
        point = cable.segments[first(bad), 0]
        fault = f"{name} is {show(tuple(values[point].tolist()))} at point {point}{and_more(bad, 'such points')}"
        fault += "; it must point away from its segment at rest"
    else:
        return
    site = cable.prim.value_site(name)
    yield warning(site, f"{fault}, or Newton ignores it for the cable's twist", removal(cable.prim, site, name))


def _sets_no_twist(cable: Cable, values: Array, spans: Array) -> Array:
    across = lengths(np.cross(turned(cable.prim, values[cable.segments[:, 0]]), spans)) / lengths(spans)
    return np.asarray(~np.isfinite(across) | (across <= SHORTEST))
