"""Findings as plain data, addressed by layer and spec. They cross process boundaries and never hold text positions."""

from dataclasses import dataclass, field
from enum import Flag, StrEnum, auto
from functools import cached_property
from typing import NamedTuple

from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import Change


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"
    HINT = "hint"

    @cached_property
    def rank(self) -> int:
        """The gravest severity has rank 0."""
        return list(Severity).index(self)


class Tag(StrEnum):
    DEPRECATED = "deprecated"
    UNNECESSARY = "unnecessary"


class Subject(Flag):
    """What a finding is about. Two findings on one prim that share a subject say the same thing."""

    NONE = 0
    COMPOSITION = auto()
    BODY = auto()
    MASS = auto()
    COLLIDER = auto()
    CONTACT = auto()
    JOINT = auto()
    MIMIC = auto()
    GEARING = auto()
    DRIVE = auto()
    LIMITS = auto()
    OVERLAP = auto()
    ARTICULATION = auto()
    DEFORMABLE = auto()
    ANY_RULE = auto()
    """Every rule's finding has this subject. It is for a failure, which anything on its prim may have caused."""
    MISSING_ROOT = auto()
    SEVERAL_ROOTS = auto()
    LOOP = auto()
    UNITS = auto()
    DEPRECATED_MATERIAL = auto()
    RESOLVERS = auto()


STAGE_WIDE = (
    Subject.MISSING_ROOT
    | Subject.SEVERAL_ROOTS
    | Subject.LOOP
    | Subject.UNITS
    | Subject.DEPRECATED_MATERIAL
    | Subject.RESOLVERS
)
"""A rule and an engine may report these on different prims, so they match anywhere on the stage."""


class Site(NamedTuple):
    """A part of a spec in a layer. `layer` is the file's real path."""

    layer: str
    address: Address

    @property
    def owner(self) -> str:
        """The path of the prim or variant spec that it lies in."""
        owner, dot, name = self.address.path.rpartition(".")
        return owner if dot and "}" not in name else self.address.path

    @property
    def property_name(self) -> str:
        """The name of the property that it lies in, or "" outside any."""
        return self.address.path[len(self.owner) + 1 :]


class Related(NamedTuple):
    site: Site
    message: str


@dataclass(frozen=True)
class Restores:
    """What a safe fix may change in the physics of the prims that it edits. By default, nothing."""

    names: tuple[str, ...] = ()
    """The properties, schemas or metadata keys that come to count as they were meant, with what follows from them."""
    physx_version: str = ""
    """The migrated property has the effect again that it had in this version of PhysX."""
    joint_direction: bool = False
    """The joint's two ends change places, and it moves as before."""


@dataclass(frozen=True)
class Fix:
    """Changes to the layer of the finding. A safe fix keeps what is simulated, or restores the one evident intent."""

    title: str
    changes: tuple[Change, ...]
    safe: bool = False
    """A rule only proposes this. It holds once the proof has found that no more changes than `restores` says."""
    restores: Restores = field(default_factory=Restores)
    migrates: str = ""
    """A property whose value it moves to others. Each other opinion on that property moves likewise."""
    ports: str = ""
    """Another engine's attribute, whose value it copies to Newton's. Each other opinion on it is copied likewise."""
    elsewhere: tuple[tuple[str, Change], ...] = ()
    """The changes to other layers that belong to it, each with the layer's real path. The proof adds them."""
    refusal: str = ""
    """Why the proof did not find it safe, as a clause: "it changes the body mass of /crate"."""


class Remedy(StrEnum):
    """A change of gains that may mend what a trial saw."""

    STIFFER = "stiffer"
    SOFTER = "softer"
    MORE_DAMPING = "more damping"
    MORE_ARMATURE = "more armature"


class Observation(NamedTuple):
    """What a trial saw, and what to do about it."""

    evidence: str
    advice: str
    remedy: Remedy | None = None
    joints: tuple[str, ...] = ()
    """The joints or tendons that the remedy is for."""

    @property
    def message(self) -> str:
        return f"{self.evidence}; {self.advice}"


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    site: Site
    message: str
    prim: str | None = None
    """The path on the composed stage."""
    fixes: tuple[Fix, ...] = ()
    related: tuple[Related, ...] = ()
    tag: Tag | None = None
    subject: Subject = Subject.NONE
    cause: str = ""
    """What findings of this code share if they have one cause. Many such findings in a layer are folded into one."""
    is_said_once: bool = False
    """Whether its cause is about the whole robot or scene, so that even two such findings are folded."""
    also: tuple[Site, ...] = ()
    """The places of the other findings that it stands for."""
    is_unread: bool = False
    """Whether it is about an included layer that is there, and cannot be read."""
    observation: Observation | None = None
    """The two parts of a trial's message, for those who quote only one."""
    trial: str = ""
    """The trial whose motion shows it."""

    @property
    def evidence(self) -> str:
        return self.observation.evidence if self.observation else self.message
