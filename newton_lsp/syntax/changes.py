"""Changes to a layer as plain data: what a fix does, and what an edit did."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from newton_lsp.syntax.address import Address

Value: TypeAlias = "bool | int | float | str | tuple[Value, ...] | list[Value]"
"""Tuples stand for vectors and quaternions (real part first), and lists for arrays and target lists."""


class TextEdit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class SetValue:
    """Write a default value or a metadata field, adding its statement if need be, or replace a time sample.

    `type` ("float", "token[]", "asset", "rel") formats the value and declares a new property. A property that
    exists keeps its declaration. With `address.entry`, only that item of the list or dictionary is replaced.
    """

    address: Address
    value: Value
    type: str
    uniform: bool = False


@dataclass(frozen=True)
class Remove:
    """Remove a property (`Part.NAME`), its default, one time sample, a metadata field, or one entry of a list."""

    address: Address


@dataclass(frozen=True)
class Rename:
    """Rename every statement of the property at `path`."""

    path: str
    name: str


@dataclass(frozen=True)
class Retype:
    """Change the type name of a prim or attribute."""

    path: str
    type: str


@dataclass(frozen=True)
class ApplyApi:
    """Add an entry to the `apiSchemas` of the prim at `path`."""

    path: str
    api: str


class NewProperty(NamedTuple):
    name: str
    type: str
    value: Value
    uniform: bool = False


@dataclass(frozen=True)
class AddChild:
    """Define a prim at the end of the spec at `path`. It is for actions: the proof and fix layers do not take it."""

    path: str
    type: str
    name: str
    apis: tuple[str, ...]
    properties: tuple[NewProperty, ...]
    reference: str = ""
    """The path of an asset that it references."""


Change: TypeAlias = SetValue | Remove | Rename | Retype | ApplyApi | AddChild


@dataclass(frozen=True)
class Patch:
    """A patch holds what an edit did to one prim or variant, in a form that can be copied into a live layer.

    `text` is a whole small layer with `owner` at its true path, so that relative targets resolve. It holds the unbroken
    statements of `properties` and the subtrees of `children`. One that is named but absent from it has been removed.
    """

    owner: str
    text: str
    properties: tuple[str, ...] = ()
    children: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    """If `children` is given, this lists the names of all the owner's child prims."""
    header: bool = False
    """True if `text` also carries the owner's specifier, type and metadata, to replace the old ones."""


class Blanked(NamedTuple):
    """These are the paths of the specs that lost a statement, because it was broken and kept from OpenUSD."""

    headers: frozenset[str] = frozenset()
    """These prims and variants may lack a type, an API or a child. If "/" is among them, any prim may."""
    properties: frozenset[str] = frozenset()
