"""Decides which file shows a finding, in the editor and in a batch check alike.

A finding shows in its own layer if that layer gets a report, and has the finding in the asset that it is judged in.
Otherwise it shows at the arc that brings the layer in: in a batch, only in the nearest file that has such an arc.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from newton_lsp.base.files import real_path
from newton_lsp.base.findings import Finding, Site
from newton_lsp.stage.protocol import CheckRequest
from newton_lsp.workers.answers import CheckResult


class FindingKey(NamedTuple):
    """Identifies a finding across the assets that each report it."""

    code: str
    site: Site


class Ownership(NamedTuple):
    """What the check of one file gives it to show."""

    path: str
    own: Sequence[Finding] = ()
    """The findings that lie in the file itself."""
    arcs: Mapping[str, Site] = {}
    """For each included layer whose findings it may show, the arc that they stand at."""
    has_reporting_layers: bool = False
    """Whether an included layer has its own report, so that a suppression at its arc only seems unused."""

    def site_for(self, finding: Finding, is_excluded: Callable[[str], bool]) -> Site | None:
        """Return where in this file the finding stands, or None if it has no place here."""
        layer = finding.site.layer
        if layer == self.path:
            return finding.site
        return None if is_excluded(layer) else self.arcs.get(layer)


def ownership_of(request: CheckRequest, result: CheckResult) -> Ownership:
    own = [each for each in result.findings if each.site.layer == request.path]
    others = (request.shown & result.layers).difference([request.path], result.arcs)
    has_reporting_layers = bool(others and others.difference(map(real_path, request.roots)))
    return Ownership(request.path, own, result.arcs, has_reporting_layers)


def layers_of_other_assets(request: CheckRequest, result: CheckResult, root_of: Callable[[str], str]) -> set[str]:
    """Return the layers whose reports are made in another asset, and so lack what is wrong only in this one."""
    roots = {layer: root_of(layer) for layer in (request.shown & result.layers) - {request.path}}
    other_roots = {root for root in set(roots.values()) if real_path(root) != real_path(result.root)}
    return {layer for layer, root in roots.items() if root in other_roots}


def shown_in_own_layers(files: Iterable[Ownership]) -> set[FindingKey]:
    """Return the findings that these files show themselves, and that no arc therefore shows."""
    return {FindingKey(finding.code, finding.site) for file in files for finding in file.own}


def assign_to_arcs(files: Sequence[tuple[Ownership, set[FindingKey]]]) -> dict[str, set[FindingKey]]:
    """Given the findings that each file of a batch could show at its arcs, return by path those that it does show."""
    taken = shown_in_own_layers(file for file, _ in files)
    assigned = {}
    # Of two files that include one another, the inner one brings in fewer layers.
    for file, at_arcs in sorted(files, key=lambda pair: len(pair[0].arcs)):
        assigned[file.path] = at_arcs - taken
        taken |= at_arcs
    return assigned
