"""The direction of gravity."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.physics.space.gravity import GRAVITY_DIRECTION, GRAVITY_MAGNITUDE, up_index
from newton_lsp.rules.fixes import Edit, fix
from newton_lsp.rules.registry import rule
from newton_lsp.rules.reporting import show, tidy, warning
from newton_lsp.stage.types import Prim


@rule("PHYSICS.SCN.002", "negative-gravity", on="PhysicsScene")
def negative_gravity(prim: Prim) -> Iterator[Finding]:
    """Gravity points down and also has a negative magnitude.

    The direction already carries the sign. Newton and PhysX multiply the two, and everything falls upwards.

    Bad:

    ```usda
    def PhysicsScene "scene"
    {
        float physics:gravityMagnitude = -9.81
    }
    ```

    Good:

    ```usda
    def PhysicsScene "scene"
    {
        float physics:gravityMagnitude = 9.81
    }
    ```
    """
    magnitude, direction = prim.number(GRAVITY_MAGNITUDE), prim.vector(GRAVITY_DIRECTION)
    if magnitude is None or direction is None or not -math.inf < magnitude < 0:
        return
    if direction[up_index(prim.scene)] < 0 or not any(direction):
        site = prim.value_site(GRAVITY_MAGNITUDE)
        yield warning(
            site,
            f"{GRAVITY_MAGNITUDE} is {show(magnitude)} and the direction already points down, so bodies fall upwards; "
            "drop the sign",
            fix(f"Drop the sign: {show(-magnitude)}", Edit(prim, site).set(GRAVITY_MAGNITUDE, tidy(-magnitude))),
        )
