"""Collects what Newton says while it works: Python warnings, its logger, and OpenUSD's native diagnostics."""

import inspect
import logging
import re
import traceback
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, NamedTuple

from pxr import Usd, UsdUtils

# The importer's functions keep the prim that they are working on in these variables.
_PRIM_VARIABLES = ("joint_prim", "prim", "articulation_prim")
# The importer labels an attachment's joints with its path and this suffix.
_ATTACHMENT_SITE = re.compile(r"_site\d+(_anchor\d+)?$")


class ImporterMessage(NamedTuple):
    text: str
    prim: str | None = None
    """The prim that the importer was working on. Many messages name none."""
    deprecation: bool = False


@contextmanager
def listening() -> Iterator[list[ImporterMessage]]:
    """Yield a list that collects Newton's messages. It is complete once the block has ended."""
    messages: list[ImporterMessage] = []

    def keep(text: str, deprecation: bool = False) -> None:
        prim = prim_of_frames(traceback.walk_stack(inspect.currentframe()))
        messages.append(ImporterMessage(text, prim, deprecation))

    def on_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        # Other categories come from numpy and the like, and speak of Newton's code rather than the asset.
        if category.__module__.startswith("newton") or category is UserWarning:
            keep(str(message), "Deprecation" in category.__name__)

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            keep(record.getMessage())

    logger, handler = logging.getLogger("newton"), Handler(logging.WARNING)
    native = UsdUtils.CoalescingDiagnosticDelegate()
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            warnings.showwarning = on_warning
            yield messages
    finally:
        logger.removeHandler(handler)
        messages.extend(ImporterMessage(item.commentary) for item in native.TakeUncoalescedDiagnostics())


def prim_of_frames(frames: Iterable[tuple[FrameType, int]]) -> str | None:
    """Return the path of the prim that the innermost of the importer's frames was handling."""
    for frame, _ in frames:
        # parse_usd runs one loop after another, so its variables may be left over from an earlier one.
        if frame.f_globals.get("__name__", "").startswith("newton.") and frame.f_code.co_name != "parse_usd":
            variables = frame.f_locals
            for name in _PRIM_VARIABLES:
                if isinstance(prim := variables.get(name), Usd.Prim) and prim:
                    return str(prim.GetPath())
            if frame.f_code.co_name == "add_joint" and str(label := variables.get("label")).startswith("/"):
                return _ATTACHMENT_SITE.sub("", str(label))
    return None
