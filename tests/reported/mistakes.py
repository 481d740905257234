"""Mistakes from public threads, each rebuilt as a change to one sound arm. `docs/coverage.md` has the method."""

import re
import tomllib
from pathlib import Path
from typing import NamedTuple

_FOLDER = Path(__file__).parent


class Mistake(NamedTuple):
    name: str
    source: str
    change: str
    """The difference between the good file and the bad one."""
    setup: str = ""
    """The difference between the arm and the good file."""
    target: str = "newton"
    resolvers: list | None = None
    found: str = ""
    """The severity and code of the finding that the change brings."""
    missed: str = ""
    """Why `check` says nothing."""

    @property
    def good(self):
        return _patched(re.sub(r"(?m)^ +", "", (_FOLDER / "arm.usda").read_text(encoding="utf-8")), self.setup)

    @property
    def bad(self):
        return _patched(self.good, self.change)


def _patched(text, difference):
    """Apply hunks that blank lines separate. A line starts with "-" to go, "+" to come, or a space to stay."""
    for hunk in filter(None, difference.strip("\n").split("\n\n")):
        old, new = (
            "".join("\n" + line[1:].strip() for line in hunk.split("\n") if line[0] in (" ", sign)) for sign in "-+"
        )
        assert text.count(old) == 1, f"{old!r} occurs {text.count(old)} times"
        text = text.replace(old, new)
    return text


_TABLES = tomllib.loads((_FOLDER / "mistakes.toml").read_text(encoding="utf-8"))
MISTAKES = [Mistake(name, **table) for name, table in _TABLES.items()]
