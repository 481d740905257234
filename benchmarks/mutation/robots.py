"""Five sound robots, written as an importer writes them: with drawn shapes, colliders and authored inertias."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pxr import Gf

Vector = tuple[float, float, float]


class Joint(NamedTuple):
    """A joint in the units of USD: degrees or metres."""

    name: str
    type: str
    axis: str = "X"
    limits: tuple[float, float] | None = None
    drive: tuple[float, float, float] | None = None
    """Its stiffness, damping and force limit."""
    target: float = 0
    armature: float = 0
    mimics: tuple[str, float] | None = None
    """Its leader and its gearing."""
    friction: float = 0


class Link(NamedTuple):
    """A box whose frame is at its joint."""

    name: str
    parent: str | None
    at: Vector
    """Where its frame is in the parent's, as `turn` is how it is turned there, in degrees about X."""
    size: Vector
    centre: Vector
    mass: float
    joint: Joint | None
    turn: float = 0
    is_wheel: bool = False
    """A wheel is the cylinder about Y that fills the box."""


def _hinge(name: str, axis: str, *values: object, **named: object) -> Joint:
    return Joint(name, "Revolute", axis, *values, **named)


def _slide(name: str, axis: str, *values: object, **named: object) -> Joint:
    return Joint(name, "Prismatic", axis, *values, **named)


def _finger(side: str, sign: int, knuckle: Joint) -> Iterator[Link]:
    tip = _hinge(f"{side}_tip_joint", "Y", tuple(sorted((0, -45 * sign))), armature=0.001, mimics=("drive", -sign))
    size = (0.012, 0.02, 0.05)
    yield Link(f"{side}_finger", "palm", (0.02 * sign, 0, 0.06), size, (0, 0, 0.03), 0.04, knuckle)
    yield Link(f"{side}_tip", f"{side}_finger", (0, 0, 0.06), (0.008, 0.02, 0.04), (0, 0, 0.025), 0.02, tip)


def _leg(side: str, sign: int) -> Iterator[Link]:
    roll = _hinge(f"{side}_hip_roll", "X", tuple(sorted((-10 * sign, 40 * sign))), (6, 0.25, 90), armature=0.03)
    pitch = _hinge(f"{side}_hip_pitch", "Y", (-100, 30), (6, 0.25, 90), target=-20, armature=0.03)
    knee = _hinge(f"{side}_knee", "Y", (0, 130), (8, 0.2, 140), target=40, armature=0.03)
    ankle = _hinge(f"{side}_ankle", "Y", (-50, 30), (1, 0.03, 35), target=-20, armature=0.01)
    yield Link(f"{side}_hip", "pelvis", (0, 0.1 * sign, -0.1), (0.08, 0.06, 0.06), (0, 0, 0), 0.9, roll)
    yield Link(f"{side}_thigh", f"{side}_hip", (0, 0.04 * sign, -0.04), (0.07, 0.06, 0.26), (0, 0, -0.15), 2.4, pitch)
    yield Link(f"{side}_shin", f"{side}_thigh", (0, 0, -0.3), (0.05, 0.05, 0.24), (0, 0, -0.15), 1.3, knee)
    yield Link(f"{side}_foot", f"{side}_shin", (0, 0, -0.3), (0.18, 0.07, 0.03), (0.03, 0, -0.035), 0.5, ankle)


def _wheel(name: str, x: float, y: float, is_driven: bool) -> Link:
    axle = _hinge(f"{name}_axle", "Y", drive=(0, 0.1, 8) if is_driven else None, armature=0.002, friction=0.01)
    return Link(name, "chassis", (x, y, -0.03), (0.16, 0.04, 0.16), (0, 0, 0), 0.6, axle, is_wheel=True)


