"""`trial --engine physx` and `--engine both` on small made-up robots. They need the whole physx extra."""

import json
import os
import signal

import pytest

from newton_lsp.base.settings import Options
from newton_lsp.catalog.engines import Engine
from newton_lsp.cli import trial
from newton_lsp.cli.main import main
from newton_lsp.model.report import Request
from newton_lsp.workers.model_client import ModelClient
from tests.model.assets import found, stage
from tests.model.trials import job_cases
from tests.model.trials.robots import (
    BALL,
    BASE,
    LINK,
    MOUNT,
    arm,
    box,
    drive,
    gripper,
    hinge,
    moving,
    mujoco_servo,
    outcomes,
)
from tests.usda import joint, placed, prim

pytestmark = pytest.mark.skipif(not ModelClient().has_physx, reason="the physx extra is not installed")

DRIVEN = "PhysicsDriveAPI:angular"
GAINS = drive(stiffness=10, damping=1)


@pytest.fixture(scope="module")
def worker():
    client = ModelClient()
    yield client
    client.close()


@pytest.fixture
def request_for(tmp_path):
    def request_for(*prims, root=True, meters=1):
        path = tmp_path.resolve() / "asset.usda"
        path.write_text(stage(*prims, root=root, metadata=f"metersPerUnit = {meters}"))
        return Request(str(path), str(path), options=Options(time_step=0.005))

    return request_for


@pytest.fixture
def trials(worker, request_for):
    return lambda *prims, **options: worker.run_trials(request_for(*prims, **options), engine=Engine.PHYSX)


@pytest.fixture
def both(worker, request_for, monkeypatch, capsys):
    """Runs the command, and gives its exit status, its output and the asset's lines."""
    monkeypatch.setattr(trial, "ModelClient", lambda: worker)
    monkeypatch.setattr(worker, "close", lambda: None)

    def both(*prims, output_format="json"):
        path = request_for(*prims).root
        status = main(["trial", path, "--engine", "both", "--time-step", "0.005", "--output-format", output_format])
        output = capsys.readouterr().out
        with open(path) as file:
            return status, json.loads(output) if output_format == "json" else output, file.read().splitlines()

    return both


def test_a_floating_robot_is_held_and_dropped_the_same_way_each_time(trials):
    robot = BASE, LINK, hinge(GAINS), BALL
    report = trials(*robot)
    assert outcomes(report) == "load hold track travel drop"
    assert report.result_of("drop").motion.poses == trials(*robot).result_of("drop").motion.poses


def test_a_robot_with_its_root_on_a_link_is_held_so_that_gravity_loads_its_joint(trials):
    base = BASE.replace('"PhysicsRigidBodyAPI"', '"PhysicsRigidBodyAPI", "PhysicsArticulationRootAPI"')
    weak = hinge(drive(stiffness=10, damping=1, maxForce=0.5))
    assert found(trials(base, LINK, weak, root=False))[0] == "TRIAL.004 warning /W/hinge.drive:angular:physics:maxForce"


@pytest.mark.parametrize("meters", [1, 0.5])
def test_a_follower_follows_in_any_unit_of_length(trials, meters):
    assert outcomes(trials(*gripper(-1, stiffness=5000), meters=meters)) == "load hold track travel"


def test_a_contact_names_the_colliders_even_after_the_robot_falls_asleep(trials):
    wall = prim("Cube", "wall", "double size = 0.2", placed((0.4, 0, -0.14)), apis="Collision")
    assert trials(*arm(), wall).result_of("track").untested == ("hinge beyond W/wall, which is in its way",)


def test_joints_of_one_name_are_told_apart(trials):
    at = (0.2, 0, 0), (-0.1, 0, 0)
    weak = moving("hinge", "link", "tip", "Y", (-60, 60), drive(stiffness=1e-4, damping=1e-3), at=at, apis=DRIVEN)
    report = trials(*arm(stiffness=100), box("tip", (0.6, 0, 0), (0.1, 0.02, 0.02)), prim("Scope", "wrist", weak))
    assert [finding.prim for finding in report.result_of("hold").findings] == ["/W/wrist/hinge"]


def test_an_angle_does_not_wrap_round(trials):
    spin = 'uniform token physics:axis = "Z"', drive(damping=10, targetVelocity=900)
    wheel = box("wheel", (0, 0, 0), (0.3, 0.3, 0.1)), joint("axle", "/W/base", "/W/wheel", *spin, apis=DRIVEN)
    motion = trials(BASE, MOUNT, *wheel).result_of("hold").motion
    assert list(motion.positions) == sorted(motion.positions)
    assert motion.positions[-1] > 13


