"""Welds, which merge the points of two cables, and the graphs that welded cables form."""

import math
from dataclasses import dataclass, field

from newton_lsp.physics.deformable.attachments import (
    ATTACHMENT,
    INDICES,
    STIFFNESS,
    TYPES,
    is_enabled,
    is_weld,
    sources,
)
from newton_lsp.physics.deformable.materials import point_radii
from newton_lsp.physics.deformable.shapes import Cable, sound_cable
from newton_lsp.physics.space.arrays import integers, lengths, stray_indices
from newton_lsp.stage.cache import Assembly
from newton_lsp.stage.derived import Table
from newton_lsp.stage.numerics import Array, np
from newton_lsp.stage.types import Prim


@dataclass(frozen=True, eq=False)
class Weld:
    """An enabled attachment between cables whose curves Newton imports."""

    prim: Prim
    cables: tuple[Cable, Cable]
    indices: tuple[Array, Array]

    @property
    def holds(self) -> bool:
        """Whether Newton merges the points, provided that this closes no loop."""
        damping, (ours, theirs) = self.prim.number("physics:damping"), self.indices
        sides = zip(self.cables, self.indices, strict=True)
        return (
            all(self.prim.token(name) == "point" for name in TYPES)
            and self.prim.number(STIFFNESS) == math.inf
            and (damping is not None and 0 <= damping < math.inf)
            and self.cables[0].prim is not self.cables[1].prim
            and all(len(cable.counts) == 1 for cable in self.cables)
            and len(ours) == len(theirs) > 0
            and not any(stray_indices(indices, len(cable.points)).any() for cable, indices in sides)
            and not (self.gaps(ours, theirs) > self.allowed_gaps(ours, theirs)).any()
        )

    def gaps(self, ours: Array, theirs: Array) -> Array:
        """Return the distances between these points of the first cable and of the second."""
        return lengths(self.cables[0].world_points[ours] - self.cables[1].world_points[theirs])

    def allowed_gaps(self, ours: Array, theirs: Array) -> Array:
        """Return a tenth of the smaller radius for each pair of points, or infinity if a radius is not known."""
        our_radii, their_radii = map(point_radii, self.cables)
        if our_radii is None or their_radii is None:
            return np.full(len(ours), math.inf)
        return np.asarray(0.1 * np.minimum(our_radii[ours], their_radii[theirs]))


def read_weld(prim: Prim) -> Weld | None:
    if not is_enabled(prim) or not is_weld(prim):
        return None
    one, other = (sound_cable(source.prim) if source.prim else None for source in sources(prim))
    ours, theirs = (integers(prim, name) for name in INDICES)
    if one is None or other is None or ours is None or theirs is None:
        return None
    return Weld(prim, (one, other), (ours, theirs))


@dataclass(slots=True)
class WeldGraph:
    """Cables that welds join, which Newton builds as a single rod."""

    cables: list[Prim]
    """They are sorted by path. Newton uses the first one's material for all."""
    loops: dict[Prim, str] = field(default_factory=dict)
    """Each attachment that keeps the graph from being a tree, with how it does so."""


@Table
def weld_graphs(assembly: Assembly) -> dict[Prim, WeldGraph]:
    """Map each welded cable, and each attachment that closes a loop, to its graph."""
    table: dict[Prim, WeldGraph] = {}
    nodes: dict[tuple[Prim, int], set[tuple[Prim, int]]] = {}
    for prim in assembly.having(ATTACHMENT):
        weld = read_weld(prim) if prim.complete else None
        if weld and weld.holds and not prim.doubt:
            _add(weld, table, nodes)
    for graph in {id(graph): graph for graph in table.values()}.values():
        graph.cables.sort(key=lambda cable: cable.path)
        table.update(dict.fromkeys(graph.loops, graph))
    return table


def _add(weld: Weld, table: dict[Prim, WeldGraph], nodes: dict[tuple[Prim, int], set[tuple[Prim, int]]]) -> None:
    """Merge a weld's points. An open curve is a tree, so merging closes a loop only within one graph."""
    one, other = (cable.prim for cable in weld.cables)
    rings = [cable.prim.name for cable in weld.cables if cable.closed and cable.prim not in table]
    loop = f"joins {rings[0]}, which is a closed ring" if rings else None
    for ends in zip(weld.indices[0].tolist(), weld.indices[1].tolist(), strict=True):
        ours, theirs = (nodes.setdefault(point, {point}) for point in zip((one, other), ends, strict=True))
        if ours is theirs:
            continue
        merged = ours | theirs
        nodes.update(dict.fromkeys(merged, merged))
        if not _join(table, one, other):
            collapsed = any((cable, index + 1) in merged for cable, index in merged)
            loop = loop or ("merges both ends of a segment" if collapsed else "closes a loop")
    if loop:
        table[one].loops[weld.prim] = loop


def _join(table: dict[Prim, WeldGraph], *cables: Prim) -> bool:
    """Put two cables in one graph. Return False if they already were in one."""
    both = [table.setdefault(cable, WeldGraph([cable])) for cable in cables]
    small, large = sorted(both, key=lambda graph: len(graph.cables))
    if small is large:
        return False
    large.cables += small.cables
    large.loops |= small.loops
    table.update(dict.fromkeys(small.cables, large))
    return True
