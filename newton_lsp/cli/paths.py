"""Turns the paths of a command line into the layers that they name."""

import os
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from newton_lsp.base.files import SUFFIXES, file_and_config, is_python, location_of, real_path, special_kind
from newton_lsp.workspace.configuration import FILE_NAMES, Configuration
from newton_lsp.workspace.discovery import layers_under


def path_obstacles(paths: Iterable[str], with_configs: bool = False) -> Iterator[str]:
    """Yield a message for each path that is neither a folder nor a layer, nor, if those count, a Python file."""
    for path in paths:
        if not os.path.exists(file := file_and_config(path)[0]):
            yield f"{file} does not exist"
        elif not (os.path.isdir(path) or path.lower().endswith(SUFFIXES) or (with_configs and is_python(path))):
            # A careless `--fix *` would otherwise give a USD header to every file in the folder.
            yield f"{path} is not a USD layer: its name ends in none of {', '.join(SUFFIXES)}"


def configs_in_roots(paths: Iterable[str], layers: Iterable[str], configuration: Configuration) -> list[str]:
    """List the configs in these folders that the `roots` setting of a folder, or of one of the layers, names."""
    folders = [path for path in paths if os.path.isdir(path)]
    near = (*(os.path.join(folder, FILE_NAMES[0]) for folder in folders), *layers) if folders else ()
    roots = dict.fromkeys(root for each in near for root in configuration.settings_for(location_of(each)).roots)
    return [
        os.path.join(folder, os.path.relpath(root, real_path(folder)))
        for root in filter(is_python, roots)
        for folder in folders
        if PurePath(root).is_relative_to(real_path(folder))
    ]


def files_named(paths: Iterable[str], configuration: Configuration) -> list[str]:
    """List the files, with the layers in each folder in its place."""
    return [name for path in paths for name in (layers_under(path, configuration) if os.path.isdir(path) else [path])]


def names_by_real_path(files: Iterable[str], configuration: Configuration) -> dict[str, str]:
    """Map each file that is not excluded, once, to the name to show for it."""
    names: dict[str, str] = {}
    for name in files:
        if not configuration.excludes(location_of(name)):
            file, config = file_and_config(name)
            earlier = names.setdefault(real_path(file), tidy_name(name))
            if file_and_config(earlier)[1] not in ("", config):
                names[real_path(file)] = f"{earlier},{config}" if config else tidy_name(name)
    return names


def tidy_name(name: str) -> str:
    """Normalise a name, unless that changes the file, as a `..` after a linked folder does."""
    tidy = os.path.normpath(name)
    return tidy if real_path(tidy) == real_path(name) else real_path(name)


def asset_obstacle(name: str) -> str | None:
    """Say why a name is not that of one asset: a file, or a config in one."""
    file, config = file_and_config(name)
    if not os.path.exists(file):
        return f"{file} does not exist"
    if kind := special_kind(file):
        return f"{file} is {kind}, not a file"
    return (
        f"{file} may have several configs; name one, as in {file}:ROBOT_CFG" if is_python(file) and not config else None
    )
