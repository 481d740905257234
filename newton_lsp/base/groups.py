"""Disjoint sets, for bodies that joints connect."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

Item = TypeVar("Item", bound=Hashable)


class Groups(Generic[Item]):
    def __init__(self) -> None:
        self._parents: dict[Item, Item] = {}

    def find(self, item: Item) -> Item:
        """Return the item that represents this item's group."""
        while (parent := self._parents.get(item, item)) != item:
            self._parents[item] = self._parents.get(parent, parent)
            item = parent
        return item

    def join(self, first: Item, second: Item) -> bool:
        """Put the second item's group into the first's. Return False if they were one group already."""
        first, second = self.find(first), self.find(second)
        self._parents[second] = first
        return first != second

    def split(self, items: Iterable[Item]) -> list[list[Item]]:
        """Sort the items into their groups, and keep their order."""
        groups: dict[Item, list[Item]] = {}
        for item in items:
            groups.setdefault(self.find(item), []).append(item)
        return list(groups.values())
