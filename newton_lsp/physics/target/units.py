"""The units of a stage that Newton does not convert."""

import math

from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, JOINT
from newton_lsp.stage.types import Scene

_UNCONVERTED = (BODY, COLLIDER, JOINT, *(f"Physics{each}DeformableSimAPI" for each in ("Curves", "Surface", "Volume")))
"""Newton converts only particles."""


def unconverted_units(scene: Scene) -> dict[str, float]:
    """Map each unit that the stage states, and that Newton takes for 1 although it is not, to its size."""
    stated = {key: scene.metadata(key) for key in ("metersPerUnit", "kilogramsPerUnit")}
    return {
        key: size
        for key, size in stated.items()
        if isinstance(size, float) and 0 < size < math.inf and not math.isclose(size, 1) and scene.prims(*_UNCONVERTED)
    }