_MOUNT = Joint("mount", "Fixed")
# fmt: off
ROBOTS = {
    "gripper": [
        Link("palm", None, (0, 0, 0.2), (0.08, 0.04, 0.055), (0, 0, 0.0275), 0.45, _MOUNT),
        *_finger("left", 1, _hinge("drive", "Y", (0, 45), (0.1, 0.004, 5), armature=0.001, friction=0.005)),
        *_finger("right", -1, _hinge("right_joint", "Y", (-45, 0), armature=0.001, mimics=("drive", -1))),
    ],
    "gantry": [
        Link("frame", None, (0, 0, 1), (1.2, 0.1, 0.08), (0, 0, 0), 22, _MOUNT),
        Link("bridge", "frame", (0, 0, -0.1), (0.1, 0.8, 0.08), (0, 0, 0), 9,
             _slide("travel", "X", (-0.5, 0.5), (20000, 1000, 600))),
        Link("carriage", "bridge", (0.11, -0.3, 0), (0.1, 0.12, 0.1), (0, 0, 0), 2.5,
             _slide("cross", "Y", (0, 0.6), (10000, 450, 300), target=0.1)),
        Link("ram", "carriage", (0.09, 0, -0.05), (0.05, 0.05, 0.4), (0, 0, -0.15), 1.8,
             _slide("lift", "Z", (-0.3, 0), (10000, 300, 200), target=-0.05)),
        Link("tool", "ram", (0, 0, -0.36), (0.12, 0.04, 0.05), (0.02, 0, -0.03), 0.4,
             _hinge("swivel", "Z", (-170, 170), (0.2, 0.006, 4), armature=0.002)),
    ],
    "legs": [
        Link("pelvis", None, (0, 0, 0.85), (0.18, 0.28, 0.12), (0, 0, 0), 11, None),
        *_leg("left", 1),
        *_leg("right", -1),
    ],
    "rover": [
        Link("chassis", None, (0, 0, 0.11), (0.5, 0.3, 0.1), (0, 0, 0), 12, None),
        _wheel("left_rear", -0.15, 0.18, is_driven=True),
        _wheel("right_rear", -0.15, -0.18, is_driven=True),
        _wheel("left_front", 0.2, 0.18, is_driven=False),
        _wheel("right_front", 0.2, -0.18, is_driven=False),
    ],
    "manipulator": [
        Link("base", None, (0, 0, 0), (0.16, 0.16, 0.1), (0, 0, 0.05), 4, _MOUNT),
        Link("turret", "base", (0, 0, 0.11), (0.11, 0.11, 0.12), (0, 0, 0.06), 3.2,
             _hinge("pan", "Z", (-175, 175), (30, 1.5, 150), armature=0.1)),
        Link("upper_arm", "turret", (0, -0.07, 0.07), (0.44, 0.08, 0.08), (0.18, 0, 0.04), 5.5,
             _hinge("shoulder", "Z", (-20, 160), (60, 2.5, 150), target=45, armature=0.1), turn=90),
        Link("forearm", "upper_arm", (0.38, 0, -0.01), (0.36, 0.06, 0.06), (0.16, 0, -0.03), 2.2,
             _hinge("elbow", "Z", (-150, 150), (30, 0.9, 100), target=-60, armature=0.05)),
        Link("wrist", "forearm", (0.32, 0, 0.01), (0.07, 0.07, 0.07), (0, 0, 0.035), 0.9,
             _hinge("wrist_pitch", "Z", (-120, 120), (5, 0.1, 28), armature=0.02)),
        Link("hand", "wrist", (0, 0.045, 0.035), (0.1, 0.05, 0.08), (0.015, 0, 0.04), 0.6,
             _hinge("wrist_roll", "Z", (-175, 175), (5, 0.1, 28), armature=0.02), turn=-90),
    ],
}
# fmt: on

_HEAD = """#usda 1.0
(
    defaultPrim = "robot"
    metersPerUnit = 1
    kilogramsPerUnit = 1
    upAxis = "Z"
)

def PhysicsScene "scene"
{
    vector3f physics:gravityDirection = (0, 0, -1)
    float physics:gravityMagnitude = 9.81
}
"""


