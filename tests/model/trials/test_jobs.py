"""The trials of a robot's job, in the real solvers: what they measure, and the line that they blame."""

import math
import re

import pytest

from newton_lsp.base.settings import Options
from newton_lsp.model.report import Request
from tests.model.trials.job_cases import BROKEN, SOUND, biped, case, numbers, planar_base, told, tricycle
from tests.model.trials.robots import arm, drive

JOBS = ("grasp", "stand", "drive", "open")


@pytest.fixture
def run(modeler, write):
    def run(text, **options):
        path = write(text)
        return modeler.run_trials(Request(path, path, options=Options(**options)))

    return run


def without_names(text):
    """Give every prim a name that says nothing."""
    for number, name in enumerate(sorted(set(re.findall(r'def \w+ "(\w+)"', text)))):
        text = re.sub(rf'(?<=["/]){name}(?=["/>])', f"p{number}", text)
    return text


@pytest.mark.parametrize(("name", "job"), SOUND.items())
def test_a_sound_robot_passes_its_job_and_has_no_other_whatever_its_names(run, name, job):
    report = run(without_names(case(name)))
    assert (told(report), report.result_of(job).outcome) == ([], "passed")
    assert [each for each in JOBS if report.result_of(each).fits] == [each for each in JOBS if each == job]


@pytest.mark.parametrize(("name", "expected"), [*BROKEN.items(), ("soft-loop.bad", ("TRIAL.018", ""))])
def test_a_failure_is_on_the_line_at_fault_and_can_be_played(run, name, expected):
    report = run(case(name))
    assert told(report) == [expected]
    assert report.result_of(report.findings[0].trial).motion.failure_time is not None


def test_no_job_counts_on_a_stage_without_a_unit(run):
    text = "\n".join(line for line in case("gripper").splitlines() if "metersPerUnit" not in line)
    grasp = run(text).result_of("grasp")
    assert (grasp.outcome, grasp.findings) == ("skipped", ())
    assert "metersPerUnit is not set" in grasp.detail


def test_an_arm_has_no_job_and_is_not_failed_for_its_table(run, trials):
    assert not any(trials(*arm()).result_of(job).fits for job in JOBS)
    track = run(case("arm-over-table")).result_of("track")
    assert (track.outcome, track.untested) == ("passed", ("shoulder beyond W/table, which is in its way",))


def test_the_numbers_of_a_grasp_follow_from_the_gains_and_repeat(run):
    soft = case("gripper").replace("stiffness = 2000", "stiffness = 200")
    first, second = (run(soft).result_of("grasp") for _ in range(2))
    assert (first.measurements, first.motion.to_json()) == (second.measurements, second.motion.to_json())
    values, squeeze = first.measurements[0].values, 200 * 0.019
    assert (values["opening"], values["block_mass"]) == pytest.approx((0.08, 0.032), rel=0.01)
    assert values["squeeze"] == pytest.approx(squeeze, rel=0.1)
    # Friction cannot hold more. MuJoCo's is soft, so the block creeps out somewhat sooner.
    assert 0.5 < values["heaviest_load"] * 9.81 / (2 * squeeze) < 1.1
    assert (first.motion.block, first.motion.bodies[-1]) == (pytest.approx(0.04, rel=0.01), "block")


def test_a_palm_does_not_carry_the_block_of_a_gripper_that_points_up(run):
    upwards = case("gripper-soft").replace(", 0.44)", ", 0.56)").replace(", -0.06)", ", 0.06)")
    assert told(run(upwards)) == [BROKEN["gripper-soft"]]


def test_fingers_that_do_not_meet_are_skipped_with_the_reason(run):
    grasp = run(case("gripper").replace("0.039", "0.01")).result_of("grasp")
    assert (grasp.outcome, grasp.fits, "close only from 80 mm to 60 mm" in grasp.detail) == ("skipped", True, True)


