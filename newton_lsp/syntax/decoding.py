"""Bytes to text and back, losing nothing."""

import codecs
from dataclasses import dataclass

from newton_lsp.syntax.errors.findings import ENCODING, TextFinding, TextFix, error

_WIDE_ENCODINGS = (
    ("utf-32", "UTF-32", (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)),
    ("utf-16", "UTF-16", (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)),
    ("utf-16-le", "UTF-16", ("#usda".encode("utf-16-le"),)),
    ("utf-16-be", "UTF-16", ("#usda".encode("utf-16-be"),)),
)


@dataclass(frozen=True, slots=True)
class Decoded:
    """`problem` is set when the file is UTF-16 or UTF-32. Its repair has no edits: writing `encode(text)` is the fix.

    A UTF-8 byte order mark and stray bytes stay in the text, where `Document.problems` reports them.
    """

    text: str
    problem: TextFinding | None = None


def decode(data: bytes) -> Decoded:
    for codec, name, marks in _WIDE_ENCODINGS:
        if data.startswith(marks):
            try:
                text = data.decode(codec)
            except UnicodeDecodeError:
                break
            message = f"this file is saved as {name}, and OpenUSD reads only UTF-8"
            repair = TextFix("Save as UTF-8", (), safe=True)
            return Decoded(text, error(0, min(len(text), len("#usda")), message, repair, code=ENCODING))
    return Decoded(data.decode("utf-8", "surrogateescape"))


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
