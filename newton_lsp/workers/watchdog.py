"""Tells a worker that hangs from one that is only slow because the machine is busy."""

import contextlib
import time

IDLE_SECONDS = 60.0
"""A worker hangs if it neither reports progress nor computes for this long."""
SILENT_CPU_SECONDS = 300.0
"""It also hangs if it computes for this long without reporting progress. Compiling a kernel takes a tenth of it."""


class Watchdog:
    """Watches one call. Its `grace` keeps moving the deadline while the worker is at work."""

    def __init__(self, pid: int | None, idle_seconds: float | None = None) -> None:
        self._pid, self._idle_seconds = pid, idle_seconds or IDLE_SECONDS
        self._began = self._last_active = time.monotonic()
        self._cpu = self._cpu_at_progress = self._cpu_seconds()

    def note_progress(self) -> None:
        self._last_active, self._cpu_at_progress = time.monotonic(), self._cpu

    def grace(self) -> float:
        """Return how many seconds after its start the call is given up, as things stand."""
        before, self._cpu = self._cpu, self._cpu_seconds()
        if self._cpu - self._cpu_at_progress > SILENT_CPU_SECONDS:
            return self._last_active - self._began
        if self._cpu > before:
            self._last_active = time.monotonic()
        return self._last_active - self._began + self._idle_seconds

    def _cpu_seconds(self) -> float:
        import psutil

        with contextlib.suppress(psutil.Error):  # The process has just ended.
            times = psutil.Process(self._pid).cpu_times()
            return times.user + times.system
        return 0.0
