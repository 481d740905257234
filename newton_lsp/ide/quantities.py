"""Written values, and numbers with their units."""

import math
from dataclasses import replace

from newton_lsp.catalog import entries
from newton_lsp.catalog.entries import Property
from newton_lsp.catalog.units import unit_label, unit_on
from newton_lsp.ide.prims import Scales, number_at
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.parser.tokens import LOOKAHEAD
from newton_lsp.syntax.tree import Cursor, NodeKind

Numbers = float | tuple[float, ...]


def numbers_at(document: Document, value: Cursor | None) -> Numbers | None:
    """Return the number or flat tuple of numbers that is written here, or None for any other value."""
    if value is None or value.kind is not NodeKind.TUPLE or value.node.length > LOOKAHEAD:
        return number_at(value)
    try:
        return tuple(map(float, document.text.slice(value.start + 1, value.end - 1).split(",")))
    except ValueError:
        return None


def measure(value: Numbers, prop: Property, kind: entries.Kind, scales: Scales) -> str:
    """Spell a value with its unit, such as "90 deg/s"."""
    return " ".join(filter(None, (_figures(value, 7), unit_label(prop, kind, *scales))))


def converted(value: Numbers, prop: Property, kind: entries.Kind, scales: Scales) -> str | None:
    """Spell the value in SI units and radians, or in degrees if it is in those already. None means no change."""
    unit = unit_on(prop, kind)
    numbers = value if isinstance(value, tuple) else (value,)
    if unit is None or unit.linear or not any(numbers) or not all(map(math.isfinite, numbers)):
        return None
    try:
        factor = math.pow(scales.meters_per_unit, unit.length) * math.pow(scales.kilograms_per_unit, unit.mass)
    except (ValueError, OverflowError):
        return None
    if unit.degrees or not math.isclose(factor, 1):
        other = replace(unit, degrees=0, radians=unit.radians + unit.degrees)
        factor *= math.radians(1) ** unit.degrees
    elif unit.radians:
        other, factor = replace(unit, degrees=unit.radians, radians=0), math.degrees(1) ** unit.radians
    else:
        return None
    scaled = tuple(number * factor for number in value) if isinstance(value, tuple) else value * factor
    return f"{_figures(scaled, 4)} {unit_label(replace(prop, unit=other), kind)}"


def _figures(value: Numbers, digits: int) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(_figures(number, digits) for number in value)})"
    # Rounded first, so that 57296 is not written with an exponent.
    return f"{float(f'{value:.{digits}g}'):.7g}"
