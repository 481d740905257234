"""The client of the model worker, where Newton builds the model."""

import importlib.util
import os
import threading
from collections.abc import Callable

from newton_lsp.base.findings import Finding, Severity, Site
from newton_lsp.model import report
from newton_lsp.model.report import Request, Result, Step
from newton_lsp.syntax.address import Address
from newton_lsp.workers.supervisor import Worker, WorkerError

NOT_INSTALLED = (
    'Model checks need Newton and Warp. In a checkout, install them with: pip install ".[model]". '
    "In VS Code, run Newton: Add Model Checks."
)

# Seconds. The first build on a machine compiles kernels for most of a minute, and several times that under load.
DEADLINE = 300.0
_DEADLINE_PER_SIMULATED_SECOND = 300.0


class NotInstalled(Exception):
    def __init__(self) -> None:
        super().__init__(NOT_INSTALLED)


class ModelClient(Worker):
    """The worker starts with the first build and stays warm. Builds take turns; any thread may ask."""

    def __init__(self, deadline: float = DEADLINE, memory_cap: int | None = None) -> None:
        super().__init__(memory_cap=memory_cap)
        self._deadline = deadline

    @property
    def available(self) -> bool:
        return all(importlib.util.find_spec(package) for package in ("newton", "warp"))

    def build(
        self,
        request: Request,
        on_progress: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Build an asset's model. Raises `NotInstalled` or `Cancelled`; any other failure becomes a finding."""
        if not self.available:
            raise NotInstalled
        step, reading = None, None

        def relay(value: Step | str | None) -> None:
            nonlocal step, reading
            if not isinstance(value, Step):
                reading = value
            elif value != step:
                step = value
                if on_progress:
                    on_progress(value.text)

        deadline = self._deadline + _DEADLINE_PER_SIMULATED_SECOND * request.simulate
        with self._turn:
            try:
                result: Result = self.call(
                    "newton_lsp.model.service:build", request, deadline=deadline, on_progress=relay, cancel=cancel
                )
            except WorkerError as error:
                result = Result((_crash_finding(request, error, reading),), tainted=True)
            if result.tainted:
                self.stop()
        return result


def _crash_finding(request: Request, error: WorkerError, reading: str | None) -> Finding:
    doing = f"reading {os.path.basename(reading)}" if reading else "building this asset"
    message = f"Newton {error} while {doing}, so there is no model; the next model check starts it afresh"
    return Finding(report.WORKER_DIED, Severity.ERROR, Site(request.file, Address("/")), message)
