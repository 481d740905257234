"""Makes an Sdf layer of a text."""

import contextlib
import itertools
import os
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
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
    return _parsed(lambda: _through_a_file(text, suffix) or _with_text(_unnamed_layer(suffix), text))


def parse_patches(texts: Sequence[str]) -> list[Any]:
    """Parse the texts of patches into layers, which hold only until the next call. Raises `UnreadableLayer`."""
    if len(texts) != 1 or len(texts[0]) > _LARGE:
        return [parse_layer(text) for text in texts]
    # Typing changes one value after another, and making a layer for each would take longer than parsing it.
    return [_parsed(lambda: _with_text(_scratch_layer(), texts[0]))]


@cache
def _scratch_layer() -> Any:
    return _unnamed_layer("usda")


def _parsed(parse: Callable[[], Any]) -> Any:
    try:
        layer = parse()
    except Tf.ErrorException as error:
        raise UnreadableLayer(read_error_of(error)) from None
    if not layer:
        raise UnreadableLayer(ReadError("OpenUSD cannot read this text"))
    return layer


def _format_of(path: str) -> str:
    """Return the file format for a text at this path. Sdf lets no layer take a name that belongs to another format."""
    return "usd" if path.lower().endswith(".usd") else "usda"


def _unnamed_layer(suffix: str) -> Any:
    return new_layer(f"/.newton-lsp-{next(_numbers)}.{suffix}")


def _with_text(layer: Any, text: str) -> Any:
    return layer if layer.ImportFromString(text) else None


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
