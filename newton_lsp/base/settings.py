"""The settings, as plain data."""

from dataclasses import dataclass, field

from newton_lsp.base.findings import Severity

CHOICES = {
    "target": ("auto", "newton", "physx", "both"),
    "physx-version": ("0.6", "0.7"),
    "profile": ("default", "simready"),
    "model.run": ("save", "manual", "never"),
}


@dataclass(frozen=True, slots=True)
class Options:
    """The settings that change what the rules find."""

    target: str = "auto"
    physx_version: str = "0.6"
    profile: str = "default"
    search_paths: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Settings:
    """Everything that applies to one file. Paths are absolute, and rule selectors are expanded to codes."""

    options: Options = field(default_factory=Options)
    select: frozenset[str] | None = None
    ignore: frozenset[str] = frozenset()
    severity: tuple[tuple[str, Severity], ...] = ()
    exclude: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    model_run: str = "save"
    folder: str = ""
    """The folder that `exclude` patterns start from."""

    def reports(self, code: str) -> bool:
        return code not in self.ignore and (self.select is None or code in self.select)