def usda(links: list[Link]) -> str:
    poses = {None: Gf.Matrix4d(1)}
    prims = []
    for link in links:
        poses[link.name] = Gf.Matrix4d(_rotation(link), Gf.Vec3d(link.at)) * poses[link.parent]
        prims.append(_body(link, poses[link.name]))
    prims += [_joint(link, link.joint) for link in links if link.joint]
    frictions = [f"float physics:{kind}Friction = 1" for kind in ("static", "dynamic")]
    prims.append(_prim("Material", "surface", ["PhysicsMaterialAPI"], frictions))
    return _HEAD + _prim("Xform", "robot", ["PhysicsArticulationRootAPI"], prims)


def _rotation(link: Link) -> Gf.Rotation:
    return Gf.Rotation(Gf.Vec3d.XAxis(), link.turn)


def _prim(type: str, name: str, apis: list[str], lines: list[str]) -> str:
    metadata = f"(prepend apiSchemas = {apis})" if apis else ""
    return "\n".join([f'def {type} "{name}" {metadata}', "{", *lines, "}\n"])


def _body(link: Link, pose: Gf.Matrix4d) -> str:
    squares = [side**2 for side in link.size]
    inertia = tuple(link.mass * (math.fsum(squares) - square) / 12 for square in squares)
    box = [
        "double size = 1",
        f"double3 xformOp:translate = {link.centre}",
        f"float3 xformOp:scale = {link.size}",
        'uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:scale"]',
    ]
    shape = "Cylinder" if link.is_wheel else "Cube"
    if link.is_wheel:
        box = ['uniform token axis = "Y"', f"double radius = {link.size[0] / 2}", f"double height = {link.size[1]}"]
    collider = [*box, 'uniform token purpose = "guide"', "rel material:binding:physics = </robot/surface>"]
    lines = [
        f"float physics:mass = {link.mass}",
        f"point3f physics:centerOfMass = {link.centre}",
        f"float3 physics:diagonalInertia = {inertia}",
        "quatf physics:principalAxes = (1, 0, 0, 0)",
        f"double3 xformOp:translate = {tuple(round(number, 9) for number in pose.ExtractTranslation())}",
        f"quatf xformOp:orient = {Gf.Quatf(pose.ExtractRotationQuat())}",
        'uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient"]',
        _prim(shape, "visual", [], box),
        _prim(shape, "collision", ["PhysicsCollisionAPI", "MaterialBindingAPI"], collider),
    ]
    return _prim("Xform", link.name, ["PhysicsRigidBodyAPI", "PhysicsMassAPI"], lines)


def _joint(link: Link, joint: Joint) -> str:
    apis = []
    lines = [
        f"rel physics:body1 = </robot/{link.name}>",
        f"point3f physics:localPos0 = {link.at}",
        "point3f physics:localPos1 = (0, 0, 0)",
        f"quatf physics:localRot0 = {Gf.Quatf(_rotation(link).GetQuat())}",
        "quatf physics:localRot1 = (1, 0, 0, 0)",
    ]
    if link.parent:
        lines.append(f"rel physics:body0 = </robot/{link.parent}>")
    if joint.type != "Fixed":
        lines.append(f'uniform token physics:axis = "{joint.axis}"')
    if joint.limits:
        lines += [f"float physics:lowerLimit = {joint.limits[0]}", f"float physics:upperLimit = {joint.limits[1]}"]
    if joint.drive:
        instance = "angular" if joint.type == "Revolute" else "linear"
        apis.append(f"PhysicsDriveAPI:{instance}")
        values = zip(("stiffness", "damping", "maxForce", "targetPosition"), (*joint.drive, joint.target), strict=True)
        lines += [f"float drive:{instance}:physics:{name} = {value}" for name, value in values]
    if joint.armature:
        apis.append("NewtonJointAPI")
        lines.append(f"float newton:armature = {joint.armature}")
    if joint.friction:
        lines.append(f"float newton:friction = {joint.friction}")
    if joint.mimics:
        apis.append("NewtonMimicAPI")
        lines += [f"rel newton:mimicJoint = </robot/{joint.mimics[0]}>", f"float newton:mimicCoef1 = {joint.mimics[1]}"]
    return _prim(f"Physics{joint.type}Joint", joint.name, apis, lines)
