"""Valid deformable prims, written out. Each case is one of them with a few statements changed."""

import re

from tests.usda import mark, prim

BODY, COLLIDER, RIGID = "PhysicsDeformableBodyAPI", "PhysicsCollisionAPI", "PhysicsRigidBodyAPI"
CURVES, CURVES_MATERIAL = "PhysicsCurvesDeformableSimAPI", "PhysicsCurvesDeformableMaterialAPI"
SURFACE, SURFACE_MATERIAL = "PhysicsSurfaceDeformableSimAPI", "PhysicsSurfaceDeformableMaterialAPI"
VOLUME_MATERIAL = "PhysicsVolumeDeformableMaterialAPI"


class Example:
    """The text of one prim. Calling it returns that text with substitutions.

    A statement replaces the one that sets the same property, or is added, and "-name" removes one.
    A prim that binds a material also gets MaterialBindingAPI.
    """

    def __init__(self, text):
        header, _, statements = text.partition("{")
        self.type = header.split()[1]
        self.name, *self.apis = re.findall(r'"(\w+)"', header)
        self.statements = [line.strip() for line in statements.splitlines()[1:-1]]

    def __call__(self, *changes, name=None, apis=None, expect=None):
        statements = {_property_of(line): line for line in (*self.statements, *changes)}
        apis = self.apis if apis is None else apis
        if statements.keys() & {"material:binding", "material:binding:physics"}:
            apis = [*apis, "MaterialBindingAPI"]
        kept = [line for line in statements.values() if not line.startswith("-")]
        return prim(self.type, name or self.name, *kept, apis=" ".join(apis), expect=expect)


def _property_of(statement):
    if statement.startswith("def "):
        return statement
    return statement.partition(" =")[0].split()[-1].removeprefix("-").removesuffix(".timeSamples")


cable = Example("""
def BasisCurves "cable" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"]) {
    uniform token type = "linear"
    int[] curveVertexCounts = [4]
    point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]
}""")
branch = Example("""
def BasisCurves "branch" (prepend apiSchemas = ["PhysicsCurvesDeformableSimAPI", "PhysicsCollisionAPI"]) {
    uniform token type = "linear"
    int[] curveVertexCounts = [3]
    point3f[] points = [(1, 0, 0), (1, 1, 0), (1, 2, 0)]
}""")
mesh = Example("""
def Mesh "skin" {
    point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    int[] faceVertexCounts = [3, 3]
    int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
}""")
cloth = Example("""
def Mesh "cloth" (prepend apiSchemas = ["PhysicsSurfaceDeformableSimAPI", "PhysicsCollisionAPI"]) {
    point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
    int[] faceVertexCounts = [3, 3]
    int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]
    float[] physics:thicknesses = [0.001]
    uniform token physics:thicknesses:elementType = "constant"
}""")
soft = Example("""
def TetMesh "soft" (prepend apiSchemas = ["PhysicsVolumeDeformableSimAPI", "PhysicsCollisionAPI"]) {
    point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)]
    int4[] tetVertexIndices = [(0, 1, 2, 3), (1, 2, 3, 4)]
}""")
body = Example('def Xform "body" (prepend apiSchemas = ["PhysicsDeformableBodyAPI"]) {}')
frame = Example('def Xform "frame" {}')
block = Example('def Cube "block" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}')
subset = Example("""
def GeomSubset "part" {
    uniform token familyName = "materialBind"
    int[] indices = [0]
}""")
attachment = Example("""
def PhysicsAttachment "hook" {
    rel physics:src0 = </cable>
    uniform token physics:type0 = "point"
    uniform token physics:type1 = "xform"
    int[] physics:indices0 = [0]
}""")
weld = Example("""
def PhysicsAttachment "weld" {
    rel physics:src0 = </branch>
    rel physics:src1 = </cable>
    uniform token physics:type0 = "point"
    uniform token physics:type1 = "point"
    int[] physics:indices0 = [0]
    int[] physics:indices1 = [1]
}""")
element_filter = Example("""
def PhysicsElementCollisionFilter "filter" {
    rel physics:src0 = </cable>
    rel physics:src1 = </block>
}""")


def material(api, *statements, name="stuff"):
    return prim("Material", name, *statements, apis=api)


def bound(name="stuff"):
    return f"rel material:binding:physics = </{name}>"


def thickness(values, element="constant"):
    return f"float[] physics:thicknesses = {values}", f'uniform token physics:thicknesses:elementType = "{element}"'


def masses(values, element):
    return f"float[] physics:masses = {values}", f'uniform token physics:masses:elementType = "{element}"'


def error(statement, finding):
    return statement + mark(f"error DEFORM.{finding}")


def warning(statement, finding):
    return statement + mark(f"warning DEFORM.{finding}")
