"""Finds the values that an author has set on purpose, and that no target engine acts on."""

from collections.abc import Iterator
from typing import NamedTuple

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Property
from newton_lsp.catalog.imports import IgnoredRow, ImportRow
from newton_lsp.physics.attributes.declarations import declaration_on
from newton_lsp.physics.attributes.parameters import si_number
from newton_lsp.physics.mechanisms.articulations import why_standalone
from newton_lsp.physics.mechanisms.mechanism import JOINT
from newton_lsp.physics.target.effective import is_tuned
from newton_lsp.physics.target.reading import Authored, Blame, Ignored, listed_names, rivals, why_ignored
from newton_lsp.physics.target.scene import target_of
from newton_lsp.stage.types import Prim


class IgnoredValue(NamedTuple):
    name: str
    blame: Blame
    row: ImportRow | IgnoredRow


def ignored_values(prim: Prim, engine: Engine, *blames: Blame) -> Iterator[IgnoredValue]:
    """Yield the prim's attributes that the engine loses in one of these ways, where the loss changes something."""
    listed = listed_names(engine)
    names = [name for name in prim.opinions if name in listed]
    if not names:
        return
    target = target_of(prim.scene)
    values = authored_on(prim, engine)
    for name in names:
        ignored = why_ignored(engine, target, values, name)
        if ignored is None or ignored.blame not in blames:
            continue
        prop = declaration_on(prim.scene.catalog, prim.kind, name)
        if prop is None or not _is_in_force(prim, prop) or _is_harmless(prim, prop, ignored):
            continue
        is_replaced = rivals(engine, target.resolvers, values, name)[:1] not in ([], [name])
        if not is_replaced and not _is_read_elsewhere(prim, prop, engine, ignored):
            yield IgnoredValue(name, *ignored)


def is_lost(prim: Prim, engine: Engine, name: str) -> bool:
    """Whether the engine does not act on an authored attribute that would change something, whatever the targets."""
    prop = declaration_on(prim.scene.catalog, prim.kind, name)
    if prop is None:
        return False
    target = target_of(prim.scene)
    if ignored := why_ignored(engine, target, authored_on(prim, engine), name):
        return not _is_harmless(prim, prop, ignored)
    return engine not in prop.readers and is_tuned(prim, prop)


def authored_on(prim: Prim, engine: Engine) -> Authored:
    def value(name: str) -> object:
        return prim.get(name) if prim.authored(name) else None

    asks = any(row.only_in_articulation for row in engine.table.ignored)
    return Authored(prim.kind, value, not (asks and prim.has(JOINT) and why_standalone(prim)))


def _is_in_force(prim: Prim, prop: Property) -> bool:
    """An attribute that lacks its API, or is for an axis that the joint does not have, is another rule's finding."""
    catalog, (api, _, instance) = prim.scene.catalog, prop.schema.partition(":")
    if instance and instance not in catalog.instances_for(api, prim.kind):
        return False
    return (prop.bare or prop.name in prim.kind.properties) and prim.authored(prop.name)


def _is_harmless(prim: Prim, prop: Property, ignored: Ignored) -> bool:
    """Whether the asset runs the same without the value: a default, a zero, or a limit that nothing reaches."""
    row, number = ignored.row, prim.number(prop.name)
    if not is_tuned(prim, prop) or number == 0:
        return True
    if prop.default is None and (prim.flag(prop.name) is False or prim.token(prop.name) == ""):
        return True
    if number is not None and si_number(prim, prop.name) >= row.harmless_from:
        return True
    if isinstance(row, ImportRow):
        return bool(row.stand_in) and si_number(prim, prop.name) <= si_number(prim, row.stand_in)
    axis = prop.schema.partition(":")[2]
    return bool(row.matters_with) and not any(prim.number(name.replace("*", axis)) for name in row.matters_with)


def _is_read_elsewhere(prim: Prim, prop: Property, engine: Engine, ignored: Ignored) -> bool:
    """Whether another target acts on the value. If all of them ignore it, the first that loses most reports that."""
    target = target_of(prim.scene)
    for other in target.engines - {engine}:
        if theirs := why_ignored(other, target, authored_on(prim, other), prop.name):
            if (theirs.row.is_minor, other) < (ignored.row.is_minor, engine):
                return True
        elif other in prop.readers:
            return True
    return False
