"""The tokens of USDA, as patterns. Every repetition is possessive or bounded, so that none is quadratic."""

import re
import unicodedata

LOOKAHEAD = 200
"""The parser reads at most this much of a later line to decide where a broken statement ends."""

SUPPRESSION_MARK = "newton-lsp:"
"""A comment that silences findings has this in it."""

LIST_OPERATIONS = frozenset({"add", "append", "delete", "prepend", "reorder"})
SPECIFIERS = ("def", "over", "class")
KEYWORDS = LIST_OPERATIONS | {
    *SPECIFIERS,
    *("config", "connect", "custom", "customData", "default", "dictionary", "displayUnit", "doc", "inherits", "kind"),
    *("nameChildren", "None", "offset", "payload", "permission", "prefixSubstitutions", "properties", "references"),
    *("rel", "relocates", "rootPrims", "scale", "specializes", "subLayers", "suffixSubstitutions", "timeSamples"),
    *("symmetryArguments", "symmetryFunction", "uniform", "variants", "variantSet", "variantSets", "varying"),
    *("bezier", "curve", "held", "hermite", "linear", "loop", "none", "oscillate", "post", "pre", "repeat", "reset"),
    *("sloped", "spline"),
}

ODD_SPACES = (
    "\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u200b\u202f\u205f\u3000\ufeff"
)
CURLY_QUOTES = "“”„‘’«»"

BLOCK_COMMENT = r"/\*(?s:.*?)\*/"
# A lone CR separates statements, but does not end a comment.
LINE_COMMENT = r"(?:#|//)[^\n]*+"
SPACING = rf"[ \t]*+(?:{BLOCK_COMMENT}[ \t]*+)*+"
NUMERAL = r"(?:-?+(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?+[0-9]++)?+|-?inf|nan)"
# Anything that may be in a name. `is_identifier` has the last word on what is not ASCII.
LETTER = r"[^\x00-/:-@\[-^`{-\xa9«»\u1680\u2000-\u200b\u2010-\u203e\u205f\u2212\u3000\ufeff]"
QUOTED = (
    r'"""(?:[^"\\]++|\\[\\"]?+|"(?!""))*+"""|"(?!"")(?:[^"\\\r\n]++|\\[\\"]?+)*+"|'
    r"'''(?:[^'\\]++|\\[\\']?+|'(?!''))*+'''|'(?!'')(?:[^'\\\r\n]++|\\[\\']?+)*+'"
)
ASSET_PATH = r"@@@(?:[^@\\\r\n]++|\\(?:@@@)?+|@(?!@@))*+@{3,5}|@(?!@@)[^@\r\n]*+@"

INLINE = re.compile(SPACING)
PADDING = re.compile(rf"[ \t\r\n]*+(?:(?:{LINE_COMMENT}|{BLOCK_COMMENT})[ \t\r\n]*+)*+")
TERMINATOR = re.compile(rf"{SPACING}(?:[\r\n#;]|//)")
SEMICOLON = re.compile(rf"{SPACING};")
REST_OF_LINE = re.compile(r"[^\r\n]*+")
NUMBER = re.compile(rf"{NUMERAL}(?![\w.])")
WORD = re.compile(rf"(?![0-9])(?:{LETTER}++)(?:::{LETTER}++)*+")
NAME = re.compile(rf"(?:{LETTER}++|:)++")
STRING = re.compile(QUOTED)
ASSET = re.compile(ASSET_PATH)
PATH = re.compile(r"<[^<>\r\n]*+>")


def is_identifier(name: str) -> bool:
    if name.isidentifier() or name.isascii():
        return name.isidentifier()
    # OpenUSD may know letters that are newer than this Python.
    return "".join("a" if unicodedata.category(letter) == "Cn" else letter for letter in name).isidentifier()


def end_of(pattern: re.Pattern[str], text: str, start: int) -> int:
    """Return where `pattern` ends if it matches at `start`, or else `start`."""
    match = pattern.match(text, start)
    return match.end() if match else start
