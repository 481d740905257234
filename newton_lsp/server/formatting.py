"""Formatting of a document, of a range and on typing. The layout is OpenUSD's, so the editor's tab size is not used."""

import asyncio
from collections.abc import Callable

from lsprotocol import types

from newton_lsp.server.core import Server
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.format.formatter import format_document, format_lines, format_typed


def register(server: Server) -> None:
    async def edits(uri: str, find: Callable[[Document], list[TextEdit]]) -> list[types.TextEdit] | None:
        buffer = server.documents.get(uri)
        if buffer is None or buffer.layer_text is None or server.files.configuration.excludes(buffer.location):
            return None
        document = buffer.layer_text
        # A large layer takes seconds, and other requests must not wait for it.
        return await asyncio.to_thread(lambda: [server.text_edit(document, edit) for edit in find(document)])

    @server.feature(types.TEXT_DOCUMENT_FORMATTING)
    async def whole(params: types.DocumentFormattingParams) -> list[types.TextEdit] | None:
        return await edits(params.text_document.uri, format_document)

    @server.feature(types.TEXT_DOCUMENT_RANGE_FORMATTING)
    async def lines(params: types.DocumentRangeFormattingParams) -> list[types.TextEdit] | None:
        uri = params.text_document.uri
        return await edits(uri, lambda document: format_lines(document, server.span(document, params.range)))

    @server.feature(types.TEXT_DOCUMENT_ON_TYPE_FORMATTING, types.DocumentOnTypeFormattingOptions("}", ["\n"]))
    async def typed(params: types.DocumentOnTypeFormattingParams) -> list[types.TextEdit] | None:
        uri, position = params.text_document.uri, params.position
        return await edits(uri, lambda document: format_typed(document, server.offset(document, position), params.ch))
