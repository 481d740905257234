"""What each trial passes, and the line that it blames, in the real solvers."""

import math

import pytest

from tests.model.assets import CABLE, CLOTH, SOFT, WEDGE, found, having
from tests.model.trials.robots import (
    BALL,
    BASE,
    LINK,
    MOUNT,
    arm,
    box,
    gripper,
    hinge,
    moving,
    mujoco_servo,
    newton_servo,
    outcomes,
)
from tests.usda import joint, placed, prim

DRIVE = "/W/hinge.drive:angular:physics"


def test_a_sound_arm_passes_and_each_skipped_trial_says_why(trials):
    report = trials(*arm())
    assert (report.solver, report.time_step, found(report)) == ("SolverMuJoCo", 0.002, [])
    assert outcomes(report) == "load hold track travel"
    assert "no free body" in report.result_of("drop").detail
    assert "no cable" in report.result_of("settle").detail


def test_the_same_asset_gives_the_same_report_and_motion(trials):
    first, second = (trials(*arm(stiffness=1, damping=0), BALL) for _ in range(2))
    assert first.findings == second.findings != ()
    for ours, theirs in zip(first.results, second.results, strict=True):
        assert (ours.motion and ours.motion.to_json()) == (theirs.motion and theirs.motion.to_json())


def test_a_scene_without_bodies_passes_nothing(trials):
    assert outcomes(trials(prim("Cube", "wall", apis="Collision"), root=False)) == ""


def test_a_solver_that_needs_python_is_skipped_with_the_reason(trials):
    report = trials(*arm(), solver="implicit-mpm")
    assert outcomes(report) == ""
    assert "SolverImplicitMPM needs a set-up" in report.results[0].detail


def test_another_solver_runs_the_same_trials(trials):
    report = trials(*arm(), solver="vbd", time_step=0.02)
    assert (report.solver, outcomes(report)) == ("SolverVBD", "load hold track travel")


# Load

CHAINED = moving(
    "tip", "right", "nail", "Y", (-1, 1), "rel newton:mimicJoint = </W/open_right>", type="Prismatic",
    apis="NewtonMimicAPI",
)  # fmt: skip
MASSLESS_LINK = prim("Xform", "link", apis="RigidBody")
FLAT = WEDGE.replace("(0, 0, 1)", "(1, 1, 0)")


@pytest.mark.parametrize(
    ("prims", "site"),
    [
        ((*gripper(-1), box("nail", (0, 0, 1), (0.01,) * 3), CHAINED), "/W/tip.newton:mimicJoint"),
        ((*arm(), having(WEDGE, placed((0, 3, 0), scale=(1, 1, -1)))), "/W/wedge.xformOp:scale"),
        ((*arm(), having(FLAT, placed((0, 3, 0)), "float physics:mass = 1", api="PhysicsMassAPI")), "/W/wedge"),
        ((BASE, MOUNT, MASSLESS_LINK, hinge()), "/W/link"),
        ((BASE, MOUNT, LINK, moving("hinge", "base", "link", "Y", (9, -9))), "/W/hinge.physics:lowerLimit"),
        ((BASE, MOUNT, LINK, joint("rope", "/W/base", "/W/link", type="Distance")), "/W/rope"),
    ],
    ids=["chained mimic", "mirrored", "flat", "massless", "swapped limits", "distance joint"],
)
def test_a_refusal_is_traced_to_its_prim(trials, prims, site):
    report = trials(*prims)
    assert (outcomes(report), found(report)) == ("load!", [f"TRIAL.001 error {site}"])


def test_joints_outside_an_articulation_are_refused_on_a_joint(trials):
    (finding,) = trials(*arm(), root=False).findings
    assert (finding.code, finding.prim) == ("TRIAL.001", "/W/hinge")


# Hold and Track


