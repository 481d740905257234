"""The open files and their analysis. The editor and the command line both go through here."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from newton_lsp.base.files import file_of, has_utf8_name, real_path, stamp_of
from newton_lsp.base.settings import Settings
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.model.report import Request, Result
from newton_lsp.model.trials.results import TrialReport
from newton_lsp.rules.registry import dormant_codes
from newton_lsp.syntax.changes import Patch
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.findings import WARNINGS
from newton_lsp.workers.model_client import ModelClient
from newton_lsp.workers.stage_client import StageClient
from newton_lsp.workspace.analysis import Analysis, Analyzer
from newton_lsp.workspace.buffers import Buffer, saved_document
from newton_lsp.workspace.configuration import Configuration
from newton_lsp.workspace.deadlines import grace_for
from newton_lsp.workspace.diagnostics import MAX_FINDINGS, Diagnostic, Surroundings, diagnose
from newton_lsp.workspace.listings import Listings
from newton_lsp.workspace.model_repeats import with_trials, without_repeats
from newton_lsp.workspace.model_state import Answer, ModelSources, ModelState
from newton_lsp.workspace.ownership import Ownership, shown_in_own_layers
from newton_lsp.workspace.unchecked import is_reported


class Workspace:
    """Opening, editing and `diagnostics` are quick. `analyze`, `build_model` and `run_trials` block."""

    def __init__(
        self, configuration: Configuration, worker: StageClient | None = None, with_facts: bool = False
    ) -> None:
        self.configuration = configuration
        self.worker = worker or StageClient()
        self.model_client = ModelClient()
        self.buffers: dict[str, Buffer] = {}
        self.analyses: dict[str, Analysis] = {}
        self.batch_root = ""
        """The root that a batch has last built a model for. Its other layers share that, though no file stays open."""
        self._models: dict[str, ModelState[Result]] = {}
        """The model of each asset that has an open layer, by the location of its root."""
        self._trials: dict[str, ModelState[TrialReport]] = {}
        self._with_facts = with_facts
        self.analyzer = self._new_analyzer(self.worker)
        self._spares: dict[Analyzer, StageClient] = {}
        self._lock = threading.Lock()
        """Keeps a result from being filed for a buffer that is closed at that moment."""
        self.listings = Listings(self._write_listing)
        self.shows_listings = False
        """Whether the editor can show a binary layer, so that places may lie in one."""

    def close(self) -> None:
        self.worker.close()
        self.model_client.close()
        for worker in list(self._spares.values()):
            worker.close()

    # Files

    def put(self, buffer: Buffer, patches: Sequence[Patch] | None = None, as_on_disk: bool = False) -> None:
        """Open a buffer, or move on to its next version, to which `patches` lead.

        The worker reads a well-formed file that is `as_on_disk` by itself, which is quicker than taking its text.
        """
        self.buffers[buffer.path] = buffer
        if not (as_on_disk and buffer.is_well_formed) and has_utf8_name(buffer.path):
            for analyzer in self._analyzers():
                analyzer.link.put(buffer, patches)
        if not as_on_disk and (patches is None or any(patch.header or patch.children for patch in patches)):
            self.files_changed()

    def remove(self, path: str, as_on_disk: bool = False) -> None:
        with self._lock:
            self.buffers.pop(path, None)
            self.analyses.pop(path, None)
            self._drop_unused_models()
        for analyzer in self._analyzers():
            analyzer.link.remove(path)
        if not as_on_disk:
            self.files_changed()

    def files_changed(self) -> None:
        for analyzer in self._analyzers():
            analyzer.includers.forget()

    def document(self, path: str) -> Document | None:
        """Return a layer's text from its buffer or else its file, or None if it is binary or cannot be read."""
        buffer = self.buffers.get(path)
        return buffer.document if buffer else saved_document(path, stamp_of(path))

    def shown(self, path: str) -> Document | None:
        """Return the text in which the editor shows a layer. That of a binary one is there once it is loaded."""
        buffer = self.buffers.get(path)
        text = buffer.shown if buffer else self.document(path)
        return text or (self.listings.get(path) if self.shows_listings else None)

    def load_shown(self, paths: Iterable[str]) -> None:
        """Load the listings that `shown` lacks for these layers. This blocks."""
        if self.shows_listings:
            self.listings.load(path for path in set(paths) if self.shown(path) is None)

    def _write_listing(self, path: str) -> str | None:
        options = self.configuration.settings_for(file_of(path)).options
        return self.analyzer.ask(lambda session: session.listing(path, options), lambda: grace_for([file_of(path)], {}))

    def settings(self, buffer: Buffer) -> Settings:
        return self.configuration.settings_for(buffer.location)

    def dependents(self, path: str) -> list[str]:
        """Return the other open files whose findings may change with this layer."""
        own = self.analyses.get(path)
        return [
            other
            for other, analysis in list(self.analyses.items())
            if other != path and (path in analysis.result.layers or (own and other in own.result.layers))
        ]

    def syntax_errors(self, path: str) -> int:
        """Count the syntax errors in the open layers of a file's asset."""
        own = self.analyses.get(path)
        analyses = filter(None, map(self.analyses.get, own.result.layers if own else ()))
        findings = (finding for each in analyses for finding in (*each.buffer.findings, *each.loaded.read_errors))
        return sum(finding.code not in WARNINGS for finding in findings)

    # The stage worker

    def catalog(self) -> Catalog:
        """Fetch the catalog from the worker, which spares this process the memory of OpenUSD."""
        return self.worker.session().catalog()

    @contextlib.contextmanager
    def spare_analyzer(self) -> Iterator[Analyzer]:
        """Keep a further stage worker, for the files that would otherwise wait behind a slow asset."""
        worker = StageClient()
        analyzer = self._new_analyzer(worker)
        for buffer in self.buffers.values():
            if has_utf8_name(buffer.path):
                analyzer.link.put(buffer)
        self._spares[analyzer] = worker
        try:
            yield analyzer
        finally:
            self._spares.pop(analyzer).close()

    def _new_analyzer(self, worker: StageClient) -> Analyzer:
        return Analyzer(
            worker, self.buffers, lambda location: self.configuration.settings_for(location), self._with_facts
        )

    def _analyzers(self) -> list[Analyzer]:
        return [self.analyzer, *self._spares]

    def analyze(self, path: str, shown: frozenset[str] | None = None, spare: Analyzer | None = None) -> Analysis | None:
        """Check the newest version of an open buffer. `shown` have reports of their own; by default, the open ones."""
        buffer, analyzer = self.buffers.get(path), spare or self.analyzer
        if buffer is None:
            analyzer.tidy()
            return None
        analysis = analyzer.analyze(buffer, self._shown(shown), self.analyses.get(path))
        analysis = replace(analysis, stamps={layer: stamp_of(layer) for layer in analysis.result.layers})
        with self._lock:
            if path in self.buffers:
                self.analyses[path] = analysis
                self._drop_unused_models()
        self._check_model_is_current(analysis)
        return analysis

    def try_out(self, draft: Buffer, shown: frozenset[str] | None = None) -> Analysis:
        """Check a text that an open file might have, and leave the file as it is."""
        return self.analyzer.analyze(draft, self._shown(shown), is_draft=True)

    def _shown(self, shown: frozenset[str] | None) -> frozenset[str]:
        return frozenset(self.buffers) if shown is None else shown

    # The model worker

    def model(self, path: str) -> ModelState[Result] | None:
        """Return the last model built for the asset that an open file is judged in."""
        analysis = self.analyses.get(path)
        return self._models.get(analysis.result.root) if analysis else None

    def trials(self, path: str, root: str | None = None) -> ModelState[TrialReport] | None:
        """Return the last trials run on the asset that an open file is judged in, or on its config `root`."""
        analysis = self.analyses.get(path)
        return self._trials.get(root or analysis.result.root) if analysis else None

    def build_model(
        self,
        path: str,
        on_progress: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
        simulate: float = 0.0,
        root: str | None = None,
    ) -> Result | None:
        """Build the asset of an analysed buffer, as it is now. Raises `NotInstalled` and `Cancelled`."""

        def build(request: Request) -> Result:
            return self.model_client.build(replace(request, simulate=simulate), on_progress, cancel)

        return self._ask_model_worker(path, build, self._models, root)

    def run_trials(
        self,
        path: str,
        on_progress: Callable[[str], None] | None = None,
        cancel: threading.Event | None = None,
        root: str | None = None,
    ) -> TrialReport | None:
        """Run the trials on the asset of an analysed buffer, as it is now. Raises `NotInstalled` and `Cancelled`."""
        run = partial(self.model_client.run_trials, on_progress=on_progress, cancel=cancel)
        return self._ask_model_worker(path, run, self._trials, root)

    def _ask_model_worker(
        self, path: str, ask: Callable[[Request], Answer], states: dict[str, ModelState[Answer]], root: str | None
    ) -> Answer | None:
        """Ask about a buffer's asset, or its config `root`. Keep the answer in `states`, with its sources."""
        analysis = self.analyses.get(path)
        if analysis is None:
            return None
        analyses = map(self.analyses.get, analysis.result.layers)
        texts = {each.buffer.path: each.loaded for each in analyses if each and each.buffer.document}
        request = Request(
            root or analysis.result.root,
            path,
            {name: loaded.text for name, loaded in texts.items()},
            frozenset(map(str, analysis.result.engines)),
            self.settings(analysis.buffer).options,
        )
        buffers = {name: loaded.buffer for name, loaded in texts.items()}
        sources = self._model_sources(analysis, buffers)
        result = ask(request)
        state = ModelState.of(
            result, sources, path, lambda name: buffers[name].document if name in buffers else self.document(name)
        )
        with self._lock:
            states[request.root] = state
            self._drop_unused_models()
        self._check_model_is_current(analysis)
        return result

    def _model_sources(self, analysis: Analysis, buffers: Mapping[str, Buffer]) -> ModelSources:
        options = self.configuration.settings_for(analysis.result.root).options
        return ModelSources.of(options, analysis.result.layers, buffers)

    def _check_model_is_current(self, analysis: Analysis) -> None:
        self._mark_stale(analysis, self._models)
        self._mark_stale(analysis, self._trials)

    def _mark_stale(self, analysis: Analysis, states: dict[str, ModelState[Answer]]) -> None:
        """Mark the asset's state stale if a source differs. It stays so, which spares later keystrokes the hashing."""
        for root in analysis.result.roots:
            state = states.get(root)
            if state and not state.is_stale and state.sources != self._model_sources(analysis, self.buffers):
                with self._lock:
                    if states.get(root) is state:
                        states[root] = replace(state, is_stale=True)

    def _drop_unused_models(self) -> None:
        roots = {self.batch_root, *(root for analysis in self.analyses.values() for root in analysis.result.roots)}
        for states in (self._models, self._trials):
            for root in states.keys() - roots:
                del states[root]

    # Results

    def diagnostics(
        self, buffer: Buffer, analysis: Analysis | None = None, limit: int = MAX_FINDINGS, may_block: bool = False
    ) -> list[Diagnostic]:
        """Place the parser's findings on this version, and the workers' newest, which may be of an earlier one.

        With `may_block`, the binary layers that the findings point into are listed first.
        """
        analysis = analysis or self.analyses.get(buffer.path)
        current = analysis if analysis and analysis.buffer is buffer else None
        read_errors = current.loaded.read_errors if current else ()
        findings = list(analysis.result.findings) if analysis else []
        settings = self.settings(buffer)
        reports = partial(is_reported, settings=settings)
        top = real_path(self.batch_root) if analysis and analysis.result.root == self.batch_root else buffer.path
        opened = self.analyses.get(buffer.path)
        for root in opened.result.roots if opened else ():
            if model := self._models.get(root):
                findings += without_repeats(model.findings(top, self.document), findings, reports)
            if trials := self._trials.get(root):
                findings = with_trials(findings, trials.findings(top, self.document), reports)
        ownership = analysis.ownership if analysis else Ownership(buffer.path)
        open_layers = (each.ownership for each in map(self.analyses.get, ownership.arcs) if each)
        if may_block and self.shows_listings:
            self.load_shown(
                site.layer for each in findings for site in (each.site, *(note.site for note in each.related))
            )
        surroundings = Surroundings(
            self.shown,
            self.configuration.excludes,
            ownership,
            shown_in_own_layers(open_layers),
            self.configuration.ignores,
            self.configuration.baseline_for(buffer.location),
        )
        was_checked = partial(self.ran_fully, current)
        return diagnose(buffer, [*buffer.findings, *read_errors, *findings], settings, surroundings, was_checked, limit)

    def ran_fully(self, analysis: Analysis | None, code: str) -> bool:
        """Return whether a rule ran in an analysis with nothing left out, so that no finding of it is missing."""
        if not analysis or not analysis.result.revision or not analysis.opens:
            return False
        settings = self.settings(analysis.buffer)
        dormant = dormant_codes(analysis.result.engines, settings.options.profile)
        return settings.reports(code) and code not in dormant and not code.startswith(("MODEL.", "TRIAL."))
