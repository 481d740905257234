"""An immutable text in chunks, so that edits and position conversions stay cheap at any size."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import Literal, TypeAlias

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import TextEdit

Encoding: TypeAlias = Literal["utf-8", "utf-16", "utf-32"]

CHUNK_SIZE = 1 << 16
_LINE_BREAK = re.compile(r"\r\n?|\n")
_LINE_FEED = re.compile(r"\n")
STRAY_BYTE = re.compile("[\ud800-\udfff]")


def decode(data: bytes) -> str:
    """Read UTF-8. Any other byte becomes a surrogate, a "stray byte", which `encode` turns back into that byte."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def apply_edits(source: str, edits: Iterable[TextEdit]) -> str:
    """Apply edits that were all made against `source`. Insertions at one place keep their order."""
    pieces, done = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        if start < done:
            raise ValueError(f"edits overlap at offset {start}")
        pieces += [source[done:start], new]
        done = end
    return "".join([*pieces, source[done:]])


def _width(string: str, encoding: Encoding) -> int:
    if string.isascii():
        return len(string)
    if encoding == "utf-8":
        return len(string.encode("utf-8", "surrogatepass"))
    return len(string.encode("utf-16-le", "surrogatepass")) // 2


def offsets_of(string: str, needle: str, base: int = 0) -> Iterator[int]:
    """Yield where `needle` occurs, plus `base`."""
    found = string.find(needle)
    while found >= 0:
        yield base + found
        found = string.find(needle, found + 1)


class _Chunk:
    """A chunk is a piece of a text that caches its own measurements. Versions of the text share their chunks."""

    def __init__(self, string: str) -> None:
        self.string = string

    @cached_property
    def breaks(self) -> int:
        string = self.string
        feeds = string.count("\n") if "\n" in string else 0
        return feeds + string.count("\r") - string.count("\r\n") if "\r" in string else feeds

    @cached_property
    def line_starts(self) -> "array[int]":
        pattern = _LINE_BREAK if "\r" in self.string else _LINE_FEED
        return array("I", map(re.Match.end, pattern.finditer(self.string)) if self.breaks else ())

    @cached_property
    def stray_bytes(self) -> list[int]:
        return [] if self.string.isascii() else [match.start() for match in STRAY_BYTE.finditer(self.string)]


def _cut(string: str) -> list[_Chunk]:
    """Cut into chunks of about equal size, never inside a CRLF."""
    size = len(string) // (len(string) // CHUNK_SIZE + 1) + 1
    chunks, start = [], 0
    while start < len(string):
        end = start + size
        if string[end - 1 : end + 1] == "\r\n":
            end += 1
        chunks.append(_Chunk(string[start:end]))
        start = end
    return chunks


class Text:
    """Offsets count code points. Lines and columns start at 0, and lines end in LF, CRLF or a lone CR."""

    def __init__(self, source: str = "") -> None:
        self._chunks = _cut(source) or [_Chunk("")]
        self._starts = [0, *accumulate(len(chunk.string) for chunk in self._chunks)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __str__(self) -> str:
        return "".join([chunk.string for chunk in self._chunks])

    def slice(self, start: int, end: int) -> str:
        start, end = self._clamp(start), self._clamp(end)
        first = self._chunk_at(start)
        base = self._starts[first]
        if end <= self._starts[first + 1]:
            return self._chunks[first].string[start - base : max(start, end) - base]
        last = self._chunk_at(end)
        pieces = [chunk.string for chunk in self._chunks[first : last + 1]]
        pieces[0], pieces[-1] = pieces[0][start - base :], pieces[-1][: end - self._starts[last]]
        return "".join(pieces)

    def replace(self, start: int, end: int, new: str) -> "Text":
        start = self._clamp(start)
        end = max(start, self._clamp(end))
        # Taking in a character on each side keeps a CRLF that the edit forms within one chunk.
        first, stop = self._chunk_at(max(start - 1, 0)), self._chunk_at(end) + 1
        base, shift = self._starts[first], len(new) - (end - start)
        middle = _cut(self.slice(base, start) + new + self.slice(end, self._starts[stop])) or [_Chunk("")]
        text = Text()
        text._chunks = self._chunks[:first] + middle + self._chunks[stop:]
        text._starts = self._starts[:first]
        text._starts += accumulate((len(chunk.string) for chunk in middle), initial=base)
        text._starts += [offset + shift for offset in self._starts[stop + 1 :]]
        return text

    @property
    def line_count(self) -> int:
        return self._lines[-1] + 1

    @cached_property
    def newline(self) -> str:
        """Return the text's first line break, or LF if there is none."""
        end = self.line_span(0).end
        return self.slice(end, self._line_start(1)) or "\n"

    def line_span(self, line: int) -> Span:
        """Return the span of a line without its line break."""
        start, end = self._line_start(line), self._line_start(line + 1)
        tail = self.slice(max(start, end - 2), end)
        return Span(start, end - len(tail) + len(tail.rstrip("\r\n")))

    def offset(self, line: int, column: int, encoding: Encoding = "utf-32") -> int:
        """Convert a position to an offset. It is clamped to the end of the line, and to the start of a character."""
        start, end = self.line_span(max(line, 0))
        column = max(column, 0)
        if encoding == "utf-32":
            return min(start + column, end)
        string = self.slice(start, min(start + column, end))
        if string.isascii():
            return start + len(string)
        codec = "utf-8" if encoding == "utf-8" else "utf-16-le"
        units = STRAY_BYTE.sub("\ufffd", string).encode(codec)[: column * len(" ".encode(codec))]
        return start + len(units.decode(codec, "ignore"))

    def position(self, offset: int, encoding: Encoding = "utf-32") -> tuple[int, int]:
        offset = self._clamp(offset)
        index = self._chunk_at(offset)
        chunk, in_chunk = self._chunks[index], offset - self._starts[index]
        breaks = bisect_right(chunk.line_starts, in_chunk)
        line = self._lines[index] + breaks
        if breaks and chunk.string.isascii():
            return line, in_chunk - chunk.line_starts[breaks - 1]
        start = self._line_start(line)
        return line, offset - start if encoding == "utf-32" else _width(self.slice(start, offset), encoding)

    def find_all(self, needle: str) -> Iterator[int]:
        """Yield every offset of `needle`."""
        for start, end in pairwise(self._starts):
            yield from offsets_of(self.slice(start, end + len(needle) - 1), needle, start)

    def stray_bytes(self) -> list[int]:
        """Return the offsets of the surrogates that stand for bytes that were not UTF-8."""
        pairs = zip(self._starts, self._chunks, strict=False)
        return [start + offset for start, chunk in pairs for offset in chunk.stray_bytes]

    def alters_stray_bytes(self, edits: Iterable[TextEdit]) -> bool:
        """Return whether the edits replace a byte that is not UTF-8. No fix may, since its meaning is unknown."""
        return any(STRAY_BYTE.search(self.slice(edit.start, edit.end)) for edit in edits)

    @cached_property
    def _lines(self) -> list[int]:
        return [0, *accumulate(map(attrgetter("breaks"), self._chunks))]

    def _clamp(self, offset: int) -> int:
        return offset if 0 <= offset <= self._starts[-1] else max(0, min(offset, self._starts[-1]))

    def _chunk_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset, 0, len(self._chunks)) - 1

    def _line_start(self, line: int) -> int:
        if line <= 0:
            return 0
        if line >= self.line_count:
            return len(self)
        index = bisect_left(self._lines, line) - 1
        return self._starts[index] + self._chunks[index].line_starts[line - self._lines[index] - 1]
