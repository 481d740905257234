"""Supervision of a worker process: plain data in and out, a deadline, a memory cap, kill and restart."""

import contextlib
import functools
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

DEADLINE = 60.0
_POLL = 0.05
_UNMEASURED_SECONDS = 1.0
"""A worker's memory is measured only from this age on, so that a quick check never imports psutil."""
_BOOT = "import sys; sys.path.append({home!r}); from newton_lsp.workers.child import main; main()"


class WorkerError(Exception):
    """A call gave no result. The text completes a sentence about the worker: "crashed (SIGSEGV)"."""


class WorkerDied(WorkerError):
    """The process crashed, hung or outgrew its memory. The next call starts another."""


class WorkerCrashed(WorkerDied):
    """The process ended by itself, or something else on the machine killed it."""


class WorkerRaised(WorkerError):
    """The function raised. The process lives on."""


class Cancelled(Exception):
    """The caller cancelled the call, which ended the process."""


class Proxy:
    """Sends each call of a method to `send`, by name. Cast to the type that answers, it makes a typed client."""

    def __init__(self, send: Callable[..., object]) -> None:
        self._send = send

    def __getattr__(self, method: str) -> Callable[..., object]:
        return functools.partial(self._send, method)


class _Call(NamedTuple):
    began: float
    deadline: float
    grace: Callable[[], float] | None
    cancel: threading.Event | None


class Worker:
    """A process that starts on first need. Calls take turns; any thread may make one."""

    def __init__(self, *warm_up: str, memory_cap: int | None = None) -> None:
        """`warm_up` names functions to run at the start. `memory_cap` is in bytes; by default, half the machine's."""
        self._warm_up = warm_up
        self._memory_cap = memory_cap
        self._turn = threading.RLock()
        self._child: _Child | None = None
        self._closed = False

    @property
    def pid(self) -> int | None:
        """Return the id of the running process. What calls leave in a worker lasts while this stays the same."""
        child = self._child
        return child.process.pid if child and child.process.poll() is None else None

    def start(self) -> None:
        """Start the process if none runs, without waiting for it to be ready."""
        with self._turn:
            if self._closed:
                raise Cancelled
            if self.pid is None:
                self.stop()
                self._child = _Child(self._warm_up, self._memory_cap)

    def call(
        self,
        name: str,
        *arguments: object,
        deadline: float = DEADLINE,
        grace: Callable[[], float] | None = None,
        on_progress: Callable[[Any], None] | None = None,
        cancel: threading.Event | None = None,
    ) -> Any:
        """Run "module:function" in the process and return its result. Past the deadline, `grace` may add seconds."""
        with self._turn:
            if cancel and cancel.is_set():
                raise Cancelled
            self.start()
            child = self._child
            if child is None:
                raise Cancelled
            try:
                return child.exchange(name, arguments, _Call(time.monotonic(), deadline, grace, cancel), on_progress)
            except WorkerRaised:
                raise
            except BaseException:
                # Also on an interrupt: the reply that is still to come would answer the next call.
                self.stop()
                raise

    def stop(self) -> None:
        """End the process. A call in flight raises `Cancelled`; a later one starts afresh."""
        child, self._child = self._child, None
        if child:
            child.end()

    def close(self) -> None:
        """End the process for good."""
        self._closed = True
        self.stop()


