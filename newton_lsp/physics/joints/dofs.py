"""A joint's degrees of freedom, and the names of the attributes that limit, drive and couple each of them."""

import math
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.joints.actuation import LEADER, MIMIC_API, MIMIC_ENABLED
from newton_lsp.physics.joints.axes import AXIS_INDEX, DRIVE, LIMIT, LIMITS, ONE_AXIS
from newton_lsp.physics.joints.frames import free_axes, joint_frame
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.physics.space.geometry import dot
from newton_lsp.physics.target.reading import lacks_resolver
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.types import Prim

_LETTERS = tuple(AXIS_INDEX)


class Dof(NamedTuple):
    """One way in which a joint moves."""

    joint: Prim
    name: str
    """The instance name of its drive: "angular", "linear", or "transX" to "rotZ"."""
    axis: int
    """The axis of the joint's frames: 0 for X, 1 for Y and 2 for Z."""
    turns: bool

    @property
    def limit_attributes(self) -> tuple[str, str] | None:
        """The lower and the upper limit, or None if nothing can limit this axis alone."""
        if self.joint.type in ONE_AXIS:
            return LIMITS
        if self.joint.has(f"{LIMIT}:{self.name}"):
            return f"limit:{self.name}:physics:low", f"limit:{self.name}:physics:high"
        return None

    @property
    def has_drive(self) -> bool:
        """Whether a drive is applied, on a type of joint that takes one."""
        readable = self.joint.scene.catalog.instances_for(DRIVE, self.joint.kind)
        return self.name in readable and self.joint.has(f"{DRIVE}:{self.name}")

    def drive_attribute(self, setting: str) -> str:
        """Return the full name of one of the drive's settings, such as "stiffness"."""
        return f"drive:{self.name}:physics:{setting}"

    @property
    def start_attribute(self) -> str | None:
        """The authored attribute that gives the start position. Without one, the position is 0."""
        names = (f"newton:{self.name}:position", f"state:{self.name}:physics:position")
        return next((name for name in names if self.joint.authored(name)), None)

    def start_attribute_in(self, engine: Engine) -> str | None:
        """Return `start_attribute`, unless the engine reads it through a resolver that is left out."""
        name = self.start_attribute
        return None if name and lacks_resolver(engine, target_of(self.joint.scene), name) else name

    def start_position(self, engine: Engine) -> float:
        """Return the position in metres or radians that the engine starts it at."""
        name = self.start_attribute_in(engine)
        position = self.joint.number(name) if name else None
        if not position or not math.isfinite(position):
            return 0.0
        # `si_number` will not do, since the catalog has no unit for `newton:transX:position` and its like.
        return math.radians(position) if self.turns else position * self.joint.scene.meters_per_unit


class Mimic(NamedTuple):
    """The attributes that make a joint's position `sign * (gearing * the leader's position + offset)`."""

    leader: str
    gearing: str
    offset: str
    sign: float


def dofs_of(joint: Prim) -> list[Dof]:
    """Return the joint's degrees of freedom, the sliding ones first."""
    free = free_axes(joint)
    if free is None:
        return []
    only = ONE_AXIS.get(joint.type)
    slides = [Dof(joint, only or f"trans{_LETTERS[axis]}", axis, turns=False) for axis in free.slides]
    return slides + [Dof(joint, only or f"rot{_LETTERS[axis]}", axis, turns=True) for axis in free.turns]


def simulated_dofs(joint: Prim, engine: Engine) -> list[Dof]:
    """Return those of `dofs_of` that the engine lets move."""
    if joint.type == JOINT and engine.does("drops drives without a limit"):
        return [dof for dof in dofs_of(joint) if dof.limit_attributes]
    return dofs_of(joint)


def posed_position(dof: Dof) -> float | None:
    """Return the position in metres or radians that the bodies' authored transforms give, or None if it is unknown."""
    first, second = joint_frame(dof.joint, 0), joint_frame(dof.joint, 1)
    if not (first and second and first.axes and second.axes):
        return None
    if not dof.turns:
        offset = [to - start for start, to in zip(first.origin, second.origin, strict=True)]
        return dot(offset, first.axes[dof.axis]) * dof.joint.scene.meters_per_unit
    across = second.axes[(dof.axis + 1) % 3]
    return math.atan2(dot(across, first.axes[(dof.axis + 2) % 3]), dot(across, first.axes[(dof.axis + 1) % 3]))


def is_newton_follower(joint: Prim) -> bool:
    """Whether the joint mimics another through Newton's own API."""
    return joint.has(MIMIC_API) and mimic_of(joint) is not None


def mimic_of(joint: Prim) -> Mimic | None:
    """Return the coupling that makes the joint follow another. NewtonMimicAPI takes precedence over PhysX's API."""
    if joint.has(MIMIC_API):
        candidates = [Mimic(LEADER, "newton:mimicCoef1", "newton:mimicCoef0", 1.0)]
        if joint.flag(MIMIC_ENABLED) is False:
            return None
    else:
        prefixes = [f"physxMimicJoint:{axis}:" for axis in joint.kind.instances("PhysxMimicJointAPI")]
        candidates = [Mimic(each + "referenceJoint", each + "gearing", each + "offset", -1.0) for each in prefixes]
    return next((mimic for mimic in candidates if joint.targets(mimic.leader)), None)
