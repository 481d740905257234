"""Collects the attributes that an engine reads on a prim, for those that no field of its items stands for."""

import hashlib
import math
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Property
from newton_lsp.physics.attributes.declarations import declaration_on, is_physics
from newton_lsp.physics.attributes.parameters import Parameter, si_factor, si_unit, source_of
from newton_lsp.physics.target.reading import import_row, lacks_resolver
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.types import Prim

_LONGEST_ARRAY = 64
"""A longer array is given by its length and a digest."""


def other_attributes(prim: Prim, engine: Engine, has_field: Callable[[str], bool]) -> dict[str, Parameter[object]]:
    """Return the values by name. A deprecated attribute goes under its new name, unless that is authored too."""
    attributes: dict[str, Parameter[object]] = {}
    for name in prim.opinions:
        declared = declaration_on(prim.scene.catalog, prim.kind, name)
        if declared is None or has_field(name) or not _is_read(prim, declared, engine):
            continue
        current_name = _current_name(declared)
        if _is_superseded(prim, declared):
            continue
        if declared.type == "rel":
            value: object = tuple(prim.targets(name)) or None
        else:
            is_unset = _is_default(prim.get(name), declared) and not (
                _counts_at_default(name, engine) and prim.authored(name)
            )
            value = None if is_unset else _in_si(prim.get(name), si_factor(prim, name))
        if value is not None:
            attributes[current_name] = Parameter(value, si_unit(prim, name), source_of(prim, name))
    return attributes


def digest(*parts: bytes) -> str:
    """Return a short name that is the same for the same bytes."""
    hasher = hashlib.blake2b(digest_size=8)
    for part in parts:
        hasher.update(part)
    return hasher.hexdigest()


def _is_read(prim: Prim, declared: Property, engine: Engine) -> bool:
    row = import_row(engine, declared.name)
    resolver = row.resolver_for(declared.name) if row else None
    if lacks_resolver(engine, target_of(prim.scene), declared.name):
        return False
    # A resolver reads another engine's attribute whether or not its API is applied.
    is_borrowed = bool(
        resolver and not engine.owns(declared.name) and prim.scene.catalog.fits(declared.schema, prim.kind)
    )
    applies = declared.name in prim.kind.properties or declared.bare or is_borrowed
    return applies and engine in declared.readers and is_physics(prim.scene.catalog, declared)


def _is_superseded(prim: Prim, declared: Property) -> bool:
    """Return whether a deprecated attribute's replacement is authored. On a material, -inf counts as not authored."""
    deprecation = declared.deprecation
    if not deprecation or not deprecation.replacement:
        return False
    home = prim.material if deprecation.on_material else prim
    return bool(home and home.authored(deprecation.replacement) and home.number(deprecation.replacement) != -math.inf)


def _current_name(declared: Property) -> str:
    deprecation = declared.deprecation
    if deprecation and deprecation.replacement and not deprecation.on_material:
        return deprecation.replacement
    return declared.name


@cache
def _counts_at_default(name: str, engine: Engine) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in engine.table.counts_at_default)


def _is_default(value: Any, declared: Property) -> bool:
    if isinstance(value, float) and isinstance(declared.default, int | float):
        return math.isclose(value, declared.default, rel_tol=1e-6)  # Layers hold single precision.
    if hasattr(value, "tolist"):
        return bool(len(value) <= _LONGEST_ARRAY and value.tolist() == (declared.default or []))
    return bool(value == declared.default)


def _in_si(value: Any, factor: float) -> object:
    if hasattr(value, "tolist"):
        if value.size > _LONGEST_ARRAY:
            return f"{len(value)} values ({digest((value * factor).astype('<f4').tobytes())})"
        value = value.ravel().tolist()
    if isinstance(value, list | tuple):
        return tuple(_in_si(part, factor) for part in value)
    return value * factor if type(value) in (int, float) and factor != 1 else value
