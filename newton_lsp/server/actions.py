"""Quick fixes, suppressions, fix-all, and the pages of the rules."""

import asyncio
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from newton_lsp.rules.pages import page_of
from newton_lsp.rules.registry import all_rules, codes_for
from newton_lsp.rules.tool import UNUSED_SUPPRESSION
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.publishing import Publisher, to_lsp
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.findings import ENCODING, SYNTAX
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.fixing import fix_round, safe_edits
from newton_lsp.workspace.suppressions import Suppressions

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = types.CodeActionKind.SourceFixAll.value
OUR_FIX_ALL = f"{FIX_ALL}.{NAME}"
APPLY_EDIT = f"{NAME}.applyEdit"
_WAIT_FOR_RULES = 3.0
"""Seconds to wait for the rules to see the newest text. After that, only syntax is repaired."""
_MAX_DIAGNOSTICS = 50
_NOT_TO_SUPPRESS = (SYNTAX, ENCODING, UNUSED_SUPPRESSION)


def register(server: Server, publisher: Publisher) -> None:
    options = types.CodeActionOptions(code_action_kinds=[QUICK_FIX, FIX_ALL, OUR_FIX_ALL])

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)
    async def code_action(params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        uri = params.text_document.uri
        buffer = server.documents.get(uri)
        if buffer is None or (document := buffer.document) is None:
            return []
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(publisher.settled(buffer.path), _WAIT_FOR_RULES)
        published = publisher.published.get(uri)
        if published is None or not (published.buffer is buffer is server.documents.get(uri)):
            return []
        diagnostics = [each for each in published.diagnostics if published.final or each.code.startswith("USDA.")]
        only = [str(getattr(kind, "value", kind)) for kind in params.context.only or ()]
        actions: list[types.CodeAction] = []
        if not only or QUICK_FIX in only:
            start, end = server.span(document, params.range)
            touched = [each for each in diagnostics if each.span.start <= end and start <= each.span.end]
            touched = touched or _on_lines(document, diagnostics, params.range)
            actions += _quick_fixes(server, uri, document, touched[:_MAX_DIAGNOSTICS])
        if not only or any(f"{OUR_FIX_ALL}.".startswith(f"{kind}.") for kind in only):
            kind = OUR_FIX_ALL if OUR_FIX_ALL in only else FIX_ALL
            edits = fix_round(document, diagnostics).edits
            # Editors ask for every kind whenever the cursor moves, and further rounds each cost a whole check.
            if edits and only and published.final:
                edits = await _all_rounds(server, buffer) or edits
            if edits and server.documents.get(uri) is buffer:
                actions.append(_action(server, uri, document, f"Apply all safe {NAME} fixes", kind, edits))
        return [_as_the_client_takes_it(server, action) for action in actions]

    @server.command(APPLY_EDIT)
    async def apply_edit(edit: types.WorkspaceEdit) -> None:
        await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit))

    @server.feature(f"{NAME}/rule")
    def rule(params: Any) -> dict[str, str] | None:
        code = params.get("code") if isinstance(params, dict) else None
        if not isinstance(code, str):
            raise JsonRpcInvalidParams("the params must be {code: string}")
        found = [all_rules()[each] for each in codes_for(code)]
        return (
            {"code": found[0].code, "name": found[0].name, "markdown": page_of(found[0])} if len(found) == 1 else None
        )


def _as_the_client_takes_it(server: Server, action: types.CodeAction) -> types.CodeAction | types.Command:
    """Leave out what the client has not declared. One without code action literals gets a command."""
    if not server.supports("text_document.code_action.code_action_literal_support"):
        return types.Command(action.title, APPLY_EDIT, arguments=[action.edit])
    if not server.supports("text_document.code_action.is_preferred_support"):
        action.is_preferred = None
    return action


async def _all_rounds(server: Server, buffer: Buffer) -> list[TextEdit]:
    """Return the edits of every round of safe fixes, or none if the stage worker takes too long."""
    try:
        return await asyncio.wait_for(server.on_stage_thread(safe_edits, server.files, buffer), _WAIT_FOR_RULES)
    except TimeoutError:
        return []


def _on_lines(document: Document, diagnostics: Iterable[Diagnostic], range: types.Range) -> list[Diagnostic]:
    lines = range.start.line, range.end.line
    return [each for each in diagnostics if lines[0] <= document.text.position(each.span.start)[0] <= lines[1]]


def _quick_fixes(
    server: Server, uri: str, document: Document, diagnostics: Sequence[Diagnostic]
) -> Iterator[types.CodeAction]:
    for diagnostic in diagnostics:
        for index, fix in enumerate(fix for fix in diagnostic.text_fixes(document) if fix.edits):
            action = _action(server, uri, document, fix.title, QUICK_FIX, fix.edits)
            action.diagnostics, action.is_preferred = [to_lsp(server, document, diagnostic)], index == 0
            yield action
    suppressions = Suppressions(document)
    offered = set()
    for diagnostic in diagnostics:
        if diagnostic.code in _NOT_TO_SUPPRESS:
            continue
        for fix in suppressions.adding(diagnostic.code, diagnostic.span):
            if fix not in offered:
                offered.add(fix)
                action = _action(server, uri, document, fix.title, QUICK_FIX, fix.edits)
                action.diagnostics = [to_lsp(server, document, diagnostic)]
                yield action


def _action(
    server: Server, uri: str, document: Document, title: str, kind: str, edits: Iterable[TextEdit]
) -> types.CodeAction:
    return types.CodeAction(title, kind, edit=server.workspace_edit({uri: (document, edits)}))
