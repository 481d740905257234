"""Rules on the curves that Newton makes cables of."""

from collections.abc import Iterator

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Fix, Related, Site
from newton_lsp.physics.deformable.families import CABLE, simulated
from newton_lsp.physics.deformable.shapes import CURVE_COUNTS, Cable, read_cable
from newton_lsp.physics.space.arrays import POINTS, integers, is_flattened, numbers
from newton_lsp.rules.deformable.arrays import and_more, describe_non_finite, first, missing_array, rewrite
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import error
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim


@rule("DEFORM.CURVE.001", "cable-not-linear", on=CABLE.api)
def not_linear(prim: Prim) -> Iterator[Finding]:
    """A cable's curves are cubic.

    Newton makes a rigid body of each straight segment, and skips curves that are not linear. OpenUSD's default is
    cubic, so `type` must be written.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        int[] curveVertexCounts = [4]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [4]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]
    }
    ```
    """
    if simulated(prim) is CABLE and prim.token("type") == "cubic":
        written = prim.authored("type")
        site = prim.value_site("type") if written else prim.site(CABLE.api)
        reason = 'type is "cubic"' if written else "these curves are cubic, which is OpenUSD's default"
        yield error(
            site,
            f'{reason}, and Newton skips a cable that is not linear; set type to "linear"',
            fix("Make the curves linear", Edit(prim, site).set("type", "linear")),
        )


@rule("DEFORM.CURVE.002", "cable-vertex-counts", on=CABLE.api)
def vertex_counts(prim: Prim) -> Iterator[Finding]:
    """A cable's `curveVertexCounts` does not divide its points into curves.

    Both arrays need a default value, no count may be negative, and the counts must add up to the number of points.
    Otherwise Newton skips the prim.

    Bad:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [4]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```

    Good:

    ```usda
    def BasisCurves "hose" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }
    ```
    """
    points, counts = numbers(prim, POINTS, 3), integers(prim, CURVE_COUNTS)
    if simulated(prim) is not CABLE or points is None or counts is None:
        return
    if not len(points):
        yield from missing_array(prim, POINTS, CABLE.noun)
        return
    site = prim.value_site(CURVE_COUNTS)
    one_curve = fix(f"Make one curve of all {len(points)} points", Edit(prim, site).set(CURVE_COUNTS, [len(points)]))
    if not len(counts):
        yield from missing_array(prim, CURVE_COUNTS, CABLE.noun, one_curve)
    elif counts.min() < 0:
        yield error(site, f"{CURVE_COUNTS} holds {counts.min()}; no count may be negative, or Newton skips this cable")
    elif counts.sum() != len(points):
        yield error(
            site,
            f"{CURVE_COUNTS} adds up to {counts.sum()}, but the cable has {count(len(points), 'point')}; "
            "they must agree, or Newton skips it",
            one_curve if len(counts) == 1 else None,
            related=[Related(prim.name_site(POINTS), "the points")],
        )


@rule("DEFORM.CURVE.003", "cable-degenerate-curve", on=CABLE.api)
def degenerate_curve(prim: Prim) -> Iterator[Finding]:
    """A curve of a cable is too short, or has a segment with no length.

    An open curve needs three points and a periodic one two. Each point must be finite and apart from the next, so a
    periodic curve must not repeat its first point at the end. Newton skips such a curve and keeps the prim's others.

    Bad:

    ```usda
    def BasisCurves "ring" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        uniform token wrap = "periodic"
        int[] curveVertexCounts = [4]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 0, 0)]
    }
    ```

    Good:

    ```usda
    def BasisCurves "ring" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        uniform token wrap = "periodic"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0)]
    }
    ```
    """
    if (cable := read_cable(prim)) is None:
        return
    short = cable.counts < cable.fewest_points
    if short.any():
        yield _too_short(cable, short)
    skipped = "this cable" if len(cable.counts) == 1 else "that curve"
    if reason := describe_non_finite(cable.points):
        yield error(prim.value_site(POINTS), f"{reason}; it must be finite, or Newton skips {skipped}")
        return
    collapsed = cable.collapsed(cable.world_points) & ~short[cable.curve_of_point[cable.segments[:, 0]]]
    if collapsed.any():
        site = prim.value_site(POINTS)
        start, end = cable.segments[first(collapsed)]
        way_out = "its transform flattens it" if is_flattened(prim) else "remove one of them"
        yield error(
            site,
            f"points {start} and {end} are at the same place{and_more(collapsed, 'such pairs')}, "
            f"so Newton skips {skipped}; {way_out}",
            _without_repeats(cable, site, collapsed),
        )


def _too_short(cable: Cable, short: Array) -> Finding:
    site = cable.prim.value_site(CURVE_COUNTS)
    subject = "this curve" if len(short) == 1 else f"curve {first(short)}"
    split = None
    if cable.counts.tolist() == [2] and not _has_data_per_element(cable):
        edit = Edit(cable.prim, site)
        points = np.insert(cable.points, 1, cable.points.mean(axis=0), axis=0)
        split = fix("Add a point in the middle", edit.set(CURVE_COUNTS, [3]), rewrite(edit, POINTS, points))
    return error(
        site,
        f"{subject} has {count(cable.counts[first(short)], 'point')}{and_more(short, 'short curves')}; "
        f"it needs at least {cable.fewest_points} to make two segments, or Newton skips it",
        split,
    )


def _without_repeats(cable: Cable, site: Site, collapsed: Array) -> Fix | None:
    repeats = cable.segments[collapsed, 0]
    counts = cable.counts - np.bincount(cable.curve_of_point[repeats], minlength=len(cable.counts))
    if counts.min() < cable.fewest_points or _has_data_per_element(cable):
        return None
    edit = Edit(cable.prim, site)
    points = np.delete(cable.points, repeats, axis=0)
    return fix("Remove the repeated points", rewrite(edit, POINTS, points), rewrite(edit, CURVE_COUNTS, counts))


def _has_data_per_element(cable: Cable) -> bool:
    """Return whether some other array may have an entry for each point or segment, and would no longer match."""
    sizes = {len(cable.points), len(cable.segments)} - {1}
    values = (cable.prim.get(name) for name in cable.prim.opinions if name not in (POINTS, CURVE_COUNTS, "extent"))
    return any(isinstance(value, np.ndarray) and len(value) in sizes for value in values)
