"""Go to definition."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from newton_lsp.base.files import real_path
from newton_lsp.ide.navigation.layer import Destination, Layer, is_over, variant_sets
from newton_lsp.ide.navigation.links import asset_span, linked_file
from newton_lsp.ide.navigation.mentions import Mention, mention_at, name_span, names_of
from newton_lsp.ide.navigation.namespaces import Namespaces, StackPath, TooManyPaths, reach
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.tree import Cursor, NodeKind


class Definition(NamedTuple):
    origin: Span
    places: list[Destination]


def definition(namespaces: Namespaces, offset: int) -> Definition | None:
    snapshot = namespaces.snapshot
    document = snapshot.document
    cursor = document.root.at(offset)
    if cursor.kind is NodeKind.ASSET:
        file = linked_file(snapshot, cursor.name)
        return Definition(asset_span(snapshot, cursor), [Destination(real_path(file))]) if file else None
    if cursor.kind is NodeKind.KEYWORD and is_over(cursor.spec) and (name := cursor.spec.part(NodeKind.NAME)):
        offset = name.start if cursor.parent == cursor.spec else offset
    with suppress(TooManyPaths):
        if mention := mention_at(document, offset):
            origin = cursor.span if cursor.kind is NodeKind.KEYWORD else mention.span
            return _found(origin, _defining(namespaces, mention))
        if selection := _selection_at(cursor):
            return _found(name_span(document, cursor), _variants(namespaces, cursor, *selection))
    return None


def _found(origin: Span, specs: list[tuple[Layer, Cursor]]) -> Definition | None:
    """Return the names of the specs as a definition. A whole file is offered only when no place in a text is."""
    places = [
        layer.place(name_span(layer.document, name)) for layer, spec in specs if (name := spec.part(NodeKind.NAME))
    ]
    places = [place for place in places if place.document] or places
    return Definition(origin, list(dict.fromkeys(places))) if places else None


def _widening_searches(namespaces: Namespaces, sites: list[StackPath]) -> Iterator[list[StackPath]]:
    """Yield ever wider sets of sites: under the same name, behind the prim's own arcs, and in the including layers."""
    yield list(namespaces.sources(sites))
    yield list(namespaces.sources(sites, across=True))
    yield list(namespaces.sources(reach(sites, lambda site: namespaces.above(site, across=True)), across=True))


def _defining(namespaces: Namespaces, mention: Mention) -> list[tuple[Layer, Cursor]]:
    """Return a prim's `def` and `class` statements, or else its overs; a property's statements, or else its prim's."""
    specs: list[tuple[Layer, Cursor]] = []
    for sites in _widening_searches(namespaces, namespaces.sites_of(mention)):
        specs = namespaces.specs(sites)
        if defining := [(layer, spec) for layer, spec in specs if not is_over(spec)]:
            # Converters write a typeless `def` where they add opinions to a prim of another layer.
            return [(layer, spec) for layer, spec in defining if spec.type_name] or defining
    if mention.path[-1].startswith(".") and len(mention.path) > 1:
        return _defining(namespaces, mention._replace(path=mention.path[:-1]))
    others = [(layer, spec) for layer, spec in specs if spec != mention.spec]
    return others or specs


def _selection_at(cursor: Cursor) -> tuple[str, str | None] | None:
    """Return the variant set that the token names, with the variant if it names one."""
    field, statement = cursor.enclosing({NodeKind.FIELD}), cursor.statement
    if field is None or statement is None or cursor.kind not in (NodeKind.NAME, NodeKind.STRING):
        return None
    if field.name == "variantSets" and cursor.kind is NodeKind.STRING:
        return cursor.name, None
    if field.name == "variants" and statement.kind is NodeKind.ENTRY:
        return statement.name, cursor.name if cursor.kind is NodeKind.STRING else None
    return None


def _variants(namespaces: Namespaces, token: Cursor, group: str, variant: str | None) -> list[tuple[Layer, Cursor]]:
    for sites in _widening_searches(namespaces, namespaces.sites_of(Mention(token.span, names_of(token)))):
        found = [
            (layer, spec)
            for site in sites
            for layer in namespaces.stacks[site.stack]
            for holder in layer.holders(site.path)
            for each in variant_sets(holder)
            if each.name == group
            for spec in ([each] if variant is None else each.statements)
            if variant in (None, spec.name)
        ]
        if found:
            return found
    return []
