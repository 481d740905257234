"""What `newton-lsp diff` prints: text, Markdown for a pull request, or JSON."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from newton_lsp.base.counting import count
from newton_lsp.cli.streams import json_value, printable
from newton_lsp.ide.markup import Code, Line, Paragraph, Strong, render
from newton_lsp.physics.diff.data import UNKNOWN, Change, Section
from newton_lsp.physics.diff.wording import sentence

_MOST_EFFECTS = 8
"""A section shows this many lines of effects."""
_MOST_MARKDOWN = 60_000
"""GitHub refuses a comment of more than 65,536 characters."""
_SHARED = "From these changes together"


class DiffReport(NamedTuple):
    old: str
    new: str
    sections: list[Section]
    notes: list[str]
    may_differ_unseen: bool
    """Whether a layer that could not be read may be different on the two sides."""
    is_whole: bool
    """Whether every layer of both sides was read."""


class _Effects(NamedTuple):
    """One line of effects."""

    name: str
    """The prim that they are on. It is empty for the stage, and for the prim of the section."""
    text: str


def diff_text(report: DiffReport) -> str:
    lines = []
    for section in report.sections:
        lines += [_heading(section), *(f"  {sentence(cause)}" for cause in section.causes)]
        lines += [f"    ↳ {name} {text}" if name else f"    ↳ {text}" for name, text in _effect_lines(section)]
    closing = [*report.notes, _verdict(report)]
    return "\n".join(map(printable, [*lines, "", *closing] if lines else closing))


def diff_markdown(report: DiffReport) -> str:
    title: Line = [Strong("Physics"), " from ", Code(report.old), " to ", Code(report.new), f": {_verdict(report)}"]
    parts = [_markdown(title), *(f"> {_markdown([note])}" for note in report.notes)]
    length = sum(map(len, parts))
    for index, section in enumerate(report.sections):
        text = "\n".join(_markdown_lines(section))
        length += len(text) + len("\n\n")
        if length > _MOST_MARKDOWN:
            parts.append(f"{count(len(report.sections) - index, 'more prim')} did not fit in a comment.")
            break
        parts.append(text)
    return "\n\n".join(parts)


def diff_json(report: DiffReport) -> str:
    rows = []
    for section in report.sections:
        variant = {"variant": section.variant or None}
        rows += [_row(each, sentence(each)) | {"derived": False, "cause": None} | variant for each in section.causes]
        for effect in section.effects:
            rows.append(_row(effect, sentence(effect)) | {"derived": True, "cause": section.prim} | variant)
    return json.dumps(rows, indent=2, allow_nan=False)


def _markdown_lines(section: Section) -> Iterator[str]:
    is_prim = section.prim and section.prim != "/"
    yield _markdown([Code(section.prim or ""), _in_variant(section)] if is_prim else [_heading(section)])
    for cause in section.causes:
        yield f"- {_markdown([sentence(cause)])}"
    indent = "  " if section.causes else ""
    for name, text in _effect_lines(section):
        line: Line = [Code(name), f" {text}"] if name else [text]
        yield f"{indent}- {_markdown(line)}"


def _markdown(line: Line) -> str:
    return render([Paragraph(line)], markdown=True)


def _heading(section: Section) -> str:
    return ("The stage" if section.prim == "/" else section.prim or _SHARED) + _in_variant(section)


def _in_variant(section: Section) -> str:
    return f" (with variant {section.variant})" if section.variant else ""


def _verdict(report: DiffReport) -> str:
    changes = sum(len(section.causes) for section in report.sections)
    if report.sections:
        return f"{count(changes, 'change')}." if changes else "Only derived values changed."
    return "No change in the physics." if report.is_whole else "No change in what could be read."


def _effect_lines(section: Section) -> list[_Effects]:
    """Return a line for each prim that has effects on it. The section's own prim and the totals come first."""
    by_prim: dict[str, list[str]] = {section.prim or "/": [], "/": []}
    for effect in section.effects:
        by_prim.setdefault(effect.prim, []).append(sentence(effect, digits=3))
    names = Counter(path.rpartition("/")[2] for path in by_prim)
    lines = []
    for path, sentences in by_prim.items():
        name = path.rpartition("/")[2]
        if path in (section.prim, "/"):
            lines += [_Effects("", each) for each in sentences]
        else:
            lines.append(_Effects(name if names[name] == 1 else path, "; ".join(sentences)))
    if len(lines) <= _MOST_EFFECTS + 1:
        return lines
    return [*lines[:_MOST_EFFECTS], _Effects("", f"and {len(lines) - _MOST_EFFECTS} more, which the JSON output lists")]


def _row(change: Change, text: str) -> dict[str, object]:
    old, new = (json_value(side.value) if side and side.value != UNKNOWN else None for side in (change.old, change.new))
    row = {"prim": change.prim, "quantity": change.quantity, "old": old, "new": new, "unit": change.unit}
    return row | {"engine": change.engine, "text": text}
