"""The `full` and `concise` outputs, and the summary under them."""

import os
import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TextIO

from newton_lsp.base.counting import count
from newton_lsp.base.findings import Severity
from newton_lsp.cli.file_check import Entry, FileReport, Place

Paint = Callable[[str, str], str]

_COLOURS = {Severity.ERROR: "1;31", Severity.WARNING: "1;33", Severity.INFO: "1;36", Severity.HINT: "1;32"}
_BOLD, _DIM, _GUTTER = "1", "2", "1;34"


def print_concise(reports: Sequence[FileReport], stream: TextIO) -> None:
    paint = _painter(stream)
    for entry in (entry for report in reports for entry in report.entries):
        label = paint(f"{entry.severity} {entry.code}", _COLOURS[entry.severity])
        print(f"{paint(_where(entry.place, entry.prim), _BOLD)}: {label} {printable(entry.message)}", file=stream)


def print_full(reports: Sequence[FileReport], stream: TextIO) -> None:
    paint = _painter(stream)
    for entry in (entry for report in reports for entry in report.entries):
        print(*_full(entry, paint), "", sep="\n", file=stream)


def print_summary(reports: Sequence[FileReport], stream: TextIO, preview: bool) -> None:
    entries = [entry for report in reports for entry in report.entries]
    tally = Counter(entry.severity for entry in entries)
    counts = [
        count(tally[level], level, "info" if level is Severity.INFO else None) for level in Severity if tally[level]
    ]
    if fixed := sum(report.fixed for report in reports):
        files = count(sum(bool(report.fixed) for report in reports), "file")
        print(f"{'Would fix' if preview else 'Fixed'} {count(fixed, 'finding')} in {files}.", file=stream)
    found = ", ".join(counts) + (" left" if fixed else "") if counts else "no findings"
    print(f"Checked {count(sum(not report.failure for report in reports), 'file')}: {found}.", file=stream)
    safe = sum(any(safe for _, safe in entry.fixes) for entry in entries)
    unsafe = sum(bool(entry.fixes) for entry in entries) - safe
    offers = [f"{safe} with --fix"] * bool(safe) + [f"{unsafe} with --fix --unsafe-fixes"] * bool(unsafe)
    if offers:
        print(f"Fixable: {', '.join(offers)}.", file=stream)


def complain(*problems: str) -> None:
    """Say why something could not be done."""
    for problem in problems:
        print(f"newton-lsp: {printable(problem)}", file=sys.stderr)


def printable(text: str) -> str:
    """Text from a user's file, with nothing in it that a terminal would act on."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else "    " if char == "\t" else ascii(char)[1:-1] for char in text)


def _full(entry: Entry, paint: Paint) -> Iterator[str]:
    colour, place = _COLOURS[entry.severity], entry.place
    margin = " " * len(str(place.line))
    yield paint(f"{entry.severity}[{entry.code}]", colour) + paint(f": {printable(entry.message)}", _BOLD)
    yield f"{margin}{paint('-->', _GUTTER)} {_where(place, entry.prim)}"
    if place.excerpt:
        before, inside, after = map(printable, place.excerpt)
        yield paint(f"{margin} |", _GUTTER)
        yield f"{paint(f'{place.line} |', _GUTTER)} {before}{inside}{after}"
        yield f"{paint(f'{margin} |', _GUTTER)} {' ' * _width(before)}{paint('^' * max(1, _width(inside)), colour)}"
    equals = paint(f"{margin} =", _GUTTER)
    for other, message in entry.notes:
        yield f"{equals} {paint('note', _BOLD)}: {_where(other, None)}: {printable(message)}"
    for title, safe in entry.fixes:
        yield f"{equals} {paint('fix', _BOLD)}: {printable(title)}" + ("" if safe else paint(" (unsafe)", _DIM))


def _where(place: Place, prim: str | None) -> str:
    if place.excerpt is None:
        return printable(f"{place.path} <{prim}>" if prim else place.path)
    return printable(f"{place.path}:{place.line}:{place.column}")


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


def _painter(stream: TextIO) -> Paint:
    wanted = os.environ.get("FORCE_COLOR") or (stream.isatty() and os.environ.get("TERM") != "dumb")
    if wanted and not os.environ.get("NO_COLOR"):
        return lambda text, colour: f"\x1b[{colour}m{text}\x1b[0m"
    return lambda text, _: text
