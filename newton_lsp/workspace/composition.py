"""What the last check learnt about the composed stage that a file belongs to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from newton_lsp.physics.target.data import Target
from newton_lsp.stage.protocol import Revision, SpecKey
from newton_lsp.workers.answers import CheckResult, PrimFacts


class _Prims(dict[str, PrimFacts]):
    """The facts by composed path. Most edits change no prim's specs, and keep this object."""

    @cached_property
    def paths(self) -> dict[SpecKey, str]:
        return {key: path for path in sorted(self, reverse=True) for key in self[path].specs}


@dataclass(frozen=True, slots=True)
class Composition:
    """The facts lag the text by at most one check. Any thread may iterate over the mappings, whose keys stay."""

    root: str = ""
    """The location of the asset's root layer."""
    target: Target | None = None
    meters_per_unit: float = 1.0
    kilograms_per_unit: float = 1.0
    revision: Revision | None = None
    prims: _Prims = field(default_factory=_Prims)
    dynamics_revision: Revision | None = None
    """The last revision in which the dynamics of some joint changed."""

    @property
    def paths(self) -> Mapping[SpecKey, str]:
        """The composed path of each prim or variant spec in use; the first, for one that several prims share."""
        return self.prims.paths

    def after(self, result: CheckResult) -> "Composition":
        same_scene = self.revision and result.revision and self.revision.epoch == result.revision.epoch
        prims = self.prims if same_scene else _Prims()
        has_new_dynamics = any(
            facts and facts.dynamics != (prims[path].dynamics if path in prims else ())
            for path, facts in result.facts.items()
        )
        if not all(
            facts and path in prims and prims[path].specs == facts.specs for path, facts in result.facts.items()
        ):
            prims = _Prims(prims)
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
            result.revision if has_new_dynamics else self.dynamics_revision,
        )
