"""Makes the two sides of a diff from the arguments that git gives a diff driver."""

import os
from typing import NamedTuple

from newton_lsp.base.files import location_of, real_path
from newton_lsp.workspace.diff.git import read_if_file, run_git
from newton_lsp.workspace.diff.sides import Side, UnreadableSide


class LayerVersion(NamedTuple):
    name: str
    location: str
    """Where it is, or was, in the working tree."""
    file: str
    """The file that holds its contents."""


def layer_versions(words: list[str]) -> tuple[LayerVersion, LayerVersion]:
    """Read git's arguments: the path, then a file, a hash and a mode for each side, then the new path of a rename."""
    if len(words) not in (7, 9):
        raise UnreadableSide(f"{words[0]} is unmerged" if len(words) == 1 else "--git-driver is for git to pass")
    old_name, old_file, old_hash, _, new_file, new_hash, _, *rename = words
    new_name = rename[0] if rename else old_name
    folder = _left_out_folder(new_name, new_file, new_hash if new_hash.strip("0.") else old_hash)
    return (
        LayerVersion(f"a/{old_name}", location_of(folder + old_name), old_file),
        LayerVersion(f"b/{new_name}", location_of(folder + new_name), new_file),
    )


def _left_out_folder(name: str, file: str, blob: str) -> str:
    """Return what `git diff --relative` has cut from the start of a path. Git does not tell a driver of that option."""
    indexed = _paths_of("ls-files", "--stage", "-z")
    blobs = {path: entry.split()[1] for entry, _, path in (each.partition("\t") for each in indexed)}
    paths = [path for path in blobs if f"/{path}".endswith(f"/{name}")]
    if file in paths:
        return file.removesuffix(name)
    if len(paths) > 1:
        held = [path for path in paths if blobs[path] == blob]
        held = held or _paths_of("log", "--all", "--format=", "--name-only", "-z", f"--find-object={blob}")
        paths = [path for path in paths if path in held]
    return paths[0].removesuffix(name) if paths and name not in paths else ""


def _paths_of(*arguments: str) -> list[str]:
    return os.fsdecode(run_git(os.curdir, *arguments) or b"").split("\0")[:-1]


def side_in_asset(version: LayerVersion, root: str, location: str) -> Side:
    """Return the asset at `root` as it is on disk, but with this version of the layer at `location`."""

    def read(path: str) -> bytes | None:
        return read_if_file(version.file if real_path(path) == real_path(location) else path)

    return Side(version.name, root, True, read)


def side_alone(version: LayerVersion, location_now: str) -> Side:
    """Return a version of a layer as a root. A layer that is no longer beside it may have moved along with it."""

    def read(path: str) -> bytes | None:
        if real_path(path) == real_path(version.location):
            return read_if_file(version.file)
        moved = os.path.join(os.path.dirname(location_now), os.path.relpath(path, os.path.dirname(version.location)))
        return read_if_file(path if os.path.exists(path) else moved)

    return Side(version.name, version.location, version.file != os.devnull, read)
