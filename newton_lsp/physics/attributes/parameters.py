"""Physical values in SI units and radians, each with the place in a layer that it comes from."""

import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Generic, TypeVar

from newton_lsp.base.findings import Site
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Kind
from newton_lsp.catalog.units import unit_label, unit_on
from newton_lsp.catalog.versions import NEW_IN
from newton_lsp.physics.attributes.declarations import declaration_on
from newton_lsp.physics.target.precedence import FLT_MAX
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.types import Prim

T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class Parameter(Generic[T]):
    value: T
    unit: str = ""
    site: Site | None = field(default=None, compare=False)
    """The opinion that gives the value. None for a default, and for a value that is computed."""


def si_factor(prim: Prim, name: str) -> float:
    """Return the factor that turns an attribute's numbers, as they are written on this prim, into SI units."""
    scene = prim.scene
    return si_factor_on(scene.catalog, prim.kind, name, scene.meters_per_unit, scene.kilograms_per_unit)


@lru_cache(4096)
def si_factor_on(catalog: Catalog, kind: Kind, name: str, meters_per_unit: float, kilograms_per_unit: float) -> float:
    """Return `si_factor` for any prim of a kind."""
    declared = declaration_on(catalog, kind, name)
    unit = unit_on(declared, kind) if declared else None
    if unit is None:
        return 1.0
    return meters_per_unit**unit.length * kilograms_per_unit**unit.mass * math.radians(1) ** unit.degrees


def si_unit(prim: Prim, name: str) -> str:
    """Return the name of the SI unit that an attribute has on this prim. It is empty for a plain number."""
    return _si_unit_on(prim.scene.catalog, prim.kind, name)


@lru_cache(4096)
def _si_unit_on(catalog: Catalog, kind: Kind, name: str) -> str:
    declared = declaration_on(catalog, kind, name)
    unit = unit_on(declared, kind) if declared else None
    if declared is None or unit is None:
        return ""
    in_radians = replace(unit, degrees=0, radians=unit.radians + unit.degrees)
    return unit_label(replace(declared, unit=in_radians), kind) or ""


def si_number(prim: Prim, name: str, fallback: float = 0.0) -> float:
    """Return an attribute's number in SI units, or the fallback if it has none."""
    number = prim.number(name)
    if number is None or math.isnan(number):
        return fallback
    # Isaac Sim writes the largest float where it means infinity.
    return number * si_factor(prim, name) if abs(number) < FLT_MAX * 0.99 else math.copysign(math.inf, number)


def number_parameter(prim: Prim, name: str, fallback: float = 0.0) -> Parameter[float]:
    """Return `si_number` with its unit and its place."""
    return Parameter(si_number(prim, name, fallback), si_unit(prim, name), source_of(prim, name))


def source_of(prim: Prim, *names: str) -> Site | None:
    """Return the place that gives the first of these properties that is authored."""
    return next((prim.value_site(name) for name in names if prim.authored(name)), None)


def is_read(prim: Prim, name: str, engine: Engine) -> bool:
    """Return whether the engine reads an attribute of this name on such a prim."""
    declared = declaration_on(prim.scene.catalog, prim.kind, name)
    if declared is None or engine not in declared.readers:
        return False
    is_recent = engine is Engine.NEWTON and (name in NEW_IN or declared.schema in NEW_IN)
    return not (is_recent and any(map(target_of(prim.scene).lacks, (name, declared.schema))))
