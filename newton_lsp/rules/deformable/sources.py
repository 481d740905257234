"""Findings and fixes for the two prims that an attachment or a collision filter names."""

from collections.abc import Iterator

from newton_lsp.base.findings import Finding, Fix
from newton_lsp.catalog.spelling import closest
from newton_lsp.physics.deformable.attachments import Source
from newton_lsp.physics.deformable.families import BODY, Family, family_of, geometries
from newton_lsp.rules.fixes import fix
from newton_lsp.rules.reporting import error, warning
from newton_lsp.syntax.changes import SetValue


def _retarget(source: Source, path: str) -> Fix | None:
    """Return a fix that names a child or a sibling of the target instead, spelt as the target's own layer spells it."""
    address = source.site.address
    if address.entry is None:
        return None
    name = path.rpartition("/")[2]
    parent = address.entry if path.startswith(f"{source.path}/") else address.entry.rpartition("/")[0]
    return fix(f"Change the target to {name}", SetValue(address, f"{parent}/{name}", "rel"))


def retarget_to_geometry(source: Source, *families: Family) -> Fix | None:
    """Return a fix that names a body's simulation geometry in place of the body, if it is of one of the families."""
    below = geometries(source.prim) if source.prim and source.prim.has(BODY) else []
    return _retarget(source, below[0].path) if below and family_of(below[0]) in families else None


def is_unset(source: Source) -> bool:
    """Return whether no target was written. An attribute in place of the relationship has a finding of its own."""
    opinion = source.owner.opinion(source.name)
    written = source.path or (opinion and (opinion.targets or not opinion.is_relationship))
    return not written


def unset_source(source: Source, noun: str, wanted: str) -> Iterator[Finding]:
    if is_unset(source):
        yield error(source.site, f"{source.name} has no target, so Newton skips this {noun}; name {wanted}")


def dangling_source(source: Source, noun: str) -> Iterator[Finding]:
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
        _retarget(source, f"{above}/{nearest}") if nearest else None,
    )
