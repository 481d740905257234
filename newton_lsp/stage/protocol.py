"""What goes to and from the stage worker. Plain data, readable without pxr."""

import pickle
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from newton_lsp.base.findings import Finding, Site
from newton_lsp.base.settings import Options
from newton_lsp.catalog.engines import Engine
from newton_lsp.syntax.changes import Blanked, Patch, Value

if TYPE_CHECKING:
    from newton_lsp.physics.dynamics.data import DofDynamics

ABSENT_LAYER = ".newton-lsp-absent.usda"
"""The missing sublayer of what stands in for a pipe or device. It marks what includes that as incomplete."""
_PRIMS_IN_A_PART = 1000


class SpecKey(NamedTuple):
    """A prim or variant spec: the layer's real path, and the path within it."""

    layer: str
    path: str

    def child(self, name: str) -> "SpecKey":
        return SpecKey(self.layer, self.path + name if self.path.endswith(("/", "}")) else f"{self.path}/{name}")


class ReadError(NamedTuple):
    """Why Sdf would not read a text. Line and column, where Sdf gave them, count from 1 and in bytes."""

    reason: str
    line: int | None = None
    column: int | None = None
    path: str | None = None


class NamedLayer(NamedTuple):
    """A layer that another one names in a sublayer, reference or payload."""

    named_by: str
    asset: str
    """The asset path as it is authored."""
    path: str | None
    """Where it leads, or None if it needs another resolver."""
    unreadable: str | None
    """Why it cannot be read, worded to follow its name."""
    is_damaged: bool
    """Whether the file is there, and still cannot be read."""


class PrimFacts(NamedTuple):
    """What the composed stage says about a prim, for editor features that must not wait for the worker."""

    type: str
    apis: tuple[str, ...]
    specs: tuple[SpecKey, ...]
    """Strongest first."""
    values: Mapping[str, Value]
    """The strongest authored value of each physics attribute, arrays left out."""
    winners: Mapping[str, int]
    """For a prim of several specs: each property with a value, and the index of the strongest spec that gives one."""
    body: str | None
    articulation: str | None
    """The path of the articulation root that the body, collider or joint belongs to."""
    standalone: bool = False
    """Whether it is a joint that PhysX surely simulates outside any articulation."""
    dynamics: "tuple[DofDynamics, ...]" = ()
    """The degrees of freedom of a joint, or those that an actuator moves."""


class FactsInParts(dict[str, PrimFacts]):
    """The facts of a whole scene. To pickle them in one piece would take more memory than they do."""

    def __reduce__(self) -> tuple[Any, ...]:
        items, parts = iter(self.items()), []
        while part := list(islice(items, _PRIMS_IN_A_PART)):
            parts.append(pickle.dumps(part, pickle.HIGHEST_PROTOCOL))
        return _joined_facts, (parts,)


def _joined_facts(parts: list[bytes]) -> dict[str, PrimFacts]:
    return {path: facts for part in parts for path, facts in pickle.loads(part)}


class BufferEdit(NamedTuple):
    """What leads from the text that the worker has of a file to its newest."""

    path: str
    patches: tuple[Patch, ...]
    blanked: Blanked


class Revision(NamedTuple):
    """A point in the life of a scene, so that only newer facts need to be sent."""

    epoch: str
    tick: int


class CheckRequest(NamedTuple):
    path: str
    """The real path of the layer to report on."""
    roots: tuple[str, ...]
    """The locations of the assets to judge it in, outermost includer first and its own last. The first to fit wins."""
    options: Options = Options()
    shown: frozenset[str] = frozenset()
    """Layers that get a report of their own, and whose findings therefore need no arc to stand at."""
    partial: bool = False
    """Whether the layer is known to be part of something that cannot be composed."""
    with_facts: bool = False
    known: Revision | None = None


@dataclass(frozen=True)
class CheckResult:
    root: str
    findings: tuple[Finding, ...] = ()
    arcs: Mapping[str, Site] = field(default_factory=dict)
    """For each layer with no report of its own, the arc in the checked layer that brings it in."""
    layers: frozenset[str] = frozenset()
    """Every layer of the asset, missing ones too."""
    engines: frozenset[Engine] = frozenset()
    has_physics: bool = False
    meters_per_unit: float = 1.0
    kilograms_per_unit: float = 1.0
    revision: Revision | None = None
    facts: Mapping[str, PrimFacts | None] = field(default_factory=dict)
    """By composed path. Within the epoch of `known`, only the changes; None for a prim that is gone."""


class Recheck(NamedTuple):
    result: CheckResult
    """It has no findings."""
    findings: list[Finding | int]
    """A number stands for the finding that had this index in the last answer."""
