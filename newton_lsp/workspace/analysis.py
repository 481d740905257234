"""Chooses the asset that a buffer is judged in, and has the stage worker check it there."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, TypeVar

from newton_lsp.base.files import Stamp, has_utf8_name, real_path
from newton_lsp.base.findings import Finding, Severity, Site
from newton_lsp.base.settings import Settings
from newton_lsp.rules.tool import WORKER_DIED
from newton_lsp.rules.usda import UNREADABLE
from newton_lsp.stage.protocol import CheckRequest
from newton_lsp.syntax.address import Address
from newton_lsp.workers.answers import CheckResult
from newton_lsp.workers.stage_client import StageClient
from newton_lsp.workers.supervisor import WorkerCrashed, WorkerError
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.composition import Composition
from newton_lsp.workspace.crashes import CrashMemory, crash_message
from newton_lsp.workspace.deadlines import grace_for
from newton_lsp.workspace.includers import Includers, IncluderSearch, is_fix_layer
from newton_lsp.workspace.ownership import Ownership, layers_of_other_assets, ownership_of
from newton_lsp.workspace.stage_link import Loaded, StageLink

if TYPE_CHECKING:
    from newton_lsp.workers.checker.session import Session

Answer = TypeVar("Answer")


@dataclass(frozen=True, slots=True)
class Analysis:
    """What the stage worker found in one version of a buffer."""

    loaded: Loaded
    result: CheckResult
    ownership: Ownership
    composition: Composition = field(default_factory=Composition)
    stamps: Mapping[str, Stamp] = field(default_factory=dict)
    """The stamp of each of the asset's layers, from before its model was compared with them."""

    @property
    def buffer(self) -> Buffer:
        return self.loaded.buffer

    @property
    def opens(self) -> bool:
        """Whether OpenUSD reads the text as it is, with nothing blanked."""
        return self.buffer.is_well_formed and not self.loaded.read_errors and not self.loaded.fatal


