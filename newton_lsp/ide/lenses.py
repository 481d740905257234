"""Shows the figures of the built model and of the trials above articulation roots and deformable prims."""

from collections import defaultdict
from collections.abc import Iterator

from newton_lsp.base.findings import Site
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.model.report import Report
from newton_lsp.syntax.address import Address, Span
from newton_lsp.syntax.locate import locate

_MOST_HEADLINES = 3


def lenses(snapshot: Snapshot) -> Iterator[tuple[Span, str]]:
    if snapshot.model is None:
        return
    for prim, site, title in _titles(snapshot.model):
        yield from _lens(snapshot, prim, site, title, snapshot.model_is_stale)


def trial_lenses(snapshot: Snapshot) -> Iterator[tuple[Span, str]]:
    """Yield a lens for each robot, with the headlines of its jobs."""
    if snapshot.trials is None:
        return
    headlines = defaultdict(list)
    for result in snapshot.trials.result.results:
        for measurement in filter(lambda each: each.headline, result.measurements):
            headlines[_nearest_in_file(snapshot, measurement.robot or "")].append(measurement.headline)
    for robot, words in headlines.items():
        more = [f"{len(words) - _MOST_HEADLINES} more"] if words[_MOST_HEADLINES:] else []
        yield from _lens(snapshot, robot, None, " · ".join(words[:_MOST_HEADLINES] + more), snapshot.trials.is_stale)


def _nearest_in_file(snapshot: Snapshot, prim: str) -> str:
    """Return the prim, or its nearest ancestor that this file has a spec for, as it has for one that it references."""
    while prim:
        facts = snapshot.composition.prims.get(prim)
        if facts and any(key.layer == snapshot.path for key in facts.specs):
            break
        prim = prim.rpartition("/")[0]
    return prim


def _lens(
    snapshot: Snapshot, prim: str | None, site: Site | None, title: str, is_stale: bool
) -> Iterator[tuple[Span, str]]:
    facts = snapshot.composition.prims.get(prim or "")
    own = [key.path for key in facts.specs if key.layer == snapshot.path] if facts else []
    if site and site.layer == snapshot.path:
        own.append(site.address.path)
    if own and (span := locate(snapshot.document, Address(own[0]))):
        yield span, f"{title} (out of date)" if is_stale else title


def _titles(report: Report) -> Iterator[tuple[str | None, Site | None, str]]:
    for articulation in report.articulations:
        if articulation.authored:
            yield articulation.prim, articulation.site, str(articulation.totals)
    for deformable in report.deformables:
        for member in deformable.members:
            yield member.prim, member.site, deformable.summary(member)
        if not deformable.members:
            yield deformable.prim, deformable.site, deformable.summary()
