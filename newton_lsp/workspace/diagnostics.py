"""Findings placed in text: what the editor underlines and `check` prints."""

import os
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

from newton_lsp.base.findings import Finding, Fix, Severity, Site, Tag
from newton_lsp.base.settings import Settings
from newton_lsp.rules.tool import NOT_ALL_CHECKED, UNUSED_SUPPRESSION
from newton_lsp.syntax.address import Address, Span
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.text_edits import edits_for
from newton_lsp.syntax.errors.findings import WARNINGS, TextFinding, TextFix
from newton_lsp.syntax.locate import locate
from newton_lsp.workspace.baseline import Baseline, Identity, KnownFindings
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.folding import MOST_RELATED, folded, groups_of
from newton_lsp.workspace.ownership import FindingKey, Ownership
from newton_lsp.workspace.suppressions import Suppressions
from newton_lsp.workspace.unchecked import is_reported, is_unchecked

MAX_FINDINGS = 1000
_START = Span(0, 0)


class Note(NamedTuple):
    """Another place that a diagnostic involves. A binary layer has its listing, or no document."""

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
    origin_fixes: tuple[Fix | TextFix, ...] = ()
    """The fixes that it has in that layer."""
    sites: tuple[Site, ...] = ()
    """Each place in a layer that it stands for, its own first."""
    is_unchecked: bool = False
    """Whether it says that something was not checked, which nothing may hide."""
    is_known: bool = False
    """Whether the baseline has it."""
    trial: str = ""
    """The trial whose motion shows it."""
    has_remedy: bool = False
    """Whether other gains may mend what that trial saw."""

    @property
    def identities(self) -> tuple[Identity, ...]:
        return tuple(Identity.of(self.code, site) for site in self.sites)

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
    reported = [each for each in findings if is_reported(each.code, settings) or is_unchecked(each)]
    placer, known = _Placer(buffer, surroundings), KnownFindings(surroundings.baseline)
    groups: list[Sequence[TextFinding | Finding]] = [[each] for each in reported if isinstance(each, TextFinding)]
    groups += groups_of(each for each in reported if isinstance(each, Finding))
    groups.sort(key=lambda group: _level(group[0], levels).rank)

    def placed() -> Iterator[Diagnostic]:
        for group in groups:
            yield from placer.place_group(group, known)
        if settings.reports(UNUSED_SUPPRESSION):
            yield from (_with_baseline(each, known) for each in placer.unused_suppressions(was_checked))

    shown, new = [], 0
    for diagnostic in placed():
        new += not diagnostic.is_known
        if new > limit:
            message = f"this file has more than {limit} findings, and only the gravest are shown"
            shown.append(Diagnostic(NOT_ALL_CHECKED, Severity.INFO, _START, message, is_unchecked=True))
            break
        is_set = diagnostic.code in levels and not diagnostic.is_unchecked
        shown.append(replace(diagnostic, severity=levels[diagnostic.code]) if is_set else diagnostic)
    if buffer.document and not buffer.layer_text:  # The configs of a file share their asset, and much of their text.
        shown = list({(each.code, each.span, each.message): each for each in shown}.values())
    return sorted(shown, key=lambda each: (each.span, each.severity.rank, each.code))


def _with_baseline(diagnostic: Diagnostic, known: KnownFindings) -> Diagnostic:
    if diagnostic.is_unchecked or known.is_empty:
        return diagnostic
    is_known = known.take(diagnostic.identities) or known.take_with_folded(diagnostic.identities[0])
    return replace(diagnostic, is_known=True) if is_known else diagnostic


def _level(finding: TextFinding | Finding, levels: Mapping[str, Severity]) -> Severity:
    return _severity(finding) if is_unchecked(finding) else levels.get(finding.code, _severity(finding))


def _severity(entry: TextFinding | Finding) -> Severity:
    if isinstance(entry, Finding):
        return entry.severity
    return Severity.ERROR if entry.code.startswith("USDA.") and entry.code not in WARNINGS else Severity.WARNING


