"""Reading the first line, which tells whether a file is USDA at all."""

import re

from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.errors.findings import ENCODING, TextFinding, TextFix, error, excerpt, rewrite
from newton_lsp.syntax.nodes import NodeErrors, NodeKind
from newton_lsp.syntax.parser.scanner import Scanner
from newton_lsp.syntax.parser.tokens import PADDING, REST_OF_LINE, end_of
from newton_lsp.syntax.signatures import HEADER, LINK_STUB_ADVICE, Signature, is_link_stub, signature_of

_SNIFFED = 1024
_FIRST_LINE = re.compile(r"(\ufeff?)([ \t\r\n]*+)(#[ \t]*+(?i:usda|sdf\b)[^\n]*+)?")
_LAYER_START = re.compile(r"\(|(?:def|over|class)[ \t]")
_VALID = re.compile(r"#usda[ \t]+1\.[0-9]+(?:\.[0-9]+)?(?![^ \t\r])|#sdf 1\.4\.32")
_OTHER_FORMATS: dict[Signature | None, str] = {
    Signature.LFS_POINTER: "this is a Git LFS pointer, not the asset itself: run `git lfs pull`",
    Signature.CRATE: "this is a binary USD file with a text file's name: rename it to .usdc or .usd",
    Signature.ZIP: "this is a zip archive, not USDA text: if it is a USD package, rename it to .usdz",
    Signature.XML: "this is XML, not USDA text",
    Signature.WEB_PAGE: "this is a web page, not USDA text: the download may have failed",
}


def not_usda_finding(text: str) -> TextFinding | None:
    """Return the finding for a text that is empty or not USDA at all, and so is not worth parsing."""
    end = min(end_of(REST_OF_LINE, text[:80], 0), len(text))
    if not text or text.isspace() or text == "\ufeff":
        # A failed download or export leaves an empty file too, and a header would hide that.
        fix = rewrite(0, len(text), HEADER + "\n", f"Add `{HEADER}`", safe=False)
        return error(0, end, f"this file is empty; a layer needs at least the line `{HEADER}`", fix, code=ENCODING)
    if message := _OTHER_FORMATS.get(signature_of(text)):
        return error(0, end, message, code=ENCODING)
    if is_link_stub(text):
        message = f"this is the text of a symbolic link, not the layer that it leads to: {LINK_STUB_ADVICE}"
        return error(0, end, message, code=ENCODING)
    if "\0" in text[:_SNIFFED] and not text.startswith(("#usda ", "#sdf ")):
        message = "line 1 is binary data, not UTF-8 text; if this is USDA in another encoding, save the file as UTF-8"
        return error(0, end, message, code=ENCODING)
    return None


def read_first_line(s: Scanner) -> NodeErrors | None:
    """Read the header, and return its errors, which belong to the layer."""
    match = _FIRST_LINE.match(s.text)
    assert match is not None
    mark_end, start = match.end(1), match.end(2)
    line = match[3] or ""
    line = line.removesuffix("\r") if match.end() < len(s.text) else line
    if not line:
        s.pos = mark_end
        return _missing(s, mark_end)
    s.leaf(NodeKind.HEADER, start, start + len(line), line)
    finding = _header_finding(line, mark_end, start)
    if finding is None:
        return None
    line_breaks = "\n" * s.text.count("\n", 0, start)
    mend = TextEdit(0, s.pos, HEADER.ljust(s.pos - len(line_breaks)) + line_breaks)
    return NodeErrors((finding,), mends=(mend,), reach=_SNIFFED)


def _header_finding(line: str, mark_end: int, start: int) -> TextFinding | None:
    end = start + len(line)
    if mark_end:
        message = "this file starts with a byte order mark (BOM), which OpenUSD refuses"
        return error(0, 1, message, rewrite(0, 1, "", "Remove the byte order mark"), code=ENCODING)
    if start:
        fix = rewrite(0, start, "", "Move the header to the start")
        return error(start, end, "the header must be at the very start of the file", fix, code=ENCODING)
    if "\r" in line.rstrip("\r"):
        edits = tuple(TextEdit(index, index + 1, "\n") for index, character in enumerate(line) if character == "\r")
        message = "lines here end in a lone CR, which OpenUSD does not read; it needs LF or CRLF"
        return error(0, line.index("\r"), message, TextFix("End the lines with LF", edits, safe=True), code=ENCODING)
    if _VALID.match(line):
        return None
    message = f"OpenUSD cannot read the header `{excerpt(line)}`; write `{HEADER}`"
    return error(0, end, message, rewrite(0, end, HEADER, safe=False), code=ENCODING)


def _missing(s: Scanner, mark_end: int) -> NodeErrors:
    line_end = end_of(REST_OF_LINE, s.text, 0)
    newline = "\r\n" if s.text.startswith("\r\n", line_end) else "\n"
    is_layer = _LAYER_START.match(s.text, s.after(PADDING)) is not None
    fix = rewrite(0, mark_end, HEADER + newline, f"Add `{HEADER}`", safe=is_layer)
    finding = error(0, line_end, f"the first line must be the header `{HEADER}`", fix, code=ENCODING)
    is_spare = s.after(PADDING) > line_end and "/*" not in s.text[:line_end] and not s.text.startswith("\r", line_end)
    mend = TextEdit(0, line_end, HEADER.ljust(line_end)) if is_spare else TextEdit(0, mark_end, HEADER + "\n")
    return NodeErrors((finding,), mends=(mend,), reach=max(_SNIFFED, line_end + 2, s.after(PADDING) + 80))
