"""Write the benchmark scenes into a folder: scenes.py DIR [NAME...]

Every scene is valid, and ends with the joint "probe", whose armature a benchmark edits. As in an asset that is being
worked on, there are findings to carry through each edit: most drives are too weak or too soft for so long a chain.
"""

import sys
from pathlib import Path

HEADER = """#usda 1.0
(
    defaultPrim = "World"
    doc = "A benchmark scene."
    metersPerUnit = 1
    upAxis = "Z"
)

"""


def link(index: int) -> str:
    return f"""        def Xform "link{index}" (
            prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI", "PhysxContactReportAPI"]
        )
        {{
            float physics:mass = 1.5
            float physxContactReport:threshold = 0
            double3 xformOp:translate = (0, 0, {index * 0.25})
            uniform token[] xformOpOrder = ["xformOp:translate"]

            def Sphere "shape" (
                prepend apiSchemas = ["PhysicsCollisionAPI", "NewtonCollisionAPI"]
            )
            {{
                double radius = 0.1
                float newton:contactMargin = 0.001
            }}
        }}
"""


def joint(name: str, robot: str, index: int) -> str:
    return f"""        def PhysicsRevoluteJoint "{name}" (
            prepend apiSchemas = ["PhysicsDriveAPI:angular", "NewtonJointAPI"]
        )
        {{
            rel physics:body0 = </World/{robot}/link{index - 1}>
            rel physics:body1 = </World/{robot}/link{index}>
            point3f physics:localPos0 = (0, 0, 0.25)
            float drive:angular:physics:maxForce = 100
            float drive:angular:physics:stiffness = 50
            float newton:armature = 0.125
        }}
"""


def robot(number: int, links: int, last: bool) -> str:
    name = f"robot{number}"
    joints = [f"joint{i}" for i in range(1, links)]
    if last:
        joints[-1] = "probe"
    return (
        f'    def Xform "{name}" (\n'
        '        prepend apiSchemas = ["PhysicsArticulationRootAPI"]\n    )\n    {\n'
        f"        double3 xformOp:translate = ({number}, 0, 0)\n"
        '        uniform token[] xformOpOrder = ["xformOp:translate"]\n'
        + "".join(link(i) for i in range(links))
        + "".join(joint(j, name, i) for i, j in enumerate(joints, 1))
        + "    }\n"
    )


def terrain(side: int) -> str:
    cells = [r * side + c for r in range(side - 1) for c in range(side - 1)]
    points = ", ".join(
        f"({i % side * 0.013:.6f}, {i // side * 0.013:.6f}, {-1 - i % 7 * 0.001:.6f})" for i in range(side * side)
    )
    corners = ", ".join(f"{i}, {i + 1}, {i + side + 1}, {i + side}" for i in cells)
    return (
        '    def Mesh "terrain" (\n        prepend apiSchemas = ["PhysicsCollisionAPI"]\n    )\n    {\n'
        f"        int[] faceVertexCounts = [{', '.join('4' for _ in cells)}]\n"
        f"        int[] faceVertexIndices = [{corners}]\n"
        f"        point3f[] points = [{points}]\n    }}\n"
    )


def scene(robots: int, links: int, side: int = 0) -> str:
    body = terrain(side) if side else ""
    body += "".join(robot(n, links, n == robots - 1) for n in range(robots))
    return f'{HEADER}def Xform "World"\n{{\n{body}}}\n'


def layered_asset(count: int) -> dict[str, str]:
    """Return the files of an asset that references each body from a layer, in which a safe fix is due."""
    apis = '["PhysicsRigidBodyAPI", "PhysicsMassAPI", "PhysicsCollisionAPI"]'
    part = f'{HEADER}def Sphere "World" (prepend apiSchemas = {apis})\n{{\n    double physics:mass = 2\n}}\n'
    bodies = "".join(f'    def "body{n}" (references = @./part{n}.usda@)\n    {{\n    }}\n' for n in range(count))
    return {"asset.usda": f'{HEADER}def Xform "World"\n{{\n{bodies}}}\n'} | {
        f"part{n}.usda": part for n in range(count)
    }


def nested_instances(depth: int) -> str:
    """Return a small layer in which each level instances the one below it ten times."""
    text = f'{HEADER}def Xform "World" (references = </Level{depth}>)\n{{\n}}\nclass "Level0"\n{{\n}}\n'
    for level in range(1, depth + 1):
        arcs = f"instanceable = true; references = </Level{level - 1}>"
        copies = "".join(f'    def Xform "copy{n}" ({arcs})\n    {{\n    }}\n' for n in range(10))
        text += f'class "Level{level}"\n{{\n{copies}}}\n'
    return text


def props(count: int) -> str:
    """Return a scene of loose props, no two of which have the same size, mass and place."""
    shapes = (("Cube", "size"), ("Sphere", "radius"), ("Cylinder", "radius"), ("Capsule", "height"))
    apis = '["PhysicsRigidBodyAPI", "PhysicsCollisionAPI", "PhysicsMassAPI"]'
    bodies = "".join(
        f'    def {shapes[n % 4][0]} "prop{n}" (prepend apiSchemas = {apis})\n    {{\n'
        f"        double {shapes[n % 4][1]} = {0.2 + n / 10_000}\n"
        f"        float physics:mass = {20 + n / 100}\n"
        f"        double3 xformOp:translate = ({n % 50 * 5}, {n // 50 * 5}, 3)\n"
        '        uniform token[] xformOpOrder = ["xformOp:translate"]\n    }\n'
        for n in range(count)
    )
    return f'{HEADER}def Xform "World"\n{{\n{bodies}}}\n'


def instances(count: int) -> dict[str, str]:
    """Return the files of a scene that instances the robot."""
    arcs = "instanceable = true; references = @./robot.usda@</World/robot0>"
    copies = "".join(
        f'    def Xform "copy{n}" ({arcs})\n    {{\n'
        f"        double3 xformOp:translate = ({n % 100}, {n // 100}, 0)\n"
        '        uniform token[] xformOpOrder = ["xformOp:translate"]\n    }\n'
        for n in range(count)
    )
    return {"scene.usda": f'{HEADER}def Xform "World"\n{{\n{copies}}}\n', "robot.usda": scene(*SCENES["robot"])}


SCENES = {
    "robot": (1, 34),  # 100 prims
    "fleet": (50, 34),  # 5,000 prims
    "fleet-x10": (500, 34),
    "terrain": (1, 34, 390),  # 10 MB in three lines
    "terrain-x10": (1, 34, 1190),
}

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or SCENES:
        (folder / f"{name}.usda").write_text(scene(*SCENES[name]))
