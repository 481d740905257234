"""Findings placed in text: what the editor underlines and `check` prints."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from newton_lsp.findings import Finding, Fix, Severity, Site, Tag
from newton_lsp.rules.tool import NOT_ALL_CHECKED
from newton_lsp.settings import Settings
from newton_lsp.syntax.address import Address, Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.editing import edits_for
from newton_lsp.syntax.locate import locate
from newton_lsp.syntax.problems import WARNINGS, Problem, Repair
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.suppressions import Suppressions

MAX_FINDINGS = 1000
_START = Span(0, 0)


class Note(NamedTuple):
    """Another place that a diagnostic involves. A binary layer has no document."""

    path: str
    document: Document | None
    span: Span
    message: str


@dataclass(frozen=True, slots=True)
class Diagnostic:
    code: str
    severity: Severity
    span: Span
    message: str
    prim: str | None = None
    notes: tuple[Note, ...] = ()
    tag: Tag | None = None
    remedies: tuple[Fix | Repair, ...] = ()
    """Best first. `repairs` turns them into edits."""

    def repairs(self, document: Document | None) -> list[Repair]:
        repairs = []
        for remedy in self.remedies if document else ():
            assert document
            if isinstance(remedy, Repair):
                repairs.append(remedy)
            elif edits := edits_for(document, remedy.changes):
                repairs.append(Repair(remedy.title, tuple(edits), remedy.safe))
        return repairs


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What placing a finding needs to know about the other layers."""

    document: Callable[[str], Document | None]
    excluded: Callable[[str], bool]
    arcs: Mapping[str, Site] = field(default_factory=dict)


def diagnose(
    buffer: Buffer,
    problems: Iterable[Problem],
    findings: Iterable[Finding],
    settings: Settings,
    surroundings: Surroundings,
    was_checked: Callable[[str], bool],
) -> list[Diagnostic]:
    """In the order of the text, with the settings and suppressions applied. Past the limit, the mildest are dropped."""
    levels = dict(settings.severity)
    entries: list[Problem | Finding] = [*problems, *findings]
    entries = [entry for entry in entries if settings.reports(entry.code)]
    entries.sort(key=lambda entry: levels.get(entry.code, _severity(entry)).rank)
    placer = _Placer(buffer, surroundings)
    shown: list[Diagnostic] = []
    for index, entry in enumerate(entries):
        if len(shown) == MAX_FINDINGS:
            message = f"only the {MAX_FINDINGS} gravest findings are shown; there are up to {len(entries) - index} more"
            shown.append(Diagnostic(NOT_ALL_CHECKED, Severity.INFO, _START, message))
            break
        shown.extend(placer.place(entry))
    else:
        for problem in placer.unused_suppressions(was_checked):
            shown.extend(placer.place(problem, Tag.UNNECESSARY) if settings.reports(problem.code) else ())
    shown = [replace(each, severity=levels[each.code]) if each.code in levels else each for each in shown]
    return sorted(shown, key=lambda each: (each.span, each.severity.rank, each.code))


def _severity(entry: Problem | Finding) -> Severity:
    if isinstance(entry, Finding):
        return entry.severity
    return Severity.ERROR if entry.code.startswith("USDA.") and entry.code not in WARNINGS else Severity.WARNING


class _Placer:
    def __init__(self, buffer: Buffer, surroundings: Surroundings) -> None:
        self._buffer = buffer
        self._surroundings = surroundings
        self._documents = {buffer.path: buffer.document}
        self._suppressions: dict[str, Suppressions] = {}

    def place(self, entry: Problem | Finding, tag: Tag | None = None) -> Iterator[Diagnostic]:
        diagnostic = self._of_problem(entry, tag) if isinstance(entry, Problem) else self._of_finding(entry)
        if diagnostic and not self._silenced(self._buffer.path, diagnostic.code, diagnostic.span):
            yield diagnostic

    def unused_suppressions(self, was_checked: Callable[[str], bool]) -> Sequence[Problem]:
        suppressions = self._suppressions_of(self._buffer.path)
        return list(suppressions.unused(was_checked)) if suppressions else ()

    def _of_problem(self, problem: Problem, tag: Tag | None) -> Diagnostic:
        buffer = self._buffer
        notes = (Note(buffer.path, buffer.document, problem.related, "the other one"),) if problem.related else ()
        return Diagnostic(
            problem.code, _severity(problem), problem.span, problem.message, None, notes, tag, problem.repairs
        )

    def _of_finding(self, finding: Finding) -> Diagnostic | None:
        site, message, fixes = finding.site, finding.message, finding.fixes
        prim = None if finding.prim == "/" else finding.prim
        notes = [self._note(related.site, related.message) for related in finding.related]
        if site.layer != self._buffer.path:
            origin = self._note(site, "the fault is here")
            arc = self._surroundings.arcs.get(site.layer)
            if (
                not arc
                or self._surroundings.excluded(site.layer)
                or self._silenced(site.layer, finding.code, origin.span)
            ):
                return None
            line = f":{origin.document.text.position(origin.span.start)[0] + 1}" if origin.document else ""
            where = line or (f" <{site.address.path}>" if site.address.path != "/" else "")
            site, message, fixes = arc, f"{os.path.basename(site.layer)}{where}: {message}", ()
            notes.insert(0, origin)
        span = self._span(site)
        if span is None:  # The finding is older than the text, and its spec is gone.
            return None
        return Diagnostic(finding.code, finding.severity, span, message, prim, tuple(notes), finding.tag, fixes)

    def _note(self, site: Site, message: str) -> Note:
        document = self._document(site.layer)
        message = message if document or site.address == Address("/") else f"{message}: <{site.address.path}>"
        return Note(site.layer, document, self._span(site) or _START, message)

    def _span(self, site: Site) -> Span | None:
        document = self._document(site.layer)
        return locate(document, site.address) if document else _START

    def _document(self, path: str) -> Document | None:
        if path not in self._documents:
            self._documents[path] = self._surroundings.document(path)
        return self._documents[path]

    def _suppressions_of(self, path: str) -> Suppressions | None:
        if path not in self._suppressions and (document := self._document(path)):
            self._suppressions[path] = Suppressions(document)
        return self._suppressions.get(path)

    def _silenced(self, path: str, code: str, span: Span) -> bool:
        suppressions = self._suppressions_of(path)
        return bool(suppressions and suppressions.silences(code, span))
