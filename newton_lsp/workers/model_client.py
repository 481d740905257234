"""The client of the model worker, where Newton builds the model and the engines run the trials."""

import importlib.metadata
import importlib.util
import os
import tempfile
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

from newton_lsp.base.findings import Finding, Observation, Severity, Site
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.versions import NEWEST, OLDEST, is_supported
from newton_lsp.model import report
from newton_lsp.model.comparing.results import EngineComparison
from newton_lsp.model.report import Request, Result, Step
from newton_lsp.model.trials.results import SOLVER_DIED, TrialReport
from newton_lsp.syntax.address import Address
from newton_lsp.workers.supervisor import Proxy, Worker, WorkerError
from newton_lsp.workers.watchdog import Watchdog

if TYPE_CHECKING:
    from newton_lsp.model.service import Service

NOT_INSTALLED = (
    'Model checks need Newton and Warp. In a checkout, install them with: uv tool install ".[model]". '
    "In VS Code, run Newton: Add Model Checks."
)
PHYSX_NOT_INSTALLED = (
    "PhysX needs ovphysx, which is under NVIDIA's own licence and not an open-source one. In a checkout, install it "
    'with: uv tool install ".[physx]"'
)

_SERVICE = "newton_lsp.model.service"


class NotInstalled(Exception):
    """Its argument is a message for the user."""


class _Progress:
    """Follows what a worker reports during one request."""

    def __init__(self, show: Callable[[str], None] | None) -> None:
        self.reading: str | None = None
        """The layer that is being read."""
        self.trials: TrialReport | None = None
        """The trials that have finished."""
        self.comparison = EngineComparison()
        """The part of a comparison that has finished."""
        self.engine: Engine | None = None
        """The engine that a comparison is running."""
        self._show = show
        self._step: Step | None = None

    def note(self, value: Step | TrialReport | EngineComparison | Engine | str | None) -> None:
        if isinstance(value, TrialReport):
            self.trials = value
        elif isinstance(value, EngineComparison):
            self.comparison = value
        elif isinstance(value, Engine):
            self.engine = value
        elif not isinstance(value, Step):
            self.reading = value
        elif value != self._step:
            self._step = value
            if self._show:
                self._show(value.text)


class ModelClient(Worker):
    """The worker starts with the first request and stays warm. Requests take turns; any thread may make one.

    Each raises `NotInstalled` or `Cancelled`. Any other failure becomes a finding.
    """

    def __init__(self, idle_seconds: float | None = None, memory_cap: int | None = None) -> None:
        """`idle_seconds` is how long the worker may stand still before it counts as hung."""
        super().__init__(memory_cap=memory_cap)
        self._idle_seconds = idle_seconds
        self._device = "cpu"

    @property
    def obstacle(self) -> str | None:
        """Why no model can be built in this environment, as a message."""
        if not all(importlib.util.find_spec(package) for package in ("newton", "warp")):
            return NOT_INSTALLED
        if not is_supported(version := importlib.metadata.version("newton")):
            return f"Model checks need Newton {OLDEST} to {NEWEST}, but Newton {version} is installed."
        return None

    @property
    def has_physx(self) -> bool:
        return not self.obstacle and importlib.util.find_spec("ovphysx") is not None

    def build(
        self,
        request: Request,
        on_progress: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Result:
        """Build an asset's model."""
        progress = _Progress(on_progress)
        with self._turn:
            try:
                result = self._service(request, progress, cancel).build(request)
            except WorkerError as error:
                doing = f"reading {os.path.basename(progress.reading)}" if progress.reading else "building this asset"
                message = f"Newton {error} while {doing}, so there is no model; the next model check starts it afresh"
                result = Result((_on_file(report.WORKER_DIED, request, message),), tainted=True)
            if result.tainted:
                self.stop()
        return result

    def run_trials(
        self,
        request: Request,
        on_progress: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
        engine: Engine = Engine.NEWTON,
    ) -> TrialReport:
        """Run an asset's trials. If the solver dies, the trials that had finished keep their results."""
        progress = _Progress(on_progress)
        with self._turn:
            try:
                physx_folder = self._physx_folder.name if engine is Engine.PHYSX else None
                trials = self._service(request, progress, cancel).run_trials(request, engine, physx_folder)
            except WorkerError as error:
                so_far = replace(progress.trials or TrialReport(engine.value), tainted=True)
                evidence = f"{so_far.solver or engine.label} {error} in the {so_far.next_trial.title()} trial"
                death = Observation(evidence, "the next run starts it afresh")
                trials = so_far.ended_by(replace(_on_file(SOLVER_DIED, request, death.message), observation=death))
            if trials.tainted:
                self.stop()
        return trials

    def compare_engines(self, request: Request, on_progress: Callable[[str], None] | None = None) -> EngineComparison:
        """Compare an asset in Newton and in PhysX. If an engine dies, the parameters are still listed."""
        progress = _Progress(on_progress)
        with self._turn:
            try:
                comparison = self._service(request, progress, None).compare_engines(request, self._physx_folder.name)
            except WorkerError as error:
                culprit = progress.engine.label if progress.engine else "the worker"
                death = _on_file(SOLVER_DIED, request, f"{culprit} {error} while the engines were compared")
                comparison = replace(progress.comparison, findings=(death,), tainted=True)
            if comparison.tainted:
                self.stop()
        return comparison

    @cached_property
    def _physx_folder(self) -> tempfile.TemporaryDirectory[str]:
        """The folder for ovphysx's caches. It goes with the client, since a worker that is stopped removes nothing."""
        return tempfile.TemporaryDirectory(prefix="newton-lsp-", ignore_cleanup_errors=True)

    def _service(self, request: Request, progress: _Progress, cancel: threading.Event | None) -> "Service":
        """Return a proxy whose functions are those of `model.service`, and run in the worker."""
        if obstacle := self.obstacle:
            raise NotInstalled(obstacle)
        if request.options.model_device != self._device:  # A process settles on its device as Warp starts.
            self._device = request.options.model_device
            self.stop()

        def send(function: str, *arguments: object) -> object:
            self.start()
            watchdog = Watchdog(self.pid, self._idle_seconds)

            def note(value: Any) -> None:
                watchdog.note_progress()
                progress.note(value)

            return self.call(
                f"{_SERVICE}:{function}", *arguments, deadline=0, grace=watchdog.grace, on_progress=note, cancel=cancel
            )

        return cast("Service", Proxy(send))


def _on_file(code: str, request: Request, message: str) -> Finding:
    return Finding(code, Severity.ERROR, Site(request.file, Address("/")), message)
