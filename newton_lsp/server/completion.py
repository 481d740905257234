"""Completion requests. Documentation waits until the editor asks for that of one item."""

from lsprotocol import types

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.ide.completion import TRIGGERS, complete
from newton_lsp.ide.completion.items import Category, Item
from newton_lsp.ide.reference import Topic, documentation
from newton_lsp.server.configs import ConfigFeatures
from newton_lsp.server.core import Server
from newton_lsp.server.markup import markup
from newton_lsp.syntax.listing import Listing

_ITEM = "text_document.completion.completion_item"
_SUGGEST = types.Command("Suggest", "editor.action.triggerSuggest")
"""LSP has no way to open the list again, so a client must declare that it has this command."""
_KINDS = {
    Category.ATTRIBUTE: types.CompletionItemKind.Property,
    Category.RELATIONSHIP: types.CompletionItemKind.Reference,
    Category.API: types.CompletionItemKind.Interface,
    Category.TYPE: types.CompletionItemKind.Class,
    Category.FIELD: types.CompletionItemKind.Field,
    Category.VALUE: types.CompletionItemKind.Value,
    Category.PRIM: types.CompletionItemKind.Module,
    Category.FILE: types.CompletionItemKind.File,
    Category.FOLDER: types.CompletionItemKind.Folder,
    Category.KEYWORD: types.CompletionItemKind.Keyword,
    Category.SNIPPET: types.CompletionItemKind.Snippet,
}


def register(server: Server, configs: ConfigFeatures) -> None:
    catalog: Catalog | None = None

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(list(TRIGGERS), resolve_provider=True))
    async def completion(params: types.CompletionParams) -> types.CompletionList | None:
        nonlocal catalog
        if (snapshot := await server.snapshot(params.text_document.uri)) is None:
            return await configs.completion(params.text_document.uri, params.position)
        if isinstance(snapshot.document, Listing):
            return None
        catalog, document = snapshot.catalog, snapshot.document
        snippets, notes = server.supports(f"{_ITEM}.snippet_support"), server.supports(f"{_ITEM}.label_details_support")
        found = complete(snapshot, server.offset(document, params.position), bool(snippets))
        suggest = _SUGGEST if snippets and server.supports_extension("triggerSuggest") else None
        replaced = server.range(document, found.span)
        # The items that need one API share their edits.
        others = {item.other_edits for item in found.items}
        edits = {each: [server.text_edit(document, edit) for edit in each] for each in others}

        def convert(item: Item) -> types.CompletionItem:
            return types.CompletionItem(
                item.label,
                label_details=types.CompletionItemLabelDetails(description=item.note) if notes and item.note else None,
                kind=_KINDS[item.category],
                detail=item.detail or None,
                sort_text=item.sort_text,
                filter_text=item.filter_text,
                insert_text_format=types.InsertTextFormat.Snippet if snippets else None,
                insert_text_mode=types.InsertTextMode.AsIs if not snippets and "\n" in item.text else None,
                text_edit=types.TextEdit(replaced, item.text),
                additional_text_edits=edits[item.other_edits] or None,
                command=suggest if item.leads_on else None,
                data=item.topic and " ".join(item.topic),
            )

        return types.CompletionList(is_incomplete=found.incomplete, items=list(map(convert, found.items)))

    @server.feature(types.COMPLETION_ITEM_RESOLVE)
    def resolve(item: types.CompletionItem) -> types.CompletionItem:
        words = item.data.split(" ") if isinstance(item.data, str) else []
        if catalog and len(words) == len(Topic._fields) and (blocks := documentation(catalog, Topic(*words))):
            item.documentation = markup(server, f"{_ITEM}.documentation_format", blocks)
        return item
