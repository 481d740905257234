"""Attributes that no engine reads, and that a tool or a team writes on purpose."""

import re

from newton_lsp.catalog.attribute_spelling import is_custom_name
from newton_lsp.stage.types import Prim

# An animation curve is named for the attribute that it drives and a component, and may have parts of its own.
_CHANNEL = re.compile(r"(.+):[xyzw](?::\w+)?")


def is_written_on_purpose(prim: Prim, name: str) -> bool:
    """Whether the name is a common tool's, is in the `known-attributes` setting, or is an animation channel."""
    return is_custom_name(name, prim.scene.options.known_attributes) or _is_animation_channel(prim, name)


def _is_animation_channel(prim: Prim, name: str) -> bool:
    """Whether it names a component of an attribute, on another vendor's prim or without a value of its own."""
    channel = _CHANNEL.fullmatch(name)
    if not channel or prim.scene.catalog.declarations(name):
        return False
    drives_known_name = channel[1] in prim.kind.properties or bool(prim.scene.catalog.declarations(channel[1]))
    return not prim.has_known_type or (drives_known_name and not prim.authored(name))
