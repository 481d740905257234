"""What `--diff` prints: a patch that `git apply -p0` and `patch -p0` take."""

import io
import os
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any


def unified_diff(name: str, before: bytes, after: bytes) -> bytes:
    if before == after:
        return b""
    label = os.fsencode(name.replace(os.sep, "/"))
    if b" " in label:
        label += b"\t"  # Else `patch` ends the name at its first space.
    # Only a line feed ends a line in a patch, as for `readlines` and unlike `splitlines`.
    lines = _hunks(io.BytesIO(before).readlines(), io.BytesIO(after).readlines())
    ended = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
    return b"--- %s\n+++ %s\n%s" % (label, label, b"".join(ended))


def _hunks(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[bytes]:
    for group in _Matcher(old, new).get_grouped_opcodes():
        (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = group[0], group[-1]
        yield b"@@ -%s +%s @@\n" % (_range(old_start, old_end), _range(new_start, new_end))
        for tag, a, b, c, d in group:
            yield from ((b" " if tag == "equal" else b"-") + line for line in old[a:b])
            yield from (b"+" + line for line in new[c:d] if tag != "equal")


def _range(start: int, end: int) -> bytes:
    return b"%d,%d" % (start + (end > start), end - start)


class _Matcher(SequenceMatcher[bytes]):
    """Has difflib group the changes that rapidfuzz finds. difflib's own search takes minutes over thousands of them."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        from rapidfuzz.distance import Levenshtein  # Only `--diff` pays for this import.

        super().__init__(None, (), ())
        # The hint starts the search in a narrow band, which suits texts that are mostly the same.
        self._changes = Levenshtein.opcodes(old, new, score_hint=64)

    def get_opcodes(self) -> list[Any]:
        return self._changes.as_list()
