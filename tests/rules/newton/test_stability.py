"""The rule on unstable drives says what the solvers do."""

import math
import re

import newton
import numpy as np
import pytest

from newton_lsp.catalog.engines import Engine
from newton_lsp.physics.dynamics.joint import all_dynamics
from tests.harness import expect, findings, fixed
from tests.paths import CORPUS, needs_corpus
from tests.physics.dynamics.rigs import InMuJoCo, newton_model, random_robot
from tests.physics.scenes import scene_of
from tests.usda import joint, prim, robot

STEP = 0.002
INERTIA = 0.01
NEWTON = {"select": "NEWTON.DRV", "target": "newton", "time_step": STEP}
LIMIT = math.radians(4 * INERTIA / STEP**2)
"""The stiffness per degree at which the wheel diverges without damping."""
DAMPING_LIMIT = math.radians(2 * INERTIA / STEP)
"""The damping per degree at which the wheel diverges, if that is explicit."""
MOUNT = joint("mount", "", "/r/base", type="Fixed")


def disc(name, inertia=INERTIA):
    moments = f"float3 physics:diagonalInertia = ({inertia}, {inertia}, {inertia})"
    return prim("Xform", name, "float physics:mass = 1", moments, apis="RigidBody Mass")


def driven(name, body0, body1, *statements, **drive):
    settings = [f"float drive:angular:physics:{setting} = {value}" for setting, value in drive.items()]
    return joint(name, body0, body1, *settings, *statements, apis="PhysicsDriveAPI:angular")


def wheel(*parts, **drive):
    return robot(disc("base"), MOUNT, disc("wheel"), driven("j", "/r/base", "/r/wheel", **drive), *parts)


def unstable_joints(source, **options):
    rows = all_dynamics(scene_of(source, **{"time_step": STEP} | options), Engine.NEWTON)
    return [row.prim for row in rows if row.instability]


@pytest.mark.parametrize("share", [0.9, 1.1])
@pytest.mark.parametrize("damping", [0, DAMPING_LIMIT * 3])
def test_one_joint_diverges_at_the_bound(share, damping):
    source = wheel(stiffness=share * (LIMIT + 2 * damping / STEP), damping=damping)
    assert InMuJoCo(source).diverges(STEP) == bool(unstable_joints(source)) == (share > 1)


@pytest.mark.parametrize("share", [0.9, 1.1])
def test_the_euler_integrator_takes_a_drives_damping_explicitly(share):
    scene = prim("PhysicsScene", "scene", 'uniform token mjc:option:integrator = "euler"', apis="MjcSceneAPI")
    source = wheel(scene, stiffness=1e-3, damping=share * DAMPING_LIMIT)
    assert InMuJoCo(source).diverges(STEP) == bool(unstable_joints(source)) == (share > 1)


@pytest.mark.parametrize(
    ("name", "class_name", "is_explicit"), [("featherstone", "SolverFeatherstone", True), ("xpbd", "SolverXPBD", False)]
)
def test_each_solver_has_its_own_bound(name, class_name, is_explicit):
    for share in (0.9, 1.1):
        source = wheel(stiffness=share * LIMIT / 2, damping=share * DAMPING_LIMIT / 2, targetPosition=0.01)
        model, _ = newton_model(source)
        solver = getattr(newton.solvers, class_name)(model)
        states, control = [model.state(), model.state()], model.control()
        for _ in range(100):
            states[0].clear_forces()
            solver.step(*states, control, None, STEP)
            states.reverse()
        diverges = not np.abs(states[0].body_qd.numpy()).max() < 1
        assert diverges == bool(unstable_joints(source, solver=name)) == (is_explicit and share > 1)


@pytest.mark.parametrize("seed", range(12))
def test_random_robots_diverge_where_the_rule_says(seed):
    """Each drive gets a stiffness near its own bound, and then all are scaled to either side of the predicted one."""
    random = np.random.default_rng(seed)
    source = random_robot(random, 5, floats=seed % 3 == 0, mimics=seed % 2 * 2)
    solver = InMuJoCo(source)
    solver.model.opt.gravity[:] = 0
    rows = [row for row in all_dynamics(scene_of(source), Engine.NEWTON) if row.controls.drive]
    mobility = np.linalg.inv(solver.mass_matrix()).diagonal()[solver.indices(rows)]
    stiffnesses = 4 / mobility / STEP**2 * 10 ** random.uniform(1, 1.5, len(rows))
    written = iter(stiffnesses / [row.stiffness for row in rows])
    stiff = re.sub("stiffness = 1", lambda _: f"stiffness = {next(written)}", source)
    found = [row.instability for row in all_dynamics(scene_of(stiff, time_step=1.0), Engine.NEWTON) if row.instability]
    actuated = solver.model.jnt_dofadr[solver.model.actuator_trnid[:, 0]].tolist()
    order = [solver.indices(rows).index(dof) for dof in actuated]
    solver.model.actuator_gainprm[:, 0], solver.model.actuator_biasprm[:, 1] = stiffnesses[order], -stiffnesses[order]
    step = found[0].stable_step
    assert (solver.diverges(step * 0.9, 300), solver.diverges(step * 1.1, 300)) == (False, True)


