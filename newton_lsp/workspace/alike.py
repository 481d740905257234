"""Decides which findings, and which fixes, are the same mistake or repair in different places."""

import re

_LAYER_PREFIX = re.compile(r"^[^:<>]+\.usd[acz]?\]?(?::\d+| <[^<>]*>)?: ")
"""A finding that stands at an arc starts with its true place."""
_PATH_OR_NUMBER = re.compile(r"<[^<>]*>|(?<![\w.])(?:/[\w/]+|-?\d[\d.]*(?:e[-+]?\d+)?)")


def pattern_of(text: str, prim: str | None) -> str:
    """Return a message or a fix's title without what belongs to one place: numbers, paths and the prim's name."""
    text = _PATH_OR_NUMBER.sub("_", _LAYER_PREFIX.sub("", text))
    name = (prim or "").rpartition("/")[2]
    return re.sub(rf"(?<![\w:]){re.escape(name)}(?![\w:])", "_", text) if name else text
