"""Newton as an application would use it, in this process, to compare the model worker with."""

import time
import warnings

import newton
import warp

warp.config.enable_backward = False
warp.config.log_level = warp.LOG_WARNING
warnings.simplefilter("ignore")


def build(file: str) -> float:
    """Time what a model check cannot do without: the import, finalize and one collide."""
    began = time.perf_counter()
    builder = newton.ModelBuilder()
    builder.add_usd(file)
    model = builder.finalize()
    pipeline = newton.CollisionPipeline(model, include_static_kinematic_pairs=False)
    pipeline.collide(model.state(), pipeline.contacts())
    return time.perf_counter() - began


def simulate(file: str, seconds: float, time_step: float) -> float:
    """Return the CPU time of a plain loop of `solver.step` in SolverMuJoCo on the CPU, without the import."""
    builder = newton.ModelBuilder()
    newton.solvers.SolverMuJoCo.register_custom_attributes(builder)
    builder.add_usd(file)
    model = builder.finalize()
    solver = newton.solvers.SolverMuJoCo(model, use_mujoco_cpu=True)
    state, following, control = model.state(), model.state(), model.control()
    began = time.process_time()
    for _ in range(round(seconds / time_step)):
        state.clear_forces()
        solver.step(state, following, control, None, time_step)
        state, following = following, state
    return time.process_time() - began
