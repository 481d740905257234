"""The code for the out-of-range values of Newton's attributes that no SimReady requirement covers."""

from newton_lsp.rules.registry import declare

declare(
    "NEWTON.VAL.101",
    "newton-values",
    """A value of a `newton:` attribute is outside its range.

    Newton passes most such values to the solver unchecked. This covers the scene, solver, material and collider
    attributes that no other rule does.

    Bad:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["NewtonSceneAPI"])
    {
        uniform int newton:timeStepsPerSecond = 0
    }
    ```

    Good:

    ```usda
    def PhysicsScene "scene" (prepend apiSchemas = ["NewtonSceneAPI"])
    {
        uniform int newton:timeStepsPerSecond = 500
    }
    ```
    """,
    claims=lambda prop, _: prop.name.startswith("newton:") or prop.schema.startswith("Newton"),
)
