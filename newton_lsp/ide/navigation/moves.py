"""Works out the asset paths that must change when files or folders move."""

import os
from collections.abc import Iterator, Mapping
from pathlib import PurePath

from newton_lsp.base.files import asset_path_to, file_of, location_of, mapped_path
from newton_lsp.base.settings import Options
from newton_lsp.ide.navigation.links import asset_tokens, resolve
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.literals import format_value

_ARGUMENTS = ":SDF_FORMAT_ARGS:"


def after_moves(location: str, moves: Mapping[str, str]) -> str:
    """Return where a file will be. `moves` has the new location of each file or folder that moves."""
    path = PurePath(location)
    old = next((each for each in (path, *path.parents) if str(each) in moves), None)
    return str(moves[str(old)] / path.relative_to(old)) if old else location


def path_edits(document: Document, location: str, moves: Mapping[str, str], options: Options) -> Iterator[TextEdit]:
    """Yield an edit for each asset path of a layer that would no longer lead to the same file."""
    spellings: dict[str, str | None] = {}
    for token in asset_tokens(document):
        if token.name not in spellings:
            spellings[token.name] = _new_spelling(token.name, location, moves, options)
        if spelling := spellings[token.name]:
            yield TextEdit(token.start, token.end, format_value(spelling, "asset"))


def _new_spelling(asset: str, location: str, moves: Mapping[str, str], options: Options) -> str | None:
    path = file_of(asset.partition(_ARGUMENTS)[0])
    if not path or mapped_path(path, options.path_map):
        return None
    target, written = location_of(resolve(path, location, options)), path.replace("\\", "/")
    is_anchored = written.startswith(("./", "../"))
    # An anchored path may name no one file, as that of a tiled texture does.
    if not (is_anchored or os.path.isfile(target)):
        return None
    new_target, folder = after_moves(target, moves), os.path.dirname(after_moves(location, moves))
    folders = (folder,) if is_anchored else (folder, *options.search_paths)
    if any(location_of(os.path.join(each, written)) == new_target for each in folders):
        return None
    new = PurePath(new_target).as_posix() if os.path.isabs(written) else asset_path_to(new_target, folder)
    return new + asset.removeprefix(path)
