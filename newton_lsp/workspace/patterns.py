"""The gitignore patterns of `exclude` and `per-file-ignores`. As in git, a later one with `!` takes an earlier back."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import TYPE_CHECKING

from newton_lsp.base.files import file_and_config, file_of
from newton_lsp.base.settings import FileIgnore, FilePattern

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> "GitIgnoreSpec":
    """Compile a pattern without its `!`. Raises ValueError if git would not take it.

    Git matches nothing with a leading `./`. People write it for the settings' own folder, so it means that here.
    """
    from pathspec import GitIgnoreSpec  # A run without the settings does not pay for this import.

    line = pattern.removeprefix("!")
    return GitIgnoreSpec.from_lines([line[1:] if line.startswith("./") else line])


def is_excluded(patterns: Sequence[FilePattern], location: str) -> bool:
    last = next((each for each in reversed(patterns) if _matches(each, location)), None)
    return last is not None and not last.pattern.startswith("!")


def ignored_codes(ignores: Sequence[FileIgnore], location: str) -> frozenset[str]:
    """Return the codes that are off for a layer."""
    codes: frozenset[str] = frozenset()
    for files, listed in ignores:
        if _matches(files, location):
            codes = codes - listed if files.pattern.startswith("!") else codes | listed
    return codes


def _matches(files: FilePattern, location: str) -> bool:
    """Return whether the pattern matches the file or folder, or a folder above it."""
    path = PurePath(file_of(file_and_config(location)[0]))
    if not path.is_relative_to(files.folder):
        return False
    relative = path.relative_to(files.folder)
    own = relative.as_posix() + ("/" if os.path.isdir(path) else "")
    folders = (f"{folder.as_posix()}/" for folder in relative.parents[:-1])
    return any(map(compile_pattern(files.pattern).match_file, (own, *folders)))
