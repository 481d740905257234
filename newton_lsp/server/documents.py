"""Opening, editing and closing documents, and the text of a binary layer."""

from dataclasses import replace
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from newton_lsp.base.files import real_path
from newton_lsp.server.core import LISTING_SCHEME, NAME, Server
from newton_lsp.server.publishing import Publisher
from newton_lsp.syntax.changes import Patch
from newton_lsp.syntax.signatures import HEADER
from newton_lsp.workspace.buffers import Buffer, buffer_of, listing_buffer

_UNREADABLE = f"{HEADER}\n# This file is missing, or OpenUSD cannot read it.\n"


def register(server: Server, publisher: Publisher) -> None:
    def put(uri: str, buffer: Buffer, patches: list[Patch] | None = None) -> None:
        follows = server.files.buffers.get(buffer.path) is server.documents.get(uri)
        server.documents[uri] = buffer
        server.files.put(buffer, patches if follows else None)
        publisher.changed(uri)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        make = listing_buffer if item.uri.startswith(LISTING_SCHEME) else buffer_of
        put(item.uri, make(server.location(item.uri), item.text, item.version))

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        buffer = server.documents.get(uri)
        if buffer is None:
            return
        version, document = params.text_document.version, buffer.shown
        if document is None:  # No text is kept of it, so only a whole new one can be followed.
            last = params.content_changes[-1:]
            whole = [each for each in last if isinstance(each, types.TextDocumentContentChangeWholeDocument)]
            put(uri, buffer_of(buffer.location, whole[0].text, version) if whole else replace(buffer, version=version))
            return
        patches: list[Patch] | None = []
        for change in params.content_changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                start, end = server.span(document, change.range)
            else:
                start, end = 0, len(document.text)
            document, more = document.edit(start, end, change.text)
            patches = None if patches is None or more is None else patches + more
        if buffer.listing:
            put(uri, listing_buffer(buffer.location, str(document.text), version))
        else:
            put(uri, replace(buffer, document=document, version=version), patches)

    @server.feature(f"{NAME}/listing")
    async def listing(params: Any) -> dict[str, str]:
        uri = params.get("uri") if isinstance(params, dict) else None
        if not isinstance(uri, str) or not uri.startswith(LISTING_SCHEME):
            raise JsonRpcInvalidParams(f"the params must be {{uri}}, with the scheme {LISTING_SCHEME}")
        path, listings = real_path(server.location(uri)), server.files.listings
        if listings.lacks(path):
            await server.on_stage_thread(listings.load, [path])
            # A new export may differ only in arrays, and then the editor reports no change.
            publisher.refresh([path, *server.files.dependents(path)])
        found = listings.get(path)
        return {"text": str(found.text) if found else _UNREADABLE}

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def did_close(params: types.DidCloseTextDocumentParams) -> None:
        buffer = server.documents.pop(params.text_document.uri, None)
        if buffer is None:
            return
        publisher.closed(params.text_document.uri)
        dependents = server.files.dependents(buffer.path)
        if others := server.uris(buffer.path):
            server.files.put(server.documents[others[0]])
        else:
            server.files.remove(buffer.path)
        publisher.refresh([*dependents, buffer.path])
