"""What the stage worker answers to a check. It is plain data, and can be read without OpenUSD."""

import pickle
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from newton_lsp.base.findings import Finding, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.data import DofDynamics
from newton_lsp.physics.target.data import Target
from newton_lsp.physics.tuning.data import JointTuning
from newton_lsp.stage.protocol import ConfigLayer, Revision, SpecKey
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import Change, Value

_PRIMS_IN_A_PART = 1000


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
    dynamics: tuple[DofDynamics, ...] = ()
    """The degrees of freedom of a joint, or those that an actuator moves."""
    transform_order: tuple[str, ...] = ()
    """For a prim of several specs, its `xformOpOrder`."""


class FactsInParts(dict[str, PrimFacts]):
    """The facts of a whole scene. They are sent in compressed parts, as one pickle would outgrow the facts."""

    def __reduce__(self) -> tuple[Any, ...]:
        items, parts = iter(self.items()), []
        while part := list(islice(items, _PRIMS_IN_A_PART)):
            parts.append(zlib.compress(pickle.dumps(part, pickle.HIGHEST_PROTOCOL), level=1))
        return _joined_facts, (parts,)


def _joined_facts(parts: list[bytes]) -> dict[str, PrimFacts]:
    return {path: facts for part in parts for path, facts in pickle.loads(zlib.decompress(part))}


class ConfigFacts(NamedTuple):
    """What the editor's features know of one config in a Python file."""

    root: str
    """Its location, such as "robots.py:ARM_CFG"."""
    layer: ConfigLayer
    is_laid: bool
    """Whether its asset could be read."""
    dynamics: Mapping[str, DofDynamics]
    """The dynamics by Isaac Lab's joint names."""


@dataclass(frozen=True)
class CheckResult:
    root: str
    findings: tuple[Finding, ...] = ()
    arcs: Mapping[str, Site] = field(default_factory=dict)
    """For each layer with no report of its own, the arc in the checked layer that brings it in."""
    layers: frozenset[str] = frozenset()
    """Every layer of the asset, missing ones too."""
    target: Target | None = None
    """It is None if the root layer could not be composed."""
    has_physics: bool = False
    meters_per_unit: float = 1.0
    kilograms_per_unit: float = 1.0
    revision: Revision | None = None
    facts: Mapping[str, PrimFacts | None] = field(default_factory=dict)
    """By composed path. Within the epoch of `known`, only the changes; None for a prim that is gone."""
    configs: tuple[ConfigFacts, ...] = ()
    """For a Python file, its configs. `root` is then the first that has an asset."""

    @property
    def roots(self) -> list[str]:
        """The location of each asset that was checked."""
        return [each.root for each in self.configs if each.is_laid] or [self.root]

    @property
    def engines(self) -> frozenset[Engine]:
        return self.target.engines if self.target else frozenset()


class Recheck(NamedTuple):
    result: CheckResult
    """It has no findings."""
    findings: list[Finding | int]
    """A number stands for the finding that had this index in the last answer."""


class ConfigEdit(NamedTuple):
    """A value to write into an Isaac Lab config."""

    site: Site
    """The expression that it replaces, or the one after which it is added."""
    field: str
    literal: str
    is_new: bool


class Rewrite(NamedTuple):
    changes: Mapping[str, Sequence[Change]]
    """The changes to each layer that may be written. A prim that the layer lacks gets an `over`."""
    overrides: Mapping[Address, str]
    """What the root layer must add for the other layers."""


class TuningPlan(NamedTuple):
    joints: list[JointTuning]
    rewrite: Rewrite
    config_edits: Sequence[ConfigEdit]
