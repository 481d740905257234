"""The sides of a diff: a file on disk, or one whose layers are copied out of git for OpenUSD to read."""

import os
import re
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from newton_lsp.base.counting import count
from newton_lsp.base.files import file_and_config, has_utf8_name, location_of, real_path
from newton_lsp.base.settings import Options
from newton_lsp.physics.diff.data import Version
from newton_lsp.stage.protocol import NamedLayer
from newton_lsp.workspace.diff.git import GitError, GitRevision, read_if_file

if TYPE_CHECKING:
    from newton_lsp.workers.checker.versions import VersionReader

_IN_REVISION = re.compile(r"((?:[^:{]|\{[^}]*\})*):(.+)", re.DOTALL)
"""This matches REVISION:PATH. A colon in braces, as in `main@{10:30}`, is part of the revision."""
_AFTER_FILE_NAME = re.compile(r"(?<=\.usdz)\[.*\]$|:SDF_FORMAT_ARGS:.*|(?<=\.py):[\w.]+$", re.IGNORECASE)


class UnreadableSide(Exception):
    """Its argument is a message for the user."""


class Side(NamedTuple):
    name: str
    """What the user calls it."""
    location: str
    """Where its root layer is, or was, in the working tree."""
    exists: bool
    read: Callable[[str], bytes | None] | None = None
    """This returns a file as this side has it, by its path in the working tree. Without it, the disk is read."""
    revision: GitRevision | None = None


class SideReading(NamedTuple):
    version: Version
    notes: list[str]
    """What could not be read, or was read from an unexpected place."""
    has_unreadable_layer: bool = False
    """Whether a layer is there but cannot be read, so that it may differ unseen."""
    is_whole: bool = True
    """Whether every layer was read, so that none is missing either."""


def side_named(name: str) -> Side:
    """Return the side that a path or a REVISION:PATH names. Raises `UnreadableSide`."""
    in_revision = _IN_REVISION.fullmatch(name)
    file = file_and_config(name)[0]
    if name == os.devnull or os.path.lexists(file) or os.path.splitdrive(name)[0] or not _IN_REVISION.fullmatch(file):
        return Side(name, location_of(name), exists=name != os.devnull and os.path.exists(file))
    assert in_revision
    try:
        return _side_in(GitRevision(in_revision[1], os.curdir), name, in_revision[2])
    except GitError as error:
        raise UnreadableSide(f"{name} is no file, and {error}") from None


def _side_in(revision: GitRevision, name: str, path: str) -> Side:
    """As in git, the path starts at the top of the repository, or here if it starts with a dot or is only here."""

    def read(location: str) -> bytes | None:
        return revision.read(location) if revision.holds(location) else read_if_file(location)

    starts = [real_path(os.curdir)] if path.startswith(("./", "../")) else [revision.top, real_path(os.curdir)]
    locations = [os.path.normpath(os.path.join(start, path)) for start in starts]
    for location in locations:
        if revision.holds(location) and revision.read(file_and_config(location)[0]) is not None:
            return Side(name, location, True, read, revision)
    return Side(name, next(filter(os.path.exists, locations), locations[0]), False, read, revision)


def moved_submodules(old: Side, new: Side) -> list[str]:
    """List the submodules that could not be read, and that are at different commits on the two sides."""
    moved = set()
    for revision, other in ((old.revision, new), (new.revision, old)):
        if revision is None:
            continue
        for folder, commit in revision.absent_submodules.items():
            if commit != (other.revision or GitRevision("", revision.top)).submodule_commit(folder):
                moved.add(os.path.relpath(folder, revision.top))
    return sorted(moved)


