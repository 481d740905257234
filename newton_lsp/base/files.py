"""Names files and notices their changes, in the same way in every process."""

import os
import re
import stat
from collections.abc import Iterable
from pathlib import PurePath
from typing import TypeAlias

Stamp: TypeAlias = tuple[int, int, int] | None

SUFFIXES = (".usda", ".usd", ".usdc", ".usdz")
LAYER_MENTION = re.compile(r"@([^@\r\n]{1,1024}\.(?i:usd[acz]?))(?:@|:SDF_FORMAT_ARGS:)")
"""This matches an asset path to a layer, for searching a text without parsing it."""
_CONFIG = re.compile(r"(.*\.py):([^\W\d][\w.,]*)", re.DOTALL)
_PACKAGED = re.compile(r"(?i)(?<=\.usdz)\[.*\]$")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:")


def file_and_config(location: str) -> tuple[str, str]:
    """Split "robots.py:ARM_CFG" into a Python file and the name of its config. Any other path has no such name."""
    match = _CONFIG.fullmatch(location) if ".py:" in location else None
    return (match[1], match[2]) if match else (location, "")


def is_python(location: str) -> bool:
    """Return whether a path names a Python file, or a config in one."""
    return file_and_config(location)[0].endswith((".py", ".pyi"))


def real_path(path: str) -> str:
    """Return the one name by which a file or a config is known, however it was reached."""
    file, config = file_and_config(path)
    return f"{os.path.realpath(file)}:{config}" if config else os.path.realpath(file)


def file_of(location: str) -> str:
    """Return the file that holds a layer, which is the package if the layer is inside one."""
    return _PACKAGED.sub("", location)


def relative_path(path: str, folder: str) -> str:
    """Return the path from a folder, with forward slashes. One on another drive stays absolute."""
    is_reachable = PurePath(os.path.abspath(path)).drive.lower() == PurePath(os.path.abspath(folder)).drive.lower()
    return PurePath(os.path.relpath(path, folder) if is_reachable else os.path.abspath(path)).as_posix()


def asset_path_to(path: str, folder: str) -> str:
    """Return the asset path by which a layer in the folder names a file."""
    relative = relative_path(path, folder)
    return relative if relative.startswith("../") or os.path.isabs(relative) else f"./{relative}"


def mapped_path(asset: str, path_map: Iterable[tuple[str, str]]) -> str | None:
    """Return the local path that the `path-map` setting gives for an asset path, or None if no entry fits."""
    for start, local in path_map:
        rest = asset.removeprefix(start)
        if asset.startswith(start) and (not rest or rest.startswith("/") or start.endswith("/")):
            return os.path.normpath(os.path.join(local, rest.lstrip("/")))
    return None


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
