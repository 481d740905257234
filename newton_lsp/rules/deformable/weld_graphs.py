"""Cables that welds join into one graph, which Newton builds as a single rod."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from newton_lsp.base.findings import Finding, Related
from newton_lsp.physics.deformable.families import CABLE, collides
from newton_lsp.physics.mechanism import COLLIDER
from newton_lsp.rules.deformable.attachments import ATTACHMENT
from newton_lsp.rules.deformable.materials import PHYSICS_BINDING
from newton_lsp.rules.deformable.welds import Weld, read_weld
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import warning
from newton_lsp.stage.derived import Table

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim
    from newton_lsp.stage.scene import Scene

_SELF_COLLISION, _COLLISION_ENABLED = "newton:selfCollisionEnabled", "physics:collisionEnabled"


@dataclass(slots=True)
class WeldGraph:
    cables: list[Prim]
    """In the order of their paths. Newton takes the first one's material."""
    loops: dict[Prim, str] = field(default_factory=dict)
    """The attachments that keep it from being a tree, and how."""


@Table
def graphs(scene: Scene) -> dict[Prim, WeldGraph]:
    """The graph of each welded cable, and of each attachment that closes a loop."""
    table: dict[Prim, WeldGraph] = {}
    nodes: dict[tuple[Prim, int], set[tuple[Prim, int]]] = {}
    for prim in scene.prims(ATTACHMENT):
        weld = read_weld(prim) if prim.complete else None
        if weld and weld.holds and not prim.damaged:
            _add(weld, table, nodes)
    for graph in {id(graph): graph for graph in table.values()}.values():
        graph.cables.sort(key=lambda cable: cable.path)
        table.update(dict.fromkeys(graph.loops, graph))
    return table


def _add(weld: Weld, table: dict[Prim, WeldGraph], nodes: dict[tuple[Prim, int], set[tuple[Prim, int]]]) -> None:
    """Every open curve is a tree, so merging two nodes closes a loop just if they are in one graph already."""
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
    """Put two cables in one graph. False if they were."""
    both = [table.setdefault(cable, WeldGraph([cable])) for cable in cables]
    small, large = sorted(both, key=lambda graph: len(graph.cables))
    if small is large:
        return False
    large.cables += small.cables
    large.loops |= small.loops
    table.update(dict.fromkeys(small.cables, large))
    return True


@rule("DEFORM.ATT.005", "welded-cables-loop", on=ATTACHMENT)
def welded_loop(prim: Prim) -> Iterator[Finding]:
    """Welded cables form a loop.

    Newton builds welded cables as a tree. Given a loop, or a periodic curve among them, it drops every weld of the
    graph and imports the cables unconnected.

    Bad:

    ```usda
    def BasisCurves "upper" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 1, 0), (2, 0, 0)]
    }

    def BasisCurves "lower" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, -1, 0), (2, 0, 0)]
    }

    def PhysicsAttachment "ends"
    {
        rel physics:src0 = </upper>
        rel physics:src1 = </lower>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "point"
        int[] physics:indices0 = [0, 2]
        int[] physics:indices1 = [0, 2]
    }
    ```

    Good:

    ```usda
    def BasisCurves "ring" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        uniform token wrap = "periodic"
        int[] curveVertexCounts = [4]
        point3f[] points = [(0, 0, 0), (1, 1, 0), (2, 0, 0), (1, -1, 0)]
    }
    ```
    """
    if graph := graphs.at(prim):
        site = prim.site()
        yield warning(
            site,
            f"this weld {graph.loops[prim]}; welded cables must form a tree, "
            f"or Newton drops every weld between these {len(graph.cables)} cables",
            fix("Switch this weld off", Edit(prim, site).set("physics:attachmentEnabled", False)),
        )


