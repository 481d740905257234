"""Reading splines. OpenUSD adds to their vocabulary with each release, so only their outline is checked here."""

import re

from newton_lsp.syntax.nodes import NodeKind
from newton_lsp.syntax.parser.metadata import read_dictionary
from newton_lsp.syntax.parser.scanner import Scanner
from newton_lsp.syntax.parser.tokens import INLINE, NUMBER, PADDING, WORD, end_of

_SETTING = re.compile(r"(?:pre|post|loop)\b")
_CURVE_TYPE = re.compile(r"(?:bezier|hermite)\b")
_SIDE = re.compile(r"pre\b|post")


def read_spline(s: Scanner) -> None:
    if s.peek() != "{":
        s.unexpected("a spline in braces")
    s.listing(NodeKind.SPLINE, lambda: _read_item(s))


def _read_item(s: Scanner) -> None:
    if _SETTING.match(s.text, s.pos):
        s.token(NodeKind.KEYWORD, _SETTING, "")
        s.expect(":")
        _read_words(s)
    elif NUMBER.match(s.text, s.pos):
        _read_knot(s)
    else:
        s.token(NodeKind.KEYWORD, _CURVE_TYPE, "a knot, `bezier`, `hermite`, `pre`, `post` or `loop`")


def _read_knot(s: Scanner) -> None:
    s.token(NodeKind.NUMBER, NUMBER, "a time")
    s.expect(":")
    s.token(NodeKind.NUMBER, NUMBER, "a number")
    if s.text.startswith("&", s.after(INLINE)):
        s.expect("&")
        s.token(NodeKind.NUMBER, NUMBER, "a number")
    while True:
        at = s.after(INLINE)
        separated = s.text.startswith(";", at)
        following = end_of(PADDING, s.text, at + separated)
        is_parameter = _SIDE.match(s.text, following) or s.text.startswith("{", following)
        if not (is_parameter and (separated or following > at)):
            s.pos = following if separated and s.text.startswith(",", following) else at + separated
            return
        s.pos = following
        if s.peek() == "{":
            read_dictionary(s)
        else:
            s.token(NodeKind.KEYWORD, _SIDE, "")
            _read_words(s)


def _read_words(s: Scanner) -> None:
    """Read words and arguments, as in `loop repeat` or `curve (1, 0.5, autoEase)`."""
    mark = len(s.parts)
    while WORD.match(s.text, at := s.after(INLINE)):
        s.pos = at
        s.token(NodeKind.WORD, WORD, "")
    if s.text.startswith("(", at):
        s.pos = at
        s.listing(NodeKind.TUPLE, lambda: _read_argument(s))
    if len(s.parts) == mark:
        s.unexpected("a mode such as `held` or `linear`, or numbers in parentheses")


def _read_argument(s: Scanner) -> None:
    if WORD.match(s.text, s.pos):
        s.token(NodeKind.WORD, WORD, "")
    else:
        s.token(NodeKind.NUMBER, NUMBER, "a number")
