"""A worker's deadline follows the work that it does, and not the clock."""

from types import SimpleNamespace

import pytest

from newton_lsp.workers import watchdog
from newton_lsp.workers.watchdog import IDLE_SECONDS, SILENT_CPU_SECONDS, Watchdog


@pytest.fixture
def given_up_after(monkeypatch):
    """Gives the second at which a worker is given up, or None, if it gets this share of a core for an hour."""
    clock = SimpleNamespace(now=0.0, cpu=0.0)
    monkeypatch.setattr(watchdog, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Watchdog, "_cpu_seconds", lambda _: clock.cpu)

    def given_up_after(share, progress_every=None):
        dog = Watchdog(pid=1)
        for clock.now in range(1, 3600):
            clock.cpu += share
            if progress_every and clock.now % progress_every == 0:
                dog.note_progress()
            if clock.now > dog.grace():
                return clock.now
        return None

    return given_up_after


def test_a_compile_on_a_busy_machine_is_no_hang(given_up_after):
    assert given_up_after(share=0.02) is None


def test_a_long_run_that_reports_progress_is_no_hang(given_up_after):
    assert given_up_after(share=1, progress_every=100) is None


def test_a_worker_that_stands_still_hangs(given_up_after):
    assert given_up_after(share=0) == IDLE_SECONDS + 1


def test_a_worker_that_spins_in_silence_hangs(given_up_after):
    assert given_up_after(share=1) == SILENT_CPU_SECONDS + 1
