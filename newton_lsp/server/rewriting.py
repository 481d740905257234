"""Has the editor apply new texts that long work has made, unless the files have changed meanwhile."""

import difflib
from collections.abc import Iterator, Mapping
from itertools import accumulate

from lsprotocol import types

from newton_lsp.server.core import Server
from newton_lsp.server.fixes import territory_of
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.workspace.buffers import Buffer


async def apply_texts(server: Server, title: str, texts: Mapping[str, str], buffers: Mapping[str, Buffer]) -> bool:
    """Return whether the texts were applied, and else tell the user why. `buffers` were open when the work began."""
    edits, problem = {}, ""
    for path, text in texts.items():
        document = server.files.document(path)
        if document is None or server.files.buffers.get(path) is not buffers.get(path):
            problem = "a file changed meanwhile"
        elif not territory_of(server).may_write(path) or server.files.configuration.protects(path):
            problem = f"{path} is excluded, or outside the workspace"
        else:
            edits[server.uri(path)] = document, list(_differences(str(document.text), text))
    if not problem:
        params = types.ApplyWorkspaceEditParams(server.workspace_edit(edits), title)
        problem = "" if (await server.workspace_apply_edit_async(params)).applied else "the editor refused the edit"
    if problem:
        server.tell(f"{title}: nothing was changed, because {problem}.", types.MessageType.Warning)
    return not problem


def _differences(old: str, new: str) -> Iterator[TextEdit]:
    """Yield an edit for each run of lines that differs, so that the cursor and the folds stay where they are."""
    old_lines, new_lines = old.splitlines(keepends=True), new.splitlines(keepends=True)
    starts = list(accumulate(map(len, old_lines), initial=0))
    for kind, first, last, new_first, new_last in difflib.SequenceMatcher(None, old_lines, new_lines).get_opcodes():
        if kind != "equal":
            yield TextEdit(starts[first], starts[last], "".join(new_lines[new_first:new_last]))
