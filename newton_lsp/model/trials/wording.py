"""Words and numbers for the trials' messages."""

import math

from newton_lsp.model.places import collider_name
from newton_lsp.model.trials.simulator import Contact, Simulator
from newton_lsp.physics.dynamics.figures import figure, length, milliseconds


def amount(value: float, turns: bool) -> str:
    """Spell a position or a speed that a run has measured, without the digits that are noise."""
    return f"{figure(round(math.degrees(value), 2))}°" if turns else length(round(float(figure(value)), 5))


def weight(kilograms: float) -> str:
    return f"{figure(kilograms, 2)} kg" if kilograms >= 0.995 else f"{figure(1000 * kilograms, 2)} g"


def overlap(contact: Contact) -> str:
    other, collider = map(collider_name, contact.colliders)
    return f"{collider} starts {length(contact.depth)} inside {other}"


def solver_and_step(simulator: Simulator) -> str:
    return f"in {simulator.solver} at steps of {milliseconds(simulator.time_step)}"
