"""A template is text to insert, with slots to fill in. It is rendered as an LSP snippet or as plain text."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from newton_lsp.syntax.changes import Value
from newton_lsp.syntax.literals import format_value, quote

_IN_TEXT = re.compile(r"[\\$}]")
_IN_CHOICE = re.compile(r"[\\,|]")


@dataclass(frozen=True, slots=True)
class Slot:
    text: str = ""
    others: tuple[str, ...] = ()
    """If there are any, the user chooses between `text` and these."""


END = Slot()
"""The caret ends here. The editor then leaves the snippet, and suggests as it does anywhere else."""

Template: TypeAlias = Sequence[str | Slot]
"""Lines after the first are indented with tabs, relative to the first."""


def value_template(value: Value | None, type_name: str, tokens: Sequence[str] = ()) -> Template:
    """Return a value that the user can type over, or an empty list if `value` is None."""
    if value is None or value == []:
        return (Slot("[]"),)
    text = format_value(value, type_name)
    if isinstance(value, bool):
        return (Slot(text, (format_value(not value, type_name),)),)
    if isinstance(value, str):
        others = tuple(quote(token)[1:-1] for token in tokens if token and token != value)
        return text[0], Slot(text[1:-1], others if value else ()), text[-1]
    return (Slot(text),)


def as_snippet(template: Template) -> str:
    parts, number = [], 0
    for part in template:
        if isinstance(part, str):
            parts.append(_escaped(_IN_TEXT, part))
            continue
        if part is END:
            parts.append("$0")
            continue
        number += 1
        if part.others:
            choices = ",".join(_escaped(_IN_CHOICE, each) for each in (part.text, *part.others))
            parts.append(f"${{{number}|{choices}|}}")
        else:
            parts.append(f"${{{number}:{_escaped(_IN_TEXT, part.text)}}}" if part.text else f"${{{number}}}")
    return "".join(parts)


def as_plain_text(template: Template, indent: str, newline: str) -> str:
    text = "".join(part if isinstance(part, str) else part.text for part in template)
    if "\n" not in text:
        return text
    first, *rest = (text if "\t" in indent else text.replace("\t", "    ")).split("\n")
    return newline.join([first, *(indent + line if line else "" for line in rest)])


def _escaped(special: re.Pattern[str], text: str) -> str:
    return special.sub(r"\\\g<0>", text)
