"""The changes that make a joint start at a position."""

import math
from collections.abc import Iterable

from newton_lsp.base.findings import Fix, Site
from newton_lsp.base.proposals import Proposal
from newton_lsp.physics.attributes.sources import has_text
from newton_lsp.physics.drawing.requests import JointPosition
from newton_lsp.physics.dynamics.controls import controls_of
from newton_lsp.physics.dynamics.data import Controls
from newton_lsp.physics.dynamics.figures import travel
from newton_lsp.physics.joints.dofs import Dof
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.physics.target.scene import target_of
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.reporting import tidy
from newton_lsp.stage.types import Scene
from newton_lsp.syntax.address import Address


def start_pose(scene: Scene, positions: Iterable[JointPosition]) -> list[Proposal] | str:
    """Return the fixes that make the joints start at these positions, or a sentence that says why there are none."""
    proposals = []
    for wanted in positions:
        joint = scene.prim(wanted.joint)
        axes = controls_of(joint, target_of(scene).engine) if joint and joint.has(JOINT) else {}
        dof = next((dof for dof in axes if dof.name == wanted.axis), None)
        if dof is None:
            return f"The stage has no joint {wanted.joint} that moves on the axis {wanted.axis}."
        proposal = _in_strongest_text(dof, axes[dof], axes[dof].clamped(wanted.position))
        if proposal is None:
            return f"Only a binary layer can set where {wanted.joint} starts. Add an over for it to a text layer."
        proposals.append(proposal)
    return proposals


def start_at(dof: Dof, controls: Controls, site: Site, position: float) -> Fix | None:
    """Write the start position. A drive that held the joint at its old start gets the new one as its target."""
    joint, edit = dof.joint, Edit(dof.joint, site)
    number = as_written(dof, position)
    changes = [edit.set(dof.start_attribute or state_attribute(dof), number)]
    api = f"PhysicsJointStateAPI:{dof.name}"
    if not dof.start_attribute and not joint.has(api):
        changes.insert(0, edit.apply(api))
    if controls.drive and controls.drive.stiffness > 0 and controls.starts_at_target:
        changes.append(edit.set(dof.drive_attribute("targetPosition"), number))
    return fix(f"Start at {travel(position, dof.turns)}", *changes)


def _in_strongest_text(dof: Dof, controls: Controls, position: float) -> Proposal | None:
    for spec in dof.joint.specs:
        if has_text(spec.layer) and (found := start_at(dof, controls, Site(spec.layer, Address(spec.path)), position)):
            return Proposal(spec.layer, found)
    return None


def state_attribute(dof: Dof) -> str:
    return f"state:{dof.name}:physics:position"


def as_written(dof: Dof, position: float) -> float:
    """Convert a position to degrees, or to the stage's unit of length."""
    return tidy(round(math.degrees(position) if dof.turns else position / dof.joint.scene.meters_per_unit, 5))
