"""Tells the attributes that an author has set from those that an exporter wrote out at their defaults."""

import math
from collections.abc import Iterator

from newton_lsp.catalog.entries import Property
from newton_lsp.physics.precedence import FLT_MAX
from newton_lsp.stage.types import Prim


def tuned(prim: Prim, prefix: str | tuple[str, ...]) -> Iterator[Property]:
    """Yield the properties of applied APIs that start with `prefix` and have a valid value other than the default."""
    for name in prim.opinions:
        prop = prim.kind.properties.get(name) if name.startswith(prefix) else None
        if prop and not prop.deprecation and prim.authored(name) and _is_tuned(prim, prop):
            yield prop


def _is_tuned(prim: Prim, prop: Property) -> bool:
    if prop.type == "rel":
        return bool(prim.targets(prop.name))
    value, default = prim.get(prop.name), prop.default
    if isinstance(default, float) or type(default) is int:
        number = prim.number(prop.name)
        if number is None or not prop.accepts(number):
            return False
        # Defaults are stored as written, and values in single precision.
        return not math.isclose(min(number, FLT_MAX), min(default, FLT_MAX), rel_tol=1e-6)
    return bool(len(value)) if hasattr(value, "tolist") else value != default
