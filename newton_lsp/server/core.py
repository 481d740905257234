"""The server's state, and the conversions between its offsets and paths and the protocol's positions and URIs."""

import asyncio
import os
import re
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from newton_lsp import __version__
from newton_lsp.base.files import location_of
from newton_lsp.base.findings import Site
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.server.transport import Protocol
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.listing import Listing
from newton_lsp.syntax.locate import locate
from newton_lsp.syntax.text import Encoding
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.discovery import layers_under
from newton_lsp.workspace.workspace import Workspace

T = TypeVar("T")

NAME = "newton-lsp"
LISTING_SCHEME = "usd-listing:"
"""It replaces `file:` in the URI of a binary layer's listing."""
_MOST_LAYERS = 5000


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self) -> None:
        super().__init__(NAME, __version__, protocol_cls=Protocol)
        self._start_folder = os.getcwd()
        self.files = Workspace(Configuration(), with_facts=True)
        self.documents: dict[str, Buffer] = {}
        """The open buffers by URI. Through a link, two may be the same file."""
        self.checked_layers: frozenset[str] = frozenset()
        """The layers that the findings of Check Workspace rest on."""
        self.encoding: Encoding = "utf-16"
        self._stage_thread = ThreadPoolExecutor(1, "stage")
        self._catalog = self._stage_thread.submit(self._fetch_catalog)

    def report_server_error(self, error: Exception, source: Any) -> None:
        """Show nothing: pygls has logged the error and answered the request, and pop-ups would repeat."""

    async def on_stage_thread(self, function: Callable[..., T], *arguments: object) -> T:
        """Run something that waits for the stage worker, in turn with the analyses."""
        return await asyncio.wrap_future(self._stage_thread.submit(function, *arguments))

    async def snapshot(self, uri: str) -> Snapshot | None:
        """Return a snapshot of an open document as it is now. This waits only at start-up, for the catalog."""
        buffer = self.documents.get(uri)
        if buffer is None or not (buffer.layer_text or buffer.listing):
            return None
        return Snapshot.of(self.files, buffer, await self.catalog())

    async def load_shown(self, paths: Iterable[str]) -> None:
        """Load the listings of those layers that are binary, if the editor shows listings."""
        if self.files.shows_listings and (lacking := [path for path in paths if self.files.shown(path) is None]):
            await self.on_stage_thread(self.files.load_shown, lacking)

    async def catalog(self) -> Catalog:
        """Return the catalog, as soon as the stage worker has started."""
        if self._catalog.done():
            return self._catalog.result()
        return await asyncio.shield(asyncio.wrap_future(self._catalog))

    def supports(self, capability: str) -> Any:
        """Return the client capability at a dotted path such as "window.work_done_progress", or None."""
        value: Any = self.client_capabilities
        for name in capability.split("."):
            value = getattr(value, name, None)
        return value

    def supports_extension(self, name: str) -> bool:
        """Return whether the client declares one of our own capabilities, under `experimental`."""
        declared = self.client_capabilities.experimental
        return isinstance(declared, Mapping) and declared.get(name) is True

    def layers(self) -> list[str]:
        """List the locations of the layers in the editor's folders."""
        files = (path for folder in self.folders for path in layers_under(folder, self.files.configuration))
        return [location_of(path) for path in islice(files, _MOST_LAYERS)]

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        # VS Code renders [text](target) in a message as a link, and messages quote users' text.
        self.window_show_message(types.ShowMessageParams(kind, message.replace("](", "] (")))

    # Paths and URIs

    @property
    def folders(self) -> list[str]:
        paths = (to_fs_path(uri) for uri in self.workspace.folders)
        return [path for path in paths if path] or ([self.workspace.root_path] if self.workspace.root_path else [])

    @property
    def first_folder(self) -> str:
        """The folder where relative settings and unnamed documents start."""
        return next(iter(self.folders), self._start_folder)

    def location(self, uri: str) -> str:
        """Return a URI's path. A document that is no file gets an unused name in the workspace folder."""
        file_uri = uri.replace(LISTING_SCHEME, "file:", 1) if uri.startswith(LISTING_SCHEME) else uri
        path = to_fs_path(file_uri) if file_uri.startswith("file:") else None
        if path and "\0" not in path:
            return path
        return os.path.join(self.first_folder, re.sub(r"[^\w.-]", "_", f".{uri}")[-200:] + ".usda")

    def uris(self, path: str) -> list[str]:
        """Return the URIs under which a layer is open."""
        return [uri for uri, buffer in list(self.documents.items()) if buffer.path == path]

    def uri(self, path: str, document: Document | None = None) -> str:
        """Return the URI of a file, or of its listing if that is the `document`."""
        is_listing = isinstance(document, Listing)
        opened = (uri for uri in self.uris(path) if uri.startswith(LISTING_SCHEME) is is_listing)
        scheme = LISTING_SCHEME if is_listing else "file:"
        return next(opened, None) or scheme + Path(path).absolute().as_uri().removeprefix("file:")

    def place(self, site: Site) -> types.Location | None:
        """Return where the editor shows a site, or None if no text has it."""
        document = self.files.shown(site.layer)
        span = locate(document, site.address) if document else None
        return types.Location(self.uri(site.layer, document), self.range(document, span)) if span else None

    # Offsets and positions

    def offset(self, document: Document, position: types.Position) -> int:
        return document.text.offset(position.line, position.character, self.encoding)

    def span(self, document: Document, range: types.Range) -> Span:
        return Span(*sorted((self.offset(document, range.start), self.offset(document, range.end))))

    def position(self, document: Document, offset: int) -> types.Position:
        return types.Position(*document.text.position(offset, self.encoding))

    def range(self, document: Document | None, span: tuple[int, int]) -> types.Range:
        if document is None:
            return types.Range(types.Position(0, 0), types.Position(0, 0))
        return types.Range(self.position(document, span[0]), self.position(document, span[1]))

    def text_edit(self, document: Document, edit: TextEdit) -> types.TextEdit:
        return types.TextEdit(self.range(document, edit[:2]), edit.text)

    def workspace_edit(self, edits: Mapping[str, tuple[Document, Iterable[TextEdit]]]) -> types.WorkspaceEdit:
        """Convert edits by URI. Versions are added if the client takes them, so that it refuses stale edits."""
        changes = {uri: [self.text_edit(document, edit) for edit in each] for uri, (document, each) in edits.items()}
        if not self.supports("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes=changes)
        versions = {uri: buffer.version for uri, buffer in self.documents.items()}
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(
                    types.OptionalVersionedTextDocumentIdentifier(uri, versions.get(uri)), list(each)
                )
                for uri, each in changes.items()
            ]
        )

    def _fetch_catalog(self) -> Catalog:
        try:
            return self.files.catalog()
        except WorkerError:
            from newton_lsp.catalog.load import load_catalog

            return load_catalog()
