"""Putting into plain words the text that the parser did not expect."""

import re
import unicodedata
from functools import lru_cache

from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.errors.findings import ENCODING, TextFinding, TextFix, error, excerpt, rewrite
from newton_lsp.syntax.parser.recovery import unclosed_end, value_below
from newton_lsp.syntax.parser.tokens import (
    ASSET,
    CURLY_QUOTES,
    LOOKAHEAD,
    NUMBER,
    ODD_SPACES,
    PATH,
    STRING,
)

MERGE_CONFLICT = "an unresolved merge conflict: keep one side and remove the markers"

_PIECE = re.compile(r"[-+.\w:]+|.")
_CURLY = re.compile(rf"""[{CURLY_QUOTES}]([^{CURLY_QUOTES}"\r\n]*)[{CURLY_QUOTES}"]""")
_ODD_SPACES = re.compile(f"[{ODD_SPACES}]+")
_FRACTION = re.compile(r",[0-9]+(?:[eE][-+]?[0-9]+)?(?![\w.,])")
_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2},[0-9]{3}")
_PLAIN_CONTENTS = re.compile(r"[-\w:./]++")
_ITEM = re.compile(r"""[-\w."'@<(\[]""")
_NUMBER_LIKE = re.compile(r"[-+−–]?[ ]?\.?[0-9][\w.]*(?:(?<=[eE])[-+−]\w*)?|[-+−–][a-zA-Z]+")


def diagnose(text: str, at: int, expected: str) -> tuple[TextFinding, int]:
    """Return the finding for the unexpected token at `at`, and the end of that token."""
    line = text[at : at + LOOKAHEAD].partition("\n")[0].partition("\r")[0]
    if line.startswith("/*") or (line.startswith(('"""', "'''")) and not STRING.match(text, at)):
        opener, closer = ("/*", "*/") if line[0] == "/" else (line[:3], line[:3])
        return error(at, at + len(opener), f"missing closing `{closer}` for this `{opener}`"), len(text)
    if not line or line.startswith(("#", "//")):
        return _cut_short(text, at, expected), at
    found = _PIECE.match(line)
    literal = STRING.match(text, at) or ASSET.match(text, at) or PATH.match(text, at)
    end = literal.end() if literal else at + (found.end() if found else 1)
    finding = _recognise_error(text, at, line) if not literal else None
    shown = min(end, at + len(line))
    finding = finding or error(at, shown, f"expected {expected}, found `{excerpt(text[at:shown])}`")
    return finding, end


def trailing(text: str, value_start: int, value_end: int, at: int) -> TextFinding | None:
    """Recognise a common error at `at`, after a complete statement. The value's span is empty unless it is a number."""
    whole = text[value_start:value_end]
    if at == value_end and whole.lstrip("-").isdigit() and (fraction := _FRACTION.match(text, at, at + LOOKAHEAD)):
        return _comma_in_number(whole + fraction[0], value_start)
    if text[at] == "," and text[at + 1 : at + LOOKAHEAD].lstrip(" \t")[:1] in ("", "\r", "\n", "#"):
        removal = rewrite(at, at + 1, "", "Remove the comma")
        return error(at, at + 1, "statements end at the line break, without a comma", removal)
    if text[at] in ")]":
        removal = rewrite(at, at + 1, "", "Remove the bracket", safe=False)
        return error(at, at + 1, f"this `{text[at]}` closes nothing", removal)
    return None


def _comma_in_number(written: str, start: int) -> TextFinding:
    end, decimal = start + len(written), written.replace(",", ".")
    if not _THOUSANDS.fullmatch(written):
        return error(start, end, f"a decimal comma: write {excerpt(decimal)}", rewrite(start, end, decimal))
    readings = written.replace(",", ""), decimal
    fixes = (rewrite(start, end, reading, safe=False) for reading in readings)
    return error(start, end, f"a number has no comma: write {' or '.join(readings)}, whichever is meant", *fixes)


def missing_comma(text: str, previous_end: int, at: int) -> TextFinding | None:
    if text[at] == ",":
        fix = TextFix("Move the comma", (TextEdit(previous_end, previous_end, ","), TextEdit(at, at + 1, "")), True)
        return error(at, at + 1, "a comma must be on the same line as the item before it", fix)
    if at == previous_end or not _ITEM.match(text, at):
        return None
    fix = rewrite(
        previous_end, previous_end, ",", "Add a comma", safe=text[at] in "\"'@<" and text[at] == text[previous_end - 1]
    )
    return error(previous_end - 1, previous_end, "missing comma after this item", fix)


