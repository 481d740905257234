"""Notices an environment in which two packages bring OpenUSD."""

import os
import sys
from importlib.machinery import PathFinder

_OTHER_PACKAGES = ("usd_exchange-",)
"""The starts of the metadata folders of packages that write their own `pxr` over that of usd-core."""


def second_openusd() -> str | None:
    """Return a line for the user if another OpenUSD lies over usd-core's, or before it on Python's path."""
    spec = PathFinder.find_spec("pxr")
    if spec is None or not spec.submodule_search_locations:
        return None
    used = os.path.dirname(next(iter(spec.submodule_search_locations)))
    names = os.listdir(used)
    other = next((name.partition("-")[0].replace("_", "-") for name in names if name.startswith(_OTHER_PACKAGES)), None)
    if not _has_usd_core(used):
        other = f"the one in {used}" if any(map(_has_usd_core, sys.path)) else None
    advice = "install newton-lsp in an environment of its own, as `uv tool install` does, and leave PYTHONPATH unset"
    return other and f"two OpenUSDs are installed, usd-core and {other}, which break each other; {advice}"


def _has_usd_core(folder: str) -> bool:
    return os.path.isdir(folder) and any(name.startswith("usd_core-") for name in os.listdir(folder))
