"""The values that an engine uses, where several attributes can set one quantity."""

from __future__ import annotations

from typing import TYPE_CHECKING

from newton_lsp.catalog.precedence import JointOpinions, quantity_of
from newton_lsp.physics.standalone import why_standalone

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

COEFFICIENT = "physxJoint:jointFriction"


def joint_opinions(prim: Prim) -> JointOpinions:
    """The joint's tuning, without the invalid values: those have a finding already."""
    values = {}
    for name in prim.opinions:
        number = prim.number(name) if quantity_of(name) and prim.authored(name) else None
        if number is not None and number >= 0:
            values[name] = number
    return JointOpinions(prim.kind, values, why_standalone(prim) is None)
