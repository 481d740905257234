"""Renames a prim, along with every path to it."""

import os
from typing import NamedTuple

from newton_lsp.ide.navigation.layer import Layer, is_over
from newton_lsp.ide.navigation.mentions import Mention, mention_at, spelled
from newton_lsp.ide.navigation.namespaces import Namespaces, StackPath, TooManyPaths
from newton_lsp.ide.navigation.references import Uses, uses_of
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.parser.tokens import is_identifier


class CannotRename(NamedTuple):
    reason: str


class Renaming(NamedTuple):
    mention: Mention
    uses: Uses


def prepare_rename(namespaces: Namespaces, offset: int) -> Renaming | CannotRename:
    """Find the uses of the prim at `offset`, or the reason why it cannot be renamed to any name."""
    document = namespaces.snapshot.document
    mention = mention_at(document, offset)
    if mention is None or document.text.slice(*mention.span) != mention.path[-1]:
        return CannotRename("Only a prim can be renamed. Put the cursor on its name, in its statement or in a path.")
    name = mention.path[-1]
    try:
        uses = uses_of(namespaces, mention)
        reason = _why_not_renamable(namespaces, mention, uses)
    except TooManyPaths:
        reason = "the asset's arcs form cycles, or lead to too many prims to follow"
    return CannotRename(f'"{name}" cannot be renamed: {reason}.') if reason else Renaming(mention, uses)


def rename(namespaces: Namespaces, offset: int, name: str) -> dict[str, tuple[Document, list[TextEdit]]] | CannotRename:
    """Return the edits for each layer, keyed by its real path."""
    if not is_identifier(name):
        return CannotRename(
            f'"{name}" is not a prim name: use letters, digits and underscores, and no digit at the start.'
        )
    renaming = prepare_rename(namespaces, offset)
    if isinstance(renaming, CannotRename):
        return renaming
    if name == renaming.mention.path[-1]:
        return {}
    if reason := _why_name_is_taken(namespaces, renaming.uses.sites, name):
        return CannotRename(f'The name "{name}" cannot be used: {reason}.')
    edits: dict[str, tuple[Document, list[TextEdit]]] = {}
    for layer, mention in renaming.uses.mentions:
        edits.setdefault(layer.path, (layer.document, []))[1].append(TextEdit(*mention.span, name))
    return edits


def _why_not_renamable(namespaces: Namespaces, mention: Mention, uses: Uses) -> str | None:
    for layer, each in uses.mentions:
        if not layer.is_text:
            how = "a spec at" if each.spec else "a path to"
            return f"the binary layer {_file(layer)} has {how} {spelled(each.path)}, and only text layers can be edited"
        if each.spec and each.spec.broken and not each.spec.node.broken:
            return f"{_file(layer)} has two prims at {spelled(each.path)}; first type another name for one of them"
    if uses.gap:
        return f"a layer that names it may be missed, because {uses.gap}"
    specs = [each.spec for _, each in uses.mentions if each.spec]
    if not all(map(is_over, specs)) or any(map(namespaces.is_relocated, uses.sites)):
        return None
    for site in namespaces.sources(uses.sites):
        for layer in namespaces.stacks[site.stack]:
            if not layer.is_readable:
                return f"it may be defined in {_file(layer)}, which cannot be read"
    return None if specs else f"there is no prim at {spelled(mention.path)}"


def _why_name_is_taken(namespaces: Namespaces, sites: list[StackPath], name: str) -> str | None:
    try:
        for site in namespaces.sources(StackPath(stack, (*path[:-1], name)) for stack, path in sites):
            if namespaces.is_relocated(site):
                return f"a prim is relocated to {spelled(site.path)}"
            if specs := namespaces.specs([site]):
                return f"{_file(specs[0][0])} already has a prim at {spelled(site.path)}"
    except TooManyPaths:
        return "the asset has too many arcs to tell whether a sibling has it"
    return None


def _file(layer: Layer) -> str:
    return os.path.basename(layer.location)
