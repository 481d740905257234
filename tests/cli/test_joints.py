"""`newton-lsp joints`."""

import json
import math

import pytest

from tests.cli.command import run
from tests.harness import layer

GRIPPER = layer("""
    def Xform "hand" (prepend apiSchemas = ["PhysicsArticulationRootAPI"])
    {
        def Cube "palm" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"]) {}
        def Cube "left" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
            double size = 0.1
        }
        def Cube "right" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsCollisionAPI"])
        {
            double size = 0.1
        }
        def PhysicsPrismaticJoint "open" (prepend apiSchemas = ["PhysicsDriveAPI:linear"])
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/left>
            uniform token physics:axis = "Z"
            float physics:lowerLimit = 0
            float drive:linear:physics:stiffness = 200
            float drive:linear:physics:damping = 20
        }
        def PhysicsPrismaticJoint "follow" (prepend apiSchemas = ["NewtonMimicAPI"])
        {
            rel physics:body0 = </hand/palm>
            rel physics:body1 = </hand/right>
            rel newton:mimicJoint = </hand/open>
        }
    }
""")


def joints(folder, text, *flags):
    (folder / "hand.usda").write_text(text, encoding="utf-8")
    return run(folder, "joints", "hand.usda", *flags)


def test_json_has_a_row_for_each_degree_of_freedom(tmp_path):
    status, out, _ = joints(tmp_path, GRIPPER, "--output-format", "json")
    leader, follower = json.loads(out)["joints"]
    numbers = {"inertia": 1, "gravity_load": 9.81, "stiffness": 200, "damping": 20, "lower": 0, "start": 0}
    numbers |= {"effective_inertia": 2, "natural_frequency": 10 / math.tau, "damping_ratio": 0.5}
    assert {key: leader[key] for key in numbers} == pytest.approx(numbers)
    assert [leader[key] for key in ("prim", "axis", "max_force", "upper", "leader")] == [
        "/hand/open",
        "linear",
        *[None] * 3,
    ]
    assert (status, follower["leader"], follower["natural_frequency"]) == (0, "/hand/open", None)


def test_the_table_names_leaders_and_what_diverges(tmp_path):
    status, out, _ = joints(tmp_path, GRIPPER.replace("= 200", "= 1e6"), "--time-step", "1/100")
    _, leader, follower, *_ = out.splitlines()
    assert status == 0
    assert leader.split()[:3] == ["open", "2", "9.81"]
    assert leader.endswith("diverges above 2.8 ms")
    assert follower.endswith("follows open")


def test_a_file_that_cannot_be_read_gives_the_reason(tmp_path):
    status, out, err = joints(tmp_path, GRIPPER.replace("= 200", "= "))
    assert (status, out) == (2, "")
    assert "USDA.001" in err
    assert run(tmp_path, "joints", "gone.usda")[::2] == (2, "newton-lsp: gone.usda: No such file or directory\n")


def test_the_model_tree_names_leaders_too(tmp_path):
    (tmp_path / "hand.usda").write_text(GRIPPER, encoding="utf-8")
    assert "follow prismatic · 1 DOF · follows open" in run(tmp_path, "model", "hand.usda")[1]
