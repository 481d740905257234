"""The outputs of `check` that programs read, and the table of all outputs."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TextIO

from newton_lsp.base.findings import Severity
from newton_lsp.cli.rows import ReportRow, SourceRange, message_with_prim, repository_name
from newton_lsp.cli.sarif import print_sarif
from newton_lsp.cli.streams import printable
from newton_lsp.cli.terminal import print_concise, print_full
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
            "fixes": [
                {"title": title, "safe": safe, "edits": [{**_position(place), "text": text} for place, text in edits]}
                for title, safe, edits in row.fixes
            ],
            "related": [{**_position(place), "message": message} for place, message in row.notes],
        }
        for row in rows
    ]
    print(json.dumps(objects, indent=2), file=stream)


def print_github(rows: Sequence[ReportRow], stream: TextIO) -> None:
    for row in rows:
        place = row.place
        title = f"{row.code} {all_rules()[row.code].name}"
        fields: dict[str, object] = {"title": title, "file": repository_name(place.path)}
        if place.excerpt:
            fields |= {"line": place.line, "endLine": place.end_line}
            if place.line == place.end_line:  # GitHub takes columns only for a single line.
                fields |= {"col": place.column, "endColumn": place.end_column}
        properties = ",".join(f"{key}={str(value).translate(_GITHUB_PROPERTY)}" for key, value in fields.items())
        message = message_with_prim(row).translate(_GITHUB_DATA)
        print(printable(f"::{_GITHUB_LEVELS.get(row.severity, 'notice')} {properties}::{message}"), file=stream)


FORMATS: Mapping[str, Callable[[Sequence[ReportRow], TextIO], None]] = {
    "full": print_full,
    "concise": print_concise,
    "json": print_json,
    "github": print_github,
    "sarif": print_sarif,
}


def _position(place: SourceRange) -> dict[str, Any]:
    return {name: getattr(place, name) for name in ("path", "line", "column", "end_line", "end_column")}