@pytest.mark.parametrize(
    ("settings", "ran", "finding"),
    [
        ({"stiffness": 1e4, "damping": 0}, "load hold! travel", f"TRIAL.002 error {DRIVE}:stiffness"),
        ({"stiffness": 0.05, "damping": 0.01}, "load hold! track! travel", f"TRIAL.004 warning {DRIVE}:stiffness"),
        ({"maxForce": 0.5}, "load hold! track! travel", f"TRIAL.004 warning {DRIVE}:maxForce"),
        ({"stiffness": 1, "damping": 0}, "load hold! track! travel", f"TRIAL.005 warning {DRIVE}:damping"),
        ({"damping": 200}, "load hold track! travel", f"TRIAL.006 warning {DRIVE}:damping"),
    ],
)
def test_a_bad_drive_gets_one_finding_on_the_setting_at_fault(trials, settings, ran, finding):
    report = trials(*arm(**settings))
    assert (outcomes(report), found(report)) == (ran, [finding])


def test_the_message_has_the_sag_that_the_motion_shows(trials):
    report = trials(*arm(stiffness=0.05, damping=0.01))
    motion = report.result_of("hold").motion
    sag = math.degrees(motion.positions[-1])
    assert 0.05 * sag == pytest.approx(9.81 * 0.2 * math.cos(math.radians(sag)), rel=0.01)
    assert f"is at {sag:.3g}°" in report.findings[0].message
    assert motion.failure_time == motion.times[-1]


def test_a_target_velocity_is_blamed_in_a_solver_that_reads_it(trials):
    report = trials(*arm(targetVelocity=200), solver="vbd", time_step=0.05)
    assert found(report) == [f"TRIAL.004 warning {DRIVE}:targetVelocity"]


def test_a_target_beyond_a_limit_is_met_at_the_limit(trials):
    assert found(trials(*arm(targetPosition=90))) == []


def test_a_floating_robot_is_held_so_that_gravity_loads_it(trials):
    base, _, *rest = arm(maxForce=0.5)
    assert found(trials(base, *rest)) == [f"TRIAL.004 warning {DRIVE}:maxForce"]


def test_a_loose_object_that_is_held_stands_in_no_joints_way(trials):
    crate = box("crate", (0.35, 0, 0.12), (0.1, 0.1, 0.1), mass=0.01)
    assert trials(*arm(), crate).result_of("track").outcome == "passed"


def test_a_robot_without_drives_is_run_but_not_said_to_hold(trials):
    report = trials(BASE, MOUNT, LINK, hinge(apis=""))
    assert outcomes(report) == "load travel"
    assert report.result_of("hold").motion.positions[-1] > 0.5


@pytest.mark.parametrize(
    ("actuator", "findings"),
    [
        (mujoco_servo(100, gear=-2), []),
        (mujoco_servo(3), ["TRIAL.004 warning /W/servo.mjc:gainPrm"]),
        (newton_servo(3), ["TRIAL.004 warning /W/servo.newton:kp"]),
    ],
    ids=["geared", "weak MuJoCo", "weak Newton"],
)
def test_actuators_are_commanded_and_blamed(trials, actuator, findings):
    report = trials(BASE, MOUNT, LINK, hinge(apis=""), actuator, time_step=0.01)
    assert found(report) == findings
    assert report.result_of("track").outcome == ("failed" if findings else "passed")


def test_a_follower_follows(trials):
    report = trials(*gripper(gearing=-1))
    assert outcomes(report) == "load hold track travel"
    assert list(report.result_of("track").motion.positions[-2:]) == pytest.approx([0.03, -0.03], abs=1e-3)


def test_a_follower_with_the_wrong_sign_is_blamed_on_its_gearing(trials):
    (finding,) = trials(*gripper(gearing=1)).findings
    assert (finding.severity, finding.site.address.path) == ("warning", "/W/open_right.newton:mimicCoef1")


def test_a_link_that_starts_in_another_is_reported(trials):
    twin = box("twin", (0.3, 0.01, 0), (0.3, 0.04, 0.04))
    swing = moving("swing", "base", "twin", "Z", (-60, 60), at=((0.1, 0.01, 0), (-0.2, 0, 0)))
    assert found(trials(*arm(), twin, swing)) == ["TRIAL.009 warning /W/twin/shape"]


