"""Decides which findings, and which fixes, are the same mistake or repair in different places."""

import re

_PARTICULARS = re.compile(r"<[^<>]*>|(?<![\w.])/[\w/]+|^\S+\.usd[acz]?(?::\d+)?|(?<![\w.])-?\d[\d.]*(?:e[-+]?\d+)?")


def pattern_of(text: str, prim: str | None) -> str:
    """Return a message or a fix's title without what belongs to one place: numbers, paths and the prim's name."""
    text = _PARTICULARS.sub("_", text)
    name = (prim or "").rpartition("/")[2]
    return re.sub(rf"(?<![\w:]){re.escape(name)}(?![\w:])", "_", text) if name else text
