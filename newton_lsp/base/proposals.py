"""Fixes on their way to being proved and applied, as plain data."""

from collections.abc import Iterable
from typing import NamedTuple

from newton_lsp.base.findings import Fix, Site
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import ApplyApi, Change, Remove, SetValue


class Proposal(NamedTuple):
    """A fix, with the real path of its finding's layer."""

    layer: str
    fix: Fix

    @property
    def changes(self) -> list[tuple[str, Change]]:
        """All its changes, each with its layer."""
        return [*((self.layer, change) for change in self.fix.changes), *self.fix.elsewhere]


class Verdicts(NamedTuple):
    """What the proof made of some proposals."""

    fixes: list[Fix]
    unreadable: frozenset[str]
    """The layers that it had to do without, because OpenUSD cannot read them."""


class Claims:
    """Keeps two fixes from changing one thing in different ways at the same time."""

    def __init__(self) -> None:
        self._changes: dict[tuple[str, str, object], Change] = {}

    def take(self, changes: Iterable[tuple[str, Change]]) -> bool:
        """Claim what these changes touch, or return False if some of it is taken."""
        wanted = [((layer, *_subject(change)), change) for layer, change in changes]
        if any(self._changes.get(subject, change) != change for subject, change in wanted):
            return False
        self._changes.update(wanted)
        return True


def address_of(change: Change) -> Address:
    return change.address if isinstance(change, SetValue | Remove) else Address(change.path)


def _subject(change: Change) -> tuple[str, object]:
    """Return the spec that a change is to, and the part of it that no other change may touch."""
    address = address_of(change)
    if isinstance(change, ApplyApi):
        return address.path, ("apiSchemas", change.api)
    return address.path, None if Site("", address).property_name else (address.key, address.entry)
