"""Turns many fixes into edits of text that can be made at the same time."""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from newton_lsp.base.findings import Site
from newton_lsp.base.groups import Groups
from newton_lsp.base.proposals import Claims, Proposal, address_of
from newton_lsp.syntax.changes import Change, TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.text_edits import edits_for
from newton_lsp.syntax.errors.findings import TextFix

Documents = Callable[[str], Document | None]


@dataclass
class Round:
    """The edits of one round of fixing. A fix that collides with an earlier one waits for the next round."""

    documents: Documents
    edits: dict[str, list[TextEdit]] = field(default_factory=dict)
    fixed: Counter[str] = field(default_factory=Counter)
    """The number of fixes in each layer."""
    linked: list[list[str]] = field(default_factory=list)
    """The sets of layers that one fix spans."""

    def add_text_fix(self, layer: str, fix: TextFix) -> None:
        document = self.documents(layer)
        if document and not document.text.alters_stray_bytes(fix.edits) and self._take({layer: fix.edits}):
            self.fixed[layer] += 1

    def add_fixes(self, proposals: Iterable[Proposal]) -> None:
        claims = Claims()
        for group in _by_spec([each for each in proposals if claims.take(each.changes)]):
            edits = edits_of(group, self.documents)
            taken = group if edits else group[:1]
            edits = edits or edits_of(taken, self.documents)
            if edits and self._take(edits):
                # A rename that spans two findings is the fix of each, and counts once in each layer.
                parts = {frozenset(map(repr, each.changes)): each for each in taken}.values()
                self.fixed.update(layer for each in parts for layer in dict(each.changes))
                self.linked += [list(dict(each.changes)) for each in taken if each.fix.elsewhere]

    def _take(self, edits: Mapping[str, Sequence[TextEdit]]) -> bool:
        if any(_collides(self.edits.get(layer, []), edit) for layer, each in edits.items() for edit in each):
            return False
        for layer, each in edits.items():
            taken = self.edits.setdefault(layer, [])
            for edit in each:
                insort(taken, edit, key=lambda other: other[:2])
        return True


def edits_of(proposals: Iterable[Proposal], documents: Documents) -> dict[str, list[TextEdit]] | None:
    """Return the edits that make these fixes, by layer, or None if some layer's text does not allow its part."""
    changes: dict[str, dict[str, Change]] = {}
    for proposal in proposals:
        for layer, change in proposal.changes:
            changes.setdefault(layer, {})[repr(change)] = change
    by_layer = {}
    for layer, each in changes.items():
        document = documents(layer)
        edits = edits_for(document, list(each.values())) if document else None
        if not document or edits is None or document.text.alters_stray_bytes(edits):
            return None
        if edits:
            by_layer[layer] = edits
    return by_layer


def one_after_another(rounds: Sequence[list[TextEdit]], result: Document) -> list[TextEdit]:
    """Return edits of the first text that do what all the rounds did. `result` is the last text."""
    rounds = [edits for edits in rounds if edits]
    if len(rounds) < 2:
        return rounds[0] if rounds else []
    # Later rounds edit what earlier ones wrote, so one edit replaces the stretch from the first change to the last.
    start = min(edits[0].start for edits in rounds)
    length = kept = len(result.text)
    for edits in reversed(rounds):
        length -= sum(len(edit.text) - (edit.end - edit.start) for edit in edits)
        kept = min([kept, *(length - edit.end for edit in edits)])
    return [TextEdit(start, length - kept, result.text.slice(start, len(result.text) - kept))]


def _by_spec(proposals: Sequence[Proposal]) -> Iterable[list[Proposal]]:
    """Group the fixes that share a prim, since two of them may need the same new list or parentheses."""
    linked: Groups[tuple[str, str]] = Groups()
    firsts = []
    for proposal in proposals:
        first, *others = ((layer, Site(layer, address_of(change)).owner) for layer, change in proposal.changes)
        firsts.append(first)
        for other in others:
            linked.join(first, other)
    groups: dict[tuple[str, str], list[Proposal]] = {}
    for first, proposal in zip(firsts, proposals, strict=True):
        groups.setdefault(linked.find(first), []).append(proposal)
    return groups.values()


def _collides(taken: list[TextEdit], edit: TextEdit) -> bool:
    index = bisect_left(taken, edit[:2], key=lambda each: each[:2])
    return any(
        other.start == edit.start or (other.start < edit.end and edit.start < other.end)
        for other in taken[max(0, index - 1) : index + 1]
    )