def test_a_light_link_between_heavy_ones_is_found_although_its_joint_carries_much():
    stiffness = f"{LIMIT * 2}  # expect: warning NEWTON.DRV.101 the 0.01 kg·m² that j feels"
    source = wheel(disc("heavy", 10), driven("k", "/r/wheel", "/r/heavy", stiffness=1), stiffness=stiffness)
    expect(source, **NEWTON)
    assert InMuJoCo(source).diverges(STEP)
    assert not InMuJoCo(fixed(source, "Make it stable", **NEWTON)).diverges(STEP)


FOLLOWER = joint("k", "/r/base", "/r/heavy", "rel newton:mimicJoint = </r/j>", apis="NewtonMimicAPI")
LOOP = joint("k", "/r/base", "/r/heavy") + joint(
    "weld", "/r/wheel", "/r/heavy", "bool physics:excludeFromArticulation = true", type="Fixed"
)


@pytest.mark.parametrize("coupling", [FOLLOWER, LOOP], ids=["follower", "loop"])
@pytest.mark.parametrize("share", [2, 20])
def test_the_inertia_of_what_is_coupled_to_the_joint_counts(coupling, share):
    parts = disc("base"), disc("wheel"), disc("heavy", 0.1), MOUNT, coupling
    source = robot(*parts, driven("j", "/r/base", "/r/wheel", stiffness=LIMIT * share))
    assert InMuJoCo(source).diverges(STEP) == bool(unstable_joints(source)) == (share == 20)


@pytest.mark.parametrize(("speed", "is_reported"), [(0.01, False), (1, True)])
def test_a_force_limit_turns_divergence_into_buzzing(speed, is_reported):
    source = wheel(stiffness=LIMIT * 2, maxForce=speed * INERTIA / STEP)
    solver = InMuJoCo(source)
    peak = max(abs(solver.run(STEP, steps).qvel[0]) for steps in range(990, 1000))
    assert (peak > 0.5) == bool(unstable_joints(source)) == is_reported


def test_physx_and_the_implicit_solvers_get_no_finding():
    source = wheel(stiffness=LIMIT * 100)
    assert len(findings(source, **NEWTON)) == 1
    assert findings(source, **NEWTON | {"target": "physx"}) == findings(source, **NEWTON, solver="vbd") == []


def test_the_message_names_a_step_that_is_stable():
    (found,) = findings(wheel(stiffness=LIMIT * 4), **NEWTON)
    assert found.message.endswith("in SolverMuJoCo at a time step of 2 ms; add damping, or use a step below 0.95 ms")


def test_an_actuator_outside_the_solver_is_explicit_in_both_gains():
    gains = "float newton:kp = 10", "float newton:kd = 20  # expect: warning NEWTON.DRV.101 newton:kd is 20"
    actuator = prim("NewtonActuator", "motor", "rel newton:targets = </r/j>", *gains, apis="NewtonPDControlAPI")
    source = robot(disc("wheel"), joint("j", "", "/r/wheel"), actuator)
    expect(source, **NEWTON)
    assert "newton:kd = 5" in fixed(source, "Make it stable", **NEWTON)


def test_a_mujoco_actuator_gets_its_damping_in_the_bias():
    gains = (
        f"uniform double[] mjc:gainPrm = {[20000] + [0] * 9}",
        f"uniform double[] mjc:biasPrm = {[0, -20000] + [0] * 8}",
    )
    actuator = prim("MjcActuator", "motor", "rel mjc:target = </r/j>", 'uniform token mjc:biasType = "affine"', *gains)
    source = robot(disc("wheel"), joint("j", "", "/r/wheel"), actuator)
    cured = fixed(source, "Make it stable", **NEWTON)
    assert "mjc:biasPrm = [0, -20000, -40, 0," in cured
    assert (InMuJoCo(source).diverges(STEP), InMuJoCo(cured).diverges(STEP)) == (True, False)


@needs_corpus
def test_the_real_gripper_that_explodes_is_found_and_cured():
    gripper = CORPUS / "isaac-imported/grippers/Robotiq_85/Robotiq_85.usd"
    source = f"""
        def "Robotiq_85" (references = @{gripper}@) {{
            over "joints" {{
                over "gripper_joint" {{
                    float drive:angular:physics:stiffness = 625
                    uniform token drive:angular:physics:type = "acceleration"
                }}
            }}
        }}
    """
    assert unstable_joints(gripper) == ["/Robotiq_85/joints/gripper_joint"]
    cured = fixed(source, "Scale the gains by the inertia", target="newton", time_step=STEP)
    assert (InMuJoCo(source).diverges(STEP), InMuJoCo(cured).diverges(STEP)) == (True, False)
