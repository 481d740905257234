"""Words and numbers for the trials' messages."""

import math

from newton_lsp.model.places import collider_name
from newton_lsp.model.report import figure
from newton_lsp.model.trials.simulator import Contact, Simulator


def length(meters: float) -> str:
    return f"{figure(meters)} m" if abs(meters) >= 0.1 else f"{figure(round(meters * 1000, 2) + 0.0)} mm"


def amount(value: float, turns: bool) -> str:
    """Return a joint's position as the author writes it: an angle in degrees."""
    return f"{figure(round(math.degrees(value), 2) + 0.0)}°" if turns else length(value)


def overlap(contact: Contact) -> str:
    other, collider = map(collider_name, contact.colliders)
    return f"{collider} starts {length(contact.depth)} inside {other}"


def solver_and_step(simulator: Simulator) -> str:
    return f"in {simulator.solver} at steps of {figure(simulator.time_step * 1000)} ms"
