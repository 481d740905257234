"""SDF settings that SimReady's requirements allow, and on which Newton fails all the same."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.mechanisms.mechanism import COLLIDER
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import check, rule
from newton_lsp.rules.reporting import error, show, tidy
from newton_lsp.stage.types import Prim

CODE = "NEWTON.COL.110"
_INNER, _OUTER = "newton:sdfNarrowBandInner", "newton:sdfNarrowBandOuter"
_RESOLUTION, _PADDING = "newton:sdfMaxResolution", "newton:sdfPadding"
_TOO_FINE = 65536
_ROUNDING = 1e-6


@rule(CODE, "newton-sdf-refused", on=COLLIDER, engine=Engine.NEWTON)
def refused_values(prim: Prim) -> Iterator[Finding]:
    """Newton cannot build a collider with these SDF settings.

    On a shape other than a mesh, the narrow band must reach from below 0 to above 0, and the resolution must be less
    than 65536. A hydroelastic collider needs a padding of at least its margin and gap together.

    Bad:

    ```usda
    def Cube "pad" (prepend apiSchemas = ["NewtonSDFCollisionAPI"])
    {
        uniform float newton:sdfNarrowBandInner = 0.01
    }
    ```

    Good:

    ```usda
    def Cube "pad" (prepend apiSchemas = ["NewtonSDFCollisionAPI"])
    {
        uniform float newton:sdfNarrowBandInner = -0.01
    }
    ```
    """
    if prim.type == "Mesh" or prim.opinions.keys().isdisjoint((_INNER, _OUTER, _RESOLUTION)):
        return
    inner, outer, resolution = (
        prim.number(name) if prim.authored(name) else None for name in (_INNER, _OUTER, _RESOLUTION)
    )
    if resolution is not None and resolution >= _TOO_FINE:
        message = f"{_RESOLUTION} is {show(resolution)}; it must be less than {_TOO_FINE}, or Newton's import fails"
        yield error(prim.value_site(_RESOLUTION), message)
    if inner is not None and outer is not None and inner >= outer:
        return  # NEWTON.COL.002 reports a band that is out of order.
    if inner is not None and inner >= 0:
        yield _wrong_side(prim, _INNER, inner, "below")
    elif outer is not None and outer <= 0:
        yield _wrong_side(prim, _OUTER, outer, "above")


def _wrong_side(prim: Prim, name: str, value: float, side: str) -> Finding:
    site = prim.value_site(name)
    return error(
        site,
        f"{name} is {show(value)}; it must be {side} 0, or Newton's import fails",
        fix(f"Change to {show(-value)}", Edit(prim, site).set(name, tidy(-value))) if value else None,
    )


@check(CODE, on=COLLIDER, engine=Engine.NEWTON)
def hydroelastic_padding(prim: Prim) -> Iterator[Finding]:
    padding = prim.number(_PADDING) if _PADDING in prim.opinions else None
    if padding is None or padding < 0 or not prim.flag("newton:hydroelasticEnabled"):
        return
    reach = sum(max(prim.number(name) or 0.0, 0.0) for name in ("newton:contactMargin", "newton:contactGap"))
    if padding < reach * (1 - _ROUNDING):
        site = prim.value_site(_PADDING)
        yield error(
            site,
            f"{_PADDING} is {show(padding)}; a hydroelastic collider needs at least its margin and gap, {show(reach)}, "
            "or Newton cannot finalize the model",
            fix(f"Remove {_PADDING} to get the default", Edit(prim, site).remove(_PADDING)),
        )
