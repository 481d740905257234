"""The USDA that several model tests share. The prims are children of /W."""

from tests.usda import body, joint, placed, prim

# Three cubes of size 2 that do not touch, and two hinges that chain them.
A, B, C = body("a"), body("b", placed((3, 0, 0))), body("c", placed((6, 0, 0)))
AB, BC = joint("ab", "/W/a", "/W/b"), joint("bc", "/W/b", "/W/c")
CA = joint("ca", "/W/c", "/W/a")
B_INSIDE_A = body("b", placed((1, 0, 0)))
NEGATIVE_MASS = body("a", "float physics:mass = -1", apis="Mass")

ARM = """
def Sphere "base" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]) {
    double radius = 0.1
    float physics:mass = 3
}
def Sphere "upper" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]) {
    double radius = 0.1
    float physics:mass = 2
    double3 xformOp:translate = (1, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
def Sphere "slide" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]) {
    double radius = 0.1
    float physics:mass = 1
    double3 xformOp:translate = (2, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
def PhysicsFixedJoint "mount" {
    rel physics:body1 = </W/base>
}
def PhysicsRevoluteJoint "shoulder" {
    rel physics:body0 = </W/base>
    rel physics:body1 = </W/upper>
    point3f physics:localPos0 = (1, 0, 0)
    float physics:lowerLimit = -90
    float physics:upperLimit = 45
}
def PhysicsPrismaticJoint "rail" {
    rel physics:body0 = </W/upper>
    rel physics:body1 = </W/slide>
    point3f physics:localPos0 = (1, 0, 0)
    float physics:lowerLimit = 0
    float physics:upperLimit = 0.25
}
"""

WEDGE = """
def Mesh "wedge" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]
    int[] faceVertexCounts = [3, 3, 3, 3]
    int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
}
"""

STRAY_INDEX = WEDGE.replace("2, 3]", "2, 9]")

CABLE = """
def BasisCurves "cable" (
    prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"]
) {
    uniform token type = "linear"
    int[] curveVertexCounts = [5]
    point3f[] points = [(0, 3, 1), (0.1, 3, 1), (0.2, 3, 1), (0.3, 3, 1), (0.4, 3, 1)]
    float[] physics:thicknesses = [0.02]
    uniform token physics:thicknesses:elementType = "constant"
}
"""

HARNESS = """
def BasisCurves "Trunk" (
    prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"]
) {
    uniform token type = "linear"
    int[] curveVertexCounts = [5]
    point3f[] points = [(0, 0, 1), (0.1, 0, 1), (0.2, 0, 1), (0.3, 0, 1), (0.4, 0, 1)]
    float[] physics:thicknesses = [0.02]
    uniform token physics:thicknesses:elementType = "constant"
}
def BasisCurves "Branch" (
    prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"]
) {
    uniform token type = "linear"
    int[] curveVertexCounts = [3]
    point3f[] points = [(0.2, 0, 1), (0.2, 0.1, 1), (0.2, 0.2, 1)]
    float[] physics:thicknesses = [0.02]
    uniform token physics:thicknesses:elementType = "constant"
}
def PhysicsAttachment "Splice" {
    rel physics:src0 = </W/Branch>
    uniform token physics:type0 = "point"
    int[] physics:indices0 = [0]
    rel physics:src1 = </W/Trunk>
    uniform token physics:type1 = "point"
    int[] physics:indices1 = [2]
}
"""

CLOTH = """
def Mesh "cloth" (
    prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"]
) {
    point3f[] points = [(0, 0, 2), (1, 0, 2), (1, 1, 2), (0, 1, 2)]
    int[] faceVertexCounts = [3, 3]
    int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
    float[] physics:thicknesses = [0.001]
    uniform token physics:thicknesses:elementType = "constant"
}
"""

SOFT = """
def TetMesh "soft" (
    prepend apiSchemas = ["PhysicsDeformableBodyAPI", "PhysicsVolumeDeformableSimAPI", "PhysicsCollisionAPI"]
) {
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)]
    int4[] tetVertexIndices = [(0, 1, 2, 3), (1, 2, 3, 4)]
    double3 xformOp:translate = (5, 0, 0)
    uniform token[] xformOpOrder = ["xformOp:translate"]
}
"""


def having(usda, *statements, api=None):
    """Return the text of one prim with more statements, and perhaps one more API."""
    text = usda.replace("apiSchemas = [", f'apiSchemas = ["{api}", ') if api else usda
    return text.rstrip().removesuffix("}") + "\n".join(statements) + "\n}\n"


def stage(*prims, root=False, metadata=""):
    """Return a layer in which /W holds the prims. With `root`, /W is an articulation root."""
    header = f'#usda 1.0\n(\ndefaultPrim = "W"\nupAxis = "Z"\n{metadata}\n)\n'
    return header + prim("Xform", "W", *prims, apis="ArticulationRoot" if root else "")


def found(result):
    """Return each finding as "MODEL.010 warning /W/b"."""
    return [f"{finding.code} {finding.severity} {finding.site.address.path}" for finding in result.findings]
