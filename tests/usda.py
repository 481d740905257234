"""Builders of USDA text, for tests about how many prims are arranged. Elsewhere, write the USDA out."""


def prim(type, name, *statements, apis="", expect=None):
    """Return a `def` that holds the statements, which may be other prims.

    `apis` are separated by spaces, and one without "API" in it is short for Physics...API.
    `expect` names the findings that `tests.harness.expect` must see on the prim's first line.
    """
    names = ", ".join(f'"{api}"' if "API" in api else f'"Physics{api}API"' for api in apis.split())
    metadata = f"(prepend apiSchemas = [{names}]) " if apis else ""
    body = "".join(f"\n    {line}" for statement in statements for line in statement.splitlines())
    return f'def {type} "{name}" {metadata}{{{mark(expect)}{body}\n}}\n'


def mark(expect):
    """Return the comment that marks a line's expected findings."""
    return f"  # expect: {expect}" if expect else ""


def body(name, *statements, apis="", expect=None):
    """Return a cube that is a rigid body and its own collider."""
    return prim("Cube", name, *statements, apis=f"RigidBody Collision {apis}", expect=expect)


def joint(name, body0, body1, *statements, type="Revolute", **more):
    """Return a joint between two prim paths. An empty path leaves that end on the world."""
    ends = [f"rel physics:body{end} = <{path}>" for end, path in enumerate((body0, body1)) if path]
    return prim(f"Physics{type}Joint", name, *ends, *statements, **more)


def robot(*children, name="r"):
    """Return an articulation root that holds the children."""
    return prim("Xform", name, *children, apis="ArticulationRoot")


def arm(statements="", apis="", *, type="PhysicsRevoluteJoint", expect=None, root="ArticulationRoot", top="", rest=""):
    """Return /arm, with the bodies base and link, and the joint elbow that has the statements between them.

    `root` are the APIs of /arm, `top` its own statements, and `rest` its other children.
    """
    ends = "rel physics:body0 = </arm/base>", "rel physics:body1 = </arm/link>"
    elbow = prim(type, "elbow", *ends, statements, apis=apis, expect=expect)
    return prim("Xform", "arm", top, body("base"), body("link"), elbow, rest, apis=root)


def placed(translate=None, orient=None, scale=None):
    """Return the given transform ops, with their xformOpOrder."""
    given = {"double3 xformOp:translate": translate, "quatf xformOp:orient": orient, "float3 xformOp:scale": scale}
    ops = {declaration: value for declaration, value in given.items() if value}
    order = ", ".join(f'"{declaration.split()[1]}"' for declaration in ops)
    return "".join(f"{key} = {value}\n" for key, value in ops.items()) + f"uniform token[] xformOpOrder = [{order}]"


def driven_chain(name, stiffness, *statements):
    """Return a robot with a fixed base and three links, whose undamped driven joints each have the statements."""
    parts = [body("base"), joint("mount", "", f"/{name}/base", type="Fixed")]
    gains = f"stiffness = {stiffness}", "damping = 0", "maxForce = 70"
    drive = [f"float drive:angular:physics:{each}" for each in gains]
    for index, parent in enumerate(("base", "link0", "link1")):
        parts.append(body(f"link{index}", "float physics:mass = 2", placed(translate=(0, 0, 0)), apis="Mass"))
        ends = f"/{name}/{parent}", f"/{name}/link{index}"
        parts.append(joint(f"joint{index}", *ends, *drive, *statements, apis="PhysicsDriveAPI:angular"))
    return robot(*parts, name=name)
