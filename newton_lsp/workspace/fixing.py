"""Applying many fixes at once."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from newton_lsp.base.findings import Fix, Site
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import ApplyApi, Change, Remove, SetValue, TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.text_edits import edits_for
from newton_lsp.syntax.errors.findings import TextFix
from newton_lsp.syntax.text import apply_edits
from newton_lsp.workspace.analysis import Analysis
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.workspace import Workspace

MAX_ROUNDS = 100
_FINDINGS_PER_ROUND = 100_000
"""Far more than are shown, since each round costs a whole check."""


class Round(NamedTuple):
    edits: list[TextEdit]
    fixed: int


class Fixed(NamedTuple):
    draft: Buffer
    rounds: list[Round]

    @property
    def findings(self) -> int:
        return sum(each.fixed for each in self.rounds)


def fix_all(workspace: Workspace, analysis: Analysis, unsafe: bool, shown: frozenset[str] | None = None) -> Fixed:
    """Fix drafts of a buffer round by round, until nothing is left to fix. The open file stays as it is."""
    rounds: list[Round] = []
    seen: set[int] = set()
    while (document := analysis.buffer.document) and len(rounds) < MAX_ROUNDS:
        source = str(document.text)
        seen.add(hash(source))
        found = fix_round(document, workspace.diagnostics(analysis.buffer, analysis, _FINDINGS_PER_ROUND), unsafe)
        source = apply_edits(source, found.edits)
        # Two fixes that undo each other would go on for ever.
        if not found.fixed or hash(source) in seen:
            break
        tried = workspace.try_out(replace(analysis.buffer, document=Document.parse(source)), shown)
        if analysis.opens and not tried.opens:
            break
        analysis = tried
        rounds.append(found)
    return Fixed(analysis.buffer, rounds)


def fix_buffer(
    workspace: Workspace, buffer: Buffer, unsafe: bool, shown: frozenset[str] | None = None
) -> tuple[Buffer, int]:
    """Put an analysed buffer's fixed version in its place. Returns that with the number of fixes."""
    fixed = fix_all(workspace, workspace.analyses[buffer.path], unsafe, shown)
    if fixed.rounds:
        workspace.put(fixed.draft)
        workspace.analyze(buffer.path, shown)
    return fixed.draft, fixed.findings


def safe_edits(workspace: Workspace, buffer: Buffer) -> list[TextEdit]:
    """Return the edits that do to an analysed buffer what `--fix` would."""
    analysis = workspace.analyses.get(buffer.path)
    if analysis is None or analysis.buffer is not buffer:
        return []
    draft, rounds = fix_all(workspace, analysis, unsafe=False)
    if draft.document is None or not rounds:
        return []
    if len(rounds) == 1:
        return rounds[0].edits
    # Later rounds edit what earlier ones wrote, so one edit replaces the stretch from the first change to the last.
    start = min(each.edits[0].start for each in rounds if each.edits)
    length = len(draft.document.text)
    kept = length
    for each in reversed(rounds):
        length -= sum(len(edit.text) - (edit.end - edit.start) for edit in each.edits)
        kept = min([kept, *(length - edit.end for edit in each.edits)])
    return [TextEdit(start, length - kept, draft.document.text.slice(start, len(draft.document.text) - kept))]


def fix_round(document: Document, diagnostics: Iterable[Diagnostic], unsafe: bool = False) -> Round:
    """Combine the best fix of each diagnostic. One that collides with another waits for another round."""
    candidates: list[tuple[Sequence[TextEdit], int]] = []
    by_prim: dict[str, list[Fix]] = {}
    touched: dict[tuple[str, object], Change] = {}
    for diagnostic in diagnostics:
        fix = _best_fix(document, diagnostic, unsafe)
        if isinstance(fix, TextFix):
            candidates.append((fix.edits, 1))
        elif fix and all(touched.get(_subject(change), change) == change for change in fix.changes):
            touched.update((_subject(change), change) for change in fix.changes)
            by_prim.setdefault(Site("", Address(_subject(fix.changes[0])[0])).owner, []).append(fix)
    # The changes to one prim go together, since two of them may need the same new list or parentheses.
    for fixes in by_prim.values():
        changes = {repr(change): change for each in fixes for change in each.changes}
        if edits := edits_for(document, list(changes.values())):
            candidates.append((edits, len(fixes)))
        else:
            candidates.append((edits_for(document, fixes[0].changes) or (), 1))
    return _compatible((edits, count) for edits, count in candidates if not document.text.alters_stray_bytes(edits))


def _best_fix(document: Document, diagnostic: Diagnostic, unsafe: bool) -> Fix | TextFix | None:
    """Return the fix to apply in bulk: a safe one, or with `unsafe` the first of any kind."""
    for fix in sorted(diagnostic.fixes, key=lambda fix: not fix.safe):
        if (fix.safe or unsafe) and (isinstance(fix, TextFix) or edits_for(document, fix.changes)):
            return fix
    return None


def _subject(change: Change) -> tuple[str, object]:
    """Return the spec that a change is to, and the part of it that no other change may touch in the same round."""
    if isinstance(change, SetValue | Remove):
        address = change.address
        return address.path, None if "." in address.path.rpartition("}")[2] else (address.key, address.entry)
    return change.path, ("apiSchemas", change.api) if isinstance(change, ApplyApi) else None


def _compatible(candidates: Iterable[tuple[Sequence[TextEdit], int]]) -> Round:
    taken: list[TextEdit] = []
    fixed = 0
    for edits, count in candidates:
        if not any(_collides(taken, edit) for edit in edits):
            fixed += count
            for edit in edits:
                insort(taken, edit, key=lambda each: each[:2])
    return Round(taken, fixed)


def _collides(taken: list[TextEdit], edit: TextEdit) -> bool:
    index = bisect_left(taken, edit[:2], key=lambda each: each[:2])
    return any(
        other.start == edit.start or (other.start < edit.end and edit.start < other.end)
        for other in taken[max(0, index - 1) : index + 1]
    )
