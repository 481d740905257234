"""The `sarif` output, for code scanning."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, TextIO
from urllib.parse import quote

from newton_lsp import __version__
from newton_lsp.base.findings import Severity
from newton_lsp.cli.rows import ReportRow, SourceRange, message_with_prim, repository_name, shown_name
from newton_lsp.cli.streams import complain
from newton_lsp.rules.pages import page_of
from newton_lsp.rules.registry import Rule, all_rules

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning"}
_LONGEST_DESCRIPTION = 1024
"""GitHub takes no more characters than this."""
MOST_RESULTS = 25_000
"""GitHub refuses a run with more."""


def print_sarif(rows: Sequence[ReportRow], stream: TextIO) -> None:
    rules = [_rule(all_rules()[code]) for code in sorted({row.code for row in rows})]
    results = list(zip(rows, _fingerprints(rows), strict=True))
    run: dict[str, Any] = {
        "tool": {"driver": {"name": "newton-lsp", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
    }
    if len(results) > MOST_RESULTS:
        results = sorted(results, key=lambda pair: (not pair[0].is_unchecked, pair[0].severity.rank))[:MOST_RESULTS]
        remark = (
            f"only the gravest {MOST_RESULTS:,} of {len(rows):,} findings are in the SARIF, as GitHub takes no more"
        )
        notification = {"level": "warning", "message": {"text": remark}}
        run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [notification]}]
        complain(remark)
    run["results"] = [_result(row, fingerprint) for row, fingerprint in results]
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    print(json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2), file=stream)


def _rule(rule: Rule) -> dict[str, Any]:
    summary_and_reason = " ".join(" ".join(rule.doc.partition("\nBad:")[0].split("\n\n")[:2]).split())
    return {
        "id": rule.code,
        "name": rule.name,
        "shortDescription": {"text": rule.summary},
        "fullDescription": {"text": summary_and_reason[:_LONGEST_DESCRIPTION]},
        "help": {"text": rule.doc, "markdown": page_of(rule)},
    }


def _fingerprints(rows: Sequence[ReportRow]) -> Iterator[str]:
    """Yield a hash of each finding's identity, with a number that tells apart those that share one."""
    seen: Counter[str] = Counter()
    for row in rows:
        layer, *rest = row.identities[0] if row.identities else (row.place.path, row.code)
        digest = hashlib.sha256(json.dumps([repository_name(shown_name(layer)), *rest]).encode()).hexdigest()[:32]
        seen[digest] += 1
        yield f"{digest}:{seen[digest]}"


def _result(row: ReportRow, fingerprint: str) -> dict[str, Any]:
    location = _location(row.place)
    if row.prim:
        location["logicalLocations"] = [{"fullyQualifiedName": row.prim}]
    return {
        "ruleId": row.code,
        "level": _LEVELS.get(row.severity, "note"),
        "message": _message(message_with_prim(row)),
        "locations": [location],
        "partialFingerprints": {"newtonLspFinding/v1": fingerprint},
        "relatedLocations": [
            {"id": index, **_location(place), "message": _message(message)}
            for index, (place, message) in enumerate(row.notes)
        ],
    }


def _message(text: str) -> dict[str, str]:
    """SARIF reads `[text](target)` in a message as a link."""
    return {"text": text.replace("[", "\\[").replace("]", "\\]") if "](" in text else text}


def _location(place: SourceRange) -> dict[str, Any]:
    path = Path(repository_name(place.path))
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), place[1:5], strict=True))
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}
