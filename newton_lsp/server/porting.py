"""The Port to Newton command, and the code actions that run it."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from lsprotocol import types

from newton_lsp.base.counting import count
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.fixes import edit_of, territory_of
from newton_lsp.server.model import path_in_arguments
from newton_lsp.server.progress import with_progress
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.porting import CannotPort, has_porting_fix, port_to_newton

PORT = f"{NAME}.portToNewton"
PORT_KIND = f"source.portToNewton.{NAME}"
_TITLE = "Port to Newton"


def register(server: Server) -> None:
    @server.command(PORT)
    async def port(*arguments: Any) -> dict[str, int]:
        path, files = path_in_arguments(server, arguments), server.files
        analysis = files.analyses.get(path) or await server.on_stage_thread(files.analyze, path)
        if analysis is None:
            return {"files": 0, "fixes": 0}
        options, layers = files.settings(analysis.buffer).options, {path, *analysis.result.layers}
        buffers, territory = dict(files.buffers), territory_of(server)
        try:
            fixed = await with_progress(
                server,
                "Porting to Newton",
                lambda *_: port_to_newton(files.configuration, options, layers, buffers, territory),
            )
        except CannotPort as error:
            server.tell(f"Nothing was ported: {error}.", types.MessageType.Warning)
            return {"files": 0, "fixes": 0}
        edit = edit_of(server, fixed)
        for layer, obstacle in fixed.withheld.items():
            message = f"Some values were not ported, because {os.path.basename(layer)} gives them too and {obstacle}."
            server.tell(message, types.MessageType.Warning)
        if not fixed.layers and fixed.withheld:
            return {"files": 0, "fixes": 0}
        if not fixed.layers:
            server.tell("Nothing to port: no text layer has a value that one of Newton's attributes could take over.")
        elif edit and (await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, _TITLE))).applied:
            server.tell(f"Ported to Newton in {count(len(fixed.layers), 'file')}. The original attributes are kept.")
            return {"files": len(fixed.layers), "fixes": fixed.findings}
        else:
            server.tell("Nothing was ported, because a file changed meanwhile.", types.MessageType.Warning)
        return {"files": 0, "fixes": 0}


def port_source_actions(uri: str, only: Sequence[str]) -> Iterator[types.CodeAction]:
    """Offer the command when the editor asks for source actions."""
    if any(f"{PORT_KIND}.".startswith(f"{kind}.") for kind in only):
        yield types.CodeAction(_TITLE, PORT_KIND, command=types.Command(_TITLE, PORT, arguments=[uri]))


def port_quick_fixes(uri: str, diagnostics: Sequence[Diagnostic]) -> Iterator[types.CodeAction]:
    """Offer the command beside a finding that it would fix."""
    if any(map(has_porting_fix, diagnostics)):
        title = f"{_TITLE}: make all such fixes in this asset"
        yield types.CodeAction(
            title, types.CodeActionKind.QuickFix, command=types.Command(title, PORT, arguments=[uri])
        )
