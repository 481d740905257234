"""The codes under which UsdPhysics values outside their range are reported. The ranges are catalog data."""

from newton_lsp.catalog.entries import Kind, Property
from newton_lsp.physics.mechanisms.mechanism import BODY, COLLIDER, JOINT
from newton_lsp.rules.registry import declare, of_schemas

_SHAPES = frozenset({"Capsule", "Capsule_1", "Cone", "Cube", "Cylinder", "Cylinder_1", "Plane", "Sphere"})


def _is_collider_size(prop: Property, kind: Kind) -> bool:
    return prop.schema in _SHAPES and COLLIDER in kind.schemas


declare(
    "PHYSICS.MAS.001",
    "invalid-mass-value",
    """A mass, density or moment of inertia is negative or not finite.

    The engine discards the value and computes another from the colliders, except that PhysX uses a negative moment of
    inertia without its sign. 0 is valid, and means the same as leaving the attribute out.

    Bad:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        float physics:mass = -2
    }
    ```

    Good:

    ```usda
    def Cube "crate" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 2
    }
    ```
    """,
    claims=of_schemas("PhysicsMassAPI"),
)

declare(
    "PHYSICS.BODY.001",
    "invalid-body-value",
    """A body's initial velocity is not finite.

    The first step spreads a NaN or an infinity to the body's pose, and from there to all that it touches.

    Bad:

    ```usda
    def Sphere "ball" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        vector3f physics:velocity = (nan, 0, 0)
    }
    ```

    Good:

    ```usda
    def Sphere "ball" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
    {
        vector3f physics:velocity = (1, 0, 0)
    }
    ```
    """,
    claims=of_schemas(BODY),
)

declare(
    "PHYSICS.JT.001",
    "invalid-joint-value",
    """A value of a joint, its drive or its limit is outside its range.

    Gains, force limits and break thresholds are at least 0, frames and drive targets are finite, and nothing is NaN.
    A negative gain pushes the joint away from its target.

    Bad:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:stiffness = -100
    }
    ```

    Good:

    ```usda
    def PhysicsRevoluteJoint "elbow" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        float drive:angular:physics:stiffness = 100
    }
    ```
    """,
    claims=of_schemas(
        JOINT,
        "PhysicsDistanceJoint",
        "PhysicsPrismaticJoint",
        "PhysicsRevoluteJoint",
        "PhysicsSphericalJoint",
        "PhysicsDriveAPI",
        "PhysicsLimitAPI",
    ),
)

declare(
    "PHYSICS.COL.001",
    "invalid-shape-size",
    """A collider's size, radius or height is negative or not finite.

    The engines drop the sign of a radius without a word, so a mistake in the script that wrote it goes unseen.

    Bad:

    ```usda
    def Capsule "shin" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
        double radius = -0.04
    }
    ```

    Good:

    ```usda
    def Capsule "shin" (prepend apiSchemas = ["PhysicsCollisionAPI"])
    {
        double radius = 0.04
    }
    ```
    """,
    claims=_is_collider_size,
)

declare(
    "PHYSICS.MAT.001",
    "invalid-material-value",
    """A physics material's friction, restitution or density is outside its range.

    Friction and density are at least 0. Restitution is between 0 and 1: above 1, each bounce would add energy.

    Bad:

    ```usda
    def Material "rubber" (prepend apiSchemas = ["PhysicsMaterialAPI"])
    {
        float physics:restitution = 1.2
    }
    ```

    Good:

    ```usda
    def Material "rubber" (prepend apiSchemas = ["PhysicsMaterialAPI"])
    {
        float physics:restitution = 0.8
    }
    ```
    """,
    claims=of_schemas("PhysicsMaterialAPI"),
)

declare(
    "PHYSICS.SCN.001",
    "invalid-scene-value",
    """The scene's gravity is not finite.

    The one exception is a magnitude of `-inf`, the fallback, which stands for Earth's gravity.

    Bad:

    ```usda
    def PhysicsScene "scene"
    {
        float physics:gravityMagnitude = inf
    }
    ```

    Good:

    ```usda
    def PhysicsScene "scene"
    {
        float physics:gravityMagnitude = 9.81
    }
    ```
    """,
    claims=of_schemas("PhysicsScene"),
)
