"""An address names a piece of a layer, so that the rest of the program need not know its text."""

from enum import StrEnum
from typing import NamedTuple


class Span(NamedTuple):
    """A span is a half-open range of offsets, counted in code points."""

    start: int
    end: int


class Part(StrEnum):
    NAME = "name"
    """This is the name of a prim, property or variant, or the header line of the layer."""
    TYPE = "type"
    """This is the type name of a prim or attribute."""
    VALUE = "value"
    """This is the default value or the target list. With `entry`, it is one relationship or connection target."""
    SAMPLE = "sample"
    """This is the value of the time sample at time `key`."""
    METADATA = "metadata"
    """This is the value of the metadata field `key`. With `entry`, it is one item of that list."""


class Address(NamedTuple):
    """An address names a part of a spec.

    `path` is spelled as Sdf spells it: "/" for the layer, "/World{gains=stiff}knee.newton:damping".
    `key` is a metadata key as the text spells it ("apiSchemas", "references", "payload", "subLayers", "variants").
    `entry` is an API name, an asset path as authored, an absolute target path, or a dictionary key.
    """

    path: str
    part: Part = Part.NAME
    key: str | float | None = None
    entry: str | None = None
    span: Span | None = None
    """For a value that a Python config gives, the expression. Python has no specs to find it by."""
