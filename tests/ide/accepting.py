"""Accepting a completion, as an editor does."""

from dataclasses import replace

from newton_lsp.ide.completion import complete
from newton_lsp.syntax.changes import TextEdit
from newton_lsp.syntax.text import apply_edits
from newton_lsp.workspace.composition import Composition
from tests.harness import snapshot_at


def accept(text, completions, item):
    return apply_edits(text, [*item.other_edits, TextEdit(*completions.span, item.text)])


def offered(source, snippets=False, **settings):
    """The items at `$0` by label, in order."""
    with snapshot_at(source, **settings) as (snapshot, offset):
        return {item.label: item for item in complete(snapshot, offset, snippets).items}


def accepted(source, label, snippets=False, **settings):
    """The text after accepting the item called `label` at `$0`."""
    with snapshot_at(source, **settings) as (snapshot, offset):
        completions = complete(snapshot, offset, snippets)
        items = {item.label: item for item in completions.items}
        assert label in items, list(items)
        return accept(str(snapshot.document.text), completions, items[label])


def unchecked(snapshot):
    """The snapshot as it is until the stage worker has answered."""
    return replace(snapshot, composition=Composition())
