"""How a rule words a finding. The checker adds the code and the prim."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from newton_lsp.base.findings import Finding, Fix, Related, Severity, Site, Tag


class Reporter(Protocol):
    def __call__(
        self, site: Site, message: str, *fixes: Fix | None, related: Iterable[Related] = (), tag: Tag | None = None
    ) -> Finding: ...


def _reporter(severity: Severity) -> Reporter:
    def report(
        site: Site, message: str, *fixes: Fix | None, related: Iterable[Related] = (), tag: Tag | None = None
    ) -> Finding:
        return Finding("", severity, site, message, None, tuple(filter(None, fixes)), tuple(related), tag)

    return report


error = _reporter(Severity.ERROR)
warning = _reporter(Severity.WARNING)
info = _reporter(Severity.INFO)
hint = _reporter(Severity.HINT)


def show(value: Any) -> str:
    """Write a value as its author would. Floats get the seven digits that single precision holds."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return f"{value:.7g}"
    if isinstance(value, str):
        return '"' + (value if len(value) <= 60 else value[:57] + "...").replace("\n", "\\n") + '"'
    if isinstance(value, tuple):
        return "(" + ", ".join(map(show, value)) + ")"
    if hasattr(value, "tolist"):
        return show(value[:7].tolist() if value.ndim else value.tolist())
    if isinstance(value, list):
        return "[" + ", ".join(map(show, value[:6])) + (", ...]" if len(value) > 6 else "]")
    return str(value)


def tidy(number: float) -> float:
    """Round a computed number, to be written into a file."""
    return float(f"{number:.7g}") if math.isfinite(number) else number


def join(words: Sequence[str], conjunction: str = "or") -> str:
    """Join words as in "a, b or c"."""
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if len(words) > 1 else "".join(words)
