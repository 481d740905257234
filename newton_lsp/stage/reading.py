"""Makes an Sdf layer of a text."""

import contextlib
import itertools
import os
import tempfile
from typing import Any

from pxr import Sdf, Tf

from newton_lsp.stage.protocol import ReadError
from newton_lsp.stage.read_errors import UnreadableLayer, read_error_of

_LARGE = 2**20
_numbers = itertools.count()


def new_layer(identifier: str) -> Any:
    """Make an empty layer in memory that can take text."""
    return Sdf.Layer.New(Sdf.FileFormat.FindById(_format_of(identifier)), identifier)


def parse_layer(text: str, path: str = "") -> Any:
    """Parse the text into a new layer, which can later take the name `path`. Raises `UnreadableLayer`."""
    suffix = _format_of(path)
    try:
        if layer := _through_a_file(text, suffix):
            return layer
        layer = new_layer(f"/.newton-lsp-{next(_numbers)}.{suffix}")
        if layer.ImportFromString(text):
            return layer
    except Tf.ErrorException as error:
        raise UnreadableLayer(read_error_of(error)) from None
    raise UnreadableLayer(ReadError("OpenUSD cannot read this text"))


def _format_of(path: str) -> str:
    """Return the file format for a text at this path. Sdf lets no layer take a name that belongs to another format."""
    return "usd" if path.lower().endswith(".usd") else "usda"


def _through_a_file(text: str, suffix: str) -> Any:
    """Parse a large text from a temporary file. `ImportFromString` copies its result, which doubles time and memory."""
    if len(text) <= _LARGE or not text.startswith("#usda"):  # Sdf takes the old `#sdf` header from a string only.
        return None
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = os.path.join(folder, f"buffer.{suffix}")
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.writelines(text[start : start + _LARGE] for start in range(0, len(text), _LARGE))
        return Sdf.Layer.FindOrOpen(path)
    return None
