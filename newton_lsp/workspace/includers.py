"""The search for the asset that a layer is part of."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from newton_lsp.base.files import (
    LAYER_MENTION,
    Stamp,
    file_and_config,
    is_python,
    mapped_path,
    real_path,
    special_kind,
    stamp_of,
)
from newton_lsp.base.settings import Options, Settings
from newton_lsp.syntax.signatures import HEAD_SIZE, Signature, is_binary_layer, signature_of
from newton_lsp.workspace.buffers import MAX_TEXT_SIZE, Buffer, read_text

MAX_LEVELS_UP = 3
MAX_FILES_PER_FOLDER = 500
MAX_SCANNED = 8 * 2**20
"""How many characters of a text layer a quick search reads. It passes over a larger binary layer."""

FIX_LAYER_REMARK = (
    "# Overrides that repair the sublayer. `newton-lsp check --fix-layer` adds to them, and changes none.\n"
)

_CANDIDATES = (".usda", ".usd", ".usdc")
_COMMENTED = re.compile(r"""[\r\n][^\r\n"'@#/]*(?:#|//)[^\r\n]*\Z""")


class IncluderSearch(NamedTuple):
    layers: set[str]
    """The locations of the layers that were asked about, and of all that include one at any remove."""
    gap: str | None
    """Why an includer may have been missed, as a clause: "cell.usd cannot be read"."""


