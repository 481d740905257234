"""Recognises what a file is from its first bytes."""

import codecs
import os
import re
from enum import Enum

HEADER = "#usda 1.0"
HEAD_SIZE = 1024
"""This many bytes from the start of a file are enough to recognise it."""

LINK_STUB_ADVICE = "turn on git's core.symlinks and check it out again"
_LINK_STUB = re.compile(rb'[^\0\r\n"#@{}]+\.(?i:usd[acz]?)')


class Signature(Enum):
    """Each value is how a file of that kind starts."""

    USDA = b"#usda"
    BYTE_ORDER_MARK = codecs.BOM_UTF8
    CRATE = b"PXR-USDC"
    ZIP = b"PK\x03\x04"
    LFS_POINTER = b"version https://git-lfs"
    XML = b"<?xml"
    WEB_PAGE = b"<!DOCTYPE"


def signature_of(start: bytes | str) -> Signature | None:
    head = _head_of(start)
    return next((signature for signature in Signature if head.startswith(signature.value)), None)


def is_link_stub(start: bytes | str) -> bool:
    """Return whether the file holds only a layer's path, which is how git checks out a link that it cannot make."""
    return len(start) < HEAD_SIZE and _LINK_STUB.fullmatch(_head_of(start)) is not None


def _head_of(start: bytes | str) -> bytes:
    return start[:HEAD_SIZE].encode(errors="replace") if isinstance(start, str) else start


def is_binary_layer(path: str, start: bytes | str) -> bool:
    """Return whether a file that starts like this is for OpenUSD alone to read, and has no text to point into."""
    suffix, signature = os.path.splitext(path)[1].lower(), signature_of(start)
    if suffix == ".usd":
        return signature in (Signature.CRATE, Signature.ZIP)
    return suffix in (".usdc", ".usdz") and signature is not Signature.LFS_POINTER
