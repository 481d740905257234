"""Opening, editing and closing documents."""

from dataclasses import replace

from lsprotocol import types

from newton_lsp.server.core import Server
from newton_lsp.server.publishing import Publisher
from newton_lsp.syntax.changes import Patch
from newton_lsp.workspace.buffers import Buffer, buffer_of


def register(server: Server, publisher: Publisher) -> None:
    def put(uri: str, buffer: Buffer, patches: list[Patch] | None = None) -> None:
        follows = server.files.buffers.get(buffer.path) is server.documents.get(uri)
        server.documents[uri] = buffer
        server.files.put(buffer, patches if follows else None)
        publisher.changed(uri)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def did_open(params: types.DidOpenTextDocumentParams) -> None:
        item = params.text_document
        put(item.uri, buffer_of(server.location(item.uri), item.text, item.version))

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def did_change(params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        buffer = server.documents.get(uri)
        if buffer is None:
            return
        version, document = params.text_document.version, buffer.document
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
        put(uri, replace(buffer, document=document, version=version), patches)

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
