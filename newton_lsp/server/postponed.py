"""Code actions whose edit is costly, and is worked out only when the user chooses one."""

import itertools
from collections.abc import Awaitable, Callable

from lsprotocol import types

from newton_lsp.server.core import Server

_KEPT = 500
"""A client may resolve an action of an earlier request, so this many of the newest stay."""


class PostponedEdits:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._numbers = itertools.count(1)
        self._edits: dict[int, Callable[[], Awaitable[types.WorkspaceEdit | None]]] = {}

    @property
    def is_supported(self) -> bool:
        supports = self._server.supports
        resolves = "edit" in (supports("text_document.code_action.resolve_support.properties") or ())
        return resolves and bool(supports("text_document.code_action.data_support"))

    def add(self, action: types.CodeAction, edit: Callable[[], Awaitable[types.WorkspaceEdit | None]]) -> None:
        action.data = number = next(self._numbers)
        self._edits[number] = edit
        self._edits.pop(number - _KEPT, None)

    async def resolve(self, action: types.CodeAction) -> types.CodeAction:
        if isinstance(action.data, int) and action.data in self._edits:
            action.edit = await self._edits[action.data]()
        return action
