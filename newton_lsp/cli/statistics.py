"""`--statistics`: how many findings each rule has."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TextIO

from newton_lsp.base.findings import Severity
from newton_lsp.cli.rows import ReportRow
from newton_lsp.rules.registry import all_rules


class _RuleCount(NamedTuple):
    code: str
    name: str
    severity: Severity
    findings: int
    fixable: int
    """How many of them have a safe fix."""


def print_statistics(rows: Sequence[ReportRow], stream: TextIO) -> None:
    counts = _counts(rows)
    for each in counts:
        number = f"{each.findings:{len(str(counts[0].findings))}}"
        code = each.code.ljust(max(len(other.code) for other in counts))
        fixable = f" ({each.fixable} fixable)" if each.fixable else ""
        print(f"{number}  {each.severity:7}  {code}  {each.name}{fixable}", file=stream)


def print_statistics_json(rows: Sequence[ReportRow], stream: TextIO) -> None:
    objects = [
        {"code": code, "name": name, "severity": severity, "count": findings, "fixable": fixable}
        for code, name, severity, findings, fixable in _counts(rows)
    ]
    print(json.dumps(objects, indent=2), file=stream)


def _counts(rows: Sequence[ReportRow]) -> list[_RuleCount]:
    """Count the findings of each rule and severity, the most frequent first."""
    totals = Counter((row.code, row.severity) for row in rows)
    fixable = Counter((row.code, row.severity) for row in rows if any(fix.safe for fix in row.fixes))
    counts = [
        _RuleCount(code, all_rules()[code].name, severity, total, fixable[code, severity])
        for (code, severity), total in totals.items()
    ]
    return sorted(counts, key=lambda each: (-each.findings, each.severity.rank, each.code))
