"""Stepping the solver's own MuJoCo model must give the motion that `solver.step` gives."""

import pytest

from newton_lsp.base.settings import Options
from newton_lsp.model.report import Request
from tests.model.assets import having, stage
from tests.model.trials.robots import BALL, BASE, LINK, MOUNT, arm, drive, gripper, hinge, mujoco_servo, newton_servo

OFFSET_HINGE = hinge(
    drive(stiffness=10, damping=1), "uniform double mjc:ref = 10", apis="PhysicsDriveAPI:angular MjcJointAPI"
)


@pytest.mark.parametrize(
    ("prims", "is_fast"),
    [
        ((*arm(), BALL), True),
        ((BASE, LINK, hinge(drive(stiffness=10, damping=1))), True),
        (gripper(gearing=-1), True),
        ((BASE, MOUNT, LINK, OFFSET_HINGE), True),
        ((BASE, MOUNT, LINK, hinge(apis=""), mujoco_servo(100, gear=-2)), True),
        ((BASE, MOUNT, LINK, hinge(apis=""), newton_servo(30)), False),
        ((having(BASE, "bool physics:kinematicEnabled = true"), LINK, hinge(drive(stiffness=10, damping=1))), False),
    ],
    ids=["drive and contact", "floating", "mimic", "reference", "MuJoCo actuator", "Newton actuator", "kinematic"],
)
def test_both_paths_give_one_trajectory(modeler, write, prims, is_fast):
    path = write(stage(*prims, root=True, metadata="metersPerUnit = 1"))
    request = Request(path, path, options=Options(time_step=0.004))
    took_fast_path, moved, position_error, velocity_error = modeler.call(
        "tests.model.trials.both_paths:largest_differences", request, deadline=600
    )
    assert took_fast_path == is_fast
    assert moved > 0.02
    # `solver.step` rounds the state to single precision at every step.
    assert position_error < 1e-5
    assert velocity_error < 1e-3
