"""Changes to a layer as plain data: what a fix does, and what an edit did."""

from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from newton_lsp.syntax.address import Address

Value: TypeAlias = "bool | int | float | str | tuple[Value, ...] | list[Value]"
"""A value to write: tuples for vectors and quaternions (real part first), lists for arrays and target lists."""


class TextEdit(NamedTuple):
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class SetValue:
    """Write a default value, time sample or metadata field, adding the statement if there is none.

    `type` ("float", "token[]", "asset", "rel") formats the value and declares a new property. A property that
    exists keeps its declaration. With `address.entry`, only that item of the list or dictionary is replaced.
    """

    address: Address
    value: Value
    type: str
    uniform: bool = False


@dataclass(frozen=True, slots=True)
class Remove:
    """Remove a property (`Part.NAME`), its default, one time sample, a metadata field, or one entry of a list."""

    address: Address


@dataclass(frozen=True, slots=True)
class Rename:
    """Rename every statement of the property at `path`."""

    path: str
    name: str


@dataclass(frozen=True, slots=True)
class Retype:
    """Change the type name of a prim or attribute. `uniform` also sets an attribute's variability."""

    path: str
    type: str
    uniform: bool | None = None


@dataclass(frozen=True, slots=True)
class ApplyApi:
    """Add an entry to the `apiSchemas` of the prim at `path`."""

    path: str
    api: str


Change: TypeAlias = SetValue | Remove | Rename | Retype | ApplyApi


@dataclass(frozen=True, slots=True)
class Patch:
    """What an edit did to one prim or variant, in a form that can be copied into a live layer.

    `text` is a whole small layer with `owner` at its true path, so that relative targets resolve. It holds the sound
    statements of `properties` and the subtrees of `children`. One that is named but absent from it has been removed.
    """

    owner: str
    text: str
    properties: tuple[str, ...] = ()
    children: tuple[str, ...] = ()
    order: tuple[str, ...] = ()
    """The names of all the owner's child prims, given when `children` is."""
    header: bool = False
    """Whether `text` also carries the owner's specifier, type and metadata, to replace the old ones."""


class Blanked(NamedTuple):
    """The spec paths in a text that lost something to a syntax error."""

    headers: frozenset[str] = frozenset()
    """Prims and variants that may lack a type, an API or a child. With "/", any may."""
    properties: frozenset[str] = frozenset()