class _Child:
    """One process and the thread that guards it.

    The guard also starts the process, because Linux signals a child when the thread that started it ends.
    """

    def __init__(self, warm_up: tuple[str, ...], memory_cap: int | None) -> None:
        self._memory_cap = memory_cap
        self._started = time.monotonic()
        self._call: _Call | None = None
        self._busy = threading.Event()
        self._end_reason: Exception | None = None
        started: queue.SimpleQueue[subprocess.Popen[bytes] | OSError] = queue.SimpleQueue()
        threading.Thread(target=self._guard, args=(warm_up, started), daemon=True).start()
        process = started.get()
        if isinstance(process, OSError):
            raise WorkerDied(f"could not be started ({process})")
        self.process = process

    def exchange(
        self, name: str, arguments: tuple[object, ...], call: _Call, on_progress: Callable[[Any], None] | None
    ) -> Any:
        assert self.process.stdin and self.process.stdout
        request = pickle.dumps((name, arguments), pickle.HIGHEST_PROTOCOL)
        self._call = call
        self._busy.set()
        try:
            with contextlib.suppress(OSError, ValueError):  # The read below reports a dead process.
                self.process.stdin.write(request)
                self.process.stdin.flush()
            del request
            while True:
                try:
                    kind, value = pickle.load(self.process.stdout)
                except (EOFError, OSError, ValueError, pickle.UnpicklingError):
                    raise self._end_reason or self._crash_error() from None
                if kind == "result":
                    return value
                if kind == "raised":
                    raise WorkerRaised(f"failed with {value}")
                if on_progress:
                    on_progress(value)
        finally:
            self._call = None

    def end(self, reason: Exception | None = None) -> None:
        self._end_reason = self._end_reason or reason or Cancelled()
        self.process.kill()
        self._busy.set()  # The guard reaps it. Waiting here for its memory to be freed would delay the caller.

    def _crash_error(self) -> WorkerDied:
        try:
            status = self.process.wait(5)
        except subprocess.TimeoutExpired:
            return WorkerDied("stopped answering")
        with contextlib.suppress(ValueError):
            return WorkerCrashed(f"crashed ({signal.Signals(-status).name})")
        return WorkerCrashed(f"crashed (exit status {status})")

    def _guard(self, warm_up: tuple[str, ...], started: "queue.SimpleQueue[subprocess.Popen[bytes] | OSError]") -> None:
        try:
            process = _spawn(warm_up)
        except OSError as error:
            started.put(error)
            return
        started.put(process)
        while self._end_reason is None:
            self._busy.wait()
            self._busy.clear()
            while self._call and self._end_reason is None:
                time.sleep(_POLL)  # First, so that a quick call is over before it is looked at.
                if (call := self._call) and (reason := self._reason_to_end(call, process.pid)):
                    self.end(reason)
        process.wait()
        for pipe in filter(None, (process.stdin, process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()

    def _reason_to_end(self, call: _Call, pid: int) -> Exception | None:
        if call.cancel and call.cancel.is_set():
            return Cancelled()
        overdue = time.monotonic() - call.began - call.deadline
        if overdue > 0 and overdue > (grace := call.grace() if call.grace else 0.0):
            return WorkerDied(f"gave no answer in {round(call.deadline + grace, 1):g} s")
        if time.monotonic() - self._started > _UNMEASURED_SECONDS:
            import psutil

            cap = self._memory_cap or psutil.virtual_memory().total // 2
            with contextlib.suppress(psutil.Error):  # The process has just ended.
                if psutil.Process(pid).memory_info().rss > cap:
                    return WorkerDied(f"needed more than {cap / 2**30:.1f} GiB of memory")
        return None


def _spawn(warm_up: tuple[str, ...]) -> "subprocess.Popen[bytes]":
    # -P keeps the current folder, which holds the user's files, off the import path.
    boot = _BOOT.format(home=os.path.normpath(os.path.join(__file__, "..", "..", "..")))
    python, environment = sys.executable, {"OPENBLAS_NUM_THREADS": "1", **os.environ}
    if sys.platform == "win32" and sys.prefix != sys.base_prefix:
        # There, an environment's python.exe only launches the real one, which is the process to measure and to kill.
        python, environment["__PYVENV_LAUNCHER__"] = vars(sys)["_base_executable"], sys.executable
    return subprocess.Popen(
        [python, "-P", "-c", boot, str(os.getpid()), *warm_up],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if os.environ.get("NEWTON_LSP_DEBUG") else subprocess.DEVNULL,
        env=environment,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
