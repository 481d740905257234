"""How much longer than its usual deadline the stage worker may take on large layers."""

from collections.abc import Iterable, Mapping

from newton_lsp.base.files import stamp_of
from newton_lsp.workspace.buffers import Buffer

SECONDS_PER_BYTE = 5 / 2**20


def grace_for(layers: Iterable[str], buffers: Mapping[str, Buffer]) -> float:
    """Return the extra seconds for a check that may be at work on these layers and on every open buffer."""
    return SECONDS_PER_BYTE * sum(_size_of(path, buffers.get(path)) for path in {*layers, *buffers})


def _size_of(path: str, buffer: Buffer | None) -> int:
    if buffer and buffer.document:
        return len(buffer.document.text)
    stamp = stamp_of(path)
    return stamp[1] if stamp else 0
