"""Shows the built model's figures above articulation roots and deformable prims."""

from collections.abc import Iterator

from newton_lsp.base.findings import Site
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.model.report import Report
from newton_lsp.syntax.address import Address, Span
from newton_lsp.syntax.locate import locate


def lenses(snapshot: Snapshot) -> Iterator[tuple[Span, str]]:
    if snapshot.model is None:
        return
    for prim, site, title in _titles(snapshot.model):
        facts = snapshot.composition.prims.get(prim or "")
        own = [key.path for key in facts.specs if key.layer == snapshot.path] if facts else []
        if site and site.layer == snapshot.path:
            own.append(site.address.path)
        if own and (span := locate(snapshot.document, Address(own[0]))):
            yield span, f"{title} (out of date)" if snapshot.model_is_stale else title


def _titles(report: Report) -> Iterator[tuple[str | None, Site | None, str]]:
    for articulation in report.articulations:
        if articulation.authored:
            yield articulation.prim, articulation.site, str(articulation.totals)
    for deformable in report.deformables:
        for member in deformable.members:
            yield member.prim, member.site, deformable.summary(member)
        if not deformable.members:
            yield deformable.prim, deformable.site, deformable.summary()
