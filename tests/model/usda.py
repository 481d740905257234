"""Short ways to write the prims that the model tests need, and to read what was found."""

ROOT = "PhysicsArticulationRootAPI"
BODY = "PhysicsRigidBodyAPI"
COLLIDER = "PhysicsCollisionAPI"
MASS = "PhysicsMassAPI"
CORNERS = "point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)]"


def prim(type_name, name, *lines, apis=()):
    names = ", ".join(f'"{api}"' for api in apis)
    metadata = f" (prepend apiSchemas = [{names}])" if apis else ""
    return f'def {type_name} "{name}"{metadata}\n{{\n' + "\n".join(lines) + "\n}\n"


def stage(*prims, root=False, metadata=""):
    header = f'#usda 1.0\n(\ndefaultPrim = "W"\nupAxis = "Z"\n{metadata}\n)\n'
    return header + prim("Xform", "W", *prims, apis=[ROOT] if root else [])


def at(x, y=0, z=0):
    return f'double3 xformOp:translate = ({x}, {y}, {z})\nuniform token[] xformOpOrder = ["xformOp:translate"]'


def ball(name, x=0, *lines, mass=None, apis=()):
    """A rigid sphere of radius 0.1."""
    if mass is not None:
        lines, apis = (*lines, f"float physics:mass = {mass}"), (*apis, MASS)
    return prim("Sphere", name, "double radius = 0.1", at(x), *lines, apis=(BODY, COLLIDER, *apis))


def joint(name, parent, child, *lines, kind="Revolute", apis=()):
    ends = [f"rel physics:body{end} = </W/{body}>" for end, body in enumerate((parent, child)) if body]
    return prim(f"Physics{kind}Joint", name, *ends, *lines, apis=apis)


def wedge(*lines, counts="3, 3, 3, 3", last=3, points=CORNERS, apis=(), name="wedge"):
    faces = f"int[] faceVertexCounts = [{counts}]\nint[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, {last}]"
    return prim("Mesh", name, points, faces, *lines, apis=(BODY, COLLIDER, *apis))


def cable(name, *curves, kind="linear", thickness=0.02, lines=()):
    return prim(
        "BasisCurves",
        name,
        f'uniform token type = "{kind}"',
        f"int[] curveVertexCounts = {[len(curve) for curve in curves]}",
        f"point3f[] points = {[point for curve in curves for point in curve]}",
        f"float[] physics:thicknesses = [{thickness}]",
        'uniform token physics:thicknesses:elementType = "constant"',
        *lines,
        apis=("PhysicsDeformableBodyAPI", "PhysicsCurvesDeformableSimAPI", COLLIDER),
    )


def line(count, y=0):
    return [(step / 10, y, 1) for step in range(count)]


def weld(name, first, first_point, second, second_point):
    ends = [
        f'rel physics:src{end} = </W/{curve}>\nuniform token physics:type{end} = "point"\n'
        f"int[] physics:indices{end} = [{point}]"
        for end, (curve, point) in enumerate(((first, first_point), (second, second_point)))
    ]
    return prim("PhysicsAttachment", name, *ends)


def cloth(name, z=2, last=3):
    return prim(
        "Mesh",
        name,
        f"point3f[] points = [(0, 0, {z}), (1, 0, {z}), (1, 1, {z}), (0, 1, {z})]",
        f"int[] faceVertexCounts = [3, 3]\nint[] faceVertexIndices = [0, 1, 2, 0, 2, {last}]",
        'float[] physics:thicknesses = [0.001]\nuniform token physics:thicknesses:elementType = "constant"',
        apis=("PhysicsDeformableBodyAPI", "PhysicsSurfaceDeformableSimAPI", COLLIDER),
    )


def soft(name, *lines, first="(0, 1, 2, 3)", tip=1):
    return prim(
        "TetMesh",
        name,
        f"point3f[] points = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, {tip})]",
        f"int4[] tetVertexIndices = [{first}, (1, 2, 3, 4)]",
        at(5),
        *lines,
        apis=("PhysicsDeformableBodyAPI", "PhysicsVolumeDeformableSimAPI", COLLIDER),
    )


ARM = (
    ball("base", 0, mass=3),
    ball("upper", 1, mass=2),
    ball("slide", 2, mass=1),
    joint("mount", None, "base", kind="Fixed"),
    joint(
        "shoulder",
        "base",
        "upper",
        "point3f physics:localPos0 = (1, 0, 0)\nfloat physics:lowerLimit = -90\nfloat physics:upperLimit = 45",
    ),
    joint(
        "rail",
        "upper",
        "slide",
        "point3f physics:localPos0 = (1, 0, 0)\nfloat physics:lowerLimit = 0\nfloat physics:upperLimit = 0.25",
        kind="Prismatic",
    ),
)
HARNESS = (
    cable("Trunk", line(5)),
    cable("Branch", [(0.2, 0, 1), (0.2, 0.1, 1), (0.2, 0.2, 1)]),
    weld("Splice", "Branch", 0, "Trunk", 2),
)


def found(result):
    """Each finding as "MODEL.010 warning /W/b"."""
    return [f"{finding.code} {finding.severity} {finding.site.address.path}" for finding in result.findings]
