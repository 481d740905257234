"""Where settings come from: the nearest settings file, under the overrides of flags or the editor."""

import difflib
import fnmatch
import os
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePath
from typing import Any

from newton_lsp.base.files import location_of
from newton_lsp.base.findings import Severity
from newton_lsp.base.settings import CHOICES, Options, Settings
from newton_lsp.rules.registry import all_rules, codes_for

FILE_NAMES = ("newton-lsp.toml", "pyproject.toml")
_SELECTORS = ("select", "ignore")
_PATHS = ("search-paths", "roots")
_KEYS = (*CHOICES, *_SELECTORS, *_PATHS, "exclude", "severity")


class Configuration:
    """Reads each settings file once. A bad value is noted in `problems`, and its default is used."""

    def __init__(self, overrides: Mapping[str, Any] | None = None, origin: str = "", folder: str = ".") -> None:
        """`origin` names the overrides in problems, and their relative paths start from `folder`."""
        self.problems: list[str] = []
        self._folder = os.path.realpath(folder)
        self._overrides = self._validate(overrides or {}, origin, self._folder)
        self._by_folder: dict[str, Settings] = {}

    def settings_for(self, location: str) -> Settings:
        return self._settings_in(os.path.dirname(location))

    def excludes(self, location: str) -> bool:
        settings = self.settings_for(location)
        return any(_matches(pattern, location, settings.folder) for pattern in settings.exclude)

    def _settings_in(self, folder: str) -> Settings:
        if folder not in self._by_folder:
            found = next(filter(None, (self._read(os.path.join(folder, name)) for name in FILE_NAMES)), None)
            parent = os.path.dirname(folder)
            if found:
                self._by_folder[folder] = self._build(self._validate(*found, folder), folder)
            else:
                self._by_folder[folder] = self._settings_in(parent) if parent != folder else self._build({}, folder)
        return self._by_folder[folder]

    def _read(self, path: str) -> tuple[Mapping[str, Any], str] | None:
        if not os.path.isfile(path):
            return None
        shared = path.endswith("pyproject.toml")
        try:
            text = Path(path).read_text(encoding="utf-8-sig", errors="replace" if shared else "strict")
            if shared and "newton-lsp" not in text:
                return None
            table: Any = tomllib.loads(text)
        except (OSError, ValueError) as error:
            self.problems.append(f"{path}: cannot be read as TOML: {error}")
            return {}, path
        for key in ("tool", "newton-lsp") if shared else ():
            table = table.get(key) if isinstance(table, dict) else None
        return (table, path) if isinstance(table, dict) else None

    def _validate(self, table: Mapping[str, Any], origin: str, folder: str) -> dict[str, Any]:
        valid = {}
        for key, value in _flatten(table):
            try:
                valid[key] = _convert(key, value, folder)
            except ValueError as error:
                self.problems.append(f"{origin}: {error}" if origin else str(error))
        return valid

    def _build(self, from_file: Mapping[str, Any], folder: str) -> Settings:
        values = {**from_file, **self._overrides}
        target, version, profile, run = (values.get(key, choices[0]) for key, choices in CHOICES.items())
        return Settings(
            Options(target, version, profile, values.get("search-paths", ())),
            values.get("select"),
            values.get("ignore", frozenset()),
            (*from_file.get("severity", ()), *self._overrides.get("severity", ())),
            values.get("exclude", ()),
            values.get("roots", ()),
            run,
            self._folder if "exclude" in self._overrides else folder,
        )


def suggest_rule(selector: str) -> str:
    """The end of a message about a selector that matches no rule."""
    return _suggestion(selector, [*all_rules(), *(rule.name for rule in all_rules().values())])


def _flatten(table: Mapping[str, Any]) -> Iterable[tuple[str, Any]]:
    for key, value in table.items():
        if key == "model" and isinstance(value, Mapping):
            yield from ((f"model.{inner}", item) for inner, item in value.items() if item is not None)
        elif value is not None:
            yield key, value


def _convert(key: str, value: Any, folder: str) -> Any:
    if key not in _KEYS:
        raise ValueError(f"there is no setting `{key}`{_suggestion(key, _KEYS)}")
    if key in CHOICES:
        return _choice(key, str(value) if isinstance(value, float) else value, CHOICES[key])
    if key == "severity":
        if not isinstance(value, Mapping):
            raise ValueError('`severity` must be a table, such as { "PHYSX.CR" = "info" }')
        levels = [(_codes(key, selector), _choice(key, level, tuple(Severity))) for selector, level in _dotted(value)]
        levels.sort(key=lambda pair: -len(pair[0]))  # A narrower selector comes later, and wins.
        return tuple((code, Severity(level)) for codes, level in levels for code in sorted(codes))
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise ValueError(f"`{key}` must be a list of strings, not {value!r}")
    if key in _SELECTORS:
        return frozenset(code for selector in value for code in _codes(key, selector))
    if key in _PATHS:
        paths = tuple(location_of(os.path.join(folder, os.path.expanduser(item))) for item in value)
        if missing := [
            item for item, path in zip(value, paths, strict=True) if key == "roots" and not os.path.isfile(path)
        ]:
            raise ValueError(f"`roots` names {missing[0]}, which is not a file in {folder}")
        return paths
    return tuple(value)


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    """TOML reads an unquoted code as nested tables."""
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


def _matches(pattern: str, location: str, folder: str) -> bool:
    """A pattern with a slash starts at `folder`; one without matches any file or folder name below it."""
    path = PurePath(location)
    if not path.is_relative_to(folder):
        return False
    parts = path.relative_to(folder).parts
    pattern = pattern.removesuffix("/**").rstrip("/")
    if "/" not in pattern.removeprefix("**/"):
        return any(fnmatch.fnmatchcase(part, pattern.removeprefix("**/")) for part in parts)
    patterns = {pattern.removeprefix("./").lstrip("/"), pattern.replace("**/", "")}
    return any(fnmatch.fnmatchcase("/".join(parts[: n + 1]), each) for n in range(len(parts)) for each in patterns)
