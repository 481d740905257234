"""The `full` and `concise` outputs, and the summary under them."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TextIO

from rich.cells import cell_len

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Severity
from newton_lsp.cli.rows import ReportRow, SourceRange
from newton_lsp.cli.streams import printable
from newton_lsp.workspace.alike import pattern_of
from newton_lsp.workspace.batch.one_file import FileReport

Paint = Callable[[str, str], str]

_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.INFO: "1;36", Severity.HINT: "1;32"}
_BOLD, _DIM, _GUTTER = "1", "2", "1;34"
_FURTHER_PLACES = 3
"""How many places a folded finding lists after its first. Up to this many alike findings are each shown in full."""


def print_concise(rows: Sequence[ReportRow], stream: TextIO) -> None:
    paint = _painter(stream)
    for row in rows:
        label = paint(f"{row.severity} {row.code}", _COLOURS[row.severity])
        print(f"{paint(where(row.place, row.prim), _BOLD)}: {label} {printable(row.message)}", file=stream)


def print_full(rows: Sequence[ReportRow], stream: TextIO) -> None:
    """Print each finding with its source line, and fold those that repeat into the first of them."""
    paint = _painter(stream)
    patterns = [(row.code, row.severity, pattern_of(row.message, row.prim)) for row in rows]
    alike: dict[object, list[ReportRow]] = {}
    for pattern, row in zip(patterns, rows, strict=True):
        alike.setdefault(pattern, []).append(row)
    for pattern, row in zip(patterns, rows, strict=True):
        group = alike[pattern]
        if len(group) <= _FURTHER_PLACES:
            print(*_full(row, [], paint), "", sep="\n", file=stream)
        elif row is group[0]:
            print(*_full(row, group[1:], paint), "", sep="\n", file=stream)


def print_summary(reports: Sequence[FileReport[ReportRow]], stream: TextIO, preview: bool) -> None:
    rows = [row for report in reports for row in report.shown if not row.is_known]
    known = sum(row.is_known for report in reports for row in report.shown)
    tally = Counter(row.severity for row in rows)
    counts = [
        count(tally[level], level, "info" if level is Severity.INFO else None) for level in Severity if tally[level]
    ]
    if fixed := sum(report.fixed for report in reports):
        files = count(sum(bool(report.fixed) for report in reports), "file")
        print(f"{'Would fix' if preview else 'Fixed'} {count(fixed, 'finding')} in {files}.", file=stream)
    found = ", ".join(counts) + (" left" if fixed else "") if counts else "no findings"
    if known:
        found = f"{found if counts else 'no new findings'}; {known} in the baseline"
    print(f"Checked {count(sum(not report.failure for report in reports), 'file')}: {found}.", file=stream)
    safe = sum(any(fix.safe for fix in row.fixes) for row in rows)
    unsafe = sum(bool(row.fixes) for row in rows) - safe
    offers = [
        f"{number} with {flags}" for number, flags in ((safe, "--fix"), (unsafe, "--fix --unsafe-fixes")) if number
    ]
    if offers:
        print(f"Fixable: {', '.join(offers)}.", file=stream)


def _full(row: ReportRow, repeats: Sequence[ReportRow], paint: Paint) -> Iterator[str]:
    colour, place = _COLOURS[row.severity], row.place
    margin = " " * len(str(place.line))
    yield paint(f"{row.severity}[{row.code}]", colour) + paint(f": {printable(row.message)}", _BOLD)
    yield f"{margin}{paint('-->', _GUTTER)} {where(place, row.prim)}"
    if place.excerpt:
        before, inside, after = map(printable, place.excerpt)
        yield paint(f"{margin} |", _GUTTER)
        yield f"{paint(f'{place.line} |', _GUTTER)} {before}{inside}{after}"
        yield f"{paint(f'{margin} |', _GUTTER)} {' ' * cell_len(before)}{paint('^' * max(1, cell_len(inside)), colour)}"
    equals = paint(f"{margin} =", _GUTTER)
    for other, message in row.notes:
        yield f"{equals} {paint('note', _BOLD)}: {where(other, None)}: {printable(message)}"
    for title, safe, _ in row.fixes:
        yield f"{equals} {paint('fix', _BOLD)}: {printable(title)}" + ("" if safe else paint(" (unsafe)", _DIM))
    for repeat in repeats[:_FURTHER_PLACES]:
        yield f"{equals} {paint('also', _BOLD)}: {where(repeat.place, repeat.prim)}"
    if hidden := repeats[_FURTHER_PLACES:]:
        total = f"{len(repeats) + 1} in all; --output-format concise lists each"
        yield f"{equals} {paint('also', _BOLD)}: {count(len(hidden), 'more place')} ({total})"


def where(place: SourceRange, prim: str | None) -> str:
    if place.excerpt is None:
        return printable(f"{place.path} <{prim}>" if prim else place.path)
    return printable(f"{place.path}:{place.line}:{place.column}")


def _painter(stream: TextIO) -> Paint:
    wanted = os.environ.get("FORCE_COLOR") or (stream.isatty() and os.environ.get("TERM") != "dumb")
    if wanted and not os.environ.get("NO_COLOR"):
        return lambda text, colour: f"\x1b[{colour}m{text}\x1b[0m"
    return lambda text, _: text
