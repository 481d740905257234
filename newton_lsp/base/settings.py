"""The settings, as plain data.

To add one, add a field to `Settings`, or to `Options` if rules read it. Its key is its name with hyphens, and its
annotation says which values are valid.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Annotated, Literal, NamedTuple, get_args, get_origin

from newton_lsp.base.data import ENGINE_NAMES, SOLVER_TABLES, VERSION_TABLE
from newton_lsp.base.findings import Severity


class WrittenAs(Enum):
    """Marks a setting whose value is not kept as the user wrote it."""

    RULES = auto()
    """A list of codes, families or rule names, which is expanded to codes."""
    PATHS = auto()
    """A list of paths, which are made absolute."""
    FILES = auto()
    """The same, where each must be a file."""
    SECONDS = auto()
    """A positive number, or a fraction such as "1/240"."""
    RESOLVERS = auto()
    """A list of Newton's resolvers, in which a name counts once."""
    VERSION = auto()
    """A version of Newton, such as "1.6.1"."""
    PATH_MAP = auto()
    """A table from the starts of remote paths to local ones, which are made absolute."""
    PATH = auto()
    """One path, which is made absolute."""
    RULES_BY_PATTERN = auto()
    """A table from gitignore patterns to lists of rules."""
    SEVERITIES = auto()
    """A table from codes, families or rule names to severities."""


class FileIgnore(NamedTuple):
    """One line of `per-file-ignores`."""

    folder: str
    """The folder that the pattern starts from."""
    pattern: str
    codes: frozenset[str]


@dataclass(frozen=True)
class Options:
    """The settings that change what the rules find."""

    target: Literal["auto", *ENGINE_NAMES, "both"] = "auto"  # type: ignore[valid-type]  # The names come from files.
    solver: Literal["auto", *SOLVER_TABLES] = "auto"  # type: ignore[valid-type]
    time_step: Annotated[float | None, WrittenAs.SECONDS] = None
    newton_resolvers: Annotated[tuple[str, ...] | None, WrittenAs.RESOLVERS] = None
    newton_version: Annotated[str | None, WrittenAs.VERSION] = None
    integrator: Literal["auto", "implicitfast", "implicit", "euler", "rk4"] = "auto"
    framework: Literal["none", *VERSION_TABLE["frameworks"]] = "none"  # type: ignore[valid-type]
    physx_version: Literal["0.6", "0.7"] = "0.6"
    profile: Literal["default", "simready"] = "default"
    search_paths: Annotated[tuple[str, ...], WrittenAs.PATHS] = ()
    path_map: Annotated[tuple[tuple[str, str], ...], WrittenAs.PATH_MAP] = ()
    known_attributes: tuple[str, ...] = ()
    ignore_variants: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Settings:
    """All the settings that apply to one file. They serve as a key in caches, so each value must be hashable."""

    options: Options = field(default_factory=Options)
    select: Annotated[frozenset[str] | None, WrittenAs.RULES] = None
    ignore: Annotated[frozenset[str], WrittenAs.RULES] = frozenset()
    severity: Annotated[tuple[tuple[str, Severity], ...], WrittenAs.SEVERITIES] = ()
    exclude: tuple[str, ...] = ()
    roots: Annotated[tuple[str, ...], WrittenAs.FILES] = ()
    model_run: Literal["save", "manual", "never"] = "save"
    trials_run: Literal["save", "manual", "never"] = "save"
    per_file_ignores: Annotated[tuple[FileIgnore, ...], WrittenAs.RULES_BY_PATTERN] = ()
    baseline: Annotated[str | None, WrittenAs.PATH] = None
    folder: str = ""
    """The folder that `exclude` patterns start from."""

    def reports(self, code: str) -> bool:
        return code not in self.ignore and (self.select is None or code in self.select)


# A field such as `model_run` is written in a table, as `model.run`.
SETTING_TYPES = {
    name.replace("_run", ".run").replace("_", "-"): annotation
    for name, annotation in (Options.__annotations__ | Settings.__annotations__).items()
    if name not in ("options", "folder")
}
CHOICES = {key: get_args(annotation) for key, annotation in SETTING_TYPES.items() if get_origin(annotation) is Literal}
