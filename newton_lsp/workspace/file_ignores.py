"""`per-file-ignores`: the rules that gitignore patterns switch off for a layer."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import TYPE_CHECKING

from newton_lsp.base.settings import FileIgnore

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> "GitIgnoreSpec":
    """Compile a pattern without its `!`. Raises ValueError if git would not take it."""
    from pathspec import GitIgnoreSpec  # A run without the setting does not pay for this import.

    return GitIgnoreSpec.from_lines([pattern.removeprefix("!")])


def ignored_codes(ignores: Sequence[FileIgnore], location: str) -> frozenset[str]:
    """Return the codes that are off for a layer. As in git, a later pattern with `!` takes back an earlier one."""
    package, bracket, _ = location.partition(".usdz[")
    path = PurePath(f"{package}.usdz" if bracket else location)
    codes: frozenset[str] = frozenset()
    for folder, pattern, listed in ignores:
        if path.is_relative_to(folder) and compile_pattern(pattern).match_file(path.relative_to(folder)):
            codes = codes - listed if pattern.startswith("!") else codes | listed
    return codes
