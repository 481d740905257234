"""Turns the new texts of files into one edit of the workspace, and has the editor apply it."""

import difflib
import os
from collections.abc import Iterator, Mapping
from itertools import accumulate

from lsprotocol import types

from newton_lsp.server.core import Server
from newton_lsp.server.fixes import territory_of
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.text import encode
from newton_lsp.workers.supervisor import WorkerError
from newton_lsp.workspace.batch.saving import write_file
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.rewriting import CannotRewrite


def edit_of_texts(
    server: Server, texts: Mapping[str, str], buffers: Mapping[str, Buffer], overrides: Buffer | None = None
) -> types.WorkspaceEdit:
    """Return the edit, or raise `CannotRewrite`. `buffers` were open when the work began.

    The file of a new layer for `overrides` is created here, with only its header. The edit fills it.
    """
    if overrides and overrides.path in texts and not os.path.lexists(overrides.location):
        _create(server, overrides)
    edits = {}
    for path, text in texts.items():
        document = server.files.document(path)
        if document is None or server.files.buffers.get(path) is not buffers.get(path):
            raise CannotRewrite("a file changed meanwhile")
        is_own = territory_of(server).may_write(path) or (overrides and path == overrides.path)
        if not is_own or server.files.configuration.protects(path):
            raise CannotRewrite(f"{path} is excluded, or outside the workspace")
        edits[server.uri(path)] = document, list(_differences(str(document.text), text))
    return server.workspace_edit(edits)


async def apply_texts(
    server: Server, title: str, texts: Mapping[str, str], buffers: Mapping[str, Buffer], overrides: Buffer | None = None
) -> bool:
    """Return whether the texts were applied, and else tell the user why. A layer for `overrides` is then shown."""
    try:
        edit = edit_of_texts(server, texts, buffers, overrides)
        if not (await server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit, title))).applied:
            raise CannotRewrite("the editor refused the edit")
    except CannotRewrite as error:
        server.tell(f"{title}: nothing was changed, because {error}.", types.MessageType.Warning)
        return False
    if overrides and overrides.path in texts and server.supports("window.show_document.support"):
        await server.window_show_document_async(types.ShowDocumentParams(server.uri(overrides.path), take_focus=True))
    return True


def reason_of(error: CannotRewrite | WorkerError) -> str:
    """Word a failure as a clause."""
    return f"OpenUSD {error}" if isinstance(error, WorkerError) else str(error)


def _create(server: Server, layer: Buffer) -> None:
    assert layer.document
    name = os.path.basename(layer.location)
    if server.files.configuration.protects(layer.location):
        raise CannotRewrite(f"{name} would be excluded")
    try:
        write_file(layer.path, encode(str(layer.document.text)), None)
    except OSError as error:
        raise CannotRewrite(f"{name} cannot be created: {error.strerror}") from None
    server.files.files_changed()
    server.tell(f"The binary file stays as it is. Load the new {name} in its place, once you have saved that.")


def _differences(old: str, new: str) -> Iterator[TextEdit]:
    """Yield an edit for each run of lines that differs, so that the cursor and the folds stay where they are."""
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    starts = list(accumulate(map(len, old_lines), initial=0))
    for kind, first, last, new_first, new_last in difflib.SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if kind != "equal":
            yield TextEdit(starts[first], starts[last], "".join(new_lines[new_first:new_last]))
