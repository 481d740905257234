"""Defines the model worker's requests and results. They are plain data, and need no Newton, OpenUSD or numpy."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any, NamedTuple

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Finding, Severity, Site, Subject
from newton_lsp.base.settings import Options
from newton_lsp.model.trials.results import BLOCKED
from newton_lsp.physics.dynamics.figures import figure

NOT_BUILT = "MODEL.001"
WORKER_DIED = "MODEL.002"
IMPORTER_WARNING = "MODEL.003"
MISSING = "MODEL.004"
IMPORTED_TWICE = "MODEL.005"
MASS_REPLACED = "MODEL.006"
MASSLESS = "MODEL.007"
NON_FINITE = "MODEL.008"
MASS_RATIO = "MODEL.009"
PENETRATION = "MODEL.010"
NEEDS_CUDA = "MODEL.011"
CURVE_COLLAPSED = "MODEL.012"
DIVERGED = "MODEL.013"
UNARTICULATED = "MODEL.014"
OTHER_NEWTON = "MODEL.015"

_ENGINE_NEUTRAL = (NON_FINITE, MASS_RATIO, PENETRATION, BLOCKED)
_ANY_PART = Subject.BODY | Subject.COLLIDER | Subject.JOINT | Subject.ARTICULATION | Subject.DEFORMABLE
SUBJECTS = {
    NOT_BUILT: Subject.ANY_RULE,
    MISSING: _ANY_PART | Subject.COMPOSITION,
    IMPORTED_TWICE: Subject.ARTICULATION | Subject.BODY | Subject.DEFORMABLE,
    MASS_REPLACED: Subject.MASS,
    MASSLESS: Subject.MASS | Subject.BODY | Subject.COLLIDER,
    NON_FINITE: Subject.DEFORMABLE,
    MASS_RATIO: Subject.MASS,
    PENETRATION: Subject.OVERLAP,
    UNARTICULATED: Subject.ARTICULATION | Subject.MISSING_ROOT,
}
"""The subjects that every finding of a code has. A single finding may have more."""

SET_START_POSE = "the robot starts outside its limits, so give it a start pose, here or in your program"


@dataclass(frozen=True, slots=True)
class Request:
    """Asks for one build. Its paths are real and absolute."""

    root: str
    """The asset to build."""
    file: str
    """The file being checked: the root, or a layer that it includes."""
    buffers: Mapping[str, str] = field(default_factory=dict)
    """Unsaved text by path. OpenUSD must accept it, so broken statements should be blanked."""
    targets: frozenset[str] = frozenset()
    options: Options = field(default_factory=Options)
    """The settings, which the worker's scene carries: search paths, solver, time step and resolvers."""
    replicate: int = 0
    """The number of worlds to copy the asset into. With 0 it stays in the global world."""
    collapse: bool = False
    simulate: float = 0.0
    """How many seconds to simulate."""

    def weighed(self, finding: Finding) -> Finding:
        """Make an info of what only Newton does, if the asset is meant for another engine only."""
        is_for_other = self.targets and "newton" not in self.targets and finding.code not in _ENGINE_NEUTRAL
        return replace(finding, severity=Severity.INFO) if is_for_other else finding


class Step(NamedTuple):
    """A progress message, in words for the user."""

    text: str


class IndexRange(NamedTuple):
    """Half-open indices into one of the model's arrays."""

    start: int
    end: int

    def __str__(self) -> str:
        return f"[{self.start}, {self.end})"


@dataclass(frozen=True, slots=True)
class Row:
    label: str
    world: int
    """-1 is the global world."""
    prim: str | None
    """The prim that it came from. None for a joint that Newton made up."""
    site: Site | None


@dataclass(frozen=True, slots=True)
class Body(Row):
    mass: float
    kinematic: bool


class Limit(NamedTuple):
    """The travel of one degree of freedom, in degrees or the stage's length unit. None is unbounded."""

    angular: bool
    lower: float | None
    upper: float | None


