"""The lines of a hover that say how an attribute reaches the solver, or where it is lost."""

from collections.abc import Iterator, Sequence

from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Property
from newton_lsp.catalog.imports import IgnoredRow, ImportRow
from newton_lsp.catalog.versions import NEW_IN
from newton_lsp.ide.engines import Outcome, authored_at
from newton_lsp.ide.markup import Code, Line, code_list
from newton_lsp.ide.prims import Owner, target_engines
from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.physics.target.reading import Blame, import_row, rivals, why_ignored


def reading_lines(snapshot: Snapshot, owner: Owner, prop: Property, outcomes: Sequence[Outcome]) -> Iterator[Line]:
    """Yield what each target's rows say of the attribute, apart from what `outcomes` have said already."""
    if prop.name not in owner.kind.properties and not prop.bare and not outcomes:
        return
    for engine in target_engines(snapshot):
        if engine is Engine.NEWTON and (name := next(filter(snapshot.target.lacks, (prop.name, prop.schema)), None)):
            yield [f"Newton {snapshot.target.newton_version} does not read it; it is new in {NEW_IN[name]}"]
            continue
        own = [each.effective for each in outcomes if each.engine is engine]
        if not own:
            yield from _attribute_lines(snapshot, owner, engine, prop.name)
        elif (source := own[0].source) and (row := import_row(engine, source)):
            yield from _route_lines(snapshot, owner, row, source)


def is_lost_to_solver(snapshot: Snapshot, owner: Owner, engine: Engine, name: str) -> bool:
    row = import_row(engine, name)
    return row is not None and row.is_ignored_by(snapshot.target.solver.name, owner.kind.type)


def _attribute_lines(snapshot: Snapshot, owner: Owner, engine: Engine, name: str) -> Iterator[Line]:
    prim, resolvers = authored_at(owner), snapshot.target.resolvers
    ignored = why_ignored(engine, snapshot.target, prim, name)
    blame, row = ignored or (None, import_row(engine, name))
    if isinstance(row, IgnoredRow):
        condition: Line = [" without ", Code(row.unless_set)] if row.unless_set else []
        yield [f"{engine.label} does not read it", *condition, f", so {row.consequence}"]
    elif row and blame is Blame.PRIM_TYPE:
        yield [f"{engine.label} does not read it on a ", Code(owner.kind.type)]
    elif row and blame is Blame.RESOLVER and (resolver := row.resolver_for(name)):
        yield [f"{engine.label} does not read it, because newton-resolvers leaves out ", Code(resolver.class_name)]
    elif row and owner.kind.is_one_of(row.on):
        winner, *losers = rivals(engine, resolvers, prim, name) or [name]
        if winner != name:
            yield [f"{engine.label} uses ", Code(winner), " in its place"]
            return
        if losers:
            yield [f"In {engine.label} it takes precedence over ", *code_list(losers)]
        yield from _route_lines(snapshot, owner, row, name)


def _route_lines(snapshot: Snapshot, owner: Owner, row: ImportRow, name: str) -> Iterator[Line]:
    """Yield the resolver that a value needs, unless that is the default, and what the solver then does with it."""
    row, resolver = row.in_version(snapshot.target.newton_version), row.resolver_for(name)
    if resolver and not resolver.is_default:
        yield [Code(name), " is read only with ", Code(resolver.class_name), ", which is not Newton's default"]
    solver, is_named = snapshot.target.rigid_solver
    if not row.without or "rigid bodies" not in solver.simulates:
        return
    subject: Line = [Code(solver.class_name), "" if is_named else " (assumed)"]
    if solver.name in row.refused_by:
        yield [*subject, " refuses a ", Code(owner.kind.type)]
    elif row.is_ignored_by(solver.name, owner.kind.type):
        yield [*subject, f" ignores it, so {row.without}"]
    elif solver.name in row.options:
        yield [*subject, " simulates it only with ", Code(row.options[solver.name])]
    else:
        yield [*subject, " simulates it"]
