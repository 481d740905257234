"""The changes that make a joint start at a position."""

import math
from collections.abc import Iterable

from newton_lsp.base.findings import Fix, Site
from newton_lsp.base.proposals import Proposal
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.sources import has_text
from newton_lsp.physics.drawing.requests import JointPosition
from newton_lsp.physics.dynamics.controls import controls_of
from newton_lsp.physics.dynamics.data import Controls
from newton_lsp.physics.dynamics.figures import travel
from newton_lsp.physics.joints.axes import DRIVE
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
        proposal = _in_strongest_layer(dof, axes[dof], axes[dof].clamped(wanted.position))
        if proposal is None:
            return f"No one layer can set where {wanted.joint} starts. Add an over for it to the root layer."
        proposals.append(proposal)
    return proposals


def start_at(dof: Dof, controls: Controls, site: Site, position: float) -> Fix | None:
    """Write the start position. A servo that held the joint at its old start gets the new one as its target."""
    joint, edit = dof.joint, Edit(dof.joint, site)
    number, names = as_written(dof, position), start_attributes(dof)
    changes = [edit.set(name, number) for name in names]
    api = f"PhysicsJointStateAPI:{dof.name}"
    if state_attribute(dof) in names and not joint.authored(state_attribute(dof)) and not joint.has(api):
        changes.insert(0, edit.apply(api))
    if controls.starts_at_target and any(motor.stiffness > 0 and not motor.shared for motor in controls.motors):
        # Newton takes an actuator's first target from the joint's drive, even from one that has no gains.
        changes += [] if dof.has_drive else [edit.apply(f"{DRIVE}:{dof.name}")]
        changes.append(edit.set(dof.drive_attribute("targetPosition"), number, "float"))
    return fix(f"Start at {travel(position, dof.turns)}", *changes)


def start_attributes(dof: Dof) -> list[str]:
    """List the attributes that the target's engines take a start position from, and those that are authored already.

    Newton reads the joint's state only through the PhysX resolver, which `add_usd` omits unless it is told otherwise.
    """
    target, own = target_of(dof.joint.scene), f"newton:{dof.name}:position"
    engines = target.engines or target.allowed_engines
    newton_reads_state = "physx" in target.resolvers and "newton-resolvers" not in target.assumed
    needs_own = Engine.NEWTON in engines and not newton_reads_state and not dof.name.startswith("trans")
    needed = {own: needs_own, state_attribute(dof): Engine.PHYSX in engines or not needs_own}
    return [name for name, is_needed in needed.items() if is_needed or dof.joint.authored(name)]


def _in_strongest_layer(dof: Dof, controls: Controls, position: float) -> Proposal | None:
    """Prefer a text layer. A change to a binary one is made as an override."""
    for spec in sorted(dof.joint.specs, key=lambda each: not has_text(each.layer)):
        if found := start_at(dof, controls, Site(spec.layer, Address(spec.path)), position):
            return Proposal(spec.layer, found)
    return None


def state_attribute(dof: Dof) -> str:
    return f"state:{dof.name}:physics:position"


def as_written(dof: Dof, position: float) -> float:
    """Convert a position to degrees, or to the stage's unit of length."""
    return tidy(round(math.degrees(position), 4) if dof.turns else round(position / dof.joint.scene.meters_per_unit, 5))
