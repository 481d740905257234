"""Turns the paths of a command line into the layers that they name."""

import os
from collections.abc import Iterable, Iterator

from newton_lsp.base.files import SUFFIXES, location_of, real_path
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.discovery import layers_under


def path_obstacles(paths: Iterable[str]) -> Iterator[str]:
    """Yield a message for each path that is neither a folder nor a layer."""
    for path in paths:
        if not os.path.exists(path):
            yield f"{path} does not exist"
        elif not (os.path.isdir(path) or path.lower().endswith(SUFFIXES)):
            # A careless `--fix *` would otherwise give a USD header to every file in the folder.
            yield f"{path} is not a USD layer: its name ends in none of {', '.join(SUFFIXES)}"


def files_named(paths: Iterable[str], configuration: Configuration) -> list[str]:
    """List the files, with the layers in each folder in its place."""
    return [name for path in paths for name in (layers_under(path, configuration) if os.path.isdir(path) else [path])]


def names_by_real_path(files: Iterable[str], configuration: Configuration) -> dict[str, str]:
    """Map each file that is not excluded, once, to the name to show for it."""
    names: dict[str, str] = {}
    for name in files:
        if not configuration.excludes(location_of(name)):
            names.setdefault(real_path(name), tidy_name(name))
    return names


def tidy_name(name: str) -> str:
    """Normalise a name, unless that changes the file, as a `..` after a linked folder does."""
    tidy = os.path.normpath(name)
    return tidy if real_path(tidy) == real_path(name) else real_path(name)
