"""The code actions that compute a number or give a prim its physics. The stage worker works them out."""

import asyncio

from lsprotocol import types

from newton_lsp.base.files import real_path
from newton_lsp.base.findings import Fix
from newton_lsp.ide.prims import owner_of
from newton_lsp.physics.mechanisms.mechanism import BODY, JOINT
from newton_lsp.server.core import Server
from newton_lsp.server.mounting import mounting_action
from newton_lsp.server.tuning import tuning_action
from newton_lsp.stage.protocol import CheckRequest
from newton_lsp.syntax.edit.text_edits import edits_for
from newton_lsp.workers.supervisor import WorkerError

REWRITE = types.CodeActionKind.RefactorRewrite.value
_WAIT_FOR_WORKER = 1.0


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
    request = CheckRequest(snapshot.path, (snapshot.composition.root,), snapshot.settings.options, with_facts=True)

    may_mount = not is_automatic and real_path(snapshot.composition.root) == snapshot.path

    def ask() -> tuple[list[Fix], bool]:
        analyzer = server.files.analyzer
        fixes = analyzer.ask(lambda session: session.actions(request, owner.path, owner.key.path, not is_automatic))
        return fixes, may_mount and analyzer.ask(lambda session: session.can_mount(request, owner.path))

    try:
        fixes, can_mount = await asyncio.wait_for(server.on_stage_thread(ask), _WAIT_FOR_WORKER)
    except (TimeoutError, WorkerError):
        return []
    edits = {fix.title: edits_for(document, fix.changes) for fix in fixes}
    actions = [
        types.CodeAction(title, REWRITE, edit=server.workspace_edit({uri: (document, each)}))
        for title, each in edits.items()
        if each and not document.text.alters_stray_bytes(each)
    ]
    if any(each.stiffness for each in owner.facts.dynamics):
        actions.append(tuning_action(uri, position.line, REWRITE))
    return [*actions, mounting_action(uri, owner.path)] if can_mount else actions
