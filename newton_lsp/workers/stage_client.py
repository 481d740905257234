"""The client of the stage worker. It imports little, so that `check` can start the worker first of all."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from newton_lsp.workers.supervisor import Proxy, Worker, WorkerCrashed

if TYPE_CHECKING:
    from newton_lsp.workers.checker.session import Session
    from newton_lsp.workers.checker.versions import VersionReader

_SESSION = "newton_lsp.workers.checker.session"
_VERSIONS = "newton_lsp.workers.checker.versions"


class StageClient(Worker):
    def __init__(self) -> None:
        super().__init__(f"{_SESSION}:warm_up")

    def session(
        self,
        grace: Callable[[], float] | None = None,
        on_reading: Callable[[str | None], None] | None = None,
        pid: int | None = None,
    ) -> "Session":
        """Return a proxy whose methods run in the worker, so a new request is just a new method of `Session`.

        `on_reading` gets each layer as its reading starts, and None after it. A call that relies on what earlier ones
        left in the worker gives that worker's `pid`, and raises `WorkerCrashed` if a successor answers.
        """

        def send(method: str, *arguments: object) -> object:
            answer = self.call(f"{_SESSION}:call", method, *arguments, grace=grace, on_progress=on_reading)
            if pid and pid != self.pid:
                raise WorkerCrashed("was killed")
            return answer

        return cast("Session", Proxy(send))

    def version_reader(self, deadline: float) -> "VersionReader":
        """Return a proxy for the requests of `diff`, each of which may take so many seconds."""
        return cast("VersionReader", Proxy(functools.partial(self.call, f"{_VERSIONS}:call", deadline=deadline)))


@functools.cache
def first_stage_client() -> StageClient:
    """Return a running client. `check` starts it before it reads its arguments, as the boot is most of a small run."""
    client = StageClient()
    client.start()
    return client
