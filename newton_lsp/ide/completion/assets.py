"""Completion of asset paths, one folder at a time."""

import os
from collections.abc import Iterator
from itertools import islice

from newton_lsp.base.files import SUFFIXES, needs_other_resolver
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.completion.items import Candidate, Category, Offer
from newton_lsp.ide.completion.templates import Slot
from newton_lsp.ide.completion.values import quoted

_MOST_ENTRIES = 5000


def asset_paths(context: Context, layers_only: bool = False) -> Offer:
    folder, slash, name = context.typed.rpartition("/")
    # Windows would look for a folder that starts with two slashes on the network.
    remote = needs_other_resolver(folder + slash) or context.typed.replace("\\", "/").startswith("//")
    if remote or context.opener not in ("", "@"):
        return Offer(())
    return Offer(_entries(context, folder + slash, name, layers_only), typed=name, partial=True)


def _entries(context: Context, folder: str, typed: str, layers_only: bool) -> Iterator[Candidate]:
    location = context.snapshot.location
    listed = context.statement.type_name.endswith("[]") or context.statement.name == "subLayers"
    # Without `./`, USD would also try the search paths.
    lead = folder or "./"
    on_disk = os.path.join(os.path.dirname(location), folder)
    for name, is_folder in _listing(on_disk):
        if "@" in name or not name.isprintable() or (name.startswith(".") and not typed.startswith(".")):
            continue
        if is_folder:
            yield Candidate(
                f"{name}/", Category.FOLDER, quoted(context, (f"{lead}{name}/", Slot()), listed, "@@"), rank=1
            )
        elif not layers_only or (name.lower().endswith(SUFFIXES) and os.path.normpath(on_disk + name) != location):
            yield Candidate(name, Category.FILE, quoted(context, (lead + name,), listed, "@@"))


def _listing(folder: str) -> list[tuple[str, bool]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((entry.name, entry.is_dir()) for entry in islice(entries, _MOST_ENTRIES))
    except (OSError, ValueError):
        return []
