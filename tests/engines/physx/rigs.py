"""Small stages in which one thing can be seen. Lengths are metres, and Z is up."""

import math

from tests.usda import joint, placed, prim

ARM = "/arm"
WEIGHT = 2 * 9.81
"""The force in newtons with which `box` rests on `FLOOR`."""

FLOOR = prim("Cube", "floor", "double size = 100", placed((0, 0, -50)), apis="Collision")

# A block with a V-shaped notch along Y. The notch is 0.3 high at its bottom, and its convex hull is 1 high.
NOTCHED_MESH = """\
int[] faceVertexCounts = [3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3]
int[] faceVertexIndices = [
    0, 1, 3, 1, 2, 3, 0, 3, 4, 8, 6, 5, 8, 7, 6, 9, 8, 5, 0, 5, 6, 0, 6, 1,
    1, 6, 7, 1, 7, 2, 2, 7, 8, 2, 8, 3, 3, 8, 9, 3, 9, 4, 4, 9, 5, 4, 5, 0
]
point3f[] points = [
    (-1, -1, 0), (1, -1, 0), (1, -1, 1), (0, -1, 0.3), (-1, -1, 1),
    (-1, 1, 0), (1, 1, 0), (1, 1, 1), (0, 1, 0.3), (-1, 1, 1)
]"""


def _prism(sides):
    angles = [2 * math.pi * corner / sides for corner in range(sides)]
    points = [(round(math.cos(angle), 4), round(math.sin(angle), 4), z) for z in (0, 1) for angle in angles]
    bottom, top = list(range(sides)), list(range(sides, 2 * sides))
    walls = [index for i in range(sides) for index in (bottom[i - 1], bottom[i], top[i], top[i - 1])]
    return (
        f"point3f[] points = {points}\nint[] faceVertexCounts = {[sides, sides] + [4] * sides}\n"
        f"int[] faceVertexIndices = {bottom[::-1] + top + walls}"
    )


DRUM_MESH = _prism(24)
"""A convex mesh with 48 vertices."""
LIMITS = "float physics:lowerLimit = -170\nfloat physics:upperLimit = 170"
EXCLUDED = "uniform bool physics:excludeFromArticulation = true"


def stage(*prims, scene=None, meters_per_unit=1):
    """Return a layer with the prims, and a physics scene unless one is given."""
    header = f'#usda 1.0\n(metersPerUnit = {meters_per_unit}; upAxis = "Z")\n'
    return header + (prim("PhysicsScene", "scene") if scene is None else scene) + "".join(prims)


def box(*statements, name="box", apis="", at=(0, 0, 0.5), mass=2):
    """Return a cube of 1 m that by default rests on `FLOOR`."""
    properties = "double size = 1", f"float physics:mass = {mass}", placed(at)
    return prim("Cube", name, *properties, *statements, apis=f"RigidBody Collision Mass {apis}")


def link(name, *statements, apis=""):
    """Return a body of 1 kg without a collider. Its weight pulls with 4.9 N m on a hinge about Y."""
    properties = (
        "float physics:mass = 1",
        "float3 physics:diagonalInertia = (0.1, 0.1, 0.1)",
        "point3f physics:centerOfMass = (0.5, 0, 0)",
    )
    return prim("Xform", name, *properties, *statements, apis=f"RigidBody Mass {apis}")


def hinge(name, child, *statements, type="Revolute", apis=""):
    """Return a joint from the arm's base to a link, which gravity moves."""
    axis = {"Revolute": "Y", "Prismatic": "Z"}.get(type)
    axis_statement = f'uniform token physics:axis = "{axis}"' if axis else ""
    return joint(name, f"{ARM}/base", f"{ARM}/{child}", axis_statement, *statements, type=type, apis=apis)


def arm(*children, apis="ArticulationRoot"):
    """Return `ARM`, whose base is fixed to the world, with a link named "link" and these other children."""
    anchor = joint("anchor", "", f"{ARM}/base", type="Fixed")
    return prim("Xform", "arm", link("base"), anchor, link("link"), *children, apis=apis)


def one_joint(*statements, type="Revolute", apis="", root="ArticulationRoot"):
    """Return a stage with an arm whose only moving joint is "elbow"."""
    return stage(arm(hinge("elbow", "link", *statements, type=type, apis=apis), apis=root))


def two_joints(*statements, apis, leader=LIMITS, leader_type="Revolute", root="ArticulationRoot"):
    """Return a stage with two like pendulums, on the joints "leader" and "follower". The latter has the statements."""
    joints = hinge("leader", "link", leader, type=leader_type), hinge("follower", "other", *statements, apis=apis)
    return stage(arm(link("other"), *joints, apis=root))


def press(*statements, apis="", link_statements="", link_apis=""):
    """Return the articulation /press, whose link "ram" slides along Z. It starts at the height of a resting `box`."""
    frame = box(name="frame", at=(5, 0, 2)), joint("anchor", "", "/press/frame", _at(5, 0, 2), type="Fixed")
    ram = box(link_statements, name="ram", apis=link_apis)
    axis = 'uniform token physics:axis = "Z"'
    slide = joint("slide", "/press/frame", "/press/ram", axis, _at(-5, 0, -1.5), type="Prismatic")
    return prim("Xform", "press", *statements, *frame, ram, slide, apis=f"ArticulationRoot {apis}")


def _at(*position):
    return f"point3f physics:localPos0 = {position}"
