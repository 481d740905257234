"""The two prims that an attachment or a collision filter names."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from newton_lsp.base.findings import Finding, Fix, Site
from newton_lsp.catalog.spelling import closest
from newton_lsp.physics.deformable.families import (
    BODY,
    CABLE,
    SIM_APIS,
    VOLUME,
    Family,
    family_of,
    geometries,
    is_known,
    is_soft_body,
    simulated,
)
from newton_lsp.physics.misspellings import is_misspelt
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.reporting import error, warning
from newton_lsp.syntax.changes import SetValue

if TYPE_CHECKING:
    from newton_lsp.stage.prim import Prim

SOURCES = ("physics:src0", "physics:src1")


@dataclass(frozen=True, slots=True)
class Source:
    """The first target of one of the two relationships. Newton reads no other."""

    owner: Prim
    name: str
    path: str
    """Empty without a target."""
    prim: Prim | None

    @property
    def site(self) -> Site:
        return self.owner.target_site(self.name, self.path) if self.path else self.owner.name_site(self.name)

    @property
    def family(self) -> Family | None:
        """What Newton simulates it as."""
        if self.prim is None:
            return None
        return simulated(self.prim) or (VOLUME if is_soft_body(self.prim) else None)

    @property
    def is_no_deformable(self) -> bool:
        """Whether it surely is not meant as one. A deformable that Newton skips has a finding of its own."""
        prim = self.prim
        if prim is None or not is_known(prim) or not prim.has_known_type or prim.has(*SIM_APIS, VOLUME.type):
            return False
        return bool(geometries(prim)) if prim.has(BODY) else not _lacks_only_its_api(prim)

    def retarget(self, path: str) -> Fix | None:
        """Name a child or a sibling of the target instead, as the layer would spell its path."""
        address = self.site.address
        if address.entry is None:
            return None
        name = path.rpartition("/")[2]
        parent = address.entry if path.startswith(f"{self.path}/") else address.entry.rpartition("/")[0]
        return fix(f"Change the target to {name}", SetValue(address, f"{parent}/{name}", "rel"))

    def to_geometry(self, *families: Family) -> Fix | None:
        """For a target that is a body, name its simulation geometry instead."""
        below = geometries(self.prim)[:1] if self.prim and self.prim.has(BODY) else []
        return next((self.retarget(each.path) for each in below if family_of(each) in families), None)


def _lacks_only_its_api(prim: Prim) -> bool:
    return prim.parent is not None and prim.parent.has(BODY) and not geometries(prim.parent)


def sources(prim: Prim) -> tuple[Source, Source]:
    return _source(prim, SOURCES[0]), _source(prim, SOURCES[1])


def _source(prim: Prim, name: str) -> Source:
    path = next(iter(prim.targets(name)), "")
    return Source(prim, name, path, prim.scene.prim(path) if path else None)


def joins_cables(prim: Prim) -> bool:
    return all(source.family is CABLE for source in sources(prim))


def is_unset(source: Source) -> bool:
    """Whether no target was written. An attribute in place of the relationship is reported as such."""
    opinion = source.owner.opinion(source.name)
    written = source.path or (opinion and (opinion.targets or not opinion.is_relationship))
    return not written and not is_misspelt(source.owner, source.name)


def unset(source: Source, noun: str, wanted: str) -> Iterator[Finding]:
    if is_unset(source):
        yield error(source.site, f"{source.name} has no target, so Newton skips this {noun}; name {wanted}")


def dangling(source: Source, noun: str) -> Iterator[Finding]:
    scene = source.owner.scene
    opinions = source.owner.opinions.get(source.name, ())
    if not source.path and len(opinions) == 1 and (written := opinions[0].targets):
        message = f"{source.name} names {written[0]}, outside the referenced prim, so OpenUSD drops the target"
        yield error(opinions[0].site(entry=written[0]), f"{message}; set it in the layer that has both prims")
    if source.path and (inactive := scene.deactivated(source.path)):
        message = f"{source.name} names {source.path}, but {inactive.name} is deactivated, so Newton skips this {noun}"
        yield warning(source.site, f"{message}; deactivate it too")
    if not source.path or not scene.surely_missing(source.path):
        return
    above, _, name = source.path.rpartition("/")
    parent = scene.prim(above or "/")
    nearest = closest(name, (child.name for child in parent.children if child.live)) if parent else None
    yield error(
        source.site,
        f"{source.name} names {source.path}, which is no prim, so Newton skips this {noun}"
        + (f"; did you mean {nearest}?" if nearest else "; correct the path"),
        source.retarget(f"{above}/{nearest}") if nearest else None,
    )
