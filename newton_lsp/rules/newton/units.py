"""Stage units, which Newton does not convert."""

import math
from collections.abc import Iterator

from newton_lsp.base.findings import Finding
from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.bodies.bounds import whole_box
from newton_lsp.physics.bodies.fit import written_mass
from newton_lsp.physics.mechanisms.mechanism import BODY
from newton_lsp.physics.target.units import unconverted_units
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.registry import STAGE, rule
from newton_lsp.rules.reporting import show, warning
from newton_lsp.stage.types import Prim, Scene
from newton_lsp.syntax.changes import SetValue

_USUAL_METERS, _USUAL_KILOGRAMS = 0.3, 2.0
"""The size and the mass of a link of a tabletop arm."""
_UNITS = {"metersPerUnit": ("lengths", "metres"), "kilogramsPerUnit": ("masses", "kilograms")}


@rule("NEWTON.STG.101", "newton-stage-units", on=STAGE, engine=Engine.NEWTON)
def stage_units(stage: Prim) -> Iterator[Finding]:
    """Newton takes lengths for metres and masses for kilograms, whatever the stage says.

    With `metersPerUnit = 0.01`, a robot is imported a hundred times too large. Convert the numbers, then set the unit
    to 1. Only particles are converted, so a stage with nothing else is not reported.

    Bad:

    ```usda
    #usda 1.0
    (
        metersPerUnit = 0.01
    )

    def Cube "box" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "NewtonCollisionAPI"])
    {
        double size = 10
    }
    ```

    Good:

    ```usda
    #usda 1.0
    (
        metersPerUnit = 1
    )

    def Cube "box" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "NewtonCollisionAPI"])
    {
        double size = 0.1
    }
    ```
    """
    scene = stage.scene
    for key, scale in unconverted_units(scene).items():
        (quantities, unit), site = _UNITS[key], scene.metadata_site(key)
        yield warning(
            site,
            f"{key} is {show(scale)}, but Newton takes {quantities} for {unit} and does not convert them;"
            f" multiply them by {show(scale)} and set it to 1",
            fix(f"Set {key} to 1: the numbers are {unit} already", SetValue(site.address, 1.0, "double"))
            if _may_be_in_si(scene, key, scale)
            else None,
        )


def _may_be_in_si(scene: Scene, key: str, scale: float) -> bool:
    """Return whether the largest body is nearer to a usual link when read in SI than in the stage's unit."""
    bodies = scene.prims(BODY)
    if key == "metersPerUnit":
        largest = max((max(box.size) for box in map(whole_box, bodies) if box), default=0.0) / _USUAL_METERS
    else:
        largest = max(map(written_mass, bodies), default=0.0) / _USUAL_KILOGRAMS
    return not 0 < largest < math.inf or abs(math.log(largest / scale)) < abs(math.log(largest))
