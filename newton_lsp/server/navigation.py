"""Definition, references, rename, links, symbols, folding and selection ranges."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from newton_lsp.base.files import is_python, real_path
from newton_lsp.ide.navigation.definition import definition
from newton_lsp.ide.navigation.layer import Destination
from newton_lsp.ide.navigation.library import Library, WorkspaceFiles
from newton_lsp.ide.navigation.links import links
from newton_lsp.ide.navigation.namespaces import Namespaces
from newton_lsp.ide.navigation.ranges import MAX_FOLDS, folds, selections
from newton_lsp.ide.navigation.references import highlights, references
from newton_lsp.ide.navigation.rename import CannotRename, prepare_rename, rename
from newton_lsp.ide.navigation.symbols import Role, Symbol, outline, search
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.server.core import Server
from newton_lsp.syntax.document import Document

T = TypeVar("T")

# Only kinds of the protocol's first version, which every client knows.
_KINDS = {
    Role.PRIM: types.SymbolKind.Class,
    Role.OVER: types.SymbolKind.Variable,
    Role.CLASS: types.SymbolKind.Interface,
    Role.SCOPE: types.SymbolKind.Namespace,
    Role.JOINT: types.SymbolKind.Function,
    Role.VARIANT_SET: types.SymbolKind.Enum,
    Role.VARIANT: types.SymbolKind.Module,
    Role.ATTRIBUTE: types.SymbolKind.Property,
    Role.RELATIONSHIP: types.SymbolKind.Field,
}


def register(server: Server) -> None:
    def list_files() -> WorkspaceFiles:
        return WorkspaceFiles(
            {path: each for path, each in list(server.files.buffers.items()) if not is_python(path)}, server.layers()
        )

    library = Library(
        list_files,
        lambda locations, others: server.files.analyzer.includers_of(locations, others),
        server.files.listings,
    )
    _register_names(server, library)
    _register_rename(server, library)
    _register_symbols(server, library)
    _register_ranges(server)


def _register_names(server: Server, library: Library) -> None:
    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    async def go_to_definition(params: types.DefinitionParams) -> list[types.LocationLink] | list[types.Location]:
        uri = params.text_document.uri
        if (snapshot := await server.snapshot(uri)) is None:
            return []
        offset = server.offset(snapshot.document, params.position)
        found = await _follow(server, snapshot, library, lambda namespaces: definition(namespaces, offset), bool)
        if found is None:
            return []
        locations = _locations(server, uri, snapshot, found.places)
        if not server.supports("text_document.definition.link_support"):
            return locations
        origin = server.range(snapshot.document, found.origin)
        return [types.LocationLink(each.uri, each.range, each.range, origin) for each in locations]

    @server.feature(types.TEXT_DOCUMENT_REFERENCES)
    async def find_references(params: types.ReferenceParams) -> list[types.Location]:
        uri, with_specs = params.text_document.uri, params.context.include_declaration
        if (snapshot := await server.snapshot(uri)) is None:
            return []
        offset = server.offset(snapshot.document, params.position)
        places = await _follow(server, snapshot, library, lambda namespaces: references(namespaces, offset, with_specs))
        return await asyncio.to_thread(_locations, server, uri, snapshot, places)

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT)
    async def highlight(params: types.DocumentHighlightParams) -> list[types.DocumentHighlight]:
        if (document := _document(server, params.text_document.uri)) is None:
            return []
        kinds = types.DocumentHighlightKind
        return [
            types.DocumentHighlight(server.range(document, each.span), kinds.Write if each.spec else kinds.Read)
            for each in await asyncio.to_thread(highlights, document, server.offset(document, params.position))
        ]

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_LINK)
    async def document_links(params: types.DocumentLinkParams) -> list[types.DocumentLink]:
        if (snapshot := await server.snapshot(params.text_document.uri)) is None:
            return []
        found = await asyncio.to_thread(links, snapshot)
        uris = {file: server.uri(real_path(file)) for file in {link.file for link in found}}
        return [types.DocumentLink(server.range(snapshot.document, span), uris[file]) for span, file in found]


def _register_rename(server: Server, library: Library) -> None:
    @server.feature(types.TEXT_DOCUMENT_PREPARE_RENAME)
    async def prepare(params: types.PrepareRenameParams) -> types.Range | None:
        if (snapshot := await server.snapshot(params.text_document.uri)) is None:
            return None
        offset = server.offset(snapshot.document, params.position)
        found = await _follow(server, snapshot, library, lambda namespaces: prepare_rename(namespaces, offset))
        return server.range(snapshot.document, _accepted(found).mention.span)

    @server.feature(types.TEXT_DOCUMENT_RENAME)
    async def rename_prim(params: types.RenameParams) -> types.WorkspaceEdit | None:
        uri, name = params.text_document.uri, params.new_name
        if (snapshot := await server.snapshot(uri)) is None:
            return None
        offset = server.offset(snapshot.document, params.position)
        found = _accepted(await _follow(server, snapshot, library, lambda namespaces: rename(namespaces, offset, name)))
        edits = {uri if path == snapshot.path else server.uri(path): each for path, each in found.items()}
        if any(_document(server, each) not in (None, document) for each, (document, _) in edits.items()):
            raise JsonRpcException("A layer changed during the rename.", types.LSPErrorCodes.ContentModified.value)
        return server.workspace_edit(edits)


def _register_symbols(server: Server, library: Library) -> None:
    def nested(document: Document, symbols: Sequence[Symbol]) -> list[types.DocumentSymbol]:
        return [
            types.DocumentSymbol(
                name=each.name,
                kind=_KINDS[each.role],
                range=server.range(document, each.span),
                selection_range=server.range(document, each.name_span),
                detail=each.detail or None,
                children=nested(document, each.children) or None,
            )
            for each in symbols
        ]

    def flat(uri: str, symbols: Sequence[types.DocumentSymbol], parent: str | None) -> Iterator[Any]:
        for each in symbols:
            location = types.Location(uri, each.range)
            yield types.SymbolInformation(location=location, name=each.name, kind=each.kind, container_name=parent)
            yield from flat(uri, each.children or (), each.name)

    @server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
    async def document_symbols(params: types.DocumentSymbolParams) -> list[Any]:
        uri = params.text_document.uri
        if (document := _document(server, uri)) is None:
            return []
        symbols = await asyncio.to_thread(lambda: nested(document, outline(document)))
        if server.supports("text_document.document_symbol.hierarchical_document_symbol_support"):
            return symbols
        return list(flat(uri, symbols, None))

    @server.feature(types.WORKSPACE_SYMBOL)
    async def workspace_symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        found = await asyncio.to_thread(lambda: search(library.entries(server.encoding), params.query))
        return [
            types.SymbolInformation(
                location=types.Location(server.uri(path), types.Range(types.Position(*start), types.Position(*end))),
                name=name,
                kind=_KINDS[role],
                container_name=parent,
            )
            for path, (name, parent, role, start, end) in found
        ]


def _register_ranges(server: Server) -> None:
    @server.feature(types.TEXT_DOCUMENT_FOLDING_RANGE)
    async def folding_ranges(params: types.FoldingRangeParams) -> list[types.FoldingRange]:
        if (document := _document(server, params.text_document.uri)) is None:
            return []
        limit = min(server.supports("text_document.folding_range.range_limit") or MAX_FOLDS, MAX_FOLDS)
        return [
            types.FoldingRange(first, last, kind=types.FoldingRangeKind.Comment if is_comment else None)
            for first, last, is_comment in await asyncio.to_thread(folds, document, limit)
        ]

    @server.feature(types.TEXT_DOCUMENT_SELECTION_RANGE)
    def selection_ranges(params: types.SelectionRangeParams) -> list[types.SelectionRange]:
        if (document := _document(server, params.text_document.uri)) is None:
            return []
        found = []
        for position in params.positions:
            *inner, outermost = selections(document, server.offset(document, position))
            selection = types.SelectionRange(server.range(document, outermost))
            for span in reversed(inner):
                selection = types.SelectionRange(server.range(document, span), selection)
            found.append(selection)
        return found


async def _follow(
    server: Server,
    snapshot: Snapshot,
    library: Library,
    query: Callable[[Namespaces], T],
    is_enough: Callable[[T], bool] = lambda _: False,
) -> T:
    """Run a query off the main thread, and again if it met binary layers that the stage worker has yet to list."""
    asked: set[str] = set()
    while True:
        namespaces = Namespaces(snapshot, library)
        result = await asyncio.to_thread(query, namespaces)
        if is_enough(result) or namespaces.unread <= asked:
            return result
        asked |= namespaces.unread
        await server.on_stage_thread(library.listings.load, namespaces.unread)


def _document(server: Server, uri: str) -> Document | None:
    buffer = server.documents.get(uri)
    return (buffer.layer_text or buffer.listing) if buffer else None


def _locations(server: Server, uri: str, snapshot: Snapshot, places: Sequence[Destination]) -> list[types.Location]:
    texts = {place.layer: place.document for place in places}
    uris = {path: server.uri(path, document) for path, document in texts.items()} | {snapshot.path: uri}
    return [types.Location(uris[layer], server.range(document, span)) for layer, document, span in places]


def _accepted(result: T | CannotRename) -> T:
    if isinstance(result, CannotRename):
        raise JsonRpcException(result.reason, types.LSPErrorCodes.RequestFailed.value)
    return result
