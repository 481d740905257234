"""Names files and notices their changes, in the same way in every process."""

import os
import re
import stat
from typing import TypeAlias

Stamp: TypeAlias = tuple[int, int, int] | None

SUFFIXES = (".usda", ".usd", ".usdc", ".usdz")
LAYER_MENTION = re.compile(r"@([^@\r\n]{1,1024}\.(?i:usd[acz]?))(?:@|:SDF_FORMAT_ARGS:)")
"""This matches an asset path to a layer, for searching a text without parsing it."""
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")


def real_path(path: str) -> str:
    """Return the one name by which a file is known, however it was reached."""
    return os.path.realpath(path)


def location_of(path: str) -> str:
    """Return the path for USD to open. A link to a file stays a link, as USD resolves relative paths beside it."""
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(real_path(folder), name)


def has_utf8_name(path: str) -> bool:
    """Return whether the path is valid UTF-8. OpenUSD takes no other."""
    return os.fsencode(path) == path.encode("utf-8", "replace")


def stamp_of(path: str) -> Stamp:
    """Return a value that changes when the file does, or None if there is no such file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def is_read_only(path: str) -> bool:
    """Go by the mode too, since a rename would succeed on a read-only file, and for root so would a write."""
    if not os.path.exists(path):
        return False
    return not os.access(path, os.W_OK) or not os.stat(path).st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)


def special_kind(path: str) -> str | None:
    """Describe a path that is no regular file, as in "a named pipe". Reading it could block, never end or fail."""
    try:
        mode = os.stat(path).st_mode
    except (OSError, ValueError):
        return None
    if stat.S_ISREG(mode):
        return None
    if stat.S_ISDIR(mode):
        return "a folder"
    return "a named pipe" if stat.S_ISFIFO(mode) else "a device or socket"


def needs_other_resolver(asset: str) -> bool:
    """Return whether finding the asset takes a resolver or an expression that we lack."""
    return _file_name(asset).endswith(".mdl") or asset.startswith("`") or bool(_SCHEME.match(asset))


def needs_format_plugin(asset: str) -> bool:
    """Return whether reading the asset takes a file format plug-in, which usd-core lacks."""
    return _file_name(asset).endswith((".mtlx", ".abc", ".fbx", ".obj", ".gltf", ".glb", ".stl", ".drc"))


def _file_name(asset: str) -> str:
    return asset.partition(":SDF_FORMAT_ARGS:")[0].rstrip("]").lower()
