"""What `--diff` prints: a patch that `git apply -p0` and `patch -p0` take."""

import io
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import Match, SequenceMatcher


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
    """Compares only between the lines that each text has once. difflib takes minutes over thousands of changes."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        super().__init__(None, (), ())
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        a = b = 0
        for next_a, next_b in [*self._anchors(), (len(self._old), len(self._new))]:
            if next_b < b:  # The line has moved.
                continue
            old, new = self._old[a:next_a], self._new[b:next_b]
            found = [Match(0, 0, len(old))] if old == new else SequenceMatcher(None, old, new).get_matching_blocks()
            for x, y, size in (block for block in found if block.size):
                # A block that continues the last must join it, or its context would not be cut.
                if blocks and (blocks[-1].a + blocks[-1].size, blocks[-1].b + blocks[-1].size) == (a + x, b + y):
                    blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + size)
                else:
                    blocks.append(Match(a + x, b + y, size))
            a, b = next_a, next_b
        return [*blocks, Match(a, b, 0)]

    def _anchors(self) -> Iterator[tuple[int, int]]:
        in_old, in_new = Counter(self._old), Counter(self._new)
        places = {line: index for index, line in enumerate(self._new)}
        return ((index, places[line]) for index, line in enumerate(self._old) if in_old[line] == in_new[line] == 1)
