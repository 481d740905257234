"""Where settings come from: the nearest settings file, under the overrides of flags or the editor."""

import difflib
import math
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from newton_lsp.base.data import RESOLVER_TABLES
from newton_lsp.base.files import file_and_config, location_of
from newton_lsp.base.findings import Severity
from newton_lsp.base.settings import CHOICES, SETTING_TYPES, FileIgnore, FilePattern, Options, Settings, WrittenAs
from newton_lsp.catalog.solvers import SOLVERS
from newton_lsp.catalog.versions import NEWEST, OLDEST, is_before, is_supported
from newton_lsp.physics.target.data import SceneSettings, choose_target
from newton_lsp.rules.registry import all_rules, codes_for
from newton_lsp.workspace.baseline import BadBaseline, Baseline, read_baseline
from newton_lsp.workspace.patterns import compile_pattern, ignored_codes, is_excluded

FILE_NAMES = ("newton-lsp.toml", "pyproject.toml")
_TABLES = {key.partition(".")[0] for key in SETTING_TYPES if "." in key}


class Configuration:
    """Reads each settings file once. A bad value is explained in `errors`, and its default is used."""

    def __init__(self, overrides: Mapping[str, Any] | None = None, origin: str = "", folder: str = ".") -> None:
        """`origin` names the overrides in errors, and their relative paths start from `folder`."""
        self.errors: list[str] = []
        self._folder = os.path.realpath(folder)
        self._overrides = self._validate(overrides or {}, origin, self._folder)
        self._by_folder: dict[str, Settings] = {}
        self._by_file: dict[str, Settings] = {}
        self.baselines: dict[str, Baseline | None] = {}
        """The baselines that were asked for, by path. One that cannot be read is None."""

    def overridden(self, **values: object) -> "Configuration":
        """Return the same settings with these fields of `Settings` or `Options` replaced in every folder."""
        other = Configuration(folder=self._folder)
        other._overrides = {**self._overrides, **values}
        return other

    def settings_for(self, location: str) -> Settings:
        if location not in self._by_file:
            settings = self._settings_in(os.path.dirname(location))
            ignored = ignored_codes(settings.per_file_ignores, location)
            self._by_file[location] = replace(settings, ignore=settings.ignore | ignored) if ignored else settings
        return self._by_file[location]

    def ignores(self, location: str, code: str) -> bool:
        """Return whether `per-file-ignores` switches a rule off for a layer."""
        return code in ignored_codes(self._settings_in(os.path.dirname(location)).per_file_ignores, location)

    def baseline_for(self, location: str) -> Baseline | None:
        path = self._settings_in(os.path.dirname(location)).baseline
        if path and path not in self.baselines:
            try:
                self.baselines[path] = read_baseline(path)
            except BadBaseline as error:
                self.baselines[path] = None
                self.errors.append(str(error))
        return self.baselines[path] if path else None

    def excludes(self, location: str) -> bool:
        return is_excluded(self._settings_in(os.path.dirname(location)).exclude, location)

    def protects(self, location: str) -> bool:
        """Return whether a file must not be written, because it is excluded or is a link to one that is."""
        return self.excludes(location) or self.excludes(os.path.realpath(location))

    def _settings_in(self, folder: str) -> Settings:
        if folder not in self._by_folder:
            found = next(filter(None, (self._read(os.path.join(folder, name)) for name in FILE_NAMES)), None)
            parent = os.path.dirname(folder)
            if found:
                self._by_folder[folder] = self._build(self._validate(*found, folder))
            else:
                self._by_folder[folder] = self._settings_in(parent) if parent != folder else self._build({})
        return self._by_folder[folder]

    def _read(self, path: str) -> tuple[Mapping[str, Any], str] | None:
        if not os.path.isfile(path):
            return None
        is_pyproject = path.endswith("pyproject.toml")
        try:
            text = Path(path).read_text(encoding="utf-8-sig", errors="replace" if is_pyproject else "strict")
            if is_pyproject and "newton-lsp" not in text:
                return None
            table: Any = tomllib.loads(text)
        except (OSError, ValueError) as error:
            self.errors.append(f"{path}: cannot be read as TOML: {error}")
            return {}, path
        if is_pyproject:
            tools = table.get("tool")
            table = tools.get("newton-lsp") if isinstance(tools, dict) else None
        return (table, path) if isinstance(table, dict) else None

    def _validate(self, table: Mapping[str, Any], origin: str, folder: str) -> dict[str, Any]:
        """Return the table's valid values, by the names of their fields in `Settings` and `Options`."""
        valid = {}
        for key, value in _flatten(table):
            try:
                valid[re.sub("[-.]", "_", key)] = _convert(key, value, folder)
            except ValueError as error:
                self.errors.append(f"{origin}: {error}" if origin else str(error))
        return valid

    def _build(self, from_file: Mapping[str, Any]) -> Settings:
        values = {**from_file, **self._overrides}
        values["severity"] = (*from_file.get("severity", ()), *self._overrides.get("severity", ()))
        options = Options(**{name: values.pop(name) for name in Options.__annotations__ if name in values})
        solver = SOLVERS.get(options.solver)
        if solver and is_before(version := choose_target(options, SceneSettings()).newton_version, solver.since):
            self.errors.append(f"`solver` is {solver.name}, which needs Newton {solver.since}; the target is {version}")
        return Settings(options, **values)


