"""The layers in a folder."""

import os
from collections.abc import Iterator

from newton_lsp.base.files import SUFFIXES, location_of
from newton_lsp.workspace.configuration import Configuration

_NOT_ASSETS = frozenset({"node_modules", "site-packages", "__pycache__"})


def layers_under(folder: str, configuration: Configuration) -> Iterator[str]:
    """Yield the layers by name. Hidden, excluded and linked folders, and installed packages, are skipped."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(
            name
            for name in folders
            if not name.startswith(".")
            and name not in _NOT_ASSETS
            and not configuration.excludes(location_of(os.path.join(parent, name)))
        )
        for name in sorted(names):
            path = os.path.join(parent, name)
            is_layer = name.lower().endswith(SUFFIXES) and not name.startswith(".") and os.path.isfile(path)
            if is_layer and not configuration.excludes(location_of(path)):
                yield path
