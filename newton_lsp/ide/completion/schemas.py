"""Completion of API names and prim types."""

import re

from newton_lsp.catalog.entries import Schema
from newton_lsp.ide.completion.context import Context
from newton_lsp.ide.completion.items import Candidate, Category, Offer
from newton_lsp.ide.completion.suitability import Setting, is_current, suited_apis
from newton_lsp.ide.completion.templates import END, Slot, Template
from newton_lsp.ide.completion.values import quoted
from newton_lsp.ide.reference import Topic
from newton_lsp.syntax.tree import NodeKind

_COMMON_TYPES = ("Xform", "Scope", "Mesh", "Cube", "Sphere", "Capsule", "Cylinder", "Cone", "Plane", "Material")
_SENTENCE = re.compile(r"(?:\([^()]*\)|\b(?:\w\.){2,}\s?|.)+?(?=\.\s|\.?$)", re.MULTILINE)
"""A full stop in parentheses, or of an abbreviation such as "e.g.", does not end a sentence."""


def api_names(context: Context) -> Offer:
    assert context.owner
    catalog, kind = context.snapshot.catalog, context.owner.kind
    if context.statement.operation in ("delete", "reorder"):
        applied = context.owner.facts.apis if context.owner.facts else ()
        return Offer(
            Candidate(api, Category.API, _entry(context, api), topic=Topic("schema", api))
            for api in applied
            if api not in context.listed
        )
    setting = Setting.of(context)
    suited = suited_apis(catalog, kind, setting)
    return Offer(
        Candidate(
            entry,
            Category.API,
            _entry(context, entry, Slot("name") if schema.multiple and entry == schema.name else None),
            _summary(schema),
            fit,
            setting.needed_version(schema.name),
            topic=Topic("schema", entry),
        )
        for entry, schema, fit in suited
    )


def prim_types(context: Context) -> Offer:
    rest: Template = ()
    if context.ends_statement and context.statement.part(NodeKind.NAME) is None:
        rest = (' "', Slot("name"), '"\n{\n\t', END, "\n}")
    setting = Setting.of(context)
    return Offer(
        Candidate(
            name,
            Category.TYPE,
            (name, *rest),
            _summary(schema),
            _type_rank(schema),
            setting.needed_version(name),
            topic=Topic("schema", name),
        )
        for name, schema in context.snapshot.catalog.schemas.items()
        if schema.concrete and is_current(schema, setting)
    )


def _type_rank(schema: Schema) -> int:
    if schema.name in _COMMON_TYPES:
        return 0
    if schema.physics:
        return 2 if schema.engine else 1
    return 3


def _entry(context: Context, api: str, instance: Slot | None = None) -> Template:
    return quoted(context, (api, ":", instance) if instance else (api,), listed=True)


def _summary(schema: Schema) -> str:
    """Return the first sentence of the schema's documentation."""
    sentence = _SENTENCE.match(schema.doc)
    return " ".join(sentence[0].replace("`", "").split()) if sentence else ""
