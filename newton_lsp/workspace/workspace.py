"""The open files and their analysis. The editor and the command line both go through here."""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from newton_lsp.catalog.catalog import Catalog
from newton_lsp.files import Stamp, stamp_of
from newton_lsp.findings import Finding, Severity, Site
from newton_lsp.model.report import Request, Result
from newton_lsp.rules.registry import dormant_codes
from newton_lsp.rules.tool import WORKER_DIED
from newton_lsp.rules.usda import UNREADABLE
from newton_lsp.settings import Settings
from newton_lsp.stage.protocol import CheckRequest, CheckResult
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import Patch
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.problems import Problem
from newton_lsp.workspace.buffers import Buffer, read_buffer
from newton_lsp.workspace.composition import Composition
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.diagnostics import Diagnostic, Surroundings, diagnose
from newton_lsp.workspace.includers import Includers
from newton_lsp.workspace.model_state import ModelState
from newton_lsp.workspace.modeling import Modeler, without_repeats
from newton_lsp.workspace.stage_link import Loaded, StageLink
from newton_lsp.workspace.supervisor import Worker, WorkerError, stage_worker


@dataclass(frozen=True, slots=True)
class Analysis:
    """What the stage worker found in one version of a buffer."""

    loaded: Loaded
    result: CheckResult
    composition: Composition = field(default_factory=Composition)

    @property
    def buffer(self) -> Buffer:
        return self.loaded.buffer


