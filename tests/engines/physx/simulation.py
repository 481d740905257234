"""Loads a layer in ovphysx 0.6 or 0.7 on the CPU, steps it, and reads it back in radians.

Give it only text that names no other file: ovphysx fetches a reference to a URL.
"""

import contextlib
import functools
import logging
import warnings

import numpy as np
import ovphysx
import ovstage
from ovphysx.types import TensorType

VERSION = ".".join(ovphysx.__version__.split(".")[:2])
TIME_STEP = 0.005
_NOISE = ("GPU broadphase requires", "not resident in UsdUtilsStageCache", "Auto-warmup")


class _Log(logging.Handler):
    """Collects the engine's warnings and errors."""

    def __init__(self):
        super().__init__(logging.WARNING)
        self.messages = []

    def emit(self, record):
        message = record.getMessage().strip()
        if not any(noise in message for noise in _NOISE):
            self.messages.append(message)


class Simulation:
    """A stage that is attached to the engine."""

    def __init__(self, engine, stage, log):
        self._engine, self._stage, self._log = engine, stage, log

    def run(self, seconds, time_step=TIME_STEP):
        for _ in range(round(seconds / time_step)):
            self._engine.step_sync(time_step)

    def messages(self):
        """Return the warnings and errors since the load began."""
        ovphysx.flush_log()
        return list(self._log.messages)

    def read(self, path, tensor):
        """Return a `TensorType`'s values for the body or articulation at the path."""
        with self._binding(path, tensor) as binding:
            values = np.zeros(binding.shape, binding.dtype_name)
            if not values.size:
                raise LookupError(f"PhysX has no {tensor} at {path}")
            binding.read(values)
            return values[0]

    def position(self, body):
        return self.read(body, "RIGID_BODY_POSE")[:3]

    def dofs(self, root, quantity):
        """Map each degree of freedom of an articulation, by name, to a quantity such as "POSITION" or "ARMATURE"."""
        with self._binding(root, "ARTICULATION_DOF_POSITION") as binding:
            names = binding.dof_names
        return dict(zip(names, self.read(root, f"ARTICULATION_DOF_{quantity}").tolist(), strict=True)) if names else {}

    def has_fixed_base(self, root):
        with self._binding(root, "ARTICULATION_ROOT_POSE") as binding:
            return binding.is_fixed_base

    def role(self, path):
        """Return what a prim became, such as "ARTICULATION_JOINT", "JOINT" for a standalone one, or "INVALID"."""
        with warnings.catch_warnings(action="ignore"):
            return self._engine.get_object_type(path).name

    def run_with_sensor(self, sensor, seconds, time_step=TIME_STEP):
        """Run, and return the size of the contact force that is then reported for the prim."""
        try:
            with warnings.catch_warnings(action="ignore"):
                binding = self._engine.create_contact_binding(sensor_patterns=[sensor])
        except RuntimeError as failure:
            raise LookupError(f"{sensor} is no contact sensor") from failure
        with binding:
            self.run(seconds, time_step)
            forces = np.zeros((1, 3), np.float32)
            binding.read_net_normal_forces(forces)
            return float(np.linalg.norm(forces))

    def _binding(self, path, tensor):
        # Tensor bindings are deprecated, but they are the one way to read back that both versions share.
        with warnings.catch_warnings(action="ignore"):
            return self._engine.create_tensor_binding(pattern=path, tensor_type=TensorType[tensor])


@contextlib.contextmanager
def simulate(text, domains="ALL"):
    """Yield a layer's simulation, before its first step. The engine holds one stage at a time."""
    engine, log = _engine()
    ovphysx.flush_log()
    log.messages.clear()
    stage = ovstage.Stage("stage")
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(stage.destroy)
        ovstage.population.open_usd_from_string(stage, text, ordinal=1, domains=ovstage.PopulationDomain[domains])
        stage.advance_write_floor(ordinal=1).wait()
        _wait(engine, engine.attach_ovstage(stage, read_ordinal=1))
        cleanup.callback(lambda: _wait(engine, engine.detach_ovstage()))
        # Until this, 0.6 reads back nothing.
        engine.warmup()
        yield Simulation(engine, stage, log)


def shut_down():
    engine, _ = _engine()
    ovphysx.disable_python_logging()
    engine.destroy()
    _engine.cache_clear()


@functools.cache
def _engine():
    ovphysx.PhysX.set_cpu_mode(True)
    with warnings.catch_warnings(action="ignore"):
        engine = ovphysx.PhysX(config=ovphysx.PhysXConfig(num_threads=0))
    log = _Log()
    logging.getLogger("ovphysx").addHandler(log)
    ovphysx.enable_python_logging()
    ovphysx.enable_default_log_output(False)
    # Schemas are taken once, before the first load. An API that is not registered is ignored without a word.
    ovstage.population.register_usd_schemas([str(path) for path in (*_physx_schemas(), ovphysx.newton_schema_root())])
    return engine, log


def _physx_schemas():
    if VERSION == "0.6":
        return [ovphysx.codeless_schema_root()]
    from ovphysx.samples.python_samples.schema_support import physx_schema_paths

    return physx_schema_paths()


def _wait(engine, task):
    """Wait for an attach or a detach, which are asynchronous from 0.7 on."""
    if VERSION != "0.6":
        engine.wait_task(task)
