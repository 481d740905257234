"""Spells the numbers of a degree of freedom, for messages, hints and tables alike."""

import math


def figure(value: float, digits: int = 3) -> str:
    """Round a number to significant digits, and write it without an exponent unless it is huge or tiny."""
    return f"{float(f'{value:.{digits}g}') + 0.0:.7g}"


def effort_unit(turns: bool) -> str:
    return "N·m" if turns else "N"


def inertia_unit(turns: bool) -> str:
    return "kg·m²" if turns else "kg"


def stiffness_unit(turns: bool) -> str:
    return "N·m/rad" if turns else "N/m"


def damping_unit(turns: bool) -> str:
    return "N·m·s/rad" if turns else "N·s/m"


def length(meters: float) -> str:
    """Spell a length in millimetres if it is short, or else in metres."""
    return f"{figure(meters * 1000)} mm" if 0 < abs(meters) < 0.1 else f"{figure(meters, 4)} m"


def travel(position: float, turns: bool) -> str:
    """Spell a joint's position as the author writes it, an angle in degrees."""
    return f"{figure(math.degrees(position), 4)}°" if turns else length(position)


def milliseconds(seconds: float, digits: int = 3) -> str:
    return f"{figure(seconds * 1000, digits)} ms"
