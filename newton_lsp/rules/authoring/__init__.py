"""The editor's actions that give a prim its physics. Each is offered only where its result needs no mending."""

from newton_lsp.base.findings import Fix, Site
from newton_lsp.physics.mechanisms.mechanism import is_fully_composed
from newton_lsp.rules.authoring import bodies, deformables, drives, joints
from newton_lsp.stage.types import Prim


def authoring_actions(prim: Prim, site: Site) -> list[Fix]:
    """List the actions that suit the prim, as edits of the spec at the site."""
    if not is_fully_composed(prim) or prim.doubt or prim.is_inside_instance:
        return []
    found = [
        bodies.make_rigid(prim, site),
        bodies.add_collider(prim, site),
        deformables.make_cloth(prim, site),
        deformables.make_soft(prim, site),
        deformables.pin_points(prim, site),
        joints.pin_body(prim, site),
        *joints.join_to_parents(prim, site),
        *drives.add_drives(prim, site),
    ]
    return [each for each in found if each]