class Includers:
    """Looks in the layer's folder and those above it, nearest first and then by name, up to a repository's top.

    Any asset path outside a line comment counts: the stage worker, which knows better, skips a false includer.
    """

    def __init__(
        self,
        buffers: Mapping[str, Buffer],
        binary_includes: Callable[[str], Sequence[str] | None],
        is_thorough: bool = False,
    ) -> None:
        """A search that `is_thorough` reads large layers too, as is needed before a file is changed."""
        self._buffers = buffers
        self._binary_includes = binary_includes
        self._is_thorough = is_thorough
        self._scanned = MAX_TEXT_SIZE if is_thorough else MAX_SCANNED
        self._chains: dict[tuple[str, Settings], tuple[str, ...]] = {}
        self._listings: dict[str, list[str]] = {}
        self._included: dict[tuple[str, Options], frozenset[str]] = {}
        self._on_disk: dict[str, tuple[Stamp, Sequence[str] | None]] = {}
        """The asset paths of each file, or None for one that could not be read."""

    def forget(self) -> None:
        """Drop the searches, since an arc may have changed. Unchanged files will not be read again."""
        self._chains, self._listings, self._included = {}, {}, {}

    def chain(self, location: str, settings: Settings) -> tuple[str, ...]:
        """Return the layers that include one another down to `location`, outermost first."""
        chains = self._chains
        if (location, settings) not in chains:
            chains[location, settings] = self._chain_from_roots_setting(location, settings) or self._chain_from_search(
                location, settings
            )
        return chains[location, settings]

    def all_of(
        self, locations: Iterable[str], settings_for: Callable[[str], Settings], others: Sequence[str] = ()
    ) -> IncluderSearch:
        """Find the includers of these layers among the nearby layers, the roots of the settings and `others`."""
        found = set(locations)
        pending = sorted(found)
        for location in pending:
            path, settings = real_path(location), settings_for(location)
            candidates = (*self._nearby(location), *others)
            includers = {other for other in candidates if path in self._includes(other, settings)}
            includers.update(root for root in settings.roots if path in self.reach(root, settings))
            pending += includers - found
            found |= includers
        gaps = (self._gap_near(location, settings_for(location)) for location in pending)
        return IncluderSearch(found, next(filter(None, gaps), None))

    def _gap_near(self, location: str, settings: Settings) -> str | None:
        for folder in _folders_above(location):
            if len(self._listings.get(folder, ())) > MAX_FILES_PER_FOLDER:
                return f"the folder {os.path.basename(folder)} has more than {MAX_FILES_PER_FOLDER} layers"
        for other in (*self._nearby(location), *settings.roots):
            is_unread = real_path(other) not in self._buffers and self._on_disk.get(other, (None, ()))[1] is None
            if is_unread and real_path(other) not in self.reach(location, settings):
                return f"{os.path.basename(other)} cannot be read"
        return None

    def reach(self, location: str, settings: Settings, unread: str | None = None) -> frozenset[str]:
        """Return the real paths of the layers that one layer names, at any depth. The layer `unread` is not opened."""
        reached: set[str] = set()
        pending = [location]
        for layer in pending:
            fresh = self._includes(layer, settings) - reached if real_path(layer) != unread else frozenset()
            reached |= fresh
            pending += fresh
        return frozenset(reached)

    def _chain_from_roots_setting(self, location: str, settings: Settings) -> tuple[str, ...]:
        path = real_path(location)
        if path in map(real_path, settings.roots):
            return (location,)
        for root in settings.roots:
            if path in self.reach(root, settings):
                return root, location
        return ()

    def _chain_from_search(self, location: str, settings: Settings) -> tuple[str, ...]:
        chain = [location]
        while True:
            path, taken = real_path(chain[0]), set(map(real_path, chain))
            includers = (other for other in self._nearby(chain[0]) if path in self._includes(other, settings))
            includer = next((other for other in includers if real_path(other) not in taken), None)
            if includer is None:
                return tuple(chain)
            chain.insert(0, includer)

    def _nearby(self, location: str) -> Iterator[str]:
        for folder in _folders_above(location):
            listings = self._listings
            if folder not in listings:
                listings[folder] = _layers_in(folder)
            yield from (other for other in listings[folder][:MAX_FILES_PER_FOLDER] if other != location)

    def _includes(self, location: str, settings: Settings) -> frozenset[str]:
        """Return the real paths of the layers that one layer names."""
        key, included = (location, settings.options), self._included
        if key not in included:
            folders = (os.path.dirname(location), *settings.options.search_paths)
            written = self._config_assets(location, settings.options) if is_python(location) else self._assets(location)
            included[key] = frozenset(
                real_path(os.path.join(folder, asset.replace("\\", "/")))
                for asset in (mapped_path(each, settings.options.path_map) or each for each in written)
                for folder in (folders[:1] if asset.startswith(".") else folders)
                if "\0" not in asset
            )
        return included[key]

    def _config_assets(self, location: str, options: Options) -> list[str]:
        """Return the asset of the config that a location names."""
        from newton_lsp.lab.configs import local_path, read_configs  # Most checks have no config.
        from newton_lsp.lab.modules import Project, UnreadableModule

        def unsaved(path: str) -> str | None:
            buffer = self._buffers.get(path)
            return str(buffer.document.text) if buffer and buffer.document else None

        file, name = file_and_config(location)
        try:
            config = read_configs(file, Project(unsaved, options.search_paths)).get(name) if name else None
        except UnreadableModule:
            return []
        return list(filter(None, [config and local_path(config, options)]))

    def _assets(self, location: str) -> Sequence[str]:
        buffer = self._buffers.get(real_path(location))
        if buffer and (document := buffer.document):
            return _mentions(document.text.slice(0, min(self._scanned, len(document.text))))
        stamp = stamp_of(location)
        if location not in self._on_disk or self._on_disk[location][0] != stamp:
            self._on_disk[location] = stamp, self._read(location)
        return self._on_disk[location][1] or ()

    def _read(self, location: str) -> Sequence[str] | None:
        if special_kind(location) or not os.path.exists(location):
            return ()
        try:
            with open(location, "rb") as file:
                head, size = file.read(HEAD_SIZE), os.fstat(file.fileno()).st_size
                if is_binary_layer(location, head):
                    return self._binary_includes(location) if self._is_thorough or size < MAX_SCANNED else None
                if signature_of(head) is Signature.LFS_POINTER or size > MAX_TEXT_SIZE:
                    return None
                data = head + file.read(min(size, self._scanned))
        except OSError:
            return None
        return _mentions(data.decode("utf-8", "replace")) if b"@" in data else ()


def is_fix_layer(location: str) -> bool:
    return FIX_LAYER_REMARK.rstrip() in read_text(location, 2**14)


def _mentions(text: str) -> list[str]:
    matches = LAYER_MENTION.finditer(text)
    return list({each[1] for each in matches if not _COMMENTED.search(text, max(0, each.start() - 200), each.start())})


def _folders_above(location: str) -> Iterator[str]:
    folder = os.path.dirname(location)
    for _ in range(MAX_LEVELS_UP + 1):
        yield folder
        if os.path.exists(os.path.join(folder, ".git")) or folder == os.path.dirname(folder):
            return
        folder = os.path.dirname(folder)


def _layers_in(folder: str) -> list[str]:
    try:
        names = sorted(name for name in os.listdir(folder) if name.lower().endswith(_CANDIDATES))
    except OSError:
        return []
    return [os.path.join(folder, name) for name in names]
