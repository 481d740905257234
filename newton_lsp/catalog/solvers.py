"""Newton's solvers and attribute resolvers, read from `schemas/engines/newton/`. `schemas/README.md` has the keys."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from newton_lsp.base.data import RESOLVER_TABLES, SOLVER_TABLES
from newton_lsp.catalog.versions import OLDEST

Simulated = Literal["rigid bodies", "deformables"]


@dataclass(frozen=True, slots=True)
class Solver:
    name: str
    """Its value in the `solver` setting."""
    class_name: str = field(compare=False)
    """Its class in `newton.solvers`, which is also its name in messages."""
    simulates: Sequence[Simulated] = field(compare=False)
    scene_api: str = field(default="", compare=False)
    since: str = field(default=OLDEST, compare=False)
    buffers: Mapping[str, int] = field(default_factory=dict, compare=False)
    collides_hulls: bool = field(default=False, compare=False)
    loop_joint_axes: Sequence[Sequence[int]] = field(default=(), compare=False)
    explicit_gains: Sequence[str] = field(default=(), compare=False)
    integrators: Mapping[str, Sequence[str]] = field(default_factory=dict, compare=False)


@dataclass(frozen=True, slots=True)
class Resolver:
    name: str
    """Its value in the `newton-resolvers` setting."""
    class_name: str = field(compare=False)
    """Its class in `newton.usd`, which is also its name in messages."""
    namespaces: Sequence[str] = field(compare=False)
    is_default: bool = field(default=False, compare=False)
    engine: str = field(default="", compare=False)
    """The other engine whose attributes it reads."""
    needs_solver: str = field(default="", compare=False)
    """The solver whose custom attributes must be registered before it is used."""

    def owns(self, name: str) -> bool:
        return name.startswith(tuple(self.namespaces))


SOLVERS = {name: Solver(name, **keys) for name, keys in SOLVER_TABLES.items()}
RESOLVERS = {name: Resolver(name, **keys) for name, keys in RESOLVER_TABLES.items()}
