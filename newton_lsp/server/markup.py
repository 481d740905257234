"""Formatted text in the form that the client takes."""

from lsprotocol import types

from newton_lsp.ide.markup import Block, render
from newton_lsp.server.core import Server


def markup(server: Server, capability: str, blocks: list[Block]) -> types.MarkupContent:
    """Render blocks as Markdown if the client lists that under `capability`, else as plain text."""
    markdown = types.MarkupKind.Markdown in (server.supports(capability) or ())
    kind = types.MarkupKind.Markdown if markdown else types.MarkupKind.PlainText
    return types.MarkupContent(kind, render(blocks, markdown))
