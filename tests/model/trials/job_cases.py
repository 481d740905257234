"""Robots that can and cannot do their job, and what each must be told. Newton and PhysX share them."""

from pathlib import Path

from tests.model.trials.robots import box, drive, moving
from tests.usda import joint, placed, prim

FOLDER = Path(__file__).parent / "jobs"
SOUND = {
    "gripper": "grasp",
    "legs": "stand",
    "rover": "drive",
    "rover-even-wheels": "drive",
    "cabinet": "open",
    "soft-loop": "strain",
}
BROKEN = {
    "gripper-soft": ("TRIAL.014", "drive:linear:physics:stiffness"),
    "legs-weak": ("TRIAL.015", "drive:linear:physics:maxForce"),
    "rover-weak": ("TRIAL.016", "drive:angular:physics:maxForce"),
    "rover-uneven-wheels": ("TRIAL.016", "physics:localPos0"),
    "drawer-stuck": ("TRIAL.017", "newton:friction"),
    "door-opens-inward": ("TRIAL.017", "physics:upperLimit"),
}


def case(name):
    """Return the text of a case, which is the good one unless there is only a bad one."""
    return max(FOLDER.glob(f"{name}.*usda")).read_text(encoding="utf-8")


def told(report):
    return [(each.code, each.site.property_name) for each in report.findings]


def numbers(report, trial, index=0):
    return report.result_of(trial).measurements[index].values


def biped(max_force):
    """Return 10 kg on two sliding legs. Its feet are points, so it cannot balance."""
    gains = drive("linear", stiffness=3000, damping=100, maxForce=max_force)
    parts = [box("trunk", (0, 0, 0.5), (0.1, 0.3, 0.1), mass=10)]
    for side, y in (("left", 0.1), ("right", -0.1)):
        at = (0.02, y, -0.25), (0, 0, 0)
        parts.append(box(side, (0.02, y, 0.25), (0.01, 0.01, 0.35)))
        parts.append(
            moving(
                f"{side}_slide",
                "trunk",
                side,
                "Z",
                (-0.1, 0.4),
                gains,
                at=at,
                type="Prismatic",
                apis="PhysicsDriveAPI:linear",
            )
        )
    return parts


def wheel(name, parent, position, at, *statements):
    shape = 'uniform token axis = "Y"\ndouble radius = 0.1\ndouble height = 0.04\nfloat physics:mass = 1'
    axle = f'uniform token physics:axis = "Y"\npoint3f physics:localPos0 = {at}'
    apis = "PhysicsDriveAPI:angular" if statements else ""
    return (
        prim("Cylinder", name, shape, placed(position), apis="RigidBody Mass Collision"),
        joint(f"{name}_axle", f"/W/{parent}", f"/W/{name}", axle, *statements, type="Revolute", apis=apis),
    )


def tricycle(motor):
    """Return a robot with two driven wheels behind, and a steered one in front."""
    steering = drive(stiffness=1, damping=0.05)
    return (
        box("chassis", (0, 0, 0.15), (0.6, 0.25, 0.05), mass=10),
        *wheel("left", "chassis", (-0.2, 0.2, 0.1), (-0.2, 0.2, -0.05), motor),
        *wheel("right", "chassis", (-0.2, -0.2, 0.1), (-0.2, -0.2, -0.05), motor),
        box("fork", (0.45, 0, 0.25), (0.04, 0.04, 0.04)),
        moving(
            "steer",
            "chassis",
            "fork",
            "Z",
            (-40, 40),
            steering,
            at=((0.45, 0, 0.1), (0, 0, 0)),
            apis="PhysicsDriveAPI:angular",
        ),
        *wheel("front", "fork", (0.45, 0, 0.1), (0, 0, -0.15)),
    )


def planar_base(max_force):
    """Return a body that slides along X and Y, and turns about Z."""
    slide = {"type": "Prismatic", "apis": "PhysicsDriveAPI:linear NewtonJointAPI"}
    gains = drive("linear", stiffness=5000, damping=2000, maxForce=max_force)
    return (
        *(
            prim(
                "Xform",
                name,
                "float physics:mass = 1\nfloat3 physics:diagonalInertia = (1, 1, 1)",
                apis="RigidBody Mass",
            )
            for name in ("anchor", "along", "across")
        ),
        box("base", (0, 0, 0), (0.5, 0.5, 0.2), mass=200),
        joint("mount", "", "/W/anchor", type="Fixed"),
        moving("x", "anchor", "along", "X", (-2, 2), drive("linear", stiffness=5000, damping=2000), **slide),
        moving("y", "along", "across", "Y", (-2, 2), gains, **slide),
        moving(
            "turn", "across", "base", "Z", (-180, 180), drive(stiffness=20, damping=3), apis="PhysicsDriveAPI:angular"
        ),
    )
