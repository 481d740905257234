"""Loads a layer in ovphysx 0.6 or 0.7 on the CPU, steps it, and reads it back in radians.

Give it only text that names no other file, such as `handover` makes: ovphysx fetches a reference to a URL.
"""

import contextlib
import functools
import logging
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import ovphysx
import ovstage
from ovphysx.types import TensorType

from newton_lsp.stage.numerics import Array

VERSION = ".".join(ovphysx.__version__.split(".")[:2])
_NOISE = ("GPU broadphase requires", "not resident in UsdUtilsStageCache", "Auto-warmup")


class _Log(logging.Handler):
    """Collects the engine's warnings and errors."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage().strip()
        if not any(noise in message for noise in _NOISE):
            self.messages.append(message)


class AttachedStage:
    """A layer that the engine has loaded. The engine holds one at a time, so close it."""

    def __init__(self, text: str, domains: str = "ALL") -> None:
        self.has_run = False
        self._engine, self._log = _engine()
        ovphysx.flush_log()
        self._log.messages.clear()
        stage = ovstage.Stage("stage")
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(stage.destroy)
            ovstage.population.open_usd_from_string(stage, text, ordinal=1, domains=ovstage.PopulationDomain[domains])
            stage.advance_write_floor(ordinal=1).wait()
            self._wait(self._engine.attach_ovstage(stage, read_ordinal=1))
            cleanup.callback(lambda: self._wait(self._engine.detach_ovstage()))
            # Until this, 0.6 reads back nothing.
            self._engine.warmup()
            self._cleanup = cleanup.pop_all()

    def close(self) -> None:
        """Free the bindings and the stage."""
        self._cleanup.close()

    def step(self, count: int, time_step: float) -> None:
        self.has_run = True
        for _ in range(count):
            self._engine.step_sync(time_step)

    def messages(self) -> list[str]:
        """Return the warnings and errors since the load began."""
        ovphysx.flush_log()
        return list(self._log.messages)

    def bind(self, tensor: str, *paths: str) -> Any:
        """Return a binding to a `TensorType` of the bodies or articulations at the paths. It may be empty."""
        target = {"pattern": paths[0]} if len(paths) == 1 else {"prim_paths": list(paths)}
        with _bindings_allowed():
            binding = self._engine.create_tensor_binding(**target, tensor_type=TensorType[tensor])
        return self._cleanup.enter_context(binding)

    def bind_contacts(self, sensors: Sequence[str], most_contacts: int = 0) -> Any:
        """Return a binding to the contacts of later steps. Raises `LookupError` if no prim has the report API."""
        try:
            with _bindings_allowed():
                binding = self._engine.create_contact_binding(list(sensors), max_contact_data_count=most_contacts)
        except RuntimeError as failure:
            raise LookupError(f"{', '.join(sensors)} is no contact sensor") from failure
        return self._cleanup.enter_context(binding)

    def role(self, path: str) -> str:
        """Return what a prim became, such as "ARTICULATION_JOINT", "JOINT" for a standalone one, or "INVALID"."""
        with _bindings_allowed():
            return str(self._engine.get_object_type(path).name)

    def _wait(self, task: Any) -> None:
        """Wait for an attach or a detach, which are asynchronous from 0.7 on."""
        if VERSION != "0.6":
            self._engine.wait_task(task)


def read_binding(binding: Any) -> Array:
    """Return a binding's values, with a row for each body or articulation."""
    values = np.zeros(binding.shape, binding.dtype_name)
    if values.size:
        binding.read(values)
    return values


def shut_down() -> None:
    engine, _ = _engine()
    ovphysx.disable_python_logging()
    engine.destroy()
    _engine.cache_clear()


@contextlib.contextmanager
def _bindings_allowed() -> Iterator[None]:
    """Hide the warning that bindings are deprecated. They are the one way to read back that both versions share."""
    with warnings.catch_warnings(action="ignore"):
        yield


@functools.cache
def _engine() -> tuple[Any, _Log]:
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


def _physx_schemas() -> list[Any]:
    if VERSION == "0.6":
        return [ovphysx.codeless_schema_root()]
    from ovphysx.samples.python_samples.schema_support import physx_schema_paths

    return list(physx_schema_paths())
