"""What a view asks the stage worker with. It is plain data."""

from typing import NamedTuple

from msgspec import Struct

from newton_lsp.stage.protocol import CheckRequest


class VariantSelection(Struct, frozen=True):
    prim: str
    name: str
    selected: str


class JointPosition(Struct, frozen=True):
    joint: str
    axis: str
    """See `physics.joints.dofs.Dof.name`."""
    position: float
    """It is in metres or radians."""


class ViewedAsset(NamedTuple):
    check: CheckRequest
    """The request that the asset was last checked with."""
    variants: tuple[VariantSelection, ...]
    """The variants that the view shows in place of the selected ones."""
