"""Quick fixes, suppressions, fix-all, and the pages of the rules."""

import asyncio
import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from newton_lsp.base.files import is_python
from newton_lsp.base.findings import Fix
from newton_lsp.rules.pages import page_of
from newton_lsp.rules.registry import all_rules, codes_for
from newton_lsp.rules.tool import UNUSED_SUPPRESSION
from newton_lsp.server.computing import REWRITE, computing_actions
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.fix_alike import fix_alike_actions
from newton_lsp.server.fixes import edit_of_fix, safe_edit, with_proofs
from newton_lsp.server.moving import found_file_actions
from newton_lsp.server.overriding import override_actions
from newton_lsp.server.porting import PORT_KIND, port_quick_fixes, port_source_actions
from newton_lsp.server.postponed import PostponedEdits
from newton_lsp.server.publishing import Published, Publisher, to_lsp
from newton_lsp.server.tuning import tuning_quick_fixes
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.findings import ENCODING, SYNTAX
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.proving import needs_proof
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
    options = types.CodeActionOptions(
        code_action_kinds=[QUICK_FIX, REWRITE, FIX_ALL, OUR_FIX_ALL, PORT_KIND], resolve_provider=True
    )
    postponed = PostponedEdits(server)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, options)
    async def code_action(params: types.CodeActionParams) -> list[types.CodeAction | types.Command]:
        uri = params.text_document.uri
        buffer = server.documents.get(uri)
        if buffer is None or (document := buffer.shown) is None:
            return []
        only = [str(getattr(kind, "value", kind)) for kind in params.context.only or ()]
        # Editors ask by themselves whenever the cursor moves. A proof then would hold up the next keystroke.
        is_automatic = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
        is_awaited = params.context.trigger_kind == types.CodeActionTriggerKind.Invoked and not any(
            kind.startswith("source") for kind in only
        )
        published = await _diagnostics_of(publisher, uri, buffer, is_awaited)
        if published is None or buffer is not server.documents.get(uri):
            return []
        diagnostics = [each for each in published.diagnostics if published.final or each.code.startswith("USDA.")]
        if buffer.layer_text is None and only and QUICK_FIX not in only:
            return []
        actions: list[types.CodeAction] = []
        if not only or QUICK_FIX in only:
            start, end = server.span(document, params.range)
            touched = [each for each in diagnostics if each.span.start <= end and start <= each.span.end]
            touched = (touched or _on_lines(document, diagnostics, params.range))[:_MAX_DIAGNOSTICS]
            actions += tuning_quick_fixes(uri, params.range.start.line, touched)
            if not is_python(buffer.path):
                actions += await override_actions(server, uri, buffer, touched, diagnostics)
            if buffer.layer_text is None:  # Nothing else changes a Python file or a binary layer.
                return [_as_the_client_takes_it(server, action) for action in actions]
            if is_automatic and postponed.is_supported:
                actions += _quick_fixes(server, uri, buffer, touched, postponed)
            else:
                actions += _quick_fixes(server, uri, buffer, await with_proofs(server, buffer, touched, is_awaited))
            if published.final:
                actions += await fix_alike_actions(server, buffer, touched, diagnostics, postponed, is_automatic)
            titles = {action.title for action in actions}
            actions += [
                each for each in await found_file_actions(server, uri, buffer, touched) if each.title not in titles
            ]
            actions += port_quick_fixes(uri, touched)
            actions += _suppressions(server, uri, document, touched)
        if published.final and (not only or any(f"{REWRITE}.".startswith(f"{kind}.") for kind in only)):
            offered = {action.title for action in actions}
            computed = await computing_actions(server, uri, params.range.start, is_automatic)
            actions += [action for action in computed if action.title not in offered]
        if any(f"{OUR_FIX_ALL}.".startswith(f"{kind}.") for kind in only) or not (only or is_automatic):
            kind = OUR_FIX_ALL if OUR_FIX_ALL in only else FIX_ALL
            if edit := await safe_edit(server, uri, buffer, diagnostics, published.final):
                actions.append(types.CodeAction(f"Apply all safe {NAME} fixes", kind, edit=edit))
        actions += port_source_actions(uri, only)
        if server.documents.get(uri) is not buffer:
            return []
        return [_as_the_client_takes_it(server, action) for action in actions]

    @server.feature(types.CODE_ACTION_RESOLVE)
    async def resolve(action: types.CodeAction) -> types.CodeAction:
        return await postponed.resolve(action)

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


async def _diagnostics_of(publisher: Publisher, uri: str, buffer: Buffer, is_awaited: bool) -> Published | None:
    """Return the diagnostics of this version, if they come in time.

    A user who has asked for the actions waits as long as it takes, since an empty answer would read as "no fix".
    """

    def current() -> Published | None:
        published = publisher.published.get(uri)
        return published if published and published.buffer is buffer else None

    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(publisher.settled(buffer.path), _WAIT_FOR_RULES)
    published = current()
    if is_awaited and not (published and (published.final or buffer.findings)):
        await publisher.settled(buffer.path)
    return current()


def _as_the_client_takes_it(server: Server, action: types.CodeAction) -> types.CodeAction | types.Command:
    """Leave out what the client has not declared. One without code action literals gets a command."""
    if not server.supports("text_document.code_action.code_action_literal_support"):
        return action.command or types.Command(action.title, APPLY_EDIT, arguments=[action.edit])
    if not server.supports("text_document.code_action.is_preferred_support"):
        action.is_preferred = None
    return action


def _on_lines(document: Document, diagnostics: Iterable[Diagnostic], range: types.Range) -> list[Diagnostic]:
    lines = range.start.line, range.end.line
    return [each for each in diagnostics if lines[0] <= document.text.position(each.span.start)[0] <= lines[1]]


def _quick_fixes(
    server: Server, uri: str, buffer: Buffer, diagnostics: Sequence[Diagnostic], postponed: PostponedEdits | None = None
) -> Iterator[types.CodeAction]:
    """Yield an action for each fix. With `postponed`, the fixes have not been proved, and are once one is chosen."""
    for diagnostic in diagnostics:
        edits = ((fix, edit_of_fix(server, uri, buffer, fix)) for fix in diagnostic.fixes)
        for index, (fix, edit) in enumerate(pair for pair in edits if pair[1]):
            action = types.CodeAction(fix.title, QUICK_FIX, [to_lsp(server, buffer.document, diagnostic)])
            if postponed and needs_proof(fix):
                postponed.add(
                    action, partial(_edit_after_proof, server, uri, buffer, replace(diagnostic, fixes=(fix,)))
                )
            elif isinstance(fix, Fix) and fix.refusal:
                action.title, action.edit, action.is_preferred = f"{fix.title} (unsafe: {fix.refusal})", edit, False
            else:
                action.edit, action.is_preferred = edit, index == 0
            yield action


async def _edit_after_proof(
    server: Server, uri: str, buffer: Buffer, diagnostic: Diagnostic
) -> types.WorkspaceEdit | None:
    """Return the edit of a diagnostic's one fix, and tell the user what the proof has against it."""
    (judged,) = await with_proofs(server, buffer, [diagnostic], is_awaited=True)
    for note in judged.notes[len(diagnostic.notes) :]:
        server.tell(f"{os.path.basename(note.path)}: {note.message}", types.MessageType.Warning)
    is_current = server.documents.get(uri) is buffer
    return edit_of_fix(server, uri, buffer, judged.fixes[0]) if judged.fixes and is_current else None


def _suppressions(
    server: Server, uri: str, document: Document, diagnostics: Sequence[Diagnostic]
) -> Iterator[types.CodeAction]:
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
