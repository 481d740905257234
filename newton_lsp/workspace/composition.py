"""What the last check learnt about the composed stage that a file belongs to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from newton_lsp.catalog.engines import Engine
from newton_lsp.stage.protocol import CheckResult, PrimFacts, Revision, SpecKey


@dataclass(frozen=True, slots=True)
class Composition:
    """The facts lag the text by at most one check. Any thread may iterate over the mappings, whose keys stay."""

    root: str = ""
    """The location of the asset's root layer."""
    engines: frozenset[Engine] = frozenset()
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
        if all(facts and path in prims and prims[path].specs == facts.specs for path, facts in result.facts.items()):
            prims.update((path, facts) for path, facts in result.facts.items() if facts)
        else:
            prims = {path: facts for path, facts in {**prims, **result.facts}.items() if facts}
            paths = {key: path for path in sorted(prims, reverse=True) for key in prims[path].specs}
        return Composition(
            result.root,
            result.engines,
            result.meters_per_unit,
            result.kilograms_per_unit,
            result.revision,
            prims,
            paths,
            result.revision if has_new_dynamics else self.dynamics_revision,
        )
