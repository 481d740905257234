"""Valid deformable prims as text. A line replaces the default of the same property, and "-name" drops it."""

import re

BODY, COLLIDER, RIGID = "PhysicsDeformableBodyAPI", "PhysicsCollisionAPI", "PhysicsRigidBodyAPI"
CURVES, SURFACE, VOLUME = (f"Physics{family}DeformableSimAPI" for family in ("Curves", "Surface", "Volume"))
CURVES_MATERIAL, SURFACE_MATERIAL, VOLUME_MATERIAL = (
    api.replace("Sim", "Material") for api in (CURVES, SURFACE, VOLUME)
)
_NAME = re.compile(r"-(\S+)$|[^=\n]*? ([\w:]+)(?:\.timeSamples)? =")


def prim(type, name, apis=(), lines=(), defaults=(), expect=""):
    """`expect` marks the line with its name and APIs."""
    statements = {}
    for line in (*defaults, *lines):
        named = None if line.startswith("def ") else _NAME.match(line)
        statements[named[1] or named[2] if named else line] = line
    if any("material:binding" in key for key in statements if not key.startswith("def ")):
        apis = (*apis, "MaterialBindingAPI")
    listed = ", ".join(f'"{api}"' for api in apis)
    head = f'def {type} "{name}"' + (f" (prepend apiSchemas = [{listed}])" if apis else "")
    body = "\n".join(line for line in statements.values() if not line.startswith("-"))
    return f"{head}{expect and '  # expect: ' + expect}\n{{\n{body}\n}}\n"


def _builder(type, default_name, default_apis, *defaults):
    def build(*lines, name=default_name, apis=default_apis, expect=""):
        return prim(type, name, apis, lines, defaults, expect)

    return build


def thickness(values, element="constant"):
    return f"float[] physics:thicknesses = {values}", f'uniform token physics:thicknesses:elementType = "{element}"'


def masses(values, element):
    return f"float[] physics:masses = {values}", f'uniform token physics:masses:elementType = "{element}"'


def moved(operation, value):
    return f'float3 xformOp:{operation} = {value}\nuniform token[] xformOpOrder = ["xformOp:{operation}"]'


def bound(name="stuff"):
    return f"rel material:binding:physics = </{name}>"


cable = _builder(
    "BasisCurves",
    "cable",
    (CURVES, COLLIDER),
    'uniform token type = "linear"',
    "int[] curveVertexCounts = [4]",
    "point3f[] points = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]",
)
branch = _builder(
    "BasisCurves",
    "branch",
    (CURVES, COLLIDER),
    'uniform token type = "linear"',
    "int[] curveVertexCounts = [3]",
    "point3f[] points = [(1, 0, 0), (1, 1, 0), (1, 2, 0)]",
)
_SQUARE = (
    "point3f[] points = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]",
    "int[] faceVertexCounts = [3, 3]",
    "int[] faceVertexIndices = [0, 1, 2, 0, 2, 3]",
)
mesh = _builder("Mesh", "skin", (), *_SQUARE)
cloth = _builder("Mesh", "cloth", (SURFACE, COLLIDER), *_SQUARE, *thickness("[0.001]"))
soft = _builder(
    "TetMesh",
    "soft",
    (VOLUME, COLLIDER),
    "point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1)]",
    "int4[] tetVertexIndices = [(0, 1, 2, 3), (1, 2, 3, 4)]",
)
body = _builder("Xform", "body", (BODY,))
frame = _builder("Xform", "frame", ())
block = _builder("Cube", "block", (RIGID, COLLIDER))
subset = _builder("GeomSubset", "part", (), 'uniform token familyName = "materialBind"', "int[] indices = [0]")
attachment = _builder(
    "PhysicsAttachment",
    "hook",
    (),
    "rel physics:src0 = </cable>",
    'uniform token physics:type0 = "point"',
    'uniform token physics:type1 = "xform"',
    "int[] physics:indices0 = [0]",
)
weld = _builder(
    "PhysicsAttachment",
    "weld",
    (),
    "rel physics:src0 = </branch>",
    "rel physics:src1 = </cable>",
    'uniform token physics:type0 = "point"',
    'uniform token physics:type1 = "point"',
    "int[] physics:indices0 = [0]",
    "int[] physics:indices1 = [1]",
)
element_filter = _builder(
    "PhysicsElementCollisionFilter", "filter", (), "rel physics:src0 = </cable>", "rel physics:src1 = </block>"
)


def material(api, *lines, name="stuff"):
    return prim("Material", name, api.split(), lines)


def error(line, finding):
    return f"{line}  # expect: error DEFORM.{finding}"


def warning(line, finding):
    return f"{line}  # expect: warning DEFORM.{finding}"
