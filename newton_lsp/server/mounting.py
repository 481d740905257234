"""The command that mounts a part on a robot, and the code action that runs it."""

import asyncio
import contextlib
import os
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import to_fs_path

from newton_lsp.server.core import NAME, Server
from newton_lsp.server.fixes import territory_of
from newton_lsp.server.model import path_in_arguments
from newton_lsp.server.rewriting import apply_texts, reason_of
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.mounting import Mounting
from newton_lsp.workspace.override_layer import open_override_layer
from newton_lsp.workspace.rewriting import CannotRewrite
from newton_lsp.workspace.workspace import Workspace

MOUNT = f"{NAME}.mount"
_TITLE = "Mount this on…"


def register(server: Server) -> None:
    @server.command(MOUNT)
    async def mount(*arguments: Any) -> dict[str, str] | None:
        path, files = path_in_arguments(server, arguments), server.files
        if not 2 <= len(arguments) <= 3 or not all(isinstance(each, str) for each in arguments):
            raise JsonRpcInvalidParams("the arguments must be the document, the part's path or URI, and maybe a place")
        part, buffers = arguments[1], dict(files.buffers)
        file = to_fs_path(part) if part.startswith("file:") else None
        try:
            layer, overrides = buffers[path], None
            if layer.listing and (analysis := await server.on_stage_thread(files.analyze, path)):
                layer = overrides = await server.on_stage_thread(
                    open_override_layer, files, analysis, territory_of(server)
                )
            if not layer.layer_text or not layer.is_well_formed:
                raise CannotRewrite(f"{os.path.basename(path)} is not valid USDA")
            with contextlib.closing(Workspace(files.configuration)) as workspace:
                for buffer in (*buffers.values(), layer):
                    workspace.put(buffer)
                mounting = Mounting(workspace, layer, files.settings(layer).options)
                place = arguments[2] if arguments[2:] else await _chosen_place(server, mounting, None if file else part)
                if place is None:
                    return None
                text = await asyncio.to_thread(
                    mounting.mount_file if file else mounting.mount_prim, file or part, place
                )
        except (CannotRewrite, WorkerError) as error:
            server.tell(f"Nothing was mounted, because {reason_of(error)}.", types.MessageType.Warning)
            return None
        return {"place": place} if await apply_texts(server, "Mount", {layer.path: text}, buffers, overrides) else None


async def _chosen_place(server: Server, mounting: Mounting, part: str | None) -> str | None:
    places = await asyncio.to_thread(mounting.places, part)
    if not places:
        raise CannotRewrite("this stage has no other body to mount it on")
    actions = [types.MessageActionItem(each) for each in places]
    params = types.ShowMessageRequestParams(types.MessageType.Info, "Mount it on which site or body?", actions)
    chosen = await server.window_show_message_request_async(params)
    return chosen.title if chosen else None


def mounting_action(uri: str, part: str) -> types.CodeAction:
    command = types.Command(_TITLE, MOUNT, arguments=[uri, part])
    return types.CodeAction(_TITLE, types.CodeActionKind.RefactorRewrite, command=command)
