import random
import re

import pytest

from newton_lsp.syntax import text as text_module
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.text import Text, apply_edits, decode, encode

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def width(string, encoding):
    codec, size = CODECS[encoding]
    return len(string.encode(codec)) // size


def assert_matches_naive_model(text, source):
    assert (str(text), len(text)) == (source, len(source))
    starts = [0, *(match.end() for match in re.finditer(r"\r\n?|\n", source))]
    lines = re.split(r"\r\n?|\n", source)
    assert text.line_count == len(lines)
    assert list(text.find_all("ab")) == [match.start() for match in re.finditer("ab", source)]
    for number, (start, line) in enumerate(zip(starts, lines, strict=True)):
        assert text.line_span(number) == (start, start + len(line))
        for encoding in CODECS:
            assert text.offset(number, 999, encoding) == start + len(line)
            for column in range(len(line) + 1):
                units = width(line[:column], encoding)
                assert text.position(start + column, encoding) == (number, units)
                assert text.offset(number, units, encoding) == start + column
    assert text.offset(len(lines), 0) == len(source)


@pytest.mark.parametrize("seed", range(20))
def test_edits_and_positions_match_a_naive_model(seed, monkeypatch):
    monkeypatch.setattr(text_module, "CHUNK_SIZE", 5)
    rng = random.Random(seed)
    text, source = Text(), ""
    for _ in range(25):
        start = rng.randint(0, len(source))
        end = min(len(source), start + rng.choice([0, 1, 9]))
        new = "".join(rng.choices("aaabbbé😀€\r\n\f\u2028", k=rng.choice([0, 1, 12])))
        assert text.slice(start, end) == source[start:end]
        text, source = text.replace(start, end, new), source[:start] + new + source[end:]
        assert_matches_naive_model(text, source)


def test_a_column_inside_a_character_means_its_start():
    assert Text("a😀b").offset(0, 2, "utf-16") == 1


@pytest.mark.parametrize(("source", "newline"), [("a\r\nb\n", "\r\n"), ("a\nb", "\n"), ("a", "\n"), ("", "\n")])
def test_newline(source, newline):
    assert Text(source).newline == newline


def test_edits_apply_against_one_snapshot():
    assert apply_edits("abc", [TextEdit(1, 2, "X"), TextEdit(1, 1, "1"), TextEdit(1, 1, "2")]) == "a12Xc"
    with pytest.raises(ValueError, match="overlap"):
        apply_edits("abc", [TextEdit(0, 2, ""), TextEdit(1, 3, "")])


@pytest.mark.parametrize("data", [b"", b"\xef\xbb\xbf#usda 1.0\r\n", b"# caf\xe9 \xff\n", "größe".encode()])
def test_decoding_loses_no_byte(data):
    assert encode(decode(data)) == data
