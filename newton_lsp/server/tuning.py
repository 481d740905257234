"""The command Tune this robot, and the code actions that run it."""

import contextlib
import os
import threading
from collections.abc import Iterator, Sequence
from typing import Any

from lsprotocol import types

from newton_lsp.base.files import is_python, real_path
from newton_lsp.ide.configs import config_at
from newton_lsp.physics.tuning.data import Wishes
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.fixes import territory_of
from newton_lsp.server.model import path_in_arguments
from newton_lsp.server.progress import ShowStep, with_progress
from newton_lsp.server.rewriting import apply_texts, reason_of
from newton_lsp.workers.supervisor import Cancelled, WorkerError
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.override_layer import open_override_layer
from newton_lsp.workspace.rewriting import CannotRewrite
from newton_lsp.workspace.tuning import Tuned, Tuning, summary_of
from newton_lsp.workspace.workspace import Workspace

TUNE = f"{NAME}.tune"
_TITLE = "Tune this robot"
_ABOUT_GAINS = ("NEWTON.DRV.101", "NEWTON.DRV.102", "PHYSICS.DRV.002", "PHYSICS.DRV.003", "PHYSICS.DRV.004")


def register(server: Server) -> None:
    @server.command(TUNE)
    async def tune(*arguments: Any) -> dict[str, Any] | None:
        path, files = path_in_arguments(server, arguments), server.files
        analysis = await server.on_stage_thread(files.analyze, path)
        if analysis is None:
            return None
        root, buffers = analysis.result.root, dict(files.buffers)
        if is_python(path) and analysis.buffer.document:
            line = arguments[1] if arguments[1:] and isinstance(arguments[1], int) else 0
            config = config_at(
                analysis.result.configs, server.offset(analysis.buffer.document, types.Position(line + 1, 0))
            )
            root = config.root if config else root
        if is_python(root) and analysis.buffer.listing:
            server.tell(
                "Nothing was tuned, because a config gives the gains. Tune it there.", types.MessageType.Warning
            )
            return None
        own = {layer: buffers[layer] for layer in {path, *analysis.result.layers} & buffers.keys()}
        if not all(buffer.is_well_formed for buffer in own.values()):
            server.tell("Nothing was tuned, because a layer has a syntax error.", types.MessageType.Warning)
            return None
        overrides: Buffer | None = None

        def work(show: ShowStep, cancel: threading.Event) -> Tuned:
            with contextlib.closing(Workspace(files.configuration)) as workspace:
                for buffer in own.values():
                    workspace.put(buffer)
                writable = frozenset(filter(workspace.document, [path] if is_python(root) else [path, real_path(root)]))
                options = files.settings(analysis.buffer).options
                return Tuning(workspace, files.model_client, root, writable, options).run(Wishes(), show, cancel)

        try:
            if not is_python(root) and not (analysis.buffer.document and files.document(real_path(root))):
                overrides = await server.on_stage_thread(open_override_layer, files, analysis, territory_of(server))
                root, own[overrides.path] = overrides.location, overrides
            tuned = await with_progress(server, f"Tuning {os.path.basename(root)}", work)
        except Cancelled:
            return None
        except (CannotRewrite, WorkerError) as error:
            server.tell(f"Nothing was tuned, because {reason_of(error)}.", types.MessageType.Warning)
            return None
        if tuned.texts and not await apply_texts(server, _TITLE, tuned.texts, buffers, overrides):
            return None
        server.tell(summary_of(tuned), types.MessageType.Warning if tuned.failures else types.MessageType.Info)
        changed = sum(row.is_changed for row in tuned.joints)
        return {"joints": changed, "proven": tuned.is_proven}


def tuning_action(uri: str, line: int, kind: str) -> types.CodeAction:
    return types.CodeAction(_TITLE, kind, command=types.Command(_TITLE, TUNE, arguments=[uri, line]))


def tuning_quick_fixes(uri: str, line: int, diagnostics: Sequence[Diagnostic]) -> Iterator[types.CodeAction]:
    """Offer the command beside a finding about gains."""
    if any(each.has_remedy or each.code in _ABOUT_GAINS for each in diagnostics):
        yield tuning_action(uri, line, types.CodeActionKind.QuickFix.value)
