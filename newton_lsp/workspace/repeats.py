"""Shows once what several files of one run would each show at an arc."""

from collections.abc import Sequence
from typing import NamedTuple

from newton_lsp.workspace.analysis import Analysis
from newton_lsp.workspace.diagnostics import Diagnostic, FindingKey


class Claims(NamedTuple):
    """The faults that one file's report speaks of."""

    own: frozenset[FindingKey] = frozenset()
    at_arcs: frozenset[FindingKey] = frozenset()
    reach: int = 0
    """How many layers its arcs bring in. Of two files that include one another, the inner has fewer."""

    @staticmethod
    def of(analysis: Analysis, diagnostics: Sequence[Diagnostic]) -> "Claims":
        at_arcs = frozenset(each.origin for each in diagnostics if each.origin)
        return Claims(analysis.own_faults, at_arcs, len(analysis.result.arcs))


def repeats(claims: Sequence[Claims]) -> list[frozenset[FindingKey]]:
    """For each file, the faults at its arcs that it leaves to their own layer, or else to the nearest includer."""
    taken = {fault for each in claims for fault in each.own}
    left = [frozenset[FindingKey]()] * len(claims)
    for index in sorted(range(len(claims)), key=lambda index: claims[index].reach):
        left[index] = claims[index].at_arcs & taken
        taken |= claims[index].at_arcs
    return left
