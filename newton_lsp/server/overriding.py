"""The quick fixes of findings in a binary layer. They write overrides to a text layer."""

import contextlib
import os
from collections.abc import Sequence
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams

from newton_lsp.base.findings import Fix
from newton_lsp.base.proposals import Proposal
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.fixes import territory_of
from newton_lsp.server.model import path_in_arguments
from newton_lsp.server.progress import with_progress
from newton_lsp.server.publishing import Publisher, to_lsp
from newton_lsp.server.rewriting import apply_texts, reason_of
from newton_lsp.workers.supervisor import Cancelled, WorkerError
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.fix_layer import fill_fix_layer
from newton_lsp.workspace.override_layer import open_override_layer, override_location, with_fixes
from newton_lsp.workspace.rewriting import CannotRewrite
from newton_lsp.workspace.workspace import Workspace

OVERRIDE = f"{NAME}.override"


def register(server: Server, publisher: Publisher) -> None:
    @server.command(OVERRIDE)
    async def override(*arguments: Any) -> dict[str, str] | None:
        """Make the fix that the key after the URI names. Without a key, make every fix in the asset."""
        path, files, key = path_in_arguments(server, arguments), server.files, list(arguments[1:])
        analysis, published = files.analyses.get(path), publisher.published.get(arguments[0])
        if analysis is None or published is None:
            raise JsonRpcInvalidParams("the document has not been checked yet")
        buffers = dict(files.buffers)
        offered = ((each, proposal) for each in published.diagnostics for proposal in _proposals(server, path, each))
        chosen = next((pair for pair in offered if _key_of(*pair) == key), None)

        def work(*_: object) -> tuple[Buffer, str]:
            layer = open_override_layer(files, analysis, territory_of(server))
            if chosen:
                return layer, with_fixes(files, layer, [chosen[1]], chosen[0].code)
            if key:
                raise CannotRewrite("the finding has changed meanwhile")
            # In the editor's own workspace, the findings of each open layer would stay with that.
            with contextlib.closing(Workspace(files.configuration)) as workspace:
                for buffer in buffers.values():
                    workspace.put(buffer)
                filled = fill_fix_layer(workspace, layer, unsafe=True)
            if not filled.fixed or filled.buffer.document is None:
                raise CannotRewrite("no override mends the findings that are left")
            return layer, str(filled.buffer.document.text)

        try:
            layer, text = await with_progress(server, "Writing overrides", work)
        except Cancelled:
            return None
        except (CannotRewrite, WorkerError) as error:
            server.tell(f"Nothing was fixed, because {reason_of(error)}.", types.MessageType.Warning)
            return None
        is_applied = await apply_texts(server, "Fix", {layer.path: text}, buffers, layer)
        return {"layer": server.uri(layer.path)} if is_applied else None


async def override_actions(
    server: Server, uri: str, buffer: Buffer, touched: Sequence[Diagnostic], diagnostics: Sequence[Diagnostic]
) -> list[types.CodeAction]:
    """Return an action for each fix of the touched findings in binary layers, and one for all if there are more."""
    offered = [(each, proposal) for each in touched for proposal in _proposals(server, buffer.path, each)]
    analysis = server.files.analyses.get(buffer.path)
    if not offered or analysis is None:
        return []
    location, _ = await server.on_stage_thread(override_location, server.files, analysis, territory_of(server))
    where = f"in {os.path.basename(location)}"

    def action(title: str, diagnostic: Diagnostic, key: list[object]) -> types.CodeAction:
        command = types.Command(title, OVERRIDE, arguments=[uri, *key])
        return types.CodeAction(
            title, types.CodeActionKind.QuickFix, [to_lsp(server, buffer.shown, diagnostic)], command=command
        )

    actions = [action(f"{proposal.fix.title} ({where})", each, _key_of(each, proposal)) for each, proposal in offered]
    if sum(bool(_proposals(server, buffer.path, each)) for each in diagnostics) > 1:
        actions.append(action(f"Fix all findings of this asset {where} (unsafe)", offered[0][0], []))
    return actions


def _proposals(server: Server, path: str, diagnostic: Diagnostic) -> list[Proposal]:
    """List the fixes of a diagnostic in the file at `path`, if its finding lies in a binary layer."""
    layer = diagnostic.origin.site.layer if diagnostic.origin else path
    fixes = [fix for fix in (*diagnostic.fixes, *diagnostic.origin_fixes) if isinstance(fix, Fix)]
    return [Proposal(layer, fix) for fix in fixes] if fixes and server.files.document(layer) is None else []


def _key_of(diagnostic: Diagnostic, proposal: Proposal) -> list[object]:
    return [diagnostic.code, proposal.layer, diagnostic.sites[0].address.path, proposal.fix.title]