class Analyzer:
    """Checks buffers in one stage worker. Its methods block, and run one at a time."""

    def __init__(
        self, worker: StageClient, buffers: Mapping[str, Buffer], settings: Callable[[str], Settings], with_facts: bool
    ) -> None:
        self.link = StageLink(worker)
        self.includers = Includers(buffers, self._binary_includes)
        self._all_includers = Includers(buffers, self._binary_includes, is_thorough=True)
        self._crashes = CrashMemory(self.includers, settings)
        self._worker = worker
        self._buffers = buffers
        self._settings = settings
        self._with_facts = with_facts
        self._turn = threading.RLock()

    def analyze(
        self, buffer: Buffer, shown: frozenset[str], previous: Analysis | None = None, is_draft: bool = False
    ) -> Analysis:
        """Check a buffer. The layers in `shown` get reports of their own. A draft is a text the file might have."""
        if not (has_utf8_name(buffer.path) and has_utf8_name(buffer.location)):
            message = "OpenUSD cannot open this file, because its path is not in UTF-8; rename it"
            return Analysis(Loaded(buffer), _not_checked(buffer, UNREADABLE, message), Ownership(buffer.path))
        with self._turn:
            settings = self._settings(buffer.location)
            composition = previous.composition if previous else Composition()
            roots = self._roots_of(buffer.location, shown)
            request = CheckRequest(
                buffer.path, roots, settings.options, shown, with_facts=self._with_facts, known=composition.revision
            )
            loaded, result = self._judge(buffer, request, is_draft)
            elsewhere = layers_of_other_assets(request, result, lambda layer: self._root_of(layer, shown))
            if elsewhere and result.revision:
                loaded, result = self._judge(buffer, request._replace(shown=shown - elsewhere), is_draft)
            self.link.tidy(keep=buffer.path)
            return Analysis(loaded, replace(result, facts={}), ownership_of(request, result), composition.after(result))

    def includers_of(self, locations: Iterable[str], others: Sequence[str] = ()) -> IncluderSearch:
        """Search thoroughly for the layers that a change to these could affect. `others` are searched too."""
        with self._turn:
            self._all_includers.forget()  # A file may have changed that no one has told us of.
            return self._all_includers.all_of(locations, self._settings, others)

    def ask(self, query: Callable[["Session"], Answer], grace: Callable[[], float] | None = None) -> Answer:
        """Query the worker's session, once it has every buffer. Blocks, and raises `WorkerError`."""
        with self._turn:
            self.link.sync()
            return query(self._worker.session(grace, pid=self.link.pid))

    @contextlib.contextmanager
    def drafting(self) -> Iterator[dict[str, Buffer]]:
        """Keep the worker for this thread. Until the end, the texts put in the dictionary stand in for their files."""
        with self._turn:
            outer = self.link.drafts
            self.link.drafts = dict(outer)
            try:
                yield self.link.drafts
            finally:
                self.link.drafts = outer

    def tidy(self) -> None:
        """Free what the worker holds for closed files."""
        with self._turn:
            self.link.sync()
            self.link.tidy()

    def _root_of(self, layer: str, shown: frozenset[str]) -> str:
        return self._roots_of(buffer.location if (buffer := self._buffers.get(layer)) else layer, shown)[0]

    def _roots_of(self, location: str, shown: frozenset[str]) -> tuple[str, ...]:
        """Return a layer's includers, outermost first, and then the layer.

        A batch passes over a fix layer that it was not asked about, whose repairs would hide the faults of the asset.
        """
        settings = self._settings(location)
        roots = self.includers.chain(location, settings)
        while not self._with_facts and len(roots) > 1 and is_fix_layer(roots[0]):
            if real_path(roots[0]) in shown or roots[0] in settings.roots:
                break
            roots = roots[1:]
        return roots

    def _judge(self, buffer: Buffer, request: CheckRequest, is_draft: bool) -> tuple[Loaded, CheckResult]:
        """Check the buffer in its outermost includer, or alone if that kills the worker."""
        loaded, result = self._check(buffer, request, is_draft)
        if buffer.document and _has(result, UNREADABLE) and not is_draft:
            # Sdf refused the file on disk, and can say where once it has the text.
            loaded, result = self._check(buffer, request, is_draft=True)
        if len(request.roots) > 1 and _has(result, WORKER_DIED):
            loaded, alone = self._check(buffer, request._replace(roots=request.roots[-1:], partial=True), is_draft)
            findings = alone.findings + (() if _has(alone, WORKER_DIED) else result.findings)
            result = replace(alone, findings=findings, layers=alone.layers | result.layers)
        return loaded, result

    def _check(
        self, buffer: Buffer, request: CheckRequest, is_draft: bool, may_retry: bool = True
    ) -> tuple[Loaded, CheckResult]:
        loaded = self.link.sync(buffer if is_draft else None).get(buffer.path, Loaded(buffer))
        if loaded.fatal:
            return loaded, _not_checked(buffer, WORKER_DIED, crash_message(loaded.fatal, buffer.path, buffer.path))
        if loaded.buffer.document is None and loaded.buffer.file_finding:
            return loaded, CheckResult(buffer.location)
        # Typing goes on meanwhile, so what the worker was given is noted before it starts.
        buffers = dict(self._buffers)
        if crash := self._crashes.recall(request, buffers):
            return loaded, _not_checked(buffer, WORKER_DIED, crash.message, crash.layers)
        read: list[str | None] = [None]
        try:
            return loaded, self.link.check(
                request, lambda: grace_for([*request.roots, *filter(None, read)], buffers), read.append
            )
        except WorkerError as error:
            # The system, or what an earlier file left behind, may have caused a crash, so it gets a second try.
            if may_retry and isinstance(error, WorkerCrashed):
                return self._check(buffer, request, is_draft, may_retry=False)
            crash = self._crashes.describe(request, crash_message(error, read[-1], request.roots[0]), read[-1], buffers)
            if not is_draft:
                self._crashes.remember(request, crash)
            return loaded, _not_checked(buffer, WORKER_DIED, crash.message, crash.layers)

    def _binary_includes(self, location: str) -> Sequence[str] | None:
        try:
            return self._worker.session().includes(location)
        except WorkerError:
            return None


def _has(result: CheckResult, code: str) -> bool:
    return any(finding.code == code for finding in result.findings)


def _not_checked(buffer: Buffer, code: str, message: str, layers: Iterable[str] = ()) -> CheckResult:
    finding = Finding(code, Severity.ERROR, Site(buffer.path, Address("/")), message)
    return CheckResult(buffer.location, (finding,), layers=frozenset(layers))
