"""Collects what Newton says while it works: Python warnings, its logger, and OpenUSD's native diagnostics."""

import inspect
import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

from pxr import Usd, UsdUtils

# What the importer's functions call the prim that they are working on.
_PRIM_VARIABLES = ("joint_prim", "prim", "articulation_prim")
# What the importer adds to an attachment's path to label its joints.
_ATTACHMENT_SITE = re.compile(r"_site\d+(_anchor\d+)?$")


class ImporterMessage(NamedTuple):
    text: str
    prim: str | None = None
    """The prim that the importer was working on. Many messages name none."""
    deprecation: bool = False


@contextmanager
def listening() -> Iterator[list[ImporterMessage]]:
    """The list is complete once the block has ended."""
    remarks: list[ImporterMessage] = []

    def on_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        # Other categories come from numpy and the like, and speak of Newton's code rather than the asset.
        if category.__module__.startswith("newton") or category is UserWarning:
            remarks.append(ImporterMessage(str(message), prim_in_hand(_callers()), "Deprecation" in category.__name__))

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            remarks.append(ImporterMessage(record.getMessage(), prim_in_hand(_callers())))

    logger, handler = logging.getLogger("newton"), Handler(logging.WARNING)
    native = UsdUtils.CoalescingDiagnosticDelegate()
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            warnings.showwarning = on_warning
            yield remarks
    finally:
        logger.removeHandler(handler)
        remarks.extend(ImporterMessage(item.commentary) for item in native.TakeUncoalescedDiagnostics())


def prim_in_hand(frames: Iterable[FrameType]) -> str | None:
    """The prim that the innermost of these frames was handling."""
    for frame in frames:
        # parse_usd runs one loop after another, so its variables may be left over from an earlier one.
        if frame.f_globals.get("__name__", "").startswith("newton.") and frame.f_code.co_name != "parse_usd":
            variables = frame.f_locals
            for name in _PRIM_VARIABLES:
                if isinstance(prim := variables.get(name), Usd.Prim) and prim:
                    return str(prim.GetPath())
            if frame.f_code.co_name == "add_joint" and str(label := variables.get("label")).startswith("/"):
                return _ATTACHMENT_SITE.sub("", str(label))
    return None


def _callers() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame:
        yield frame
        frame = frame.f_back
