"""The outputs of `check` that programs read, and the table of all outputs."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from newton_lsp import __version__
from newton_lsp.base.files import location_of, real_path
from newton_lsp.base.findings import Severity
from newton_lsp.cli.rows import ReportRow, SourceRange
from newton_lsp.cli.streams import printable
from newton_lsp.cli.terminal import print_concise, print_full
from newton_lsp.rules.pages import page_of
from newton_lsp.rules.registry import all_rules

_GITHUB_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning"}
_GITHUB_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = {**_GITHUB_DATA, **str.maketrans({":": "%3A", ",": "%2C"})}


def print_json(rows: Sequence[ReportRow], stream: TextIO) -> None:
    objects = [
        {
            **_position(row.place),
            "code": row.code,
            "name": all_rules()[row.code].name,
            "severity": str(row.severity),
            "message": row.message,
            "prim": row.prim,
            "fixes": [{"title": title, "safe": safe} for title, safe in row.fixes],
            "related": [{**_position(place), "message": message} for place, message in row.notes],
        }
        for row in rows
    ]
    print(json.dumps(objects, indent=2), file=stream)


def print_github(rows: Sequence[ReportRow], stream: TextIO) -> None:
    for row in rows:
        place = row.place
        title = f"{row.code} {all_rules()[row.code].name}"
        fields: dict[str, object] = {"title": title, "file": _in_repository(place.path)}
        if place.excerpt:
            fields |= {"line": place.line, "endLine": place.end_line}
            if place.line == place.end_line:  # GitHub takes columns only for a single line.
                fields |= {"col": place.column, "endColumn": place.end_column}
        properties = ",".join(f"{key}={str(value).translate(_GITHUB_PROPERTY)}" for key, value in fields.items())
        message = _with_prim(row).translate(_GITHUB_DATA)
        print(printable(f"::{_GITHUB_LEVELS.get(row.severity, 'notice')} {properties}::{message}"), file=stream)


def print_sarif(rows: Sequence[ReportRow], stream: TextIO) -> None:
    rules = [
        {
            "id": rule.code,
            "name": rule.name,
            "shortDescription": {"text": rule.summary},
            "help": {"text": rule.doc, "markdown": page_of(rule)},
        }
        for rule in map(all_rules().__getitem__, sorted({row.code for row in rows}))
    ]
    run = {
        "tool": {"driver": {"name": "newton-lsp", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(row) for row in rows],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    print(json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2), file=stream)


FORMATS: Mapping[str, Callable[[Sequence[ReportRow], TextIO], None]] = {
    "full": print_full,
    "concise": print_concise,
    "json": print_json,
    "github": print_github,
    "sarif": print_sarif,
}


def _in_repository(name: str) -> str:
    """GitHub looks for a file from the top of the checkout, wherever the step ran."""
    top, path = os.environ.get("GITHUB_WORKSPACE"), Path(location_of(name))
    if top and path.is_relative_to(real_path(top)):
        return path.relative_to(real_path(top)).as_posix()
    return Path(name).as_posix()


def _position(place: SourceRange) -> dict[str, Any]:
    return {name: getattr(place, name) for name in ("path", "line", "column", "end_line", "end_column")}


def _with_prim(row: ReportRow) -> str:
    return f"<{row.prim}>: {row.message}" if row.prim and not row.place.excerpt else row.message


def _sarif_result(row: ReportRow) -> dict[str, Any]:
    location = _sarif_location(row.place)
    if row.prim:
        location["logicalLocations"] = [{"fullyQualifiedName": row.prim}]
    return {
        "ruleId": row.code,
        "level": _GITHUB_LEVELS.get(row.severity, "note"),
        "message": _sarif_message(_with_prim(row)),
        "locations": [location],
        "relatedLocations": [
            {"id": index, **_sarif_location(place), "message": _sarif_message(message)}
            for index, (place, message) in enumerate(row.notes)
        ],
    }


def _sarif_message(text: str) -> dict[str, str]:
    """SARIF reads `[text](target)` in a message as a link."""
    return {"text": text.replace("[", "\\[").replace("]", "\\]") if "](" in text else text}


def _sarif_location(place: SourceRange) -> dict[str, Any]:
    path = Path(place.path)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), place[1:5], strict=True))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
