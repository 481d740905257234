"""The Python files of a project, as syntax trees, and the search for one that is imported."""

import ast
import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from newton_lsp.base.files import real_path, special_kind
from newton_lsp.lab.values import CodePlace
from newton_lsp.syntax.address import Span

MAX_SIZE = 2 * 2**20
_MOST_LEVELS_UP = 8
_NOT_OF_THE_PROJECT = re.compile(
    r"(omni|isaacsim|isaaclab|isaaclab_(newton|physx|ov|contrib)|numpy|torch|math|os|pathlib|copy|dataclasses)(\.|$)"
)
"""The reader knows what it needs of these packages, even where a copy of one lies in the project."""


class UnreadableModule(Exception):
    def __init__(self, reason: str, span: Span | None = None) -> None:
        """The reason is worded to follow the file's name."""
        super().__init__(reason)
        self.span = span or Span(0, 0)


class PythonFile:
    """One Python file. Raises `UnreadableModule`."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        if len(text) > MAX_SIZE:
            raise UnreadableModule(f"has more than {MAX_SIZE // 2**20} MiB of text")
        # A byte that is not UTF-8 can only be in a comment or a text, and its stand-in keeps the offsets.
        code = re.sub("[\ud800-\udfff]", "?", text.removeprefix("\ufeff"))
        self._lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", code)
        self._starts = list(accumulate(map(len, self._lines), initial=len(text) - len(code)))
        try:
            with warnings.catch_warnings(action="ignore"):
                self.tree = ast.parse(code)
        except SyntaxError as error:
            line = min(error.lineno or 1, len(self._lines)) - 1
            start = self._starts[line] + max(min(error.offset or 1, len(self._lines[line])) - 1, 0)
            raise UnreadableModule(f"has a syntax error ({error.msg})", Span(start, start + 1)) from None
        except (ValueError, RecursionError, MemoryError) as error:
            raise UnreadableModule(f"cannot be parsed ({error or type(error).__name__})") from None

    def place_of(self, node: ast.expr | ast.stmt) -> CodePlace:
        start = self._offset(node.lineno, node.col_offset)
        return CodePlace(self.path, Span(start, self._offset(node.end_lineno or 1, node.end_col_offset or 0)))

    def _offset(self, line: int, column: int) -> int:
        """Convert a position of Python's, whose column counts bytes."""
        text = self._lines[line - 1]
        return self._starts[line - 1] + (
            column if text.isascii() else len(text.encode()[:column].decode(errors="ignore"))
        )


class Project:
    """Finds and reads the files that one config file needs, and notes each path that it has looked at."""

    def __init__(self, unsaved: Callable[[str], str | None], search_paths: Sequence[str] = ()) -> None:
        """`unsaved` gives the text of an open file, by its real path."""
        self.paths: set[str] = set()
        self._unsaved = unsaved
        self._search_paths = search_paths

    def read(self, location: str) -> PythonFile:
        """Raises `UnreadableModule`."""
        path = real_path(location)
        self.paths.add(path)
        if (text := self._unsaved(path)) is not None:
            return PythonFile(path, text)
        if kind := special_kind(path):
            raise UnreadableModule(f"is {kind}, not a file")
        try:
            with open(path, "rb") as file:
                return PythonFile(path, file.read(MAX_SIZE + 1).decode("utf-8", "surrogateescape"))
        except OSError as error:
            raise UnreadableModule(f"cannot be read: {error.strerror}") from None

    def find(self, module: str, level: int, importer: str) -> str | None:
        """Return the file of a module, or None if it is not the project's. `level` counts a relative import's dots."""
        if level:
            folders = [os.path.normpath(os.path.join(importer, *[os.pardir] * level))]
        elif _NOT_OF_THE_PROJECT.match(module):
            return None
        else:
            folders = [*folders_around(importer), *self._search_paths]
        for folder in folders:
            stem = os.path.join(folder, *module.split("."))
            for candidate in (os.path.join(stem, "__init__.py"), *([f"{stem}.py"] if module else [])):
                self.paths.add(real_path(candidate))
                if os.path.isfile(candidate):
                    return candidate
        return None


def folders_around(file: str) -> Iterator[str]:
    """Yield the file's folder and those above it, up to the top of its repository."""
    folder = os.path.dirname(file)
    for _ in range(_MOST_LEVELS_UP):
        yield folder
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return
        folder = os.path.dirname(folder)
