"""The editor's side of fixing: proves fixes on the stage thread, and turns them into one edit of the workspace."""

import asyncio
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import filterfalse

from lsprotocol import types

from newton_lsp.base.files import real_path
from newton_lsp.base.findings import Fix
from newton_lsp.base.proposals import Proposal
from newton_lsp.server.core import Server
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.findings import TextFix
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.fix_edits import Round
from newton_lsp.workspace.fixing import Fixed, fix_all
from newton_lsp.workspace.proving import Territory, needs_proof, proved

_WAIT_FOR_PROOF = 10.0


def territory_of(server: Server) -> Territory:
    """Return the layers that an editor's fix may change: the open ones, and those in the workspace's folders."""
    folders = tuple(os.path.join(real_path(folder), "") for folder in server.folders)
    return Territory(lambda path: path in server.files.buffers or path.startswith(folders), others=server.layers)


def edit_of(server: Server, fixed: Fixed) -> types.WorkspaceEdit | None:
    """Return one edit for all the fixed layers, or None if there are none, or if one was typed in meanwhile."""
    edits = {}
    for path, layer in fixed.layers.items():
        if server.files.buffers.get(path, layer.original) is not layer.original or not layer.original.document:
            return None
        edits[server.uri(path)] = layer.original.document, layer.edits
    return server.workspace_edit(edits) if edits else None


def edit_of_fix(server: Server, uri: str, buffer: Buffer, fix: Fix | TextFix) -> types.WorkspaceEdit | None:
    """Return the edit that makes one proved fix in all its layers, or None if their texts do not allow it."""

    def document(path: str) -> Document | None:
        return buffer.document if path == buffer.path else server.files.document(path)

    step = Round(document)
    if isinstance(fix, TextFix):
        step.add_text_fix(buffer.path, fix)
    else:
        step.add_fixes([Proposal(buffer.path, fix)])
    return _edit_of_round(server, uri, buffer, step)


async def with_proofs(
    server: Server, buffer: Buffer, diagnostics: Sequence[Diagnostic], is_awaited: bool
) -> list[Diagnostic]:
    """Return the diagnostics with their fixes proved. Unless a user awaits them, those of a slow proof are left out."""
    if not any(needs_proof(fix) for each in diagnostics for fix in each.fixes):
        return list(diagnostics)
    proving = server.on_stage_thread(proved, server.files, {buffer: diagnostics}, territory_of(server))
    try:
        return (await asyncio.wait_for(proving, None if is_awaited else _WAIT_FOR_PROOF))[buffer]
    except TimeoutError:
        return [replace(each, fixes=tuple(filterfalse(needs_proof, each.fixes))) for each in diagnostics]


async def edit_of_all(
    server: Server, buffer: Buffer, unsafe: bool, wanted: Callable[[Diagnostic], bool]
) -> types.WorkspaceEdit | None:
    """Return the edit that fixes the wanted diagnostics of a buffer, or None if there is none in time."""
    fixing = partial(fix_all, server.files, [buffer], unsafe, wanted, territory_of(server))
    try:
        return edit_of(server, await asyncio.wait_for(server.on_stage_thread(fixing), _WAIT_FOR_PROOF))
    except TimeoutError:
        return None


async def safe_edit(
    server: Server, uri: str, buffer: Buffer, diagnostics: Sequence[Diagnostic], is_checked: bool
) -> types.WorkspaceEdit | None:
    """Return the edit that does what `--fix` would. Unless the rules have seen the text, it mends only syntax."""
    if server.files.configuration.protects(buffer.location):
        return None
    safe = [fix for each in diagnostics for fix in each.fixes if fix.safe]
    if safe and is_checked and (edit := await edit_of_all(server, buffer, unsafe=False, wanted=lambda _: True)):
        return edit
    step = Round(lambda _: buffer.document)
    for fix in safe:
        if isinstance(fix, TextFix):
            step.add_text_fix(buffer.path, fix)
    return _edit_of_round(server, uri, buffer, step)


def _edit_of_round(server: Server, uri: str, buffer: Buffer, step: Round) -> types.WorkspaceEdit | None:
    edits = {
        uri if path == buffer.path else server.uri(path): (document, each)
        for path, each in step.edits.items()
        if each and (document := step.documents(path))
    }
    return server.workspace_edit(edits) if edits else None