def wrong_closer(text: str, previous_end: int, at: int, closer: str) -> TextFinding | None:
    """Recognise a square bracket in place of a parenthesis, or the reverse, with no other bracket on the line."""
    rest = text[at : at + LOOKAHEAD].partition("\n")[0]
    if closer == "}" or rest[:1] not in (")", "]") or at > previous_end or any(c in rest[1:] for c in ")]{"):
        return None
    fix = rewrite(at, at + 1, closer, safe=False)
    return error(at, at + 1, f"expected `{closer}`, found `{text[at]}`", fix)


def odd_spaces(text: str, start: int, end: int) -> TextFinding:
    """Report the unusual space at `start`. The fix replaces all such spaces up to `end` or the first quote."""
    stretch = re.split("[\"'@]", text[start:end], maxsplit=1)[0]
    edits = tuple(
        TextEdit(start + run.start(), start + run.end(), " " * len(run[0].strip("\u200b\ufeff")))
        for run in _ODD_SPACES.finditer(stretch)
    )
    name = "non-breaking space" if text[start] in "\xa0\u202f" else unicodedata.name(text[start]).lower()
    message = f"a {name} (U+{ord(text[start]):04X}), which OpenUSD does not read as a space"
    return error(start, edits[0].end, message, TextFix("Use plain spaces", edits, safe=True))


@lru_cache(maxsize=256)
def nearest(word: str, candidates: tuple[str, ...]) -> str | None:
    from difflib import get_close_matches  # Only a text with an error pays for the import.

    by_lower_case = {candidate.lower(): candidate for candidate in candidates}
    matches = get_close_matches(word[:LOOKAHEAD].lower(), by_lower_case, n=1, cutoff=0.7)
    return by_lower_case[matches[0]] if matches else None


def _cut_short(text: str, at: int, expected: str) -> TextFinding:
    before = text[max(at - LOOKAHEAD, 0) : at]
    end = at - len(before) + len(before.rstrip(" \t"))
    if (below := value_below(text, at)) is None:
        return error(end - 1, end, f"expected {expected} before the end of the line")
    fixes = [] if text[end:below].strip() else [rewrite(end, below, " ", "Join the lines")]
    return error(end - 1, end, "the value must start on the same line as its `=`", *fixes)


def _recognise_error(text: str, at: int, line: str) -> TextFinding | None:
    first = line[0]
    if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        return error(at, at + len(line), MERGE_CONFLICT, code=ENCODING)
    if first in ODD_SPACES:
        return odd_spaces(text, at, at + len(line))
    if first in CURLY_QUOTES:
        edits = tuple(TextEdit(at + m.start(), at + m.end(), f'"{m[1]}"') for m in _CURLY.finditer(line))
        fixes = [TextFix("Use straight quotes", edits, safe=True)] if edits else []
        end = edits[0].end if edits else at + 1
        return error(at, end, 'curly quotes: USD reads only straight ones (")', *fixes)
    if first in "\"'@<":
        return _unclosed(text, at)
    if not NUMBER.match(line) and (number := _NUMBER_LIKE.match(line)):
        return _bad_number(number[0], at)
    return None


def _unclosed(text: str, at: int) -> TextFinding:
    end = unclosed_end(text, at)
    closer = "@@@" if text.startswith("@@@", at) else text[at].replace("<", ">")
    if closer == '"' and text[end - 1] in CURLY_QUOTES:
        fix = rewrite(end - 1, end, '"', "Use a straight quote")
        return error(end - 1, end, 'a curly quote: USD reads only straight ones (")', fix)
    what = "quote" if closer in "\"'" else f"`{closer}`"
    evident = _PLAIN_CONTENTS.fullmatch(text, at + 1, end) is not None
    return error(at, end, f"missing closing {what}", rewrite(end, end, closer, f"Add the closing {what}", safe=evident))


def _bad_number(written: str, at: int) -> TextFinding:
    end = at + len(written)
    meant = written.replace("−", "-").replace("–", "-").replace(" ", "").replace("_", "").removeprefix("+").lower()
    meant = meant.replace("infinity", "inf")
    meant = meant if meant.endswith("inf") else meant.removesuffix("f")
    if NUMBER.fullmatch(meant):
        return error(at, end, f"`{written}` is not a number in USD: write {meant}", rewrite(at, end, meant))
    return error(at, end, f"`{excerpt(written)}` is not a number")
