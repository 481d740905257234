"""Each solver steps each row's rig with and without the value. The table must say whether that changes the motion."""

import ast
import os
import warnings

import numpy as np
import pytest

from newton_lsp.catalog.solvers import SOLVERS
from tests.engines.newton.probes import PROBES, UNOBSERVABLE
from tests.engines.newton.rigs import INSTALLED_SOLVERS, ROWS, STEP, Loaded, newton, solver_class
from tests.usda import arm, joint

# Their kernels take minutes to compile, so only `make test-engines` runs them.
SLOW_SOLVERS = ("kamino", "steel")
RIGID_SOLVERS = [name for name, solver in INSTALLED_SOLVERS.items() if "rigid bodies" in solver.simulates]
# A rig ends this close to its twin if the value is ignored, and this far from it if the value acts.
SAME, DIFFERENT = 1e-4, 1e-2

CASES = [(row, on) for row in ROWS if row.without for on in row.on]


def skip_if_slow(solver):
    if solver in SLOW_SOLVERS and not os.environ.get("NEWTON_LSP_ALL_SOLVERS"):
        pytest.skip("`make test-engines` runs this solver")


def stage_of(row, on):
    """Rigs share a stage and a run, except for those that some solver refuses."""
    return (
        row.quantity if row.quantity in ("mimic leader", "maximum distance") else "joints" if "Joint" in on else "balls"
    )


def differences(solver, stage):
    """Return, for each case on the stage, how far the value moves the rig from where it would have ended."""
    cases = [
        (row, on) for row, on in CASES if stage_of(row, on) == stage and (solver, row.quantity) not in UNOBSERVABLE
    ]
    keywords = (row.options[solver].split("=") for row, _ in cases if solver in row.options)
    options = {key: ast.literal_eval(value) for key, value in keywords}
    options |= {"use_mujoco_cpu": True} if solver == "mujoco" else {}
    without = [PROBES[row.quantity].rig(on) for row, on in cases]
    with_value = [
        rig.with_values({next(filter(rig.takes, row.attributes)): PROBES[row.quantity].value})
        for rig, (row, _) in zip(without, cases, strict=True)
    ]
    before, after = (np.array(Loaded(rigs, solvers=[solver]).run(solver, options)) for rigs in (without, with_value))
    return dict(zip(cases, np.abs(after - before).max(axis=1), strict=True))


@pytest.mark.parametrize("stage", dict.fromkeys(stage_of(*case) for case in CASES))
@pytest.mark.parametrize("solver", RIGID_SOLVERS)
def test_a_value_changes_the_motion_unless_the_solver_ignores_it(solver, stage):
    skip_if_slow(solver)
    if (solver, stage) in UNOBSERVABLE:
        pytest.skip(UNOBSERVABLE[solver, stage])
    if any(solver in row.refused_by for row, on in CASES if stage_of(row, on) == stage):
        with pytest.raises((NotImplementedError, ValueError)):
            differences(solver, stage)
        return
    wrong = {
        (row.quantity, on): float(distance)
        for (row, on), distance in differences(solver, stage).items()
        if not (distance < SAME if row.is_ignored_by(solver, on) else DIFFERENT < distance < 100)
    }
    assert wrong == {}


def test_the_table_has_every_solver_that_newton_exports():
    exported = {name for name in newton.solvers.__all__ if name.startswith("Solver")} - {"SolverBase"}
    assert exported <= {solver.class_name for solver in INSTALLED_SOLVERS.values()}


@pytest.mark.parametrize("name", [name for name in RIGID_SOLVERS if "deformables" not in SOLVERS[name].simulates])
def test_a_solver_for_rigid_bodies_alone_moves_no_particle(name):
    skip_if_slow(name)
    builder = newton.ModelBuilder()
    solver_class(name).register_custom_attributes(builder)
    builder.add_shape_sphere(builder.add_body())
    builder.add_particle((5, 0, 1), (1, 0, 0), mass=1)
    model = builder.finalize(device="cpu")
    state, following = model.state(), model.state()
    try:
        solver = solver_class(name)(model, **({"use_mujoco_cpu": True} if name == "mujoco" else {}))
    except (NotImplementedError, ValueError) as refusal:
        assert "particle" in str(refusal)
        return
    solver.step(state, following, model.control(), None, STEP)
    assert following.particle_q.numpy().tolist() == [[5, 0, 1]]


@pytest.mark.parametrize(
    ("type", "axes"), [("Fixed", [0, 0]), ("Revolute", [0, 1]), ("Spherical", [0, 3]), ("Prismatic", [1, 0])]
)
def test_the_joints_that_mujoco_closes_a_loop_with(type, axes):
    closer = joint("closer", "", "/arm/link", "bool physics:excludeFromArticulation = 1", type=type)
    model = Loaded([], text=arm(rest=closer)).model
    with warnings.catch_warnings(record=True, action="always") as caught:
        solver_class("mujoco")(model, use_mujoco_cpu=True)
    is_skipped = any("Skipping loop closure" in str(each.message) for each in caught)
    assert is_skipped == (axes not in SOLVERS["mujoco"].loop_joint_axes)
