"""The settings, as plain data.

To add one, add a field to `Settings`, or to `Options` if rules read it. Its key is its name with hyphens, and its
annotation says which values are valid. `make docs` puts it into the VS Code extension, with its docstring.
"""

import re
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
    PATTERNS = auto()
    """A list of gitignore patterns."""
    RULES_BY_PATTERN = auto()
    """A table from gitignore patterns to lists of rules."""
    SEVERITIES = auto()
    """A table from codes, families or rule names to severities."""


class FilePattern(NamedTuple):
    """A gitignore pattern, with the folder that it starts from."""

    folder: str
    pattern: str


class FileIgnore(NamedTuple):
    """One line of `per-file-ignores`."""

    files: FilePattern
    codes: frozenset[str]


@dataclass(frozen=True)
class Options:
    """The settings that change what the rules and the model find."""

    target: Literal["auto", *ENGINE_NAMES, "both"] = "auto"  # type: ignore[valid-type]  # The names come from files.
    """The engines that the assets are for. `auto` takes them from the schemas that an asset uses."""
    solver: Literal["auto", *SOLVER_TABLES] = "auto"  # type: ignore[valid-type]
    """The solver of Newton's that runs the assets. `auto` takes it from the physics scene, or else assumes one."""
    time_step: Annotated[float | None, WrittenAs.SECONDS] = None
    """The time step in seconds. Without it, the physics scene's step is used, or else 0.001."""
    newton_resolvers: Annotated[tuple[str, ...] | None, WrittenAs.RESOLVERS] = None
    """The `schema_resolvers` that your program passes to Newton's `add_usd`, strongest first."""
    newton_version: Annotated[str | None, WrittenAs.VERSION] = None
    """The version of Newton that runs the assets, from `1.6.1` to `1.9`."""
    integrator: Literal["auto", "implicitfast", "implicit", "euler", "rk4"] = "auto"
    """The integrator that your program gives to `SolverMuJoCo`."""
    framework: Literal["none", *VERSION_TABLE["frameworks"]] = "none"  # type: ignore[valid-type]
    """`isaac-lab` supplies Isaac Lab's Newton, resolvers, time step and integrator, where they are not set."""
    physx_version: Literal["0.6", "0.7"] = "0.6"
    """The ovphysx release to check against. 0.7 no longer reads `PhysxJointAPI`."""
    profile: Literal["default", "simready"] = "default"
    """`simready` adds SimReady's demands for completeness."""
    search_paths: Annotated[tuple[str, ...], WrittenAs.PATHS] = ()
    """Folders in which to look for an asset path that starts with neither `./` nor `../`."""
    path_map: Annotated[tuple[tuple[str, str], ...], WrittenAs.PATH_MAP] = ()
    """A local folder for the start of each remote path, such as `ISAACLAB_NUCLEUS_DIR` or `omniverse://server`."""
    known_attributes: tuple[str, ...] = ()
    """Your own attributes in an engine's namespace, such as `physics:acme:*`. They are not reported as unknown."""
    ignore_variants: tuple[str, ...] = ()
    """Variants that are not checked unless the stage selects them, as `Set` or `Set=variant`, with `*` for any text."""
    model_device: Literal["cpu", "cuda"] = "cpu"
    """Where Warp builds the model. With `cpu`, the GPU is left alone."""


@dataclass(frozen=True, slots=True)
class Settings:
    """All the settings that apply to one file. They serve as a key in caches, so each value must be hashable."""

    options: Options = field(default_factory=Options)
    select: Annotated[frozenset[str] | None, WrittenAs.RULES] = None
    """Report only these rules: codes, families such as `NEWTON`, or names."""
    ignore: Annotated[frozenset[str], WrittenAs.RULES] = frozenset()
    """Leave these rules out, even if they are selected."""
    severity: Annotated[tuple[tuple[str, Severity], ...], WrittenAs.SEVERITIES] = ()
    """A severity for each code, family or name."""
    exclude: Annotated[tuple[FilePattern, ...], WrittenAs.PATTERNS] = ()
    """Gitignore patterns of the files and folders that get no findings, and are never written."""
    roots: Annotated[tuple[str, ...], WrittenAs.FILES] = ()
    """The assets, or configs as `FILE.py:NAME`, inside which their layers are judged."""
    model_run: Literal["save", "manual", "never"] = "save"
    """When Newton builds the model: on opening and saving, only on the command Check Model, or never."""
    trials_run: Literal["save", "manual", "never"] = "save"
    """When the trials run: after each automatic build, only on the command Run Trials, or never."""
    per_file_ignores: Annotated[tuple[FileIgnore, ...], WrittenAs.RULES_BY_PATTERN] = ()
    """For each gitignore pattern, the rules to leave out of the matching layers."""
    baseline: Annotated[str | None, WrittenAs.PATH] = None
    """The file of known findings, which the editor fades."""

    def reports(self, code: str) -> bool:
        return code not in self.ignore and (self.select is None or code in self.select)


# A field such as `model_run` is written in a table, as `model.run`.
SETTING_TYPES = {
    re.sub("^(model|trials)_", r"\1.", name).replace("_", "-"): annotation
    for name, annotation in (Options.__annotations__ | Settings.__annotations__).items()
    if name != "options"
}
CHOICES = {key: get_args(annotation) for key, annotation in SETTING_TYPES.items() if get_origin(annotation) is Literal}
