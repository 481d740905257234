"""Finds the text that gives a part of a prim its value, in whichever layer that is."""

import os
from collections.abc import Iterator

from newton_lsp.base.findings import Site
from newton_lsp.physics.bodies.inertia import CENTER_OF_MASS
from newton_lsp.physics.bodies.mass import DENSITY, DIAGONAL_INERTIA, MASS, NEWTON_INERTIA
from newton_lsp.physics.deformable.attachments import INDICES
from newton_lsp.physics.joints.axes import AXIS, LIMITS
from newton_lsp.physics.joints.frames import LOCAL_POSITIONS, LOCAL_ROTATIONS
from newton_lsp.physics.mechanisms.mechanism import BODY
from newton_lsp.physics.space.arrays import POINTS
from newton_lsp.stage.types import Prim
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.signatures import HEAD_SIZE, is_binary_layer

_SHAPE = ("radius", "height", POINTS, "xformOp:scale", "size")
_ATTRIBUTES = {
    "collider": _SHAPE,
    "visual": _SHAPE,
    "center": (CENTER_OF_MASS, MASS, DENSITY),
    "inertia": (NEWTON_INERTIA, DIAGONAL_INERTIA, MASS, DENSITY),
    "frame0": (LOCAL_POSITIONS[0], LOCAL_ROTATIONS[0]),
    "frame1": (LOCAL_POSITIONS[1], LOCAL_ROTATIONS[1]),
    "axis": (AXIS,),
    "limits": LIMITS,
    "deformable": (POINTS,),
    "attachment": INDICES,
}
"""The attributes that make each part what it is. The first that is authored counts."""


def source_site(prim: Prim, part: str | None = None, only_text: bool = True) -> Site:
    """Return the value that gives a part, else the prim's definition. `only_text` passes over binary layers."""
    return next((site for site in _candidates(prim, part) if not only_text or has_text(site.layer)), prim.site())


def has_text(layer: str) -> bool:
    """Return whether a layer is a text that an editor can open."""
    if not (layer.lower().endswith(".usd") and os.path.isfile(layer)):
        return layer.lower().endswith((".usda", ".usd"))
    with open(layer, "rb") as file:
        return not is_binary_layer(layer, file.read(HEAD_SIZE))


def _candidates(prim: Prim, part: str | None) -> Iterator[Site]:
    """Yield ever less exact places. The last are the ancestors, one of which has the arc to a binary layer."""
    yield from (prim.value_site(name) for name in _ATTRIBUTES.get(part or "", ()) if prim.authored(name))
    yield prim.site(BODY if prim.has(BODY) else None)
    for each in (prim, *prim.ancestors()):
        yield from (Site(key.layer, Address(key.path)) for key in each.specs)
    yield Site(prim.scene.graph.root, Address("/"))
