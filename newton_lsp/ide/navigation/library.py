"""Remembers facts about the workspace's files between requests. An entry lasts until its file's stamp changes."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from newton_lsp.base.files import Stamp, real_path, stamp_of
from newton_lsp.ide.navigation.symbols import SymbolEntry, entries_of
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.signatures import is_binary_layer
from newton_lsp.syntax.text import Encoding
from newton_lsp.workspace.buffers import Buffer, read_text
from newton_lsp.workspace.includers import IncluderSearch
from newton_lsp.workspace.listings import Listings

MAX_FILE_SIZE = 32 * 2**20
MAX_INDEXED_SIZE = 128 * 2**20
"""Closed files are indexed up to this total of bytes. The smallest go first, as large ones are mostly meshes."""


class WorkspaceFiles(NamedTuple):
    """These are the layers of the workspace at one moment."""

    opened: Mapping[str, Buffer]
    """The keys are real paths."""
    files: Sequence[str]
    """These are the locations of the layers in the workspace's folders."""


class Library:
    """Caches the symbols of text layers, and leads to the listings of binary ones. Any thread may use it."""

    def __init__(
        self,
        list_files: Callable[[], WorkspaceFiles],
        find_includers: Callable[[Iterable[str], Sequence[str]], IncluderSearch],
        listings: Listings,
    ) -> None:
        self.listings = listings
        self._find_includers = find_includers
        self._list_files = list_files
        self._indexing = threading.Lock()
        self._closed: dict[str, tuple[Stamp, list[SymbolEntry]]] = {}
        self._opened: WeakKeyDictionary[Document, list[SymbolEntry]] = WeakKeyDictionary()

    def includers(self, locations: Iterable[str]) -> IncluderSearch:
        """Find the layers, text or binary, that include one of these."""
        opened, files = self._list_files()
        return self._find_includers(locations, [*files, *(buffer.location for buffer in opened.values())])

    def entries(self, encoding: Encoding) -> dict[str, list[SymbolEntry]]:
        """Map the real path of each text layer to its prims, with the open layers first."""
        with self._indexing:
            list_files, found = self._list_files(), {}
            for path, buffer in list_files.opened.items():
                if document := buffer.document:
                    if document not in self._opened:
                        self._opened[document] = entries_of(document, encoding)
                    found[path] = self._opened[document]
            known, self._closed = self._closed, {}
            for path, stamp in _within_size_limit(map(real_path, list_files.files)):
                if path in known and known[path][0] == stamp:
                    self._closed[path] = known[path]
                elif path not in found:
                    self._closed[path] = stamp, entries_of(Document.parse(read_text(path, MAX_FILE_SIZE)), encoding)
            return found | {path: entries for path, (_, entries) in self._closed.items() if path not in found}


def _within_size_limit(paths: Iterable[str]) -> Iterator[tuple[str, Stamp]]:
    stamps = [(path, stamp) for path in paths if not is_binary_layer(path, b"") and (stamp := stamp_of(path))]
    total = 0
    for path, stamp in sorted(stamps, key=lambda pair: pair[1][1]):
        total += stamp[1]
        if total <= MAX_INDEXED_SIZE:
            yield path, stamp
