"""Parts of a small robot: the body /r/a is welded to the world, and the joint /r/j leads from it to /r/b."""

from tests.usda import joint, placed, prim, robot

BOX = prim("Cube", "box", "double size = 0.1", apis="Collision")
EXCLUDED = "bool physics:excludeFromArticulation = true"
TETRAHEDRON = """point3f[] points = [(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0), (0, 0, 0.1)]
int[] faceVertexCounts = [3, 3, 3, 3]
int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]"""
TILTED_QUAD = """point3f[] points = [(0, 0, 0), (1, 0, 1), (1, 1, 1), (0, 1, 0)]
int[] faceVertexCounts = [4]
int[] faceVertexIndices = [0, 1, 2, 3]"""


def rig(*more, a=BOX, b=BOX, j="", type="Revolute", apis="", scene="", mounted=True):
    """Return the robot. `a`, `b`, `j` and `scene` are statements of those prims, and `type` and `apis` are j's."""
    mount = joint("mount", "", "/r/a", type="Fixed") if mounted else ""
    hinge = joint("j", "/r/a", "/r/b", j, type=type, apis=apis)
    return robot(prim("PhysicsScene", "scene", scene), link("a", a), link("b", b), mount, hinge, *more)


def link(name, *statements, apis=""):
    return prim("Xform", name, *statements, apis=f"RigidBody {apis}")


def child(*statements, name="c", parent="b", shape=BOX, **more):
    """Return a further link, and the joint to it, which is named `to_` and the link's name."""
    return link(name, shape) + joint(f"to_{name}", f"/r/{parent}", f"/r/{name}", *statements, **more)


def mesh(*statements, scale=None, shape=TETRAHEDRON, approximation="none"):
    transform = placed(scale=scale) if scale else ""
    approximated = f'uniform token physics:approximation = "{approximation}"'
    return prim("Mesh", "pad", shape, approximated, transform, *statements, apis="Collision MeshCollision")


def site(name, x, type="Sphere"):
    return prim(type, name, placed((x, 0, 0)), apis="MjcSiteAPI")


def mjc(**values):
    """Return `mjc:` attributes, typed by their values. In a name, `_` stands for a colon, and `__` for `_`."""

    def statement(name, value):
        number = value[0] if isinstance(value, list) else value
        type = {str: "token", float: "double", int: "int", bool: "bool"}[number.__class__]
        written = f'"{value}"' if type == "token" else str(value).lower()
        spelt = name.replace("_", ":").replace("::", "_")
        return f"uniform {type}{'[]' if isinstance(value, list) else ''} mjc:{spelt} = {written}"

    return "\n".join(statement(name, value) for name, value in values.items())


def targets(name, paths):
    """Return a relationship to prims of /r, whose names are separated by spaces."""
    return f"rel {name} = [{', '.join(f'</r/{path}>' for path in paths.split())}]" if paths else ""


def actuator(target="j", **values):
    return prim("MjcActuator", "motor", targets("mjc:target", target), mjc(**values))


def tendon(path="j", *statements, type="fixed", **values):
    return prim("MjcTendon", "cord", targets("mjc:path", path), mjc(type=type, **values), *statements)


def strung(path, *statements, **values):
    """Return the robot with a spatial tendon, which may use the sites s and t of either body, and a's two balls."""
    balls = "".join(prim("Sphere", name, "double radius = 0.01", apis="Collision") for name in ("ball", "bead"))
    a, b = BOX + site("s", -1) + site("t", -2) + balls, BOX + site("s", 1) + site("t", 2)
    return rig(tendon(path, *statements, type="spatial", **values), a=a, b=b)
