"""Findings placed in text: what the editor underlines and `check` prints."""

import os
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from newton_lsp.base.findings import Finding, Fix, Severity, Site, Tag
from newton_lsp.base.settings import Settings
from newton_lsp.rules.tool import NOT_ALL_CHECKED, UNUSED_SUPPRESSION
from newton_lsp.syntax.address import Address, Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.text_edits import edits_for
from newton_lsp.syntax.errors.findings import WARNINGS, TextFinding, TextFix
from newton_lsp.syntax.locate import locate
from newton_lsp.workspace.baseline import Baseline, Identity
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.ownership import FindingKey, Ownership
from newton_lsp.workspace.suppressions import Suppressions

MAX_FINDINGS = 1000
_MAX_NOTES = 20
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
    fixes: tuple[Fix | TextFix, ...] = ()
    """Best first. `text_fixes` turns them into edits."""
    origin: FindingKey | None = None
    """Set if the finding lies in another layer, and stands here at the arc that brings it in."""
    identity: Identity | None = None
    """None for a remark about the check itself."""
    is_known: bool = False
    """Whether the baseline has it."""

    def text_fixes(self, document: Document | None) -> list[TextFix]:
        if document is None:
            return []
        fixes = []
        for fix in self.fixes:
            if isinstance(fix, TextFix):
                fixes.append(fix)
            elif edits := edits_for(document, fix.changes):
                fixes.append(TextFix(fix.title, tuple(edits), fix.safe))
        return [fix for fix in fixes if not document.text.alters_stray_bytes(fix.edits)]


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What placing a finding needs to know about the other layers."""

    document: Callable[[str], Document | None]
    excluded: Callable[[str], bool]
    ownership: Ownership
    shown_in_own_layers: Container[FindingKey] = ()
    ignored: Callable[[str, str], bool] = lambda layer, code: False
    """Says whether `per-file-ignores` leaves a code out of a layer."""
    baseline: Baseline | None = None


def diagnose(
    buffer: Buffer,
    findings: Iterable[TextFinding | Finding],
    settings: Settings,
    surroundings: Surroundings,
    was_checked: Callable[[str], bool],
    limit: int = MAX_FINDINGS,
) -> list[Diagnostic]:
    """Place findings in text order, applying settings and suppressions. Past the limit, the mildest are dropped.

    Those in the baseline do not count towards the limit, or they could hide a new one.
    """
    levels = dict(settings.severity)
    entries = [entry for entry in findings if settings.reports(entry.code)]
    entries.sort(key=lambda entry: levels.get(entry.code, _severity(entry)).rank)
    placer = _Placer(buffer, surroundings)
    placed = (diagnostic for entry in entries for diagnostic in placer.place(entry))
    unused = placer.unused_suppressions(was_checked) if settings.reports(UNUSED_SUPPRESSION) else iter(())
    known: list[Diagnostic] = []
    shown = list(islice(_set_known_aside(chain(placed, unused), surroundings.baseline, known), limit + 1))
    if len(shown) > limit:
        message = f"this file has more than {limit} findings, and only the gravest are shown"
        shown.pop()
        if settings.reports(NOT_ALL_CHECKED):
            shown.append(Diagnostic(NOT_ALL_CHECKED, Severity.INFO, _START, message))
    shown = [replace(each, severity=levels[each.code]) if each.code in levels else each for each in shown + known]
    return sorted(shown, key=lambda each: (each.span, each.severity.rank, each.code))


def _set_known_aside(
    diagnostics: Iterable[Diagnostic], baseline: Baseline | None, known: list[Diagnostic]
) -> Iterator[Diagnostic]:
    """Yield the new diagnostics, and add the others to `known`. Each entry of the baseline answers for one."""
    seen: Counter[Identity] = Counter()
    for diagnostic in diagnostics:
        if baseline and diagnostic.identity and seen[diagnostic.identity] < baseline.counts[diagnostic.identity]:
            seen[diagnostic.identity] += 1
            known.append(replace(diagnostic, is_known=True))
        else:
            yield diagnostic


def _severity(entry: TextFinding | Finding) -> Severity:
    if isinstance(entry, Finding):
        return entry.severity
    return Severity.ERROR if entry.code.startswith("USDA.") and entry.code not in WARNINGS else Severity.WARNING


class _Placer:
    def __init__(self, buffer: Buffer, surroundings: Surroundings) -> None:
        self._buffer = buffer
        self._surroundings = surroundings
        self._documents = {buffer.path: buffer.document}
        self._suppressions: dict[str, Suppressions] = {}

    def place(self, entry: TextFinding | Finding, tag: Tag | None = None) -> Iterator[Diagnostic]:
        diagnostic = self._of_text_finding(entry, tag) if isinstance(entry, TextFinding) else self._of_finding(entry)
        if diagnostic and not self._silenced(self._buffer.path, diagnostic.code, diagnostic.span):
            yield diagnostic

    def unused_suppressions(self, was_checked: Callable[[str], bool]) -> Iterator[Diagnostic]:
        """Yield the suppressions that silenced nothing. Every finding must have been placed first."""
        if suppressions := self._suppressions_of(self._buffer.path):
            for finding in suppressions.unused(was_checked, self._surroundings.ownership.has_reporting_layers):
                yield from self.place(finding, Tag.UNNECESSARY)

    def _of_text_finding(self, finding: TextFinding, tag: Tag | None) -> Diagnostic:
        buffer = self._buffer
        notes = (Note(buffer.path, buffer.document, finding.related, "the other one"),) if finding.related else ()
        diagnostic = Diagnostic(
            finding.code, _severity(finding), finding.span, finding.message, None, notes, tag, finding.fixes
        )
        spec = buffer.document.root.at(finding.span.start).path if buffer.document else "/"
        return replace(diagnostic, identity=Identity.of(finding.code, Site(buffer.path, Address(spec))))

    def _of_finding(self, finding: Finding) -> Diagnostic | None:
        site = self._surroundings.ownership.site_for(finding, self._surroundings.excluded)
        span = self._span(site) if site else None
        if span is None:  # Also if the finding is older than the text, and its spec is gone.
            return None
        prim = None if finding.prim == "/" else finding.prim
        notes = tuple(self._note(related.site, related.message) for related in finding.related[:_MAX_NOTES])
        identity = Identity.of(finding.code, finding.site)
        diagnostic = Diagnostic(
            finding.code,
            finding.severity,
            span,
            finding.message,
            prim,
            notes,
            finding.tag,
            finding.fixes,
            None,
            identity,
        )
        return diagnostic if site == finding.site else self._at_arc(diagnostic, FindingKey(finding.code, finding.site))

    def _at_arc(self, diagnostic: Diagnostic, key: FindingKey) -> Diagnostic | None:
        layer, address = key.site
        if key in self._surroundings.shown_in_own_layers:
            self._silenced(self._buffer.path, key.code, diagnostic.span)  # A suppression here is still in use.
            return None
        origin = self._note(key.site, "the fault is here")
        if self._silenced(layer, key.code, origin.span) or self._surroundings.ignored(layer, key.code):
            return None
        line = f":{origin.document.text.position(origin.span.start)[0] + 1}" if origin.document else ""
        where = line or (f" <{address.path}>" if address.path != "/" else "")
        message = f"{os.path.basename(layer)}{where}: {diagnostic.message}"
        return replace(diagnostic, message=message, notes=(origin, *diagnostic.notes), fixes=(), origin=key)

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