# Travel

CABINET = box("base", (0, 0, 0), (0.4, 0.4, 0.6)), MOUNT, box("door", (0.212, 0, 0), (0.02, 0.4, 0.6))


@pytest.mark.parametrize(
    ("axis", "limits", "findings"),
    [
        ("Z", (0, 100), []),
        ("Z", (-100, 100), []),
        ("Z", (-100, 0), ["TRIAL.008 warning /W/swing.physics:lowerLimit"]),
        ("Y", (0, 100), ["TRIAL.008 warning /W/swing.physics:axis"]),
    ],
)
def test_a_door_must_not_swing_into_its_cabinet(trials, axis, limits, findings):
    swing = moving("swing", "base", "door", axis, limits, at=((0.212, 0.2, 0), (0, 0.2, 0)))
    assert found(trials(*CABINET, swing)) == findings


def test_corners_that_rub_at_a_hinge_are_no_obstacle(trials):
    cube = box("link", (0.1, 0, 0), (0.1, 0.1, 0.1))
    elbow = moving("elbow", "base", "link", "Y", (0, 90), at=((0.05, 0, 0), (-0.05, 0, 0)))
    assert outcomes(trials(BASE, MOUNT, cube, elbow)) == "load travel"


# Drop


@pytest.mark.parametrize("metadata", ["metersPerUnit = 0.01", "metersPerUnit = 1; kilogramsPerUnit = 0.001"])
def test_nothing_passes_in_units_that_newton_ignores(trials, metadata):
    report = trials(BALL, root=False, metadata=metadata)
    assert {each.outcome.value for each in report.results} == {"skipped"}
    assert "which Newton ignores" in report.results[0].detail


def test_a_free_body_lands_on_the_ground(trials):
    report = trials(BALL, root=False)
    motion = report.result_of("drop").motion
    assert outcomes(report) == "load drop"
    assert motion.poses[-5] == pytest.approx(motion.ground.height + 0.05, abs=2e-3)


def test_the_ground_lies_against_gravity(trials):
    scene = prim("PhysicsScene", "scene", "vector3f physics:gravityDirection = (0, -1, 0)")
    motion = trials(scene, BALL, root=False).result_of("drop").motion
    assert motion.ground.normal == (0, 1, 0)
    assert motion.poses[-6] == pytest.approx(1.95, abs=2e-3)


def test_a_body_that_is_thrown_does_not_come_to_rest(trials):
    report = trials(having(BALL, "vector3f physics:velocity = (0, 0, 60)"), root=False)
    assert found(report) == ["TRIAL.010 warning /W/ball"]


# Settle


def test_deformables_settle_in_vbd_and_their_particles_are_kept(trials):
    report = trials(CABLE, CLOTH, SOFT, root=False, time_step=0.02)
    assert (report.solver, outcomes(report)) == ("SolverVBD", "load settle")
    assert report.result_of("settle").motion.particle_counts == (("/W/cloth", 4), ("/W/soft", 5))


def test_a_cable_that_is_too_soft_is_blamed_on_its_material(trials):
    apis = "Material PhysicsCurvesDeformableMaterialAPI"
    rubber = prim("Material", "rubber", "float physics:curvesStretchStiffness = 0.1", apis=apis)
    pin = """
        rel physics:src0 = </W/cable>
        uniform token physics:type0 = "point"
        int[] physics:indices0 = [0]
        uniform token physics:type1 = "xform"
        vector3f[] physics:coords1 = [(0, 3, 1)]
    """
    cable = having(CABLE, "rel material:binding:physics = </W/rubber>", api="MaterialBindingAPI")
    report = trials(rubber, cable, prim("PhysicsAttachment", "pin", pin), root=False, time_step=0.02)
    assert found(report) == ["TRIAL.011 warning /W/rubber.physics:curvesStretchStiffness"]
