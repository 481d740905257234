"""Has the stage worker judge a buffer inside its asset, and keeps a crash or a hang from repeating."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple, TypeAlias

from newton_lsp.base.files import Stamp, has_utf8_name, real_path, stamp_of
from newton_lsp.base.findings import Finding, Severity, Site
from newton_lsp.base.settings import Settings
from newton_lsp.rules.tool import WORKER_DIED
from newton_lsp.rules.usda import UNREADABLE
from newton_lsp.stage.protocol import CheckRequest, CheckResult
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.document import Document
from newton_lsp.workers.supervisor import Worker, WorkerCrashed, WorkerError
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.composition import Composition
from newton_lsp.workspace.diagnostics import FindingKey
from newton_lsp.workspace.includers import Includers
from newton_lsp.workspace.stage_link import SESSION, Loaded, StageLink

_Inputs: TypeAlias = Mapping[str, tuple[Stamp, Buffer | None]]

_FAILURES_KEPT = 32


@dataclass(frozen=True, slots=True)
class Analysis:
    """What the stage worker found in one version of a buffer."""

    loaded: Loaded
    result: CheckResult
    composition: Composition = field(default_factory=Composition)
    delegates: bool = False
    """Whether some layer of the asset reports its own faults, which might otherwise stand at an arc here."""

    @property
    def buffer(self) -> Buffer:
        return self.loaded.buffer

    @property
    def opens(self) -> bool:
        """Whether OpenUSD reads the text as it is, with nothing blanked."""
        return self.buffer.is_sound and not self.loaded.refused and not self.loaded.fatal

    @property
    def own_faults(self) -> frozenset[FindingKey]:
        return frozenset(FindingKey.of(each) for each in self.result.findings if each.site.layer == self.buffer.path)


class _Failure(NamedTuple):
    message: str
    reading: str | None
    """The layer that was being read. None if the worker was composing."""
    inputs: _Inputs
    """What must change before another try is worth its cost."""


class Analyzer:
    """Its methods block, and take turns."""

    def __init__(
        self, worker: Worker, buffers: Mapping[str, Buffer], settings: Callable[[str], Settings], with_facts: bool
    ) -> None:
        self.link = StageLink(worker)
        self.includers = Includers(self._open_document, self._binary_includes)
        self._worker = worker
        self._buffers = buffers
        self._settings = settings
        self._with_facts = with_facts
        self._turn = threading.RLock()
        self._failures: dict[object, _Failure] = {}

    def analyze(
        self, buffer: Buffer, shown: frozenset[str], previous: Analysis | None = None, is_draft: bool = False
    ) -> Analysis:
        """`shown` are the layers that get reports of their own. A draft is a text that the file might have."""
        if not (has_utf8_name(buffer.path) and has_utf8_name(buffer.location)):
            message = "OpenUSD cannot open this file, because its path is not in UTF-8; rename it"
            return Analysis(Loaded(buffer), _refusal(buffer, UNREADABLE, message))
        with self._turn:
            settings = self._settings(buffer.location)
            composition = previous.composition if previous else Composition()
            roots = self.includers.chain(buffer.location, settings)
            request = CheckRequest(
                buffer.path, roots, settings.options, shown, with_facts=self._with_facts, known=composition.revision
            )
            loaded, result = self._judge(buffer, request, is_draft)
            # A layer that is judged in another asset will not report what is wrong with it only in this one.
            reporting = (shown & result.layers) - {buffer.path}
            strangers = self._judged_elsewhere(reporting, result.root)
            if strangers and result.revision:
                loaded, result = self._judge(buffer, replace(request, shown=shown - strangers), is_draft)
            self.link.tidy(keep=buffer.path)
            delegates = bool(reporting.difference(map(real_path, roots), result.arcs))
            return Analysis(loaded, replace(result, facts={}), composition.after(result), delegates)

    def ask(self, method: str, *arguments: object) -> object:
        """Call a method of the worker's session, once it has every buffer. Raises `WorkerError`."""
        with self._turn:
            self.link.sync()
            return self.link.call(method, *arguments)

    def tidy(self) -> None:
        """Free what the worker holds for closed files."""
        with self._turn:
            self.link.sync()
            self.link.tidy()

    def _judged_elsewhere(self, layers: Iterable[str], root: str) -> set[str]:
        by_root: dict[str, list[str]] = {}
        for layer in layers:
            location = buffer.location if (buffer := self._buffers.get(layer)) else layer
            by_root.setdefault(self.includers.chain(location, self._settings(location))[0], []).append(layer)
        return {layer for other, group in by_root.items() if real_path(other) != real_path(root) for layer in group}

    def _judge(self, buffer: Buffer, request: CheckRequest, is_draft: bool) -> tuple[Loaded, CheckResult]:
        loaded, result = self._check(buffer, request, is_draft)
        if buffer.document and _has(result, UNREADABLE) and not is_draft:
            # Sdf refused the file on disk, and can say where once it has the text.
            loaded, result = self._check(buffer, request, is_draft=True)
        if len(request.roots) > 1 and _has(result, WORKER_DIED):
            loaded, alone = self._check(buffer, replace(request, roots=request.roots[-1:], partial=True), is_draft)
            findings = alone.findings + (() if _has(alone, WORKER_DIED) else result.findings)
            result = replace(alone, findings=findings, layers=alone.layers | result.layers)
        return loaded, result

    def _check(self, buffer: Buffer, request: CheckRequest, is_draft: bool) -> tuple[Loaded, CheckResult]:
        # A crash may be the doing of the system, or of what an earlier file left behind, so it gets a second try.
        is_first_try = True
        while True:
            loaded = self.link.sync(buffer if is_draft else None).get(buffer.path, Loaded(buffer))
            if loaded.fatal:
                return loaded, _refusal(buffer, WORKER_DIED, _obituary(loaded.fatal, "reading", buffer.path))
            if loaded.buffer.document is None and loaded.buffer.problem:
                return loaded, CheckResult(buffer.location)
            failure = self._failures.get(_asset_of(request))
            if failure and failure.inputs == self._inputs(request, failure.reading, self._buffers):
                return loaded, _refusal(buffer, WORKER_DIED, failure.message, failure.inputs)
            # Typing goes on meanwhile, so what the worker was given is noted before it starts.
            buffers = dict(self._buffers)
            read: list[str | None] = [None]
            try:
                size = partial(self._size, request, read)
                return loaded, self.link.call("check", request, size=size, on_progress=read.append)
            except WorkerError as error:
                if not (is_first_try and isinstance(error, WorkerCrashed)):
                    message = _obituary(error, "reading" if read[-1] else "composing", read[-1] or request.roots[0])
                    inputs = self._inputs(request, read[-1], buffers)
                    if not is_draft:
                        self._failures = dict(list(self._failures.items())[-_FAILURES_KEPT:])
                        self._failures[_asset_of(request)] = _Failure(message, read[-1], inputs)
                    return loaded, _refusal(buffer, WORKER_DIED, message, inputs)
            is_first_try = False

    def _inputs(self, request: CheckRequest, reading: str | None, buffers: Mapping[str, Buffer]) -> _Inputs:
        """The state of each layer of an asset that failed.

        Typing counts only where it may be the cause. An includer is tried again only when a file is saved.
        """
        root = request.roots[0]
        named = self.includers.reach(root, self._settings(root), reading) | {real_path(root)}
        layers = named | {reading} if reading else named
        suspects = {reading} if reading in named else layers if len(request.roots) == 1 else ()
        return {layer: (stamp_of(layer), buffers.get(layer) if layer in suspects else None) for layer in layers}

    def _size(self, request: CheckRequest, read: Sequence[str | None]) -> int:
        """Of the layers that a check may be at work on. The supervisor asks, on its own thread."""
        return sum(map(self._size_of, {*request.roots, *list(self._buffers), *filter(None, list(read))}))

    def _size_of(self, path: str) -> int:
        if document := self._open_document(path):
            return len(document.text)
        stamp = stamp_of(path)
        return stamp[1] if stamp else 0

    def _open_document(self, path: str) -> Document | None:
        buffer = self._buffers.get(path)
        return buffer.document if buffer else None

    def _binary_includes(self, location: str) -> Sequence[str]:
        try:
            includes: Sequence[str] = self._worker.call(SESSION, "includes", location)
        except WorkerError:
            return ()
        return includes


def _asset_of(request: CheckRequest) -> object:
    return request.roots[0], request.options, len(request.roots) == 1


def _has(result: CheckResult, code: str) -> bool:
    return any(finding.code == code for finding in result.findings)


def _obituary(error: WorkerError, doing: str, culprit: str) -> str:
    return f"OpenUSD {error} while {doing} {os.path.basename(culprit)}, so this asset is not fully checked"


def _refusal(buffer: Buffer, code: str, message: str, layers: Iterable[str] = ()) -> CheckResult:
    finding = Finding(code, Severity.ERROR, Site(buffer.path, Address("/")), message)
    return CheckResult(buffer.location, (finding,), layers=frozenset(layers))