def suggest_rule(selector: str) -> str:
    """Return the end of a message about a selector that matches no rule."""
    return _suggestion(selector, [*all_rules(), *(rule.name for rule in all_rules().values())])


def _flatten(table: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
    for key, value in table.items():
        if key in _TABLES and isinstance(value, Mapping):
            yield from ((f"{key}.{inner}", item) for inner, item in value.items() if item is not None)
        elif value is not None:
            yield key, value


def _convert(key: str, value: object, folder: str) -> object:
    """Return a setting's value as `Settings` keeps it, or raise ValueError with a message for the user."""
    if key not in SETTING_TYPES:
        raise ValueError(f"there is no setting `{key}`{_suggestion(key, SETTING_TYPES)}")
    if key in CHOICES:
        return _choice(key, str(value) if isinstance(value, float) else value, CHOICES[key])
    match get_args(SETTING_TYPES[key]):
        case (_, WrittenAs.SEVERITIES):
            return _severities(key, value)
        case (_, WrittenAs.SECONDS):
            return _seconds(key, value)
        case (_, WrittenAs.RESOLVERS):
            return tuple(dict.fromkeys(_choice(key, name, tuple(RESOLVER_TABLES)) for name in _typed(key, value)))
        case (_, WrittenAs.VERSION):
            return _version(key, value)
        case (_, WrittenAs.PATH_MAP):
            return _path_map(key, value, folder)
        case (_, WrittenAs.RULES):
            return _listed_codes(key, value)
        case (_, WrittenAs.PATTERNS):
            return tuple(_pattern(key, item, folder) for item in _typed(key, value))
        case (_, WrittenAs.RULES_BY_PATTERN):
            return _file_ignores(key, value, folder)
        case (_, WrittenAs.PATH):
            written = _typed(key, value, str)
            return _path(key, written, folder, must_be_file=False) if written else None
        case (_, WrittenAs.PATHS | WrittenAs.FILES as written_as):
            return tuple(_path(key, item, folder, written_as is WrittenAs.FILES) for item in _typed(key, value))
    return _typed(key, value, SETTING_TYPES[key])


def _typed(key: str, value: object, annotation: Any = tuple[str, ...]) -> Any:
    import msgspec  # A run without settings does not pay for this import.

    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        if annotation == tuple[str, ...]:
            raise ValueError(f"`{key}` must be a list of strings, not {value!r}") from None
        raise ValueError(f"`{key}` cannot be {value!r}: {error}") from None


def _path(key: str, written: str, folder: str, must_be_file: bool) -> str:
    path = location_of(os.path.join(folder, os.path.expanduser(written)))
    if must_be_file and path.endswith(".py"):
        raise ValueError(f"`{key}` names {written} without one of its configs; write {written}:NAME")
    if must_be_file and not os.path.isfile(file_and_config(path)[0]):
        raise ValueError(f"`{key}` names {written}, which is not a file in {folder}")
    return path


def _seconds(key: str, value: object) -> float:
    numerator, slash, denominator = str(value).partition("/")
    try:
        seconds = float(numerator) / float(denominator if slash else 1)
    except (ValueError, ZeroDivisionError):
        seconds = math.nan
    if not 0 < seconds <= 1:
        raise ValueError(f'`{key}` is {value!r}; it must be in seconds, above 0 and up to 1, such as 0.002 or "1/240"')
    return seconds


def _version(key: str, value: object) -> str:
    if not re.fullmatch(r"\d+\.\d+(\.\d+)?", str(value)) or not is_supported(str(value)):
        raise ValueError(f"`{key}` is {value!r}; newton-lsp supports Newton {OLDEST} to {NEWEST}")
    return str(value)


def _path_map(key: str, value: object, folder: str) -> tuple[tuple[str, str], ...]:
    """Return the entries with the longest start first. A constant may be written in braces, as in an f-string."""
    if not isinstance(value, Mapping) or not all(isinstance(local, str) for local in value.values()):
        raise ValueError(f'`{key}` must be a table of paths, such as {{ "omniverse://host/Robots" = "robots" }}')
    entries = (
        (re.sub(r"\$?\{(\w+)\}", r"\1", start), _path(key, local, folder, False)) for start, local in value.items()
    )
    return tuple(sorted(entries, key=lambda entry: -len(entry[0])))


def _severities(key: str, value: object) -> tuple[tuple[str, Severity], ...]:
    if not isinstance(value, Mapping):
        raise ValueError(f'`{key}` must be a table, such as {{ "PHYSX.CR" = "info" }}')
    levels = [(_codes(key, selector), _choice(key, level, tuple(Severity))) for selector, level in _dotted(value)]
    levels.sort(key=lambda pair: -len(pair[0]))  # A narrower selector comes later, and wins.
    return tuple((code, Severity(level)) for codes, level in levels for code in sorted(codes))


def _file_ignores(key: str, value: object, folder: str) -> tuple[FileIgnore, ...]:
    if not isinstance(value, Mapping):
        raise ValueError(f'`{key}` must be a table, such as {{ "vendor/" = ["PHYSX"] }}')
    return tuple(FileIgnore(_pattern(key, each, folder), _listed_codes(key, rules)) for each, rules in _dotted(value))


def _pattern(key: str, pattern: str, folder: str) -> FilePattern:
    try:
        compile_pattern(pattern)
    except (ValueError, re.error):
        raise ValueError(f"`{key}` has `{pattern}`, which is no gitignore pattern") from None
    return FilePattern(folder, pattern)


def _listed_codes(key: str, value: object) -> frozenset[str]:
    return frozenset(code for selector in _typed(key, value) for code in _codes(key, selector))


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    """Join the keys of nested tables with dots, since TOML reads an unquoted rule code as nested tables."""
    for key, value in table.items():
        yield from _dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [(prefix + key, value)]


def _choice(key: str, value: Any, choices: tuple[str, ...]) -> str:
    if value not in choices:
        raise ValueError(f"`{key}` is {value!r}; it must be one of {', '.join(choices)}")
    return str(value)


def _codes(key: str, selector: str) -> frozenset[str]:
    if codes := codes_for(selector.strip()):
        return codes
    raise ValueError(f"`{key}` names `{selector}`, which is no rule{suggest_rule(selector)}")


def _suggestion(word: str, known: Iterable[str]) -> str:
    matches = difflib.get_close_matches(word, list(known), 1)
    return f"; did you mean `{matches[0]}`?" if matches else ""
