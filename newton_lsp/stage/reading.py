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


def parse_layer(text: str) -> Any:
    """Parse the text into a new layer, under a name that no file has. Raises `UnreadableLayer`."""
    try:
        layer = (_through_a_file(text) if len(text) > _LARGE else None) or _from_the_string(text)
    except Tf.ErrorException as error:
        raise UnreadableLayer(read_error_of(error)) from None
    if not layer:
        raise UnreadableLayer(ReadError("OpenUSD cannot read this text"))
    return layer


def _from_the_string(text: str) -> Any:
    layer = Sdf.Layer.New(Sdf.FileFormat.FindById("usda"), f"/.newton-lsp-{next(_numbers)}.usda")
    return layer if layer.ImportFromString(text) else None


def _through_a_file(text: str) -> Any:
    """Parse by way of a temporary file. `ImportFromString` copies its result, which doubles the time and memory."""
    with contextlib.suppress(OSError), tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = os.path.join(folder, "buffer.usda")
        with open(path, "w", encoding="utf-8", newline="") as file:
            file.writelines(text[start : start + _LARGE] for start in range(0, len(text), _LARGE))
        return Sdf.Layer.FindOrOpen(path)
    return None
