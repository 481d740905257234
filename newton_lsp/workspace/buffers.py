"""A file's text as the workspace holds it, from the editor or from disk."""

import os
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from newton_lsp.base.files import Stamp, file_and_config, is_python, location_of, real_path, special_kind, stamp_of
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.collect import not_utf8_finding
from newton_lsp.syntax.errors.findings import ENCODING, LIMIT, WARNINGS, TextFinding
from newton_lsp.syntax.listing import Listing
from newton_lsp.syntax.python import PythonDocument
from newton_lsp.syntax.signatures import HEAD_SIZE, Signature, is_binary_layer, signature_of
from newton_lsp.syntax.text import Text, decode

MAX_TEXT_SIZE = 512 * 2**20


@dataclass(frozen=True, slots=True, eq=False)
class Buffer:
    path: str
    """The real path."""
    location: str
    """The path that USD opens it by."""
    document: Document | None
    """None for a binary layer, and for a text that is too large."""
    version: int = 0
    file_finding: TextFinding | None = None
    """What is wrong with the file as a whole, and does not show in its text."""
    listing: Document | None = None
    """The text that the editor shows for a binary layer."""

    @property
    def shown(self) -> Document | None:
        """The text that findings and other places are shown in."""
        return self.document or self.listing

    @property
    def findings(self) -> list[TextFinding]:
        findings = [self.file_finding] if self.file_finding else []
        return [*findings, *self.document.findings] if self.document else findings

    @property
    def layer_text(self) -> Document | None:
        """The text, if it is that of a layer and not of a Python file."""
        return None if isinstance(self.document, PythonDocument) else self.document

    def with_text(self, source: str) -> "Buffer":
        assert self.document
        return replace(self, document=self.document.parse(source))

    @property
    def is_well_formed(self) -> bool:
        """Whether the parser found nothing that OpenUSD would refuse."""
        return all(finding.code in WARNINGS for finding in self.findings)


def buffer_of(path: str, text: str, version: int = 0) -> Buffer:
    """Make a buffer of an editor's text. An editor may show even a binary layer as text."""
    if is_python(path):
        return _python_buffer(path, text, version)
    if is_binary_layer(path, text):
        return Buffer(real_path(path), location_of(path), None, version)
    if len(text) > MAX_TEXT_SIZE:
        return _too_large(path, len(text), version)
    document = Document.parse(text)
    return _text_buffer(path, document, version, hidden_encoding(path, document))


def listing_buffer(path: str, text: str, version: int) -> Buffer:
    return Buffer(real_path(path), location_of(path), None, version, listing=Listing.parse(text))


def hidden_encoding(path: str, document: Document) -> TextFinding | None:
    """Report an encoding on disk that OpenUSD refuses. An editor hides it from the text, and keeps it on saving."""
    if is_python(path) or special_kind(path) or any(finding.code == ENCODING for finding in document.findings):
        return None
    message = _encoding_message(path, stamp_of(path))
    return TextFinding(ENCODING, Span(0, min(len(document.text), len("#usda"))), message) if message else None


@lru_cache(maxsize=256)
def _encoding_message(path: str, stamp: Stamp) -> str | None:
    """Say why the saved file is not plain UTF-8. The stamp makes the cache read each version of the file once."""
    try:
        data = Path(path).read_bytes() if os.path.getsize(path) <= MAX_TEXT_SIZE else b""
    except OSError:
        return None
    if signature_of(data) is Signature.BYTE_ORDER_MARK:
        return "this file is saved as UTF-8 with a byte order mark, which OpenUSD refuses; save it as plain UTF-8"
    finding = not_utf8_finding(Text(decode(data)))
    return finding.message if finding else None


def buffer_from(path: str, data: bytes) -> Buffer:
    if is_python(path):
        return _python_buffer(path, decode(data))
    if is_binary_layer(path, data):
        return Buffer(real_path(path), location_of(path), None)
    if len(data) > MAX_TEXT_SIZE:
        return _too_large(path, len(data))
    text = decode(data)
    del data
    return _text_buffer(path, Document.parse(text))


def _python_buffer(path: str, text: str, version: int = 0) -> Buffer:
    """Make the buffer of a Python file. Its location keeps the names of the configs that were asked for."""
    return Buffer(real_path(file_and_config(path)[0]), location_of(path), PythonDocument.parse(text), version)


def _text_buffer(path: str, document: Document, version: int = 0, file_finding: TextFinding | None = None) -> Buffer:
    if path.lower().endswith((".usdc", ".usdz")):  # It is a Git LFS pointer, and no text may stand in for such a layer.
        return Buffer(real_path(path), location_of(path), None, version, document.findings[0])
    return Buffer(real_path(path), location_of(path), document, version, file_finding)


def read_buffer(path: str) -> Buffer:
    """Read a file into a buffer, or raise OSError."""
    name = file_and_config(path)[0]
    if kind := special_kind(name):
        raise OSError(0, f"it is {kind}, not a file", name)
    with open(name, "rb") as file:
        head = file.read(HEAD_SIZE)
        if is_binary_layer(path, head):
            return buffer_from(path, head)
        if (size := os.fstat(file.fileno()).st_size) > MAX_TEXT_SIZE:
            return _too_large(path, size)
        file.seek(0)
        return buffer_from(path, file.read())


@lru_cache(maxsize=32)
def saved_document(path: str, stamp: Stamp) -> Document | None:
    """Return the text of a file, or None if it has none. The stamp makes the cache read each version once."""
    try:
        return read_buffer(path).document
    except OSError:
        return None


def _too_large(path: str, size: int, version: int = 0) -> Buffer:
    message = (
        f"this file has {size / 2**20:.0f} MiB of text, and only files of up to {MAX_TEXT_SIZE // 2**20} MiB are "
        "checked; move its meshes into a .usdc layer"
    )
    return Buffer(real_path(path), location_of(path), None, version, TextFinding(LIMIT, Span(0, 0), message))


def read_text(path: str, most: int) -> str:
    """Return a text layer's text up to about so many bytes, or "" for any other file."""
    if special_kind(path):
        return ""
    try:
        with open(path, "rb") as file:
            head = file.read(HEAD_SIZE)
            return "" if is_binary_layer(path, head) else decode(head + file.read(most))
    except OSError:
        return ""