class _Placer:
    def __init__(self, buffer: Buffer, surroundings: Surroundings) -> None:
        self._buffer = buffer
        self._surroundings = surroundings
        self._documents = {buffer.path: buffer.shown}
        self._suppressions: dict[str, Suppressions] = {}

    def place_group(self, group: Sequence[TextFinding | Finding], known: KnownFindings) -> Iterator[Diagnostic]:
        """Place findings that have one cause. Those that the baseline has are folded apart from the new ones."""
        if len(group) == 1:
            yield from (_with_baseline(each, known) for each in self.place(group[0]))
            return
        findings = self._unsuppressed(cast("list[Finding]", group))
        whole = folded(findings)
        placed = [diagnostic for finding in whole for diagnostic in self.place(finding)]
        if len(whole) > 1 or not placed or not self._surroundings.baseline:
            yield from (_with_baseline(each, known) for each in placed)
        elif known.take_with_folded(placed[0].identities[0]):
            yield replace(placed[0], is_known=True)
        else:
            verdicts = [known.take([identity]) for identity in placed[0].identities]
            for is_known in (False, True):
                part = [each for each, verdict in zip(findings, verdicts, strict=True) if verdict is is_known]
                for finding in folded(part):
                    yield from (replace(each, is_known=is_known) for each in self.place(finding))

    def place(self, entry: TextFinding | Finding, tag: Tag | None = None) -> Iterator[Diagnostic]:
        diagnostic = self._of_text_finding(entry, tag) if isinstance(entry, TextFinding) else self._of_finding(entry)
        if diagnostic and (
            diagnostic.is_unchecked or not self._silenced(self._buffer.path, diagnostic.code, diagnostic.span)
        ):
            yield diagnostic

    def _unsuppressed(self, group: list[Finding]) -> list[Finding]:
        """Leave out the findings that a comment silences. One on the first of a cause stands for all, once folded."""
        comments = map(self._suppressions_of, {self._buffer.path, group[0].site.layer})
        if not any(each and not each.is_empty for each in comments):
            return group
        kept = [finding for finding in group if any(self.place(finding))]
        is_whole_silenced = group[0].cause and kept[:1] != group[:1] and len(folded(group)) == 1
        return [] if is_whole_silenced else kept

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
        return replace(diagnostic, sites=(Site(buffer.path, Address(spec)),), is_unchecked=is_unchecked(finding))

    def _of_finding(self, finding: Finding) -> Diagnostic | None:
        site = self._surroundings.ownership.site_for(finding, self._surroundings.excluded)
        span = self._span(site) if site else None
        if span is None:  # Also if the finding is older than the text, and its spec is gone.
            return None
        prim = None if finding.prim == "/" else finding.prim
        notes = tuple(self._note(related.site, related.message) for related in finding.related[:MOST_RELATED])
        diagnostic = Diagnostic(
            finding.code,
            finding.severity,
            span,
            finding.message,
            prim,
            notes,
            finding.tag,
            finding.fixes,
            sites=(finding.site, *finding.also),
            is_unchecked=is_unchecked(finding),
            trial=finding.trial,
            has_remedy=bool(finding.observation and finding.observation.remedy),
        )
        return diagnostic if site == finding.site else self._at_arc(diagnostic, FindingKey(finding.code, finding.site))

    def _at_arc(self, diagnostic: Diagnostic, key: FindingKey) -> Diagnostic | None:
        layer, address = key.site
        if key in self._surroundings.shown_in_own_layers:
            self._silenced(self._buffer.path, key.code, diagnostic.span)  # A suppression here is still in use.
            return None
        # The spec's path is given once: in the message, unless a binary root's report names the prim anyway.
        origin = Note(layer, self._document(layer), self._span(key.site) or _START, "the fault is here")
        is_hidden = self._silenced(layer, key.code, origin.span) or self._surroundings.ignored(layer, key.code)
        if is_hidden and not diagnostic.is_unchecked:
            return None
        line = f":{origin.document.text.position(origin.span.start)[0] + 1}" if origin.document else ""
        is_named = address.path == "/" or (self._buffer.shown is None and diagnostic.prim)
        where = line or ("" if is_named else f" <{address.path}>")
        message = f"{os.path.basename(layer)}{where}: {diagnostic.message}"
        notes = origin, *diagnostic.notes
        return replace(diagnostic, message=message, notes=notes, fixes=(), origin=key, origin_fixes=diagnostic.fixes)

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
