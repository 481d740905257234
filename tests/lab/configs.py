"""Writes Isaac Lab configs for a small robot, and checks them as an editor does."""

import textwrap
from pathlib import Path

from tests.harness import layer, project
from tests.usda import joint, placed, prim

CASES = Path(__file__).parent / "cases"
FILE = "robots.py"
IMPORTS = """\
import math
import os
from pathlib import Path

import isaaclab.sim as sim_utils
from isaaclab.actuators import ActuatorNetMLPCfg, DCMotorCfg, IdealPDActuatorCfg, ImplicitActuatorCfg
from isaaclab.assets import ArticulationCfg, RigidObjectCfg
from isaaclab.utils.assets import ISAAC_NUCLEUS_DIR, ISAACLAB_NUCLEUS_DIR

HERE = os.path.dirname(__file__)
"""


def _link(name, x):
    shape = prim("Cube", "shape", "double size = 0.1", apis="Collision")
    mass = "float physics:mass = 1\nfloat3 physics:diagonalInertia = (0.002, 0.002, 0.002)"
    return prim("Xform", name, mass, placed((x, 0, 0)), shape, apis="RigidBody Mass")


def _hinge(name, parent, child, lower, upper):
    settings = f"""
        uniform token physics:axis = "Y"
        point3f physics:localPos0 = (0.15, 0, 0)
        point3f physics:localPos1 = (-0.15, 0, 0)
        float physics:lowerLimit = {lower}
        float physics:upperLimit = {upper}
        float drive:angular:physics:stiffness = 10
        float drive:angular:physics:damping = 1
    """
    return joint(name, f"/leg/{parent}", f"/leg/{child}", settings, type="Revolute", apis="PhysicsDriveAPI:angular")


LEG = prim(
    "Xform",
    "leg",
    *(_link(name, 0.3 * index) for index, name in enumerate(("base", "thigh", "shin"))),
    joint("mount", "", "/leg/base", type="Fixed"),
    _hinge("left_hip", "base", "thigh", -90, 90),
    _hinge("left_knee", "thigh", "shin", -10, 120),
    apis="ArticulationRoot",
)
CRATE = _link("crate", 0)
FILES = {"leg.usda": LEG, "crate.usda": CRATE}
MOTOR = 'ImplicitActuatorCfg(joint_names_expr=[".*"], stiffness=200.0, damping=10.0)'


def config(*, before="", after="", path='f"{HERE}/leg.usda"', spawn="", state="", motors=(MOTOR,)):
    """Return the text of a file that has one config, LEG_CFG."""
    actuators = "".join(f'        "motor{index}": {each},\n' for index, each in enumerate(motors))
    return (
        f"{IMPORTS}{textwrap.dedent(before)}\n"
        f"LEG_CFG = ArticulationCfg(\n    spawn=sim_utils.UsdFileCfg(usd_path={path}, {spawn}),\n"
        f"    init_state=ArticulationCfg.InitialStateCfg({state}),\n    actuators={{\n{actuators}    }},\n)\n"
        f"{textwrap.dedent(after)}\n"
    )


def checked(text, files=None, **settings):
    with project(FILES | (files or {}), **settings) as opened:
        return opened.found(text, FILE)


def brief(found):
    """Return each finding's severity and code, and the text that it underlines."""
    return [f"{each.severity} {each.code} {each.text}" for each in found]


def dynamics(text, files=None, **settings):
    """Return the dynamics of each joint of the file's last config, by the joint's name."""
    with project(FILES | (files or {}), **settings) as opened:
        buffer = opened.open(text, FILE)
        return opened.workspace.analyze(buffer.path).result.configs[-1].dynamics


def write_project(folder, text, name=FILE):
    for asset, source in FILES.items():
        (folder / asset).write_text(layer(source), encoding="utf-8")
    (folder / name).write_text(text, encoding="utf-8")
