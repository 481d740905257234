"""Recognises the parts of a scene that only repeat earlier ones, so that a check need not go through thousands.

A repeat is composed from the same specs as earlier prims, so its findings would have the same places, and the scene
leaves its children out. A copy is written out again in the same words, so it takes over the findings of the earlier
ones.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from operator import mul
from typing import NamedTuple

from newton_lsp.stage.protocol import SpecKey
from newton_lsp.stage.scene import TRANSFORM, Prim, Scene

_PHYSICS_ABOVE = (
    "PhysicsRigidBodyAPI",
    "PhysicsCollisionAPI",
    "PhysicsArticulationRootAPI",
    "PhysicsDeformableBodyAPI",
)
_DIGITS = 4
_SMALLEST_COPY = 20
"""Fewer prims than this are checked faster than they are compared."""


class Copy(NamedTuple):
    prims: list[Prim]
    """Its top prim and all below, in the order of the stage."""
    originals: tuple[list[Prim], ...]
    """The same for each of the earlier prims that it copies."""


class Originals:
    """Chooses the prims that stand for others of their likeness.

    They are the first two that stand apart, since a joint to the world can fit one place and no other. The first that
    stands just where an earlier one does is checked too, since a floor must not be there twice.
    """

    def __init__(self) -> None:
        self._by_likeness: defaultdict[Hashable, list[Prim]] = defaultdict(list)
        self._twins: dict[Hashable, Prim] = {}

    def of(self, prim: Prim, likeness: Hashable) -> tuple[Prim, Prim] | None:
        """Return the originals of a prim, or None if it has to be checked itself."""
        known = self._by_likeness[likeness]
        if known and known[0].world == prim.world:
            twin = self._twins.setdefault(likeness, prim)
            return None if twin is prim else (known[0], twin)
        if len(known) == 2:
            return known[0], known[1]
        if not known or known[0].world[3] != prim.world[3]:
            known.append(prim)
        return None


def has_upright_gravity(scene: Scene) -> bool:
    """Return whether gravity is along the up axis. If it is not, prims that face different ways are not alike."""
    directions = (prim.vector("physics:gravityDirection") or () for prim in scene.prims("PhysicsScene"))
    return not any(number for each in directions for axis, number in enumerate(each) if axis != _up_axis(scene))


def likeness_of(top: Prim) -> Hashable | None:
    """Return all that the findings below a prim depend on. A leaf, and a part of something else, have no likeness."""
    specs = _specs_with_children(top)
    surroundings = _surroundings_of(top) if specs else None
    return surroundings and (surroundings, *specs)


def copies_in(scene: Scene) -> list[Copy]:
    """List the outermost copies. A prim that a relationship leads into from outside is no copy, and has none."""
    copies = list(_siblings_worded_alike(scene.root))
    if not copies or not has_upright_gravity(scene):
        return []
    # A copy names what its originals name.
    copied = {prim for copy in copies for prim in copy.prims[1:]}
    named = _named_from_outside(prim for prim in scene.prims() if prim not in copied)
    return [copy for copy in copies if named.isdisjoint(prims[0] for prims in (copy.prims, *copy.originals))]


def targets_of(prim: Prim) -> Iterator[Prim]:
    """Yield the prim at, or else nearest above, each target of the prim's relationships."""
    relationships = [name for name, opinions in prim.opinions.items() if opinions[0].is_relationship]
    return (prim.scene.nearest(path.partition(".")[0]) for name in relationships for path in prim.targets(name))


def _siblings_worded_alike(root: Prim) -> Iterator[Copy]:
    parents = [root]
    for parent in parents:
        by_kinds: defaultdict[Hashable, list[list[Prim]]] = defaultdict(list)
        for child in parent.children:
            if len(prims := child.subtree()) >= _SMALLEST_COPY:
                by_kinds[tuple(prim.kind for prim in prims)].append(prims)
        for group in by_kinds.values():
            originals, subtrees = Originals(), {prims[0]: prims for prims in group}
            for prims in group:
                wording = _wording_of(prims) if len(group) > 2 else None
                if wording is None:
                    parents.append(prims[0])
                elif found := originals.of(prims[0], wording):
                    yield Copy(prims, tuple(map(subtrees.__getitem__, found)))


def _named_from_outside(prims: Iterable[Prim]) -> set[Prim]:
    """Return each prim at or below which a relationship of these prims ends, unless it starts there too."""
    named: set[Prim] = set()
    for prim in prims:
        for target in targets_of(prim):
            above: Prim | None = target
            while above and above is not prim and not prim.is_below(above):
                named.add(above)
                above = above.parent
    return named


def _wording_of(prims: list[Prim]) -> Hashable | None:
    """Return `likeness_of` with the specs' text in place of their paths, or None if the prims do not stand alone."""
    top, members = prims[0], set(prims)
    assemblies = {prim.assembly for prim in prims}
    if any(prim.doubt for prim in prims):
        return None
    if not all(members.issuperset(assembly.prims) for assembly in assemblies):
        return None
    surroundings = _surroundings_of(top)
    return surroundings and (surroundings, *(_text_below(top, key) for key in _specs_with_children(top)))


def _text_below(top: Prim, key: SpecKey) -> Hashable:
    """Return the text of the children of a prim's own spec. A spec that an arc brings in stands for its own text."""
    if key.path != top.path:
        return key
    children = top.scene.sdf_layers[key.layer].GetPrimAtPath(key.path).nameChildren
    return key.layer, hash("".join(child.GetAsText() for child in children).replace(f"<{top.path}/", "<./"))


def _specs_with_children(top: Prim) -> list[SpecKey]:
    return [key for key, spec in top.sdf_specs() if spec.nameChildren]


def _surroundings_of(top: Prim) -> Hashable | None:
    """Return what a prim and its ancestors give to those below. Its scale and tilt count, but not its place."""
    if any(each.has(*_PHYSICS_ABOVE) for each in top.ancestors()):
        return None
    written = [
        (name, opinion.fields, str(opinion.value) if name == "xformOpOrder" else opinion.type)
        if name.startswith(TRANSFORM)
        else (name, opinion.owner)
        for prim in (top, *top.ancestors())
        for name, opinions in prim.opinions.items()
        for opinion in opinions
    ]
    world = top.world
    rows = [row[:3] for row in world[:3]]
    if not math.isfinite(sum(map(sum, world))):
        return None
    # Each length is rounded by its own size, so that a small scale is told from another as well as a large one is.
    lengths = [math.hypot(*row) for row in rows]
    axes = [[number / (length or 1.0) for number in row] for row, length in zip(rows, lengths, strict=True)]
    cosines = [sum(map(mul, axes[index - 1], axis)) for index, axis in enumerate(axes)]
    up = _up_axis(top.scene)
    angles = (round(number, _DIGITS) for number in (*cosines, *(axis[up] for axis in axes)))
    shape = (*angles, *(f"{length:.{_DIGITS}e}" for length in lengths))
    return top.kind, top.complete, top.usd.IsInstance(), top.is_mirrored, *written, *shape


def _up_axis(scene: Scene) -> int:
    return 2 if scene.metadata("upAxis") == "Z" else 1