class Workspace:
    """Opening, editing and `diagnostics` are quick. `analyze` and `build_model` block, each on a thread of its own."""

    def __init__(self, configuration: Configuration, worker: Worker | None = None, with_facts: bool = False) -> None:
        self.configuration = configuration
        self.worker = worker or stage_worker()
        self.modeler = Modeler()
        self.buffers: dict[str, Buffer] = {}
        self.analyses: dict[str, Analysis] = {}
        self.models: dict[str, ModelState] = {}
        self._with_facts = with_facts
        self._link = StageLink(self.worker)
        self._includers = Includers(self._open_document, self._binary_includes)
        self._turn = threading.RLock()
        self._read_document = lru_cache(maxsize=32)(_read_document)

    def close(self) -> None:
        self.worker.close()
        self.modeler.close()

    # Files

    def put(self, buffer: Buffer, patches: Sequence[Patch] | None = None, as_on_disk: bool = False) -> None:
        """Open a buffer, or move on to its next version, to which `patches` lead.

        The worker reads a sound file that is `as_on_disk` by itself, which is quicker than taking its text.
        """
        self.buffers[buffer.path] = buffer
        if not (as_on_disk and buffer.is_sound):
            self._link.put(buffer, patches)
        if not as_on_disk and (patches is None or any(patch.header or patch.children for patch in patches)):
            self.files_changed()

    def remove(self, path: str, as_on_disk: bool = False) -> None:
        for table in (self.buffers, self.analyses, self.models):
            table.pop(path, None)
        self._link.remove(path)
        if not as_on_disk:
            self.files_changed()

    def files_changed(self) -> None:
        self._includers.forget()

    def document(self, path: str) -> Document | None:
        """The text of any layer: its buffer if it is open, else its file. None if it is binary or cannot be read."""
        buffer = self.buffers.get(path)
        return buffer.document if buffer else self._read_document(path, stamp_of(path))

    def settings(self, buffer: Buffer) -> Settings:
        return self.configuration.settings_for(buffer.location)

    def dependents(self, path: str) -> list[str]:
        """The other open files whose findings may change with this layer."""
        own = self.analyses.get(path)
        return [
            other
            for other, analysis in list(self.analyses.items())
            if other != path and (path in analysis.result.layers or (own and other in own.result.layers))
        ]

    # The stage worker

    def catalog(self) -> Catalog:
        """Fetched from the worker, which spares this process the memory of OpenUSD."""
        catalog: Catalog = self.worker.call("newton_lsp.checker.session:catalog")
        return catalog

    def analyze(self, path: str, shown: frozenset[str] | None = None) -> Analysis | None:
        """Check the newest version of an open buffer. `shown` have reports of their own; by default, the open ones."""
        with self._turn:
            buffer = self.buffers.get(path)
            if buffer is None:
                return None
            roots = self._includers.chain(buffer.location, self.settings(buffer))
            previous = self.analyses.get(path)
            composition = previous.composition if previous else Composition()
            request = CheckRequest(
                path,
                roots,
                self.settings(buffer).options,
                frozenset(self.buffers) if shown is None else shown,
                with_facts=self._with_facts,
                known=composition.revision,
            )
            analysis = self._check(buffer, request)
            if buffer.document and any(finding.code == UNREADABLE for finding in analysis.result.findings):
                self._link.put(buffer)  # Sdf refused the file, and can say where once it has the text.
                analysis = self._check(buffer, request)
            if analysis.result.revision is None and len(roots) > 1 and _died(analysis.result):
                alone = self._check(buffer, replace(request, roots=roots[-1:], partial=True))
                findings = alone.result.findings + (() if _died(alone.result) else analysis.result.findings)
                analysis = Analysis(alone.loaded, replace(alone.result, findings=findings))
            result = analysis.result
            analysis = Analysis(analysis.loaded, replace(result, facts={}), composition.after(result))
            if path in self.buffers:
                self.analyses[path] = analysis
            return analysis

    def ask(self, method: str, *arguments: object) -> object:
        """Call a method of the worker's session, once it has every buffer. Blocks, and raises `WorkerError`."""
        with self._turn:
            self._link.sync()
            return self._link.call(method, *arguments)

    def _check(self, buffer: Buffer, request: CheckRequest) -> Analysis:
        reading: list[str | None] = [None]
        loaded = Loaded(buffer)
        try:
            loaded = self._link.sync().get(buffer.path, loaded)
            if loaded.fatal:
                raise loaded.fatal
            if loaded.buffer.document is None and loaded.buffer.problem:
                return Analysis(loaded, CheckResult(buffer.location))
            return Analysis(loaded, self._link.call("check", request, on_progress=reading.append))
        except WorkerError as error:
            culprit = reading[-1] or (buffer.path if loaded.fatal else request.roots[0])
            doing = "reading" if reading[-1] or loaded.fatal else "composing"
            message = f"OpenUSD {error} while {doing} {os.path.basename(culprit)}, so this asset is not fully checked"
            finding = Finding(WORKER_DIED, Severity.ERROR, Site(buffer.path, Address("/")), message)
            return Analysis(
                loaded, CheckResult(buffer.location, (finding,), layers=frozenset([culprit, *request.roots]))
            )

    def _open_document(self, path: str) -> Document | None:
        buffer = self.buffers.get(path)
        return buffer.document if buffer else None

    def _binary_includes(self, location: str) -> Sequence[str]:
        try:
            includes: Sequence[str] = self._link.call("includes", location)
        except WorkerError:
            return ()
        return includes

    # The model worker

    def build_model(
        self,
        path: str,
        on_progress: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
        *,
        replicate: int = 0,
        collapse: bool = False,
        simulate: float = 0.0,
    ) -> Result | None:
        """Build the asset of an analysed buffer, as it is now. Raises `NotInstalled` and `Cancelled`."""
        analysis = self.analyses.get(path)
        if analysis is None:
            return None
        texts = self._loaded_texts(analysis.result.layers)
        request = Request(
            analysis.result.root,
            path,
            {name: loaded.text for name, loaded in texts.items()},
            frozenset(map(str, analysis.result.engines)),
            self.settings(analysis.buffer).options.search_paths,
            replicate,
            collapse,
            simulate,
        )
        result = self.modeler.build(request, on_progress, cancel)
        state = ModelState.of(
            result, lambda name: texts[name].buffer.document if name in texts else self.document(name)
        )
        if path in self.buffers:
            self.models[path] = state
        return result

    def _loaded_texts(self, layers: Iterable[str]) -> dict[str, Loaded]:
        analyses = (self.analyses.get(layer) for layer in layers)
        return {each.buffer.path: each.loaded for each in analyses if each and each.buffer.document}

    # Results

    def diagnostics(self, buffer: Buffer) -> list[Diagnostic]:
        """The problems of this version, with the newest findings of the workers, which may be of an earlier one."""
        analysis, model = self.analyses.get(buffer.path), self.models.get(buffer.path)
        current = analysis if analysis and analysis.buffer is buffer else None
        problems: list[Problem] = [buffer.problem] if buffer.problem else []
        problems += buffer.document.problems if buffer.document else ()
        problems += current.loaded.refused if current else ()
        findings = list(analysis.result.findings) if analysis else []
        if model:
            findings += without_repeats(model.findings(self.document), findings)
        settings = self.settings(buffer)

        def was_checked(code: str) -> bool:
            if not current or not current.result.revision or current.loaded.refused or not buffer.is_sound:
                return False
            dormant = dormant_codes(current.result.engines, settings.options.profile)
            return settings.reports(code) and code not in dormant and not code.startswith("MODEL.")

        surroundings = Surroundings(
            self.document, self.configuration.excludes, analysis.result.arcs if analysis else {}
        )
        return diagnose(buffer, problems, findings, settings, surroundings, was_checked)


def _died(result: CheckResult) -> bool:
    return any(finding.code == WORKER_DIED for finding in result.findings)


def _read_document(path: str, _: Stamp) -> Document | None:
    try:
        return read_buffer(path).document
    except OSError:
        return None
