"""Recognises what a file is from its first bytes."""

import codecs
import os
from enum import Enum

HEADER = "#usda 1.0"
HEAD_SIZE = 64
"""This many bytes from the start of a file are enough to recognise it."""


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
    head = start[:HEAD_SIZE].encode(errors="replace") if isinstance(start, str) else start
    return next((signature for signature in Signature if head.startswith(signature.value)), None)


def is_binary_layer(path: str, start: bytes | str) -> bool:
    """Return whether a file that starts like this is for OpenUSD alone to read, and has no text to point into."""
    suffix, signature = os.path.splitext(path)[1].lower(), signature_of(start)
    if suffix == ".usd":
        return signature in (Signature.CRATE, Signature.ZIP)
    return suffix in (".usdc", ".usdz") and signature is not Signature.LFS_POINTER