@rule("DEFORM.ATT.006", "welded-cables-differ", on=CABLE.api)
def welded_differences(prim: Prim) -> Iterator[Finding]:
    """Welded cables differ in something that Newton sets once for all of them.

    - Stiffness, damping and friction come from the material of the cable whose path sorts first.
    - If one cable collides, all do.
    - If one cable switches self-collision off, it is off for all.

    Each cable keeps its own thickness and density.

    Bad:

    ```usda
    def BasisCurves "trunk" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def BasisCurves "branch" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(1, 0, 0), (1, 1, 0), (1, 2, 0)]
    }

    def PhysicsAttachment "splice"
    {
        rel physics:src0 = </branch>
        rel physics:src1 = </trunk>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "point"
        int[] physics:indices0 = [0]
        int[] physics:indices1 = [1]
    }
    ```

    Good:

    ```usda
    def BasisCurves "trunk" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0)]
    }

    def BasisCurves "branch" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"])
    {
        uniform token type = "linear"
        int[] curveVertexCounts = [3]
        point3f[] points = [(1, 0, 0), (1, 1, 0), (1, 2, 0)]
    }

    def PhysicsAttachment "splice"
    {
        rel physics:src0 = </branch>
        rel physics:src1 = </trunk>
        uniform token physics:type0 = "point"
        uniform token physics:type1 = "point"
        int[] physics:indices0 = [0]
        int[] physics:indices1 = [1]
    }
    ```
    """
    graph = graphs.at(prim)
    if graph and not graph.loops:
        yield from _other_material(prim, graph.cables[0])
        yield from _forced_collision(prim, graph)
        yield from _lost_self_collision(prim, graph)


def _other_material(cable: Prim, leader: Prim) -> Iterator[Finding]:
    ours, theirs = cable.material, leader.material
    if ours is theirs or not all(map(_has_known_material, (cable, leader))) or _response(ours) == _response(theirs):
        return
    yield warning(
        cable.value_site(PHYSICS_BINDING),
        f"this cable is welded to {leader.name}, so Newton gives it the stiffness, damping and friction of "
        f"{theirs.name if theirs else 'its default material'}{f' and not of {ours.name}' if ours else ''}; "
        "bind one material to both",
        related=[Related(leader.value_site(PHYSICS_BINDING), "this cable's material is used for all")],
    )


def _has_known_material(cable: Prim) -> bool:
    material = cable.material
    return material.complete if material else not cable.authored(PHYSICS_BINDING)


def _response(material: Prim | None) -> tuple[bool, dict[str, float | None]] | None:
    """What a material says of a cable's stiffness, damping and contacts."""
    if material is None:
        return None
    declared = material.kind.properties
    names = (name for name in material.opinions if name in declared and name.startswith(("physics:", "newton:")))
    values = {name: material.number(name) for name in names if not name.endswith(("density", "hickness"))}
    changed = {name: value for name, value in values.items() if value != declared[name].default}
    return material.has(CABLE.material_api), changed


def _forced_collision(cable: Prim, graph: WeldGraph) -> Iterator[Finding]:
    if collides(cable) is False and (other := next(filter(collides, graph.cables), None)):
        site = cable.value_site(_COLLISION_ENABLED) if cable.has(COLLIDER) else cable.api_site(CABLE.api)
        edit = Edit(cable, site)
        yield warning(
            site,
            f"this cable has no enabled collider, but it is welded to {other.name}, which has, so Newton collides "
            "both; make them agree",
            fix("Make it collide", edit.set(_COLLISION_ENABLED, True) if cable.has(COLLIDER) else edit.apply(COLLIDER)),
            related=[Related(other.site(), "this cable collides")],
        )


def _lost_self_collision(cable: Prim, graph: WeldGraph) -> Iterator[Finding]:
    if not cable.authored(_SELF_COLLISION) or not cable.flag(_SELF_COLLISION):
        return
    if other := next((each for each in graph.cables if each.flag(_SELF_COLLISION) is False), None):
        site = cable.value_site(_SELF_COLLISION)
        yield warning(
            site,
            f"{_SELF_COLLISION} is true here and false on {other.name}, which is welded to this cable, "
            "so Newton switches it off for both; make them agree",
            fix("Change to false", Edit(cable, site).set(_SELF_COLLISION, False)),
            related=[Related(other.value_site(_SELF_COLLISION), "it is false here")],
        )
