"""How the rest of the program names a piece of a layer without knowing its text."""

from enum import Enum
from typing import NamedTuple


class Span(NamedTuple):
    """A half-open range of offsets, counted in code points."""

    start: int
    end: int


class Part(Enum):
    NAME = "name"
    """The name of a prim, property or variant. For the layer, its header line."""
    TYPE = "type"
    """The type name of a prim or attribute."""
    VALUE = "value"
    """The default value or the target list. With `entry`, one relationship or connection target."""
    SAMPLE = "sample"
    """The value of the time sample at time `key`."""
    METADATA = "metadata"
    """The value of the metadata field `key`. With `entry`, one item of that list."""


class Address(NamedTuple):
    """A part of a spec.

    `path` is spelled as Sdf spells it: "/" for the layer, "/World{gains=stiff}knee.newton:damping".
    `key` is a metadata key as the text spells it ("apiSchemas", "references", "payload", "subLayers", "variants").
    `entry` is an API name, an asset path as authored, an absolute target path, or a dictionary key.
    """

    path: str
    part: Part = Part.NAME
    key: str | float | None = None
    entry: str | None = None
