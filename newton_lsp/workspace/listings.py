"""Keeps the listing of each binary layer that an editor feature has needed, until its file changes."""

from collections.abc import Callable, Iterable

from newton_lsp.base.files import Stamp, file_of, stamp_of
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.listing import Listing
from newton_lsp.workers.supervisor import WorkerError


class Listings:
    """Any thread may use it. Only `load` waits for the stage worker."""

    def __init__(self, write: Callable[[str], str | None]) -> None:
        self._write = write
        self._kept: dict[str, tuple[Stamp, Document | None]] = {}

    def get(self, path: str) -> Document | None:
        """Return a listing that is loaded. It is None too if OpenUSD cannot read the layer."""
        stamp, listing = self._kept.get(path, (None, None))
        return listing if stamp == stamp_of(file_of(path)) else None

    def lacks(self, path: str) -> bool:
        stamp = stamp_of(file_of(path))
        return stamp is not None and self._kept.get(path, (None, None))[0] != stamp

    def load(self, paths: Iterable[str]) -> None:
        for path in filter(self.lacks, paths):
            stamp = stamp_of(file_of(path))
            try:
                text = self._write(path)
            except WorkerError:
                text = None
            self._kept[path] = stamp, None if text is None else Listing.parse(text)