def read_side(side: Side, options: Options, reader: "VersionReader", expanded: frozenset[str]) -> SideReading:
    """Have the stage worker read a side. Raises `UnreadableSide` and `WorkerError`."""
    if not side.exists:
        return SideReading(Version(), [])
    if not has_utf8_name(side.location):
        raise UnreadableSide(f"{side.name} has a name that is not UTF-8, which OpenUSD cannot open")
    if side.read is None:
        return _read(side, side.location, options, reader, expanded)
    with tempfile.TemporaryDirectory(prefix="newton-lsp-", ignore_cleanup_errors=True) as folder:
        copy = _Copy(real_path(folder), side.location, side.read)
        options = replace(options, search_paths=tuple(map(copy.place_of, options.search_paths)))
        try:
            layers = copy.fill(options, reader)
        except GitError as error:
            raise UnreadableSide(f"{side.name} cannot be read: {error}") from None
        reading = _read(side, copy.root, options, reader, expanded)
    strays = [each.asset for each in layers if each.path and not each.unreadable and not copy.holds(each.path)]
    notes = [f"{side.name}: {asset} was read from the disk, where its path leads." for asset in dict.fromkeys(strays)]
    return reading._replace(notes=reading.notes + notes)


def _read(
    side: Side, location: str, options: Options, reader: "VersionReader", expanded: frozenset[str]
) -> SideReading:
    version = reader.version(location, options, expanded)
    if isinstance(version, str):
        raise UnreadableSide(f"{side.name} {version}")
    unread = [each for each in reader.named_layers(location, options) if each.unreadable]
    by_reason: dict[str | None, list[str]] = {}
    for reason, asset in dict.fromkeys((each.unreadable, each.asset) for each in unread):
        by_reason.setdefault(reason, []).append(asset)
    notes = [f"{side.name}: {_unread_note(reason, assets)}" for reason, assets in by_reason.items()]
    if version.variants_left_out:
        left_out = count(version.variants_left_out, "variant")
        notes.append(f"{side.name}: {left_out} could not be composed; name those to leave out in ignore-variants.")
    may_differ = any(each.is_damaged for each in unread) or bool(version.variants_left_out)
    return SideReading(version, notes, may_differ, is_whole=not (unread or version.variants_left_out))


def _unread_note(reason: str | None, assets: list[str]) -> str:
    if len(assets) == 1:
        return f"{assets[0]} {reason}. What it holds is unknown."
    return f"{assets[0]} {reason}, like {count(len(assets) - 1, 'more layer')}. What they hold is unknown."


class _Copy:
    """A folder that stands for the root of the file system, so that every relative path leads where it did."""

    def __init__(self, folder: str, root: str, read: Callable[[str], bytes | None]) -> None:
        self._folder, self._anchor, self._read = folder, Path(root).anchor, read
        self._tried: set[str] = set()
        self.root = self.place_of(root)

    def place_of(self, path: str) -> str:
        return os.path.join(self._folder, *Path(path).parts[1:])

    def holds(self, place: str) -> bool:
        return Path(place).is_relative_to(self._folder)

    def fill(self, options: Options, reader: "VersionReader") -> list[NamedLayer]:
        """Copy the root layer and all that it brings in, and return those."""
        layers: list[NamedLayer] = []
        wanted = [self.root]
        while sum(map(self._fetch, wanted)):
            layers = reader.named_layers(self.root, options)
            wanted = [each.path for each in layers if each.path]
            for each in layers:
                folders = (os.path.dirname(each.named_by), *options.search_paths)
                wanted += [os.path.join(folder, each.asset) for folder in folders if each.path]
        return layers

    def _fetch(self, name: str) -> bool:
        """Copy one file, and return whether that has added it. A symbolic link becomes a plain file."""
        place = os.path.normpath(_AFTER_FILE_NAME.sub("", name))
        if place in self._tried or not self.holds(place):
            return False
        self._tried.add(place)
        content = self._read(os.path.join(self._anchor, os.path.relpath(place, self._folder)))
        if content is None:
            return False
        os.makedirs(os.path.dirname(place), exist_ok=True)
        Path(place).write_bytes(content)
        return True
