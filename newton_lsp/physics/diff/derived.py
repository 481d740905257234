"""The values that follow from an asset's physics and are written nowhere, such as a joint's damping ratio."""

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.attributes.parameters import Parameter
from newton_lsp.physics.dynamics.figures import effort_unit, inertia_unit
from newton_lsp.physics.dynamics.joint import all_dynamics
from newton_lsp.physics.robot.compare import Key
from newton_lsp.stage.types import Scene


def derived_values(scene: Scene, engine: Engine) -> dict[Key, Parameter[object]]:
    """Return the known dynamics of each degree of freedom, in the form that `compare.differing_values` takes."""
    values: dict[Key, Parameter[object]] = {}
    for dynamics in all_dynamics(scene, engine):
        axis, turns = dynamics.controls.axis, dynamics.controls.turns
        quantities = {
            "inertia": Parameter(dynamics.effective_inertia, inertia_unit(turns)),
            "gravity load": Parameter(dynamics.effective_load, effort_unit(turns)),
            "natural frequency": Parameter(dynamics.natural_frequency, "Hz"),
            "damping ratio": Parameter(dynamics.damping_ratio),
        }
        for name, parameter in quantities.items():
            if parameter.value is not None:
                values[Key(dynamics.prim, f"joint {axis} {name}")] = parameter
    return values
