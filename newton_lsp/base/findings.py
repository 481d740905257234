"""Findings as plain data, addressed by layer and spec. They cross process boundaries and never hold text positions."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import Change


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    INFO = "info"
    HINT = "hint"

    @property
    def rank(self) -> int:
        """0 for the gravest."""
        return _RANKS[self]


_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


class Tag(StrEnum):
    DEPRECATED = "deprecated"
    UNNECESSARY = "unnecessary"


class Site(NamedTuple):
    """A part of a spec in a layer. `layer` is the file's real path."""

    layer: str
    address: Address

    @property
    def owner(self) -> str:
        """The path of the prim or variant spec that it lies in."""
        owner, dot, name = self.address.path.rpartition(".")
        return owner if dot and "}" not in name else self.address.path


class Related(NamedTuple):
    site: Site
    message: str


@dataclass(frozen=True, slots=True)
class Fix:
    """Changes to the layer of the finding. A safe fix keeps what is simulated, or restores the one evident intent."""

    title: str
    changes: tuple[Change, ...]
    safe: bool = False


@dataclass(frozen=True, slots=True)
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
