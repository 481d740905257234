"""Formatted text as data, rendered as Markdown or as plain text. A plain string is never read as markup."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

# No more than could be taken for markup, as some editors show the backslashes.
_SPECIAL = re.compile(
    r"""[\\`\[\]<&~|$@]
    | (?<![^\W_])_ | _(?![^\W_])
    | (?<![ ])\* | \*(?![ ])
    | ^[#>=] | ^[-+](?![0-9a-z]) | (?<=[0-9])[.)](?=[ ])
    | :(?=//) | (?<=www)\.""",
    re.VERBOSE,
)
_CONTROL = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]")
_BACKTICKS = re.compile(r"`+")
_CODE_SPAN = re.compile(r"`+([^`]+)`+")
_BULLET = re.compile(r"[*-] ")


@dataclass(frozen=True, slots=True)
class Code:
    text: str


@dataclass(frozen=True, slots=True)
class Strong:
    text: str


Line: TypeAlias = Sequence[str | Code | Strong]


@dataclass(frozen=True, slots=True)
class Paragraph:
    line: Line


@dataclass(frozen=True, slots=True)
class Bullets:
    lines: Sequence[Line]


@dataclass(frozen=True, slots=True)
class UsdaBlock:
    """This is a block of USDA text."""

    lines: Sequence[str]


@dataclass(frozen=True, slots=True)
class Divider:
    pass


Block: TypeAlias = Paragraph | Bullets | UsdaBlock | Divider


def render(blocks: Iterable[Block], markdown: bool) -> str:
    return "\n\n".join(filter(None, map(_markdown if markdown else _plain, blocks)))


def prose(doc: str) -> list[Block]:
    """Convert a schema's documentation. Its backticks and bullets are markup, but its `*` and `<` are arithmetic."""
    blocks: list[Block] = []
    for text in filter(None, doc.splitlines()):
        if not _BULLET.match(text):
            blocks.append(Paragraph(_with_code(text)))
        elif blocks and isinstance(last := blocks[-1], Bullets):
            blocks[-1] = Bullets([*last.lines, _with_code(text[2:])])
        else:
            blocks.append(Bullets([_with_code(text[2:])]))
    return blocks


def code_list(names: Iterable[str]) -> Line:
    return [part for name in names for part in (", ", Code(name))][1:]


def _with_code(text: str) -> Line:
    return [Code(part) if index % 2 else part for index, part in enumerate(_CODE_SPAN.split(text))]


def _plain(block: Block) -> str:
    match block:
        case Paragraph(line):
            return "".join(_one_line(part if isinstance(part, str) else part.text) for part in line)
        case Bullets(lines):
            return "\n".join("- " + _plain(Paragraph(line)) for line in lines)
        case UsdaBlock(lines):
            return "\n".join(map(_one_line, lines))
    return ""


def _markdown(block: Block) -> str:
    match block:
        case Paragraph(line):
            return "".join(map(_inline, line))
        case Bullets(lines):
            return "\n".join("- " + _markdown(Paragraph(line)) for line in lines)
        case UsdaBlock():
            text = _plain(block)
            fence = _fence(text, 3)
            return f"{fence}usd\n{text}\n{fence}"
    return "---"


def _inline(part: str | Code | Strong) -> str:
    if isinstance(part, str):
        return _SPECIAL.sub(r"\\\g<0>", _one_line(part))
    if isinstance(part, Strong):
        return f"**{_inline(part.text)}**"
    text = _one_line(part.text)
    fence = _fence(text, 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 or not text else f"`{text}`"


def _fence(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in _BACKTICKS.findall(text))])


def _one_line(text: str) -> str:
    return _CONTROL.sub(" ", text)