@dataclass(frozen=True, slots=True)
class ModelJoint(Row):
    type: str
    parent: int
    """An index into the bodies, or -1 for the world."""
    child: int
    dof: int
    limits: tuple[Limit, ...]
    articulation: int | None
    leader: str | None = None
    """The path of the joint that this one mimics."""


@dataclass(frozen=True, slots=True)
class ModelShape(Row):
    type: str
    body: int
    collides: bool


@dataclass(frozen=True, slots=True)
class Totals:
    bodies: int
    dof: int
    mass: float

    def __str__(self) -> str:
        return f"{count(self.bodies, 'body', 'bodies')} · {self.dof} DOF · {figure(self.mass)} kg"


@dataclass(frozen=True, slots=True)
class Articulation(Row):
    authored: bool
    """Whether `prim` has PhysicsArticulationRootAPI. Newton also makes one for each loose body and each cable."""
    totals: Totals


@dataclass(frozen=True, slots=True)
class Member:
    """One prim of a curve object, with the indices of its own segment bodies."""

    prim: str
    site: Site
    bodies: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Deformable(Row):
    family: str
    """One of "curve", "surface" and "volume"."""
    index: int
    """Its place among the objects of its family."""
    ranges: Mapping[str, IndexRange]
    members: tuple[Member, ...] = ()
    """The prims of a curve. A welded graph has several."""

    def summary(self, member: Member | None = None) -> str:
        """Return text such as "curve 0 · bodies [0, 4)". A member of a welded graph adds its own share."""
        name, span = next(iter(self.ranges.items()))
        text = f"{self.family} {self.index} · {name} {span}"
        if member is not None and len(self.members) > 1:
            text += f" · own segments {runs(member.bodies)}"
        return text


@dataclass(frozen=True, slots=True)
class Simulation:
    outcome: str
    """One of "passed", "non-finite", "runaway" and "refused" (the solver would not take the model)."""
    solver: str
    seconds: float
    """The simulated time at which it ended."""
    steps: int
    message: str
    prim: str | None = None


@dataclass(frozen=True, slots=True)
class Report:
    device: str
    newton: str
    """Newton's version."""
    worlds: int
    collapsed: bool
    totals: Totals
    bodies: tuple[Body, ...]
    joints: tuple[ModelJoint, ...]
    shapes: tuple[ModelShape, ...]
    articulations: tuple[Articulation, ...]
    curves: tuple[Deformable, ...]
    surfaces: tuple[Deformable, ...]
    volumes: tuple[Deformable, ...]
    simulation: Simulation | None = None

    @property
    def deformables(self) -> tuple[Deformable, ...]:
        return self.curves + self.surfaces + self.volumes


@dataclass(frozen=True, slots=True)
class Result:
    findings: tuple[Finding, ...]
    report: Report | None = None
    """None when no model was built."""
    tainted: bool = False
    """Native code may have damaged the worker's memory, so the next request needs a fresh one."""

    def to_json(self) -> dict[str, Any]:
        """Return the report as JSON data. The lists are there, and empty, when no model was built."""
        lists = ("bodies", "joints", "shapes", "articulations", "curves", "surfaces", "volumes")
        report = _plain(self.report) if self.report else {name: [] for name in lists}
        return {"built": self.report is not None, **report}


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        data = {item.name: _plain(getattr(value, item.name)) for item in fields(value) if item.name != "site"}
        ranges = data.pop("ranges", {})
        return data | ranges
    if isinstance(value, Limit):
        return _plain(value._asdict())
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def runs(indices: tuple[int, ...]) -> str:
    """Format ascending indices as half-open ranges: "[0, 2) [5, 6)"."""
    spans: list[IndexRange] = []
    for index in indices:
        start = spans.pop().start if spans and spans[-1].end == index else index
        spans.append(IndexRange(start, index + 1))
    return " ".join(map(str, spans)) or "none"
