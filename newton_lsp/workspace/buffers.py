"""A file's text as the workspace holds it, from the editor or from disk."""

import codecs
import os
from dataclasses import dataclass

from newton_lsp.base.files import is_binary_layer, location_of, real_path, special_kind
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.decoding import decode
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.findings import ENCODING, LIMIT, WARNINGS, TextFinding

MAX_TEXT_SIZE = 512 * 2**20
_MARKS = {codecs.BOM_UTF8: "UTF-8 with a byte order mark", codecs.BOM_UTF16_LE: "UTF-16", codecs.BOM_UTF16_BE: "UTF-16"}


@dataclass(frozen=True, slots=True, eq=False)
class Buffer:
    path: str
    """The real path."""
    location: str
    """The path that USD opens it by."""
    document: Document | None
    """None for a binary layer, and for a text that is too large."""
    version: int = 0
    problem: TextFinding | None = None
    """What is wrong with the file as a whole, and does not show in its text."""

    @property
    def is_sound(self) -> bool:
        """Whether the parser found nothing that OpenUSD would refuse."""
        problems = self.document.problems if self.document else ()
        return self.problem is None and all(problem.code in WARNINGS for problem in problems)


def buffer_of(path: str, text: str, version: int = 0) -> Buffer:
    """From an editor, which may show even a binary layer as text."""
    if is_binary_layer(path, text[:64].encode(errors="replace")):
        return Buffer(real_path(path), location_of(path), None, version)
    if len(text) > MAX_TEXT_SIZE:
        return _too_large(path, len(text), version)
    document = Document.parse(text)
    return Buffer(real_path(path), location_of(path), document, version, hidden_encoding(path, document))


def hidden_encoding(path: str, document: Document) -> TextFinding | None:
    """An encoding on disk that OpenUSD refuses. An editor leaves no trace of it in the text, and keeps it on saving."""
    if special_kind(path) or document.text.slice(0, 1) == "\ufeff":
        return None
    try:
        with open(path, "rb") as file:
            head = file.read(3)
    except OSError:
        return None
    name = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    message = f"this file is saved as {name}, which OpenUSD refuses; save it as plain UTF-8"
    return TextFinding(ENCODING, Span(0, min(len(document.text), len("#usda"))), message) if name else None


def buffer_from(path: str, data: bytes) -> Buffer:
    if is_binary_layer(path, data[:64]):
        return Buffer(real_path(path), location_of(path), None)
    if len(data) > MAX_TEXT_SIZE:
        return _too_large(path, len(data))
    decoded = decode(data)
    del data
    return Buffer(real_path(path), location_of(path), Document.parse(decoded.text), problem=decoded.problem)


def read_buffer(path: str) -> Buffer:
    """Raises OSError."""
    if kind := special_kind(path):
        raise OSError(0, f"it is {kind}, not a file", path)
    with open(path, "rb") as file:
        head = file.read(64)
        if is_binary_layer(path, head):
            return buffer_from(path, head)
        if (size := os.fstat(file.fileno()).st_size) > MAX_TEXT_SIZE:
            return _too_large(path, size)
        file.seek(0)
        return buffer_from(path, file.read())


def _too_large(path: str, size: int, version: int = 0) -> Buffer:
    message = (
        f"this file has {size / 2**20:.0f} MiB of text, and only files of up to {MAX_TEXT_SIZE // 2**20} MiB are "
        "checked; move its meshes into a .usdc layer"
    )
    return Buffer(real_path(path), location_of(path), None, version, TextFinding(LIMIT, Span(0, 0), message))
