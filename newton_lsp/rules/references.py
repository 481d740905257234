"""What each rule's claims rest on, and the engines that they were run on. The data is `schemas/references.toml`."""

from functools import cache
from typing import Any

from newton_lsp.base.data import read_data


def reference_of(code: str) -> str | None:
    """Return the rule's source, in Markdown. A rule that makes no claim about an engine has none."""
    references: dict[str, str] = _data()["references"]
    selectors = [selector for selector in references if f"{code}.".startswith(f"{selector}.")]
    return references[max(selectors, key=len)] if selectors else None


def versions_run(code: str) -> list[str]:
    """Return the engines in which the rule's claim was run, each with its versions."""
    return [run["versions"] for run in _data()["runs"].values() if code in run["codes"]]


@cache
def _data() -> dict[str, Any]:
    return read_data("references")
