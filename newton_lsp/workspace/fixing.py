"""Applying many fixes at once."""

from bisect import bisect_left, insort
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from newton_lsp.findings import Fix, Site
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.changes import ApplyApi, Change, Remove, SetValue, TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.editing import edits_for
from newton_lsp.syntax.problems import Repair
from newton_lsp.syntax.text import apply_edits
from newton_lsp.workspace.buffers import Buffer
from newton_lsp.workspace.diagnostics import Diagnostic
from newton_lsp.workspace.workspace import Workspace

MAX_ROUNDS = 100


class Round(NamedTuple):
    edits: list[TextEdit]
    fixed: int


def fix_buffer(
    workspace: Workspace, buffer: Buffer, unsafe: bool, shown: frozenset[str] | None = None
) -> tuple[Buffer, int]:
    """Fix an analysed buffer round by round, until nothing is left to fix. Returns it with the number of fixes."""
    fixed = 0
    seen: set[int] = set()
    while buffer.document and len(seen) < MAX_ROUNDS:
        source = str(buffer.document.text)
        seen.add(hash(source))
        edits, count = fix_round(buffer.document, workspace.diagnostics(buffer), unsafe)
        source = apply_edits(source, edits)
        # Two fixes that undo each other would go on for ever. A change of encoding alone leaves the text as it is.
        if not count or (hash(source) in seen and not buffer.problem):
            break
        was_sound = _parses(workspace, buffer)
        candidate = replace(buffer, document=Document.parse(source), problem=None)
        _analyze(workspace, candidate, shown)
        if was_sound and not _parses(workspace, candidate):
            _analyze(workspace, buffer, shown)
            break
        buffer, fixed = candidate, fixed + count
    return buffer, fixed


def fix_round(document: Document, diagnostics: Iterable[Diagnostic], unsafe: bool = False) -> Round:
    """The best fix of each diagnostic, as far as they leave each other alone. The rest waits for another round."""
    repairs: list[tuple[Sequence[TextEdit], int]] = []
    by_prim: dict[str, list[Fix]] = {}
    touched: dict[tuple[str, object], Change] = {}
    for diagnostic in diagnostics:
        remedy = best_remedy(document, diagnostic, unsafe)
        if isinstance(remedy, Repair):
            repairs.append((remedy.edits, 1))
        elif remedy and all(touched.get(_subject(change), change) == change for change in remedy.changes):
            touched.update((_subject(change), change) for change in remedy.changes)
            by_prim.setdefault(Site("", Address(_subject(remedy.changes[0])[0])).owner, []).append(remedy)
    # The changes to one prim go together, since two of them may need the same new list or parentheses.
    for fixes in by_prim.values():
        changes = [change for fix in fixes for change in fix.changes]
        if edits := edits_for(document, [change for n, change in enumerate(changes) if change not in changes[:n]]):
            repairs.append((edits, len(fixes)))
        else:
            repairs.append((edits_for(document, fixes[0].changes) or (), 1))
    return _compatible(repairs)


def best_remedy(document: Document | None, diagnostic: Diagnostic, unsafe: bool) -> Fix | Repair | None:
    """The one that a bulk fix would apply: a safe one, else with `unsafe` the first."""
    for remedy in sorted(diagnostic.remedies, key=lambda remedy: not remedy.safe) if document else ():
        assert document
        if (remedy.safe or unsafe) and (isinstance(remedy, Repair) or edits_for(document, remedy.changes)):
            return remedy
    return None


def _analyze(workspace: Workspace, buffer: Buffer, shown: frozenset[str] | None) -> None:
    workspace.put(buffer)
    workspace.analyze(buffer.path, shown)


def _parses(workspace: Workspace, buffer: Buffer) -> bool:
    return buffer.is_sound and not workspace.analyses[buffer.path].loaded.refused


def _subject(change: Change) -> tuple[str, object]:
    """The spec that a change is to, and the part of it that no other change may touch in the same round."""
    if isinstance(change, SetValue | Remove):
        address = change.address
        return address.path, None if "." in address.path.rpartition("}")[2] else (address.key, address.entry)
    return change.path, ("apiSchemas", change.api) if isinstance(change, ApplyApi) else None


def _compatible(repairs: Iterable[tuple[Sequence[TextEdit], int]]) -> Round:
    taken: list[TextEdit] = []
    fixed = 0
    for edits, count in repairs:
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
