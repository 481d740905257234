"""Completion, hover and hints in a Python file that holds Isaac Lab configs."""

import asyncio
import contextlib
from typing import NamedTuple

from lsprotocol import types

from newton_lsp.ide.configs import drive_hints, joint_names, matched_joints
from newton_lsp.server.core import Server
from newton_lsp.server.markup import markup
from newton_lsp.server.publishing import Publisher
from newton_lsp.syntax.document import Document
from newton_lsp.workers.answers import ConfigFacts

_WAIT_FOR_CHECK = 5.0
"""Only the check knows where a config's expressions are, so a request waits this many seconds for it."""


class _Checked(NamedTuple):
    path: str
    document: Document
    configs: tuple[ConfigFacts, ...]


class ConfigFeatures:
    """Each method answers None for any document but a Python file whose newest text has been checked."""

    def __init__(self, server: Server, publisher: Publisher) -> None:
        self._server = server
        self._publisher = publisher

    async def _checked(self, uri: str) -> _Checked | None:
        buffer = self._server.documents.get(uri)
        if buffer is None or buffer.document is None or buffer.layer_text:
            return None
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._publisher.settled(buffer.path), _WAIT_FOR_CHECK)
        analysis = self._server.files.analyses.get(buffer.path)
        is_current = analysis is not None and analysis.buffer.document is buffer.document
        return _Checked(buffer.path, buffer.document, analysis.result.configs) if analysis and is_current else None

    async def completion(self, uri: str, position: types.Position) -> types.CompletionList | None:
        if (checked := await self._checked(uri)) is None:
            return None
        path, document, configs = checked
        if (found := joint_names(configs, path, document.text, self._server.offset(document, position))) is None:
            return None
        replaced, kind = self._server.range(document, found.span), types.CompletionItemKind.Value
        items = [
            types.CompletionItem(
                name,
                kind=kind,
                detail=limits or None,
                sort_text=f"{index:05}",
                text_edit=types.TextEdit(replaced, name),
            )
            for index, (name, limits) in enumerate(found.names.items())
        ]
        return types.CompletionList(is_incomplete=False, items=items)

    async def hover(self, uri: str, position: types.Position) -> types.Hover | None:
        if (checked := await self._checked(uri)) is None:
            return None
        path, document, configs = checked
        if (found := matched_joints(configs, path, self._server.offset(document, position))) is None:
            return None
        contents = markup(self._server, "text_document.hover.content_format", found[1])
        return types.Hover(contents, self._server.range(document, found[0]))

    async def hints(self, uri: str, visible: types.Range) -> list[types.InlayHint] | None:
        if (checked := await self._checked(uri)) is None:
            return None
        path, document, configs = checked
        return [
            types.InlayHint(self._server.position(document, hint.offset), hint.label, padding_left=True)
            for hint in drive_hints(configs, path, self._server.span(document, visible))
        ]
