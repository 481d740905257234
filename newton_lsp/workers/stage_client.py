"""The client of the stage worker. It imports little, so that `check` can start the worker first of all."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias, TypeVar, TypeVarTuple, cast

from newton_lsp.workers.supervisor import Worker

if TYPE_CHECKING:
    from newton_lsp.workers.checker.session import Session

Arguments = TypeVarTuple("Arguments")
Answer = TypeVar("Answer")
StageRequest: TypeAlias = Callable[["Session", *Arguments], Answer]

_SESSION = "newton_lsp.workers.checker.session"
_HEAD_START = "newton_lsp.stage.head_start"


class StageClient(Worker):
    def __init__(self) -> None:
        super().__init__(f"{_HEAD_START}:build_schema_registry", f"{_SESSION}:warm_up")

    def ask(
        self,
        request: StageRequest[*Arguments, Answer],
        *arguments: *Arguments,
        grace: Callable[[], float] | None = None,
        on_reading: Callable[[str | None], None] | None = None,
    ) -> Answer:
        """Run a function of `stage_requests`. `on_reading` gets each layer as its reading starts, and None after it."""
        return cast(Answer, self.call(f"{_SESSION}:answer", request, *arguments, grace=grace, on_progress=on_reading))

    def begin_reading(self, location: str) -> None:
        """Have the worker read a layer on another thread, while its session is still starting."""
        self.call(f"{_HEAD_START}:begin_reading", location)


@functools.cache
def first_stage_client() -> StageClient:
    """Return a running client. `check` starts it before it reads its arguments, as the boot is most of a small run."""
    client = StageClient()
    client.start()
    return client
