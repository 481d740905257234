"""The robot that the tests change: two links of 1 m, side by side in the hierarchy, on a fixed base."""

ARM = """#usda 1.0
(
    defaultPrim = "arm"
    metersPerUnit = 1
    upAxis = "Z"
)
def Xform "arm" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
{
    double3 xformOp:translate = (0, 0, 0)
    double3 xformOp:rotateXYZ = (0, 0, 0)
    double3 xformOp:scale = (1, 1, 1)
    uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:rotateXYZ", "xformOp:scale"]
    def Xform "upper" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])
    {
        float physics:mass = 2
        point3f physics:centerOfMass = (0.5, 0, 0)
        float3 physics:diagonalInertia = (0.1, 0.1, 0.1)
        double3 xformOp:translate = (0, 0, 1)
        uniform token[] xformOpOrder = ["xformOp:translate"]
    }
    def Xform "lower" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])
    {
        double3 xformOp:translate = (1, 0, 1)
        uniform token[] xformOpOrder = ["xformOp:translate"]
        def Cube "box" (prepend apiSchemas = ["PhysicsCollisionAPI"])
        {
            double size = 0.1
        }
    }
    def PhysicsRevoluteJoint "shoulder" (prepend apiSchemas = ["PhysicsDriveAPI:angular"])
    {
        rel physics:body1 = </arm/upper>
        point3f physics:localPos0 = (0, 0, 1)
        uniform token physics:axis = "Y"
        float physics:lowerLimit = -90
        float physics:upperLimit = 90
        float drive:angular:physics:stiffness = 10
        float drive:angular:physics:damping = 1
    }
    def PhysicsRevoluteJoint "elbow"
    {
        rel physics:body0 = </arm/upper>
        rel physics:body1 = </arm/lower>
        point3f physics:localPos0 = (1, 0, 0)
        uniform token physics:axis = "Y"
    }
}
"""
HEAVIER = ARM.replace("mass = 2", "mass = 4")


def root_over(*asset_paths):
    sublayers = ", ".join(f"@{path}@" for path in asset_paths)
    return f'#usda 1.0\n(\n    metersPerUnit = 1\n    upAxis = "Z"\n    subLayers = [{sublayers}]\n)\n'