def test_a_drive_that_cannot_be_read_is_no_pass(trials):
    to_world = joint("swing", "", "/W/base", GAINS, apis=DRIVEN)
    result = trials(BASE, to_world, LINK, hinge(GAINS)).result_of("hold")
    assert (result.outcome, result.detail.split(",")[0]) == ("skipped", "swing cannot be read")


def test_a_body_that_physx_drops_fails_the_load(trials):
    template = prim("Xform", "Template", BALL).replace("def", "class", 1)
    instance = 'def Xform "crate" (instanceable = true; references = </W/Template>) {}'
    assert found(trials(template, instance, root=False)) == ["TRIAL.001 error /W/Template/ball"]


def test_an_asset_that_both_read_alike_has_nothing_to_list(both):
    status, data, _ = both(*arm())
    assert (status, data["parameters"], data["compared"], data["joints"]) == (0, [], 1, [])


@pytest.mark.parametrize(
    ("prims", "culprit"),
    [
        ((hinge(apis=""), mujoco_servo(70)), "mjc:gainPrm"),
        ((hinge(GAINS, "float newton:velocityLimit = 5", apis=f"{DRIVEN} NewtonJointAPI"),), "newton:velocityLimit"),
        ((hinge(drive(stiffness=1e5, damping=0, maxForce=200), apis=DRIVEN),), "stiffness"),
        (
            (
                hinge(drive(stiffness=0.2, damping=0.02), "float newton:velocityLimit = 5000", apis=DRIVEN),
                prim("PhysicsScene", "scene", "float physics:gravityMagnitude = 1", apis="NewtonSceneAPI"),
            ),
            "physics:gravityMagnitude",
        ),
    ],
)
def test_a_joint_that_parts_is_shown_on_the_line_that_explains_it(both, prims, culprit):
    status, data, lines = both(BASE, MOUNT, LINK, *prims)
    (parted,) = data["joints"]
    assert (status, parted["prim"]) == (1, "/W/hinge")
    assert culprit in lines[parted["line"] - 1]


def test_the_text_lists_the_parameters_before_the_joints(both):
    _, text, _ = both(BASE, MOUNT, LINK, hinge(apis=""), mujoco_servo(70), output_format="text")
    parameters, joints = text.split("\n\n")
    assert parameters.endswith("hinge: joint angular actuator stiffness is 70 N·m/rad in Newton and not used in PhysX")
    assert joints.splitlines()[0].endswith("at steps of 5 ms: 1 of 1")


def test_a_crash_is_a_finding_and_keeps_the_parameters(worker, request_for):
    def crash_in_physx(step):
        if "PhysX" in step:
            os.kill(worker.pid, signal.SIGSEGV)

    request = request_for(BASE, MOUNT, LINK, hinge(apis=""), mujoco_servo(70))
    comparison = worker.compare_engines(request, crash_in_physx)
    assert (found(comparison), len(comparison.disagreements)) == (["TRIAL.003 error /"], 1)
    assert comparison.findings[0].message.startswith("PhysX crashed")


def in_physx(worker, tmp_path, text):
    path = tmp_path.resolve() / "job.usda"
    path.write_text(text, encoding="utf-8")
    return worker.run_trials(Request(str(path), str(path)), engine=Engine.PHYSX)


@pytest.mark.parametrize(("name", "job"), job_cases.SOUND.items())
def test_a_sound_robot_does_its_job(worker, tmp_path, name, job):
    report = in_physx(worker, tmp_path, job_cases.case(name))
    assert (job_cases.told(report), report.result_of(job).outcome) == ([], "passed")


@pytest.mark.parametrize(("name", "expected"), job_cases.BROKEN.items())
def test_a_failed_job_is_on_the_line_at_fault(worker, tmp_path, name, expected):
    assert job_cases.told(in_physx(worker, tmp_path, job_cases.case(name))) == [expected]


@pytest.mark.parametrize(("max_force", "outcome"), [(200, "passed"), (25, "failed")])
def test_a_biped_stands_in_its_guide(worker, request_for, max_force, outcome):
    report = worker.run_trials(request_for(*job_cases.biped(max_force)), engine=Engine.PHYSX)
    assert report.result_of("stand").outcome == outcome
