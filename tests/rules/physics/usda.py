"""One-line prims, for tests in which the arrangement matters more than the text."""


def prim(type, name, *statements, apis="", expect=None):
    """`apis` are separated by spaces. One without "API" in it is short for Physics...API."""
    names = ", ".join(f'"{api}"' if "API" in api else f'"Physics{api}API"' for api in apis.split())
    metadata = f"(prepend apiSchemas = [{names}]) " if apis else ""
    body = "".join(f"\n    {line}" for statement in statements for line in statement.splitlines())
    return f'def {type} "{name}" {metadata}{{{mark(expect)}{body}\n}}\n'


def mark(expect):
    return f"  # expect: {expect}" if expect else ""


def body(name, *statements, apis="", expect=None):
    return prim("Cube", name, *statements, apis=f"RigidBody Collision {apis}", expect=expect)


def joint(name, body0, body1, *statements, type="Revolute", **more):
    ends = [f"rel physics:body{end} = <{path}>" for end, path in enumerate((body0, body1)) if path]
    return prim(f"Physics{type}Joint", name, *ends, *statements, **more)


def robot(*children, name="r"):
    return prim("Xform", name, *children, apis="ArticulationRoot")


def placed(translate=None, orient=None, scale=None):
    given = {"double3 xformOp:translate": translate, "quatf xformOp:orient": orient, "float3 xformOp:scale": scale}
    ops = {declaration: value for declaration, value in given.items() if value}
    order = ", ".join(f'"{declaration.split()[1]}"' for declaration in ops)
    return "".join(f"{key} = {value}\n" for key, value in ops.items()) + f"uniform token[] xformOpOrder = [{order}]"
