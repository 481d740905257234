"""Resolves asset paths to files."""

import os
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from newton_lsp.base.files import file_of, location_of, mapped_path
from newton_lsp.base.settings import Options
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.text import offsets_of
from newton_lsp.syntax.tree import Cursor, NodeKind

MAX_LINKS = 5000


class DocumentLink(NamedTuple):
    span: Span
    file: str


def resolve(asset: str, location: str, options: Options) -> str:
    """Return where OpenUSD's default resolver finds an asset of the layer at `location`, or where it looks first."""
    asset = mapped_path(asset, options.path_map) or asset
    name = asset.partition(":SDF_FORMAT_ARGS:")[0].replace("\\", "/").replace("\0", "\ufffd")
    folders = [os.path.dirname(location), *(() if name.startswith(("./", "../")) else options.search_paths)]
    candidates = [os.path.join(folder, name) for folder in folders]
    candidates = [os.path.normpath(file_of(each)) + each.removeprefix(file_of(each)) for each in candidates]
    found = next((each for each in candidates if os.path.isfile(file_of(each))), None)
    return location_of(found) if found else candidates[0]


def linked_file(snapshot: Snapshot, asset: str) -> str | None:
    file = file_of(resolve(asset, snapshot.location, snapshot.settings.options))
    return file if os.path.isfile(file) else None


def links(snapshot: Snapshot) -> list[DocumentLink]:
    """Return a link for each asset path that leads to a file, be it a layer, a texture or anything else."""
    find = cache(lambda asset: linked_file(snapshot, asset))
    found = ((token, find(token.name)) for token in islice(asset_tokens(snapshot.document), MAX_LINKS))
    return [DocumentLink(asset_span(snapshot, token), file) for token, file in found if file]


def asset_span(snapshot: Snapshot, token: Cursor) -> Span:
    marks = 3 if snapshot.document.text.slice(token.start, token.start + 3) == "@@@" and token.name else 1
    return Span(token.start + marks, token.end - marks)


def asset_tokens(document: Document) -> Iterator[Cursor]:
    done = 0
    for offset in offsets_of(str(document.text), "@"):
        if offset >= done and (token := document.root.at(offset)).kind is NodeKind.ASSET:
            done = token.end
            yield token
