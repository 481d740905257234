"""Completion at the start of a statement: whole property lines, and the words that can lead up to one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from newton_lsp.catalog import entries
from newton_lsp.catalog.catalog import Catalog
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.entries import Property
from newton_lsp.catalog.units import unit_label
from newton_lsp.catalog.wording import interval
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.completion.items import Candidate, Category, Offer
from newton_lsp.ide.completion.snippets import snippets
from newton_lsp.ide.completion.suitability import Fit, Setting, suited_apis
from newton_lsp.ide.completion.templates import Template, value_template
from newton_lsp.ide.completion.transforms import transform_operations
from newton_lsp.ide.prims import Scales, scales_of
from newton_lsp.ide.reference import Topic, declaration, default_of, is_bounded
from newton_lsp.physics.target.effective import COEFFICIENT
from newton_lsp.physics.target.precedence import quantity_of
from newton_lsp.syntax.parser.tokens import LIST_OPERATIONS, SPECIFIERS
from newton_lsp.syntax.tree import PROPERTIES, NodeKind
from newton_lsp.syntax.value_types import TYPE_NAMES

# Ranks. A property that needs an API has that of the API's `Fit`, which starts at 1.
_OWN_PHYSICS, _OWN, _KEYWORD, _OTHER_TYPE = -1, 0, Fit.MEANT, 10
_BINDING = Property("material:binding:physics", "MaterialBindingAPI", "rel")
"""USD builds the names of bindings in code, so no schema declares this one."""


def properties(context: Context) -> Offer:
    assert context.owner
    snapshot, statement = context.snapshot, context.statement
    written = {each.name for each in context.owner.cursor.statements if each.kind in PROPERTIES}
    lines = _lines(snapshot.catalog, context.owner.kind, Setting.of(context), scales_of(snapshot))
    candidates = [each for each in lines if each.label not in written]
    if context.ends_statement:
        candidates += transform_operations(context, written)
    if statement.operation:
        candidates = [each for each in candidates if each.category is Category.RELATIONSHIP]
    if not context.ends_statement:
        candidates = [replace(each, template=each.template[:1]) for each in candidates]
    if statement.type_name and not context.typed:
        candidates = [_by_type(each, statement.type_name) for each in candidates]
    parts = [
        part for part in statement.children if part.kind is not NodeKind.KEYWORD or part.name not in LIST_OPERATIONS
    ]
    if statement.start == context.node.start and context.ends_statement:
        candidates += [*snippets(context), *_specifiers(), *_keywords("variantSet", "uniform", "custom")]
    if not statement.type_name and context.typed:
        lead = snapshot.document.text.slice(parts[0].start, context.span.start)
        candidates += _keywords("rel", *TYPE_NAMES, lead=lead)
    return Offer(candidates, parts[0].start, partial=True)


def root_statements(context: Context) -> Offer:
    return Offer([*snippets(context), *_specifiers()])


def value_types() -> Offer:
    return Offer(_keywords("rel", *TYPE_NAMES))


def suffixes() -> Offer:
    return Offer(_keywords("timeSamples", "connect", "spline"))


def _keywords(*words: str, lead: str = "") -> list[Candidate]:
    return [Candidate(word, Category.KEYWORD, (lead + word,), rank=_KEYWORD) for word in words]


def _specifiers() -> list[Candidate]:
    return [
        Candidate(word, Category.KEYWORD, (f"{word} ",), rank=_KEYWORD, leads_on=word == "def") for word in SPECIFIERS
    ]


def _by_type(candidate: Candidate, type_name: str) -> Candidate:
    same = str(candidate.template[0]).split()[-2] == type_name
    return candidate if same else replace(candidate, rank=candidate.rank + _OTHER_TYPE)


@lru_cache(maxsize=64)
def _lines(catalog: Catalog, kind: entries.Kind, setting: Setting, scales: Scales) -> list[Candidate]:
    """Return a line for every property that such a prim has or could have. Its first part is the declaration."""
    lines: dict[str, Candidate] = {}
    for prop, rank, api in _possible(catalog, kind, setting):
        if prop.name not in lines and not setting.deprecates(prop.deprecation):
            ignorer = setting.ignorer(catalog.kind(kind.type, (*kind.applied, api)) if api else kind, prop.name)
            obstacle = f"ignored by {ignorer}" if ignorer else ""
            if Engine.NEWTON.owns(prop.name):
                obstacle = setting.needed_version(prop.name, prop.schema) or obstacle
            lines[prop.name] = Candidate(
                prop.name,
                Category.RELATIONSHIP if prop.type == "rel" else Category.ATTRIBUTE,
                (declaration(prop), *_assignment(prop)),
                _detail(prop, kind, scales),
                max(rank, Fit.IDLE) if obstacle else rank,
                obstacle or (f"adds {api}" if api else prop.schema),
                Topic("property", prop.name, prop.schema),
                (api,) if api else (),
            )
    return sorted(lines.values(), key=lambda line: bool(line.apis) and not _is_common(line.label))


def _is_common(name: str) -> bool:
    """Return whether the attribute is a joint's armature, friction, damping or speed limit, which most robots set."""
    return name == COEFFICIENT or quantity_of(name) is not None


def _possible(catalog: Catalog, kind: entries.Kind, setting: Setting) -> Iterator[tuple[Property, int, str]]:
    """Yield each property that the prim could have, with its rank and the API that it still needs."""
    for prop in kind.properties.values():
        yield prop, _OWN_PHYSICS if prop.readers else _OWN, ""
    if "Xformable" in kind.schemas or not kind.type:
        bound = _BINDING.schema in kind.schemas
        yield _BINDING, _OWN if bound else Fit.MEANT, "" if bound else _BINDING.schema
    for entry, _, fit in suited_apis(catalog, kind, setting):
        if fit < Fit.NOT_PHYSICS and entry not in kind.schemas:
            for prop in catalog.kind("", (entry,)).properties.values():
                if prop.schema == entry and setting.reads(prop.readers):
                    yield prop, fit, entry


def _assignment(prop: Property) -> Template:
    """Return ` = value`. A relationship gets none: even an empty list is an opinion, and `<>` is a syntax error."""
    if prop.initial is None and not prop.type.endswith("[]"):
        return ()
    return " = ", *value_template(prop.initial, prop.type, prop.tokens)


def _detail(prop: Property, kind: entries.Kind, scales: Scales) -> str:
    default = default_of(prop)
    parts = [
        declaration(prop).rpartition(" ")[0],
        default and f"default {default}",
        unit_label(prop, kind, *scales),
        interval(prop.range) if prop.range and is_bounded(prop.range) else None,
    ]
    return " · ".join(filter(None, parts))
