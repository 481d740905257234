"""The requests that the stage worker answers, for `StageClient.ask`.

Each function is sent by name and runs in the worker, on its session. So the caller never imports OpenUSD, and mypy
checks both sides. To add a request, write a method of `Session` and a function here.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.stage.protocol import CheckRequest, CheckResult, ReadError
from newton_lsp.syntax.changes import Blanked, Patch

if TYPE_CHECKING:
    from newton_lsp.workers.checker.session import Session


def load(session: "Session", path: str, text: str, blanked: Blanked) -> ReadError | None:
    return session.load(path, text, blanked)


def patch(session: "Session", path: str, patches: Sequence[Patch], blanked: Blanked) -> bool:
    return session.patch(path, patches, blanked)


def release(session: "Session", path: str) -> None:
    session.release(path)


def check(session: "Session", request: CheckRequest) -> CheckResult:
    return session.check(request)


def includes(session: "Session", path: str) -> list[str]:
    return session.includes(path)


def skeleton(session: "Session", path: str, search_paths: Sequence[str]) -> str | None:
    return session.skeleton(path, search_paths)


def catalog(session: "Session") -> Catalog:
    return session.catalog
