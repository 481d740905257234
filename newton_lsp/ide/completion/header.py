"""Completion of an empty file, to the start of a layer that is fit for simulation."""

from newton_lsp.ide.completion.items import Category, Completions, Item
from newton_lsp.ide.completion.templates import END, as_plain_text, as_snippet
from newton_lsp.syntax.address import Span
from newton_lsp.syntax.signatures import HEAD_SIZE, HEADER
from newton_lsp.syntax.text import Text

_METADATA = ('defaultPrim = "World"', "kilogramsPerUnit = 1", "metersPerUnit = 1", 'upAxis = "Z"')
_LAYER = (
    HEADER + "\n(\n" + "".join(f"\t{field}\n" for field in _METADATA) + ")\n\n",
    'def Xform "World"\n{\n\t',
    END,
    "\n}\n",
)
_DETAIL = "A layer in metres and kilograms, with Z up"


def header_completions(text: Text, offset: int, snippets: bool) -> Completions | None:
    """Return the header's item if the file holds no more than a start of the header, with or without its `#`."""
    if len(text) > HEAD_SIZE or text.slice(offset, len(text)).strip():
        return None
    typed = text.slice(0, offset)
    if not HEADER.removeprefix("#").startswith(typed.removeprefix("#")):
        return None
    new_text = as_snippet(_LAYER) if snippets else as_plain_text(_LAYER, "", text.newline)
    filter_text = HEADER if typed.startswith("#") else HEADER.removeprefix("#")
    item = Item(HEADER, Category.SNIPPET, new_text, filter_text, "000", _DETAIL, "", None, (), leads_on=True)
    return Completions(Span(0, offset), [item])
