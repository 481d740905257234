"""What the last check learnt about the composed stage that a file belongs to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from newton_lsp.physics.target.data import Target
from newton_lsp.stage.protocol import Revision, SpecKey
from newton_lsp.workers.answers import CheckResult, PrimFacts


class _ComposedPaths(Mapping[SpecKey, str]):
    """It is filled on first use, since that takes a pass over the scene, and most edits are followed by no use."""

    def __init__(self, prims: Mapping[str, PrimFacts]) -> None:
        self._prims = prims

    @cached_property
    def _paths(self) -> dict[SpecKey, str]:
        return {key: path for path in sorted(self._prims, reverse=True) for key in self._prims[path].specs}

    def __getitem__(self, key: SpecKey) -> str:
        return self._paths[key]

    def __iter__(self) -> Iterator[SpecKey]:
        return iter(self._paths)

    def __len__(self) -> int:
        return len(self._paths)


@dataclass(frozen=True, slots=True)
class Composition:
    """The facts lag the text by at most one check. Any thread may iterate over the mappings, whose keys stay."""

    root: str = ""
    """The location of the asset's root layer."""
    target: Target | None = None
    meters_per_unit: float = 1.0
    kilograms_per_unit: float = 1.0
    revision: Revision | None = None
    prims: dict[str, PrimFacts] = field(default_factory=dict)
    """By composed path."""
    paths: Mapping[SpecKey, str] = field(default_factory=dict)
    """The composed path of each prim or variant spec in use; the first, for one that several prims share."""
    dynamics_revision: Revision | None = None
    """The last revision in which the dynamics of some joint changed."""

    def after(self, result: CheckResult) -> "Composition":
        same_scene = self.revision and result.revision and self.revision.epoch == result.revision.epoch
        prims, paths = (self.prims, self.paths) if same_scene else ({}, {})
        has_new_dynamics = any(
            facts and facts.dynamics != (prims[path].dynamics if path in prims else ())
            for path, facts in result.facts.items()
        )
        if not all(
            facts and path in prims and prims[path].specs == facts.specs for path, facts in result.facts.items()
        ):
            prims = dict(prims)
            paths = _ComposedPaths(prims)
        for path, facts in result.facts.items():
            if facts:
                prims[path] = facts
            else:
                prims.pop(path, None)
        return Composition(
            result.root,
            result.target,
            result.meters_per_unit,
            result.kilograms_per_unit,
            result.revision,
            prims,
            paths,
            result.revision if has_new_dynamics else self.dynamics_revision,
        )
