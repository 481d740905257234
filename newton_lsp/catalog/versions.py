"""Newton's versions, and the frameworks that run it, read from `schemas/engines/newton/versions.toml`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from newton_lsp.base.data import VERSION_TABLE

OLDEST: str = VERSION_TABLE["oldest"]
NEWEST: str = VERSION_TABLE["newest"]
NEW_IN: dict[str, str] = {name: version for version, names in VERSION_TABLE["new_in"].items() for name in names}
"""The first version that knows each type, API or attribute, for those that the oldest does not know."""


@dataclass(frozen=True, slots=True)
class Framework:
    name: str
    """Its value in the `framework` setting."""
    label: str
    newton_version: str
    resolvers: Sequence[str] = field(compare=False)
    steps_per_second: int
    integrator: str
    constraint_rows: int
    """The `njmax` that it gives to MuJoCo Warp."""


FRAMEWORKS = {name: Framework(name, **keys) for name, keys in VERSION_TABLE["frameworks"].items()}
ISAAC_LAB = FRAMEWORKS["isaac-lab"]


@cache
def _numbers(version: str) -> tuple[int, ...]:
    match = re.match(r"\d{1,4}(\.\d{1,4}){1,2}", version)
    return tuple(map(int, match[0].split("."))) if match else (0, 0)


def is_before(version: str, other: str) -> bool:
    """Compare as many numbers as both versions have, so that 1.6 is neither before 1.6.1 nor after it."""
    shared = min(len(_numbers(version)), len(_numbers(other)))
    return _numbers(version)[:shared] < _numbers(other)[:shared]


def is_supported(version: str) -> bool:
    return not is_before(version, OLDEST) and not is_before(NEWEST, version)


def are_one_release(first: str, second: str) -> bool:
    """Return whether two versions differ at most in their last number, which only mends faults."""
    return _numbers(first)[:2] == _numbers(second)[:2]
