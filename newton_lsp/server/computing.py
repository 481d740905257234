"""The code actions that compute a number or give a prim its physics. The stage worker works them out."""

import asyncio
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from newton_lsp.base.files import real_path
from newton_lsp.base.findings import Fix
from newton_lsp.ide.prims import owner_of
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.physics.mechanisms.mechanism import BODY, JOINT
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.mounting import mounting_action
from newton_lsp.server.tuning import tuning_action
from newton_lsp.stage.protocol import CheckRequest
from newton_lsp.syntax.edit.text_edits import edits_for
from newton_lsp.workers.supervisor import WorkerError

if TYPE_CHECKING:
    from newton_lsp.workers.checker.session import Session

REWRITE = types.CodeActionKind.RefactorRewrite.value
JOIN = f"{NAME}.join"
_JOIN_TITLE = "Join it to another body…"
_MOST_PARENTS = 300
_WAIT_FOR_WORKER = 1.0


def register(server: Server) -> None:
    @server.command(JOIN)
    async def join(*arguments: Any) -> None:
        is_valid = len(arguments) == 3 and all(isinstance(each, str) for each in arguments)
        if not is_valid or (snapshot := await server.snapshot(arguments[0])) is None:
            raise JsonRpcInvalidParams("the arguments must be an open document, a body's path and its spec's path")
        uri, body, spec = arguments
        fixes = await server.on_stage_thread(
            server.files.analyzer.ask, lambda session: session.joins(_request(snapshot), body, spec, _MOST_PARENTS)
        )
        by_title = {fix.title: fix for fix in fixes}
        choices = [types.MessageActionItem(title) for title in by_title]
        question = types.ShowMessageRequestParams(types.MessageType.Info, "Join it to which body?", choices)
        if (chosen := await server.window_show_message_request_async(question)) is None:
            return
        buffer, edit = server.documents.get(uri), _edit(server, uri, snapshot, by_title[chosen.title])
        if edit and buffer and buffer.document is snapshot.document:
            await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, chosen.title))
        else:
            server.tell("Nothing was joined, because the text has changed.", types.MessageType.Warning)


async def computing_actions(
    server: Server, uri: str, position: types.Position, is_automatic: bool
) -> list[types.CodeAction]:
    """List the actions for the prim whose statements the position is among.

    Those that give it physics may read whole meshes, so they wait until the user asks.
    """
    snapshot = await server.snapshot(uri)
    if snapshot is None:
        return []
    document = snapshot.document
    owner = owner_of(snapshot, document.root.at(server.offset(document, position)))
    if owner is None or owner.facts is None:
        return []
    if is_automatic and not (owner.facts.dynamics or owner.kind.schemas & {BODY, JOINT}):
        return []
    request, body, spec = _request(snapshot), owner.path, owner.key.path
    may_mount = not is_automatic and real_path(snapshot.composition.root) == snapshot.path

    def ask(session: "Session") -> tuple[list[Fix], bool, bool]:
        has_more_parents = not is_automatic and BODY in owner.kind.schemas and session.joins(request, body, spec, 1)
        fixes = session.actions(request, body, spec, not is_automatic)
        return fixes, bool(has_more_parents), may_mount and session.can_mount(request, body)

    try:
        asking = server.on_stage_thread(server.files.analyzer.ask, ask)
        fixes, has_more_parents, can_mount = await asyncio.wait_for(asking, _WAIT_FOR_WORKER if is_automatic else None)
    except (TimeoutError, WorkerError):
        return []
    edits = {fix.title: _edit(server, uri, snapshot, fix) for fix in fixes}
    actions = [types.CodeAction(title, REWRITE, edit=edit) for title, edit in edits.items() if edit]
    if has_more_parents:
        command = types.Command(_JOIN_TITLE, JOIN, arguments=[uri, body, spec])
        actions.append(types.CodeAction(_JOIN_TITLE, REWRITE, command=command))
    if any(each.stiffness for each in owner.facts.dynamics):
        actions.append(tuning_action(uri, position.line, REWRITE))
    return [*actions, mounting_action(uri, owner.path)] if can_mount else actions


def _request(snapshot: Snapshot) -> CheckRequest:
    return CheckRequest(snapshot.path, (snapshot.composition.root,), snapshot.settings.options, with_facts=True)


def _edit(server: Server, uri: str, snapshot: Snapshot, fix: Fix) -> types.WorkspaceEdit | None:
    document = snapshot.document
    edits = edits_for(document, fix.changes)
    if not edits or document.text.alters_stray_bytes(edits):
        return None
    return server.workspace_edit({uri: (document, edits)})