def test_the_numbers_of_a_stand_follow_from_the_weight(run):
    values, weight = numbers(run(case("legs")), "stand"), 20 * 9.81 / 4
    assert values["sink"] == pytest.approx(weight / 3000, abs=0.002)
    assert list(values["force_shares"].values()) == pytest.approx([weight / 200] * 4, rel=0.02)


def test_a_biped_is_kept_upright_and_fails_only_if_its_joints_give_way(trials):
    stand = trials(*biped(max_force=200)).result_of("stand")
    assert (stand.outcome, "kept upright" in stand.detail) == ("passed", True)
    assert ("TRIAL.015", "drive:linear:physics:maxForce") in told(trials(*biped(max_force=25)))


def test_legs_without_gains_are_skipped(run):
    stand = run(re.sub(r"(stiffness|damping) = \d+", r"\1 = 0", case("legs"))).result_of("stand")
    assert (stand.outcome, "no position drives" in stand.detail) == ("skipped", True)


@pytest.mark.parametrize(
    "motor",
    [drive(damping=0.2, maxForce=20), drive(stiffness=1, damping=0.05), drive(maxForce=5)],
    ids=["speed", "position", "effort"],
)
def test_wheels_are_driven_and_steered_with_any_kind_of_motor(trials, motor):
    values = numbers(trials(*tricycle(motor)), "drive")
    assert (values["distance"], values["wheel_travel"]) == pytest.approx((0.87, 0.87), rel=0.08)
    assert abs(values["drift"]) < 0.01 and values["turn"] == pytest.approx(math.radians(23), rel=0.3)


def test_a_rover_with_one_weak_wheel_veers(run):
    report = run(case("rover").replace("maxForce = 20", "maxForce = 0.01", 1))
    assert [(each.prim, "veers" in each.message) for each in report.findings] == [("/Rover/left_joint", True)]


def test_a_wheel_with_limits_is_blamed_on_those(run):
    limits = "float physics:lowerLimit = -20\nfloat physics:upperLimit = 20\nfloat drive:angular:physics:stiffness"
    report = run(case("rover").replace("float drive:angular:physics:stiffness", limits))
    assert ("TRIAL.016", "physics:upperLimit") in told(report)


def test_a_planar_base_is_driven(trials):
    values = numbers(trials(*planar_base(max_force=1000)), "drive")
    assert values["distance"] == pytest.approx(values["wheel_travel"], rel=0.3)
    assert trials(*planar_base(max_force=2)).result_of("drive").outcome == "failed"


def test_the_force_that_opens_a_drawer_is_its_friction(run):
    values = numbers(run(case("cabinet").replace("friction = 2", "friction = 12")), "open")
    assert (values["force"], values["travel"], values["rebound"]) == pytest.approx((12, 0.3, 0), rel=0.05, abs=1e-3)


def test_a_door_on_the_wrong_axis_moves_into_its_body(run):
    turned = (
        case("cabinet").replace('axis = "Z"', 'axis = "Y"').replace("-0.24, 0)\n        ", "-0.24, 0.29)\n        ")
    )
    assert {name for _, name in told(run(turned))} == {"physics:axis"}


def test_a_soft_limit_gives_under_the_weight(trials):
    base, mount, link, hinge = arm(stiffness=0, damping=0.01)
    soft = hinge.replace(
        "upperLimit = 60", "upperLimit = 5\nfloat newton:limitStiffness = 0.05\nfloat newton:limitDamping = 0.02"
    )
    assert told(trials(base, mount, link, soft)) == [("TRIAL.018", "newton:limitStiffness")]


def test_another_solver_takes_the_efforts_of_a_hand(run):
    damped = case("cabinet").replace("newton:friction = 2", "newton:damping = 20")
    values = numbers(run(damped, solver="featherstone", time_step=0.01), "open")
    assert (values["force"], values["travel"]) == pytest.approx((20 * 0.2, 0.3), rel=0.15)
