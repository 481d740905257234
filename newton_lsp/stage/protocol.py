"""What goes to and from the stage worker. Plain data, readable without pxr."""

from collections.abc import Mapping
from typing import NamedTuple

from newton_lsp.base.findings import Finding, Site
from newton_lsp.base.settings import Options
from newton_lsp.syntax.changes import Blanked, Patch

ABSENT_LAYER = ".newton-lsp-absent.usda"
"""The missing sublayer of what stands in for a pipe or device. It marks what includes that as incomplete."""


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


class ConfigValue(NamedTuple):
    """An attribute's value as a config gives it."""

    site: Site
    name: str
    """The name of the config's field."""
    number: float
    """It is in SI units and radians."""


class ConfigGroup(NamedTuple):
    """One actuator of a config."""

    joints: tuple[str, ...]
    names: Site
    """The place of its `joint_names_expr`."""
    fields: Mapping[str, Site]
    """The place of each field that it gives."""


class Expression(NamedTuple):
    """One of a config's regular expressions for joint names."""

    site: Site
    matches: tuple[str, ...]
    candidates: tuple[str, ...]
    """The joint names that it is matched against."""


class ConfigLayer(NamedTuple):
    """What is known of a root layer that was made of an Isaac Lab config."""

    site: Site
    """The place of the config's name."""
    asset_site: Site
    findings: tuple[Finding, ...]
    values: Mapping[str, ConfigValue]
    """The values by the path of their attribute."""
    doubted: Mapping[str, frozenset[str]]
    """For each prim, the attributes whose values are unknown or have a finding here."""
    unknown: tuple[str, ...]
    """The fields that could not be worked out."""
    expressions: tuple[Expression, ...]
    joints: Mapping[str, tuple[str, str]]
    """The prim and the axis of each of Isaac Lab's joint names."""
    groups: tuple[ConfigGroup, ...]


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
