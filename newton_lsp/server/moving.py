"""Keeps asset paths whole when the editor moves files, and finds a missing layer elsewhere in the workspace."""

import asyncio
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import PurePath, PureWindowsPath

from lsprotocol import types

from newton_lsp.base.files import SUFFIXES, asset_path_to, is_python, is_read_only, location_of, real_path
from newton_lsp.ide.navigation.links import asset_tokens
from newton_lsp.ide.navigation.moves import after_moves, path_edits
from newton_lsp.rules.reporting import join
from newton_lsp.server.core import Server
from newton_lsp.server.publishing import to_lsp
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.literals import format_value
from newton_lsp.workspace.buffers import MAX_TEXT_SIZE, Buffer, read_text
from newton_lsp.workspace.diagnostics import Diagnostic

_MISSING_LAYER = "STAGE.001"
_MOST_CANDIDATES = 5
_ANY_FILE = types.FileOperationRegistrationOptions(
    [types.FileOperationFilter(types.FileOperationPattern("**/*"), "file")]
)


def register(server: Server) -> None:
    @server.feature(types.WORKSPACE_WILL_RENAME_FILES, _ANY_FILE)
    async def will_rename(params: types.RenameFilesParams) -> types.WorkspaceEdit | None:
        moves = {
            location_of(server.location(each.old_uri)): location_of(server.location(each.new_uri))
            for each in params.files
        }
        edits, broken = await asyncio.to_thread(_plan, server, moves)
        if broken:
            message = f"This move breaks asset paths in {join(broken, 'and')}, which cannot be edited."
            server.tell(message, types.MessageType.Warning)
        return server.workspace_edit(edits) if edits else None


def _plan(server: Server, moves: Mapping[str, str]) -> tuple[dict[str, tuple[Document, list[TextEdit]]], list[str]]:
    """Return the edits by URI, and the layers that would need some but cannot have them, each with the reason."""
    files, edits, broken = server.files, {}, []
    for location in _concerned(server, moves):
        path = real_path(location)
        if (document := files.document(path)) is None:
            files.listings.load([path])
        text = document or files.listings.get(path)
        found = (
            list(path_edits(text, location, moves, files.configuration.settings_for(location).options)) if text else []
        )
        if not found:
            continue
        if document is None:
            broken.append(f"the binary layer {os.path.basename(location)}")
        elif files.configuration.protects(location) or is_read_only(path) or document.text.alters_stray_bytes(found):
            broken.append(f"the protected layer {os.path.basename(location)}")
        else:
            edits[server.uri(path)] = document, found
    return edits, broken


def _concerned(server: Server, moves: Mapping[str, str]) -> list[str]:
    """List the layers that move, and those that may name something that does."""
    files = server.files
    opened = {each.location: each for each in list(files.buffers.values()) if not is_python(each.path)}
    layers = dict.fromkeys([*server.layers(), *opened])
    moved = [each for each in layers if after_moves(each, moves) != each]
    moved += [each for each in moves if each.lower().endswith(SUFFIXES) and os.path.isfile(each)]
    includers = files.analyzer.includers_of(moved, list(layers)).layers if moved else ()
    names = set(map(os.path.basename, moves))

    def names_one(location: str) -> bool:
        document = opened[location].document if location in opened else None
        text = str(document.text) if document else read_text(location, MAX_TEXT_SIZE)
        return any(name in text for name in names)

    found = {*moved, *includers, *filter(names_one, layers)}
    # A link is left out, as the file that it leads to would get its edits twice.
    return sorted(each for each in found if not is_python(each) and not os.path.islink(each))


async def found_file_actions(
    server: Server, uri: str, buffer: Buffer, diagnostics: Sequence[Diagnostic]
) -> list[types.CodeAction]:
    """Return an action for each layer of the workspace that has the name of a missing one."""
    document, actions = buffer.document, []
    missing = [each for each in diagnostics if each.code == _MISSING_LAYER and not (each.origin or each.is_unchecked)]
    if document is None or not missing:
        return []
    layers = await asyncio.to_thread(server.layers)
    for diagnostic in missing:
        asset = diagnostic.sites[0].address.entry or ""
        tokens = [token for token in asset_tokens(document) if token.name == asset]
        for file in _namesakes(asset, (each for each in layers if real_path(each) != buffer.path)) if tokens else ():
            new = asset_path_to(file, os.path.dirname(buffer.location))
            edits = [TextEdit(token.start, token.end, format_value(new, "asset")) for token in tokens]
            edit, shown = server.workspace_edit({uri: (document, edits)}), [to_lsp(server, document, diagnostic)]
            actions.append(types.CodeAction(f"Change to {new}", types.CodeActionKind.QuickFix, shown, edit=edit))
    return actions


def _namesakes(asset: str, layers: Iterable[str]) -> list[str]:
    """List the layers with the asset's file name. Those whose folders are named most alike come first."""
    wanted = PureWindowsPath(asset.lower()).parts[::-1]

    def likeness(layer: str) -> int:
        return sum(takewhile(bool, map(operator.eq, wanted, PurePath(layer.lower()).parts[::-1])))

    return sorted(filter(likeness, layers), key=likeness, reverse=True)[:_MOST_CANDIDATES]
