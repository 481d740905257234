"""Applies many fixes at once, round by round, to drafts of the layers. It writes no file and changes no buffer."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from newton_lsp.base.findings import Fix
from newton_lsp.base.proposals import Proposal
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.findings import TextFix
from newton_lsp.syntax.text import apply_edits
from newton_lsp.workspace.analysis import Analysis
from newton_lsp.workspace.buffers import Buffer, read_buffer
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.fix_edits import Round, edits_of, one_after_another
from newton_lsp.workspace.proving import Territory, proved
from newton_lsp.workspace.workspace import Workspace

MAX_ROUNDS = 100
FINDINGS_PER_ROUND = 100_000
"""Far more than are shown, since each round costs a whole check."""


@dataclass
class FixedLayer:
    original: Buffer
    draft: Buffer
    fixed: int = 0
    rounds: list[list[TextEdit]] = field(default_factory=list)

    @property
    def edits(self) -> list[TextEdit]:
        """The edits that turn the original into the draft."""
        assert self.draft.document
        return one_after_another(self.rounds, self.draft.document)


@dataclass
class Fixed:
    layers: dict[str, FixedLayer] = field(default_factory=dict)
    """The layers that changed, by real path."""
    linked: list[list[str]] = field(default_factory=list)
    """The sets of layers that one fix spans, and that must be saved together or not at all."""
    withheld: dict[str, str] = field(default_factory=dict)
    """The layers that kept a fix from being made, each with the reason as a clause: "is binary"."""

    @property
    def findings(self) -> int:
        return sum(layer.fixed for layer in self.layers.values())


def fix_all(
    workspace: Workspace,
    buffers: Iterable[Buffer],
    unsafe: bool = False,
    wanted: Callable[[Diagnostic], bool] = lambda _: True,
    territory: Territory | None = None,
    shown: frozenset[str] | None = None,
) -> Fixed:
    """Fix the `wanted` diagnostics of these layers, open or not, until none is left that can be. This blocks.

    Without `unsafe`, only the fixes that pass the proof are made. A rename may reach other layers of the territory.
    """
    texts = {buffer.path: buffer for buffer in buffers if buffer.document}
    shown = frozenset([*workspace.buffers, *texts]) if shown is None else shown
    with workspace.analyzer.drafting() as drafts:
        fixer = _Fixer(workspace, texts, drafts, shown)
        for _ in range(MAX_ROUNDS):
            found = {buffer: _candidates(each, wanted, unsafe) for buffer, each in fixer.diagnostics().items()}
            if not fixer.take(_next_round(fixer, found, unsafe, territory or Territory())):
                break
    for path in texts.keys() - workspace.buffers.keys():
        workspace.analyzer.link.remove(path)
    return fixer.fixed


class _Fixer:
    """Holds the newest draft of each layer, and the analysis of those whose findings are to be fixed."""

    def __init__(
        self, workspace: Workspace, texts: Mapping[str, Buffer], drafts: dict[str, Buffer], shown: frozenset[str]
    ) -> None:
        self.workspace = workspace
        self.fixed = Fixed()
        self.stuck: set[str] = set()
        """The layers that are left as they are now, because their fixes broke them or undid each other."""
        self._buffers = dict(texts)
        self._drafts = drafts
        self._shown = shown
        self._seen: set[tuple[str, int]] = set()
        # The worker reads any other by itself. An open one is pinned, since typing goes on.
        drafts.update((path, each) for path, each in texts.items() if path in workspace.buffers)
        drafts.update((path, each) for path, each in texts.items() if not each.is_well_formed)
        self._analyses = {path: self._current_analysis(buffer) for path, buffer in texts.items()}

    def document(self, path: str) -> Document | None:
        if path not in self._buffers:
            with contextlib.suppress(OSError):
                self._buffers[path] = self.workspace.buffers.get(path) or read_buffer(path)
        buffer = self._buffers.get(path)
        if buffer is None or path in self.stuck or self.workspace.configuration.protects(buffer.location):
            return None
        return buffer.document

    def diagnostics(self) -> dict[Buffer, list[Diagnostic]]:
        analyses = (analysis for path, analysis in self._analyses.items() if path not in self.stuck)
        return {each.buffer: self.workspace.diagnostics(each.buffer, each, FINDINGS_PER_ROUND) for each in analyses}

    def take(self, step: Round) -> bool:
        """Move on to the drafts that a round gives, unless some are no good. Return False if it has no edits."""
        old = {path: self._buffers[path] for path in step.edits}
        sources = {path: str(buffer.document.text) for path, buffer in old.items() if buffer.document}
        self._seen.update((path, hash(source)) for path, source in sources.items())
        sources = {path: apply_edits(source, step.edits[path]) for path, source in sources.items()}
        new = {path: old[path].with_text(source) for path, source in sources.items()}
        self._drafts.update(new)
        affected = [path for path, each in self._analyses.items() if not new.keys().isdisjoint(_layers_of(each))]
        analyses = {path: self._analyze(new.get(path, self._buffers[path])) for path in affected}
        stuck = {path for path, source in sources.items() if (path, hash(source)) in self._seen}
        stuck |= {path for path in new if old[path].is_well_formed and not new[path].is_well_formed}
        stuck |= {path for path in new.keys() & analyses if self._analyses[path].opens and not analyses[path].opens}
        if stuck:
            self.stuck |= stuck
            self._drafts.update(old)
            return True
        self._buffers |= new
        self._analyses |= analyses
        self.fixed.linked += step.linked
        for path, draft in new.items():
            layer = self.fixed.layers.setdefault(path, FixedLayer(old[path], draft))
            layer.draft = draft
            layer.fixed += step.fixed[path]
            layer.rounds.append(step.edits[path])
        return bool(new)

    def _current_analysis(self, buffer: Buffer) -> Analysis:
        known = self.workspace.analyses.get(buffer.path)
        return known if known and known.buffer is buffer else self._analyze(buffer)

    def _analyze(self, buffer: Buffer) -> Analysis:
        return self.workspace.analyzer.analyze(buffer, self._shown, is_draft=buffer.path in self._drafts)


def _layers_of(analysis: Analysis) -> frozenset[str]:
    return analysis.result.layers | {analysis.buffer.path}


def _candidates(
    diagnostics: Iterable[Diagnostic], wanted: Callable[[Diagnostic], bool], unsafe: bool
) -> list[Diagnostic]:
    """Keep the fixes that may be made, with those proposed as safe first. With `unsafe`, none needs to pass a trial."""
    candidates = []
    for diagnostic in filter(wanted, diagnostics):
        fixes = [fix for fix in diagnostic.fixes if fix.safe]
        if unsafe:
            fixes = [replace(fix, safe=False) if isinstance(fix, Fix) else fix for fix in fixes]
            fixes += [fix for fix in diagnostic.fixes if not fix.safe]
        if fixes:
            candidates.append(replace(diagnostic, fixes=tuple(fixes)))
    return candidates


def _next_round(
    fixer: _Fixer, found: Mapping[Buffer, Sequence[Diagnostic]], unsafe: bool, territory: Territory
) -> Round:
    """Combine the first fix of each diagnostic. Syntax goes first, so that the proof sees every statement.

    An unsafe fix of valid text goes last, since a rule's fix may make it needless: `int mass = 0.5` gets its type.
    """
    step = Round(fixer.document)
    last: list[tuple[str, TextFix]] = []
    for buffer, diagnostics in found.items():
        first_fixes = (each.fixes[0] for each in diagnostics)
        for fix in (each for each in first_fixes if isinstance(each, TextFix)):
            if buffer.is_well_formed and not fix.safe:
                last.append((buffer.path, fix))
            else:
                step.add_text_fix(buffer.path, fix)
    if any(not buffer.is_well_formed and buffer.path in step.edits for buffer in found):
        return step
    proposals: list[Proposal] = []
    for buffer, diagnostics in proved(fixer.workspace, found, territory, fixer.fixed.withheld).items():
        for diagnostic in diagnostics:
            fixes = (fix for fix in diagnostic.fixes if isinstance(fix, Fix) and (fix.safe or unsafe))
            possible = (Proposal(buffer.path, fix) for fix in fixes)
            if first := next((each for each in possible if edits_of([each], fixer.document)), None):
                proposals.append(first)
    step.add_fixes(proposals)
    if not step.edits:
        for path, fix in last:
            step.add_text_fix(path, fix)
    return step
