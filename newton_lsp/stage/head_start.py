"""Reads a large layer on another thread, while the worker still imports the rules.

OpenUSD's parser releases the interpreter. This module imports as little as it can, so that it starts early.
"""

import contextlib
import importlib
import threading
from typing import Any

from pxr import Sdf, Tf, Usd, UsdGeom  # noqa: F401 -- no library may be loading while that thread runs

from newton_lsp.base.files import Stamp, stamp_of
from newton_lsp.catalog.plugins import register_schemas

_reading: dict[str, tuple[Stamp, threading.Thread, list[Any]]] = {}


def load_openusd() -> None:
    """Do the part of the worker's warm-up that must come before `begin_reading`."""
    register_schemas()


def begin_reading(location: str) -> None:
    """Start to read a .usda file that is about to be checked, and in which our parser found no error."""
    result: list[Any] = []

    def read() -> None:
        with contextlib.suppress(Tf.ErrorException):  # The second reading reports it.
            result.append(Sdf.Layer.FindOrOpen(location))

    thread = threading.Thread(target=read, daemon=True)
    _reading[location] = stamp_of(location), thread, result
    thread.start()


def finish_reading(location: str, stamp: Stamp) -> Any:
    """Return the layer if its reading was begun and the file is still the same, else None."""
    if location not in _reading:
        return None
    read_stamp, thread, result = _reading.pop(location)
    if thread.is_alive():
        importlib.import_module("numpy")  # So large a file has meshes, and there is time to spare.
    thread.join()
    return result[0] if result and read_stamp == stamp else None
