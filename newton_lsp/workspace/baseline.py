"""The baseline: a file of the findings that a team has accepted for now. The manual gives its format."""

import json
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from newton_lsp.base.files import real_path, relative_path, special_kind
from newton_lsp.base.findings import Site
from newton_lsp.rules.registry import MERGED
from newton_lsp.syntax.address import Part

FORMAT_VERSION = 2
_RECORD_AGAIN = "restore it, or delete it and record it again with --write-baseline"


class Identity(NamedTuple):
    """What makes a finding the same one later, wherever its line has moved and however it is worded."""

    layer: str
    """The real path of the layer that it lies in."""
    prim: str
    """The path of the prim's spec in that layer, which does not depend on the asset that includes it."""
    property: str
    """The name of a property or of a metadata field, or "" for the prim itself."""
    code: str

    @staticmethod
    def of(code: str, site: Site) -> "Identity":
        field = str(site.address.key) if site.address.part is Part.METADATA else ""
        return Identity(site.layer, site.owner, site.property_name or field, code)


class BaselineEntry(NamedTuple):
    identity: Identity
    shown_in: str
    """The real path of the file whose check found it: its own layer, or one that includes that."""
    with_folded: bool = False
    """Whether it also stands for the findings that are folded into its own. Version 1 did not record their places."""


class BadBaseline(Exception):
    """The message names the file, what is wrong with it and the way out."""


@dataclass(frozen=True)
class Baseline:
    path: str
    entries: tuple[BaselineEntry, ...] = ()

    @cached_property
    def counts(self) -> Counter[Identity]:
        """How many findings of each identity are known."""
        return Counter(entry.identity for entry in self.entries)

    @cached_property
    def with_folded(self) -> frozenset[Identity]:
        return frozenset(entry.identity for entry in self.entries if entry.with_folded)


class KnownFindings:
    """Matches the findings of one file with a baseline. Each entry answers for one place."""

    def __init__(self, baseline: Baseline | None) -> None:
        self._baseline = baseline or Baseline("")
        self._taken: Counter[Identity] = Counter()
        self.is_empty = not self._baseline.entries

    def take(self, identities: Iterable[Identity]) -> bool:
        """Use up an entry for each of a finding's places, or return False if some place has none."""
        wanted = Counter(identities)
        if any(self._taken[each] + number > self._baseline.counts[each] for each, number in wanted.items()):
            return False
        self._taken.update(wanted)
        return True

    def take_with_folded(self, identity: Identity) -> bool:
        """Use up an entry that stands for a finding and all that are folded into it, if there is one."""
        return identity in self._baseline.with_folded and self.take([identity])


def read_baseline(path: str) -> Baseline:
    """Read a baseline, or raise `BadBaseline`."""
    if kind := special_kind(path):
        raise BadBaseline(f"the baseline {path} is {kind}, not a file")
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
        data = json.loads(text)
        version = data["version"] if isinstance(data, dict) and "version" in data else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise BadBaseline(
                f"the baseline {path} has format version {version}, and this newton-lsp reads version "
                f"{FORMAT_VERSION}; upgrade newton-lsp"
            )
        if version not in (1, FORMAT_VERSION) or not isinstance(data.get("findings"), list):
            raise ValueError(f'it needs "version": {FORMAT_VERSION} and a list of "findings"')
        return Baseline(path, tuple(_entry_of(item, _folder_of(path), version) for item in data["findings"]))
    except FileNotFoundError:
        raise BadBaseline(f"the baseline {path} does not exist; record it with --write-baseline") from None
    except OSError as error:
        raise BadBaseline(f"the baseline {path} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        if isinstance(error, json.JSONDecodeError) and "\n<<<<<<<" in error.doc:
            raise BadBaseline(f"the baseline {path} has a merge conflict; keep the lines of both sides") from None
        raise BadBaseline(f"the baseline {path} is damaged ({error}); {_RECORD_AGAIN}") from None


def baseline_bytes(path: str, entries: Iterable[BaselineEntry]) -> bytes:
    """Return the contents of a baseline at `path`: sorted, a finding to a line, and the same on every platform."""
    folder = _folder_of(path)
    items = sorted((_item_of(entry, folder) for entry in entries), key=lambda item: list(map(str, item.values())))
    lines = ",".join(f"\n    {json.dumps(item, ensure_ascii=False)}" for item in items)
    text = f'{{\n  "version": {FORMAT_VERSION},\n  "findings": [{lines}\n  ]\n}}\n'
    return text.encode(errors="backslashreplace")  # This spells a stray byte of a file's name as JSON does.


def _folder_of(path: str) -> str:
    return os.path.dirname(real_path(path))


def _item_of(entry: BaselineEntry, folder: str) -> dict[str, object]:
    def relative(layer: str) -> str:
        return relative_path(layer, folder)

    item = entry.identity._replace(layer=relative(entry.identity.layer))._asdict()
    if entry.shown_in != entry.identity.layer:
        item["via"] = relative(entry.shown_in)
    if entry.with_folded:
        item["with_folded"] = True
    return item


def _entry_of(item: Any, folder: str, version: int) -> BaselineEntry:
    fields = [item.get(name) for name in Identity._fields] if isinstance(item, dict) else [None]
    if not all(isinstance(field, str) for field in fields) or not isinstance(item.get("via", ""), str):
        raise ValueError(f"the finding {json.dumps(item)[:200]} needs the strings {', '.join(Identity._fields)}")
    layer, shown_in = (real_path(os.path.join(folder, item.get(key, item["layer"]))) for key in ("layer", "via"))
    code = MERGED.get(item["code"], item["code"])
    with_folded = version == 1 or item.get("with_folded") is True
    return BaselineEntry(Identity(layer, item["prim"], item["property"], code), shown_in, with_folded)
