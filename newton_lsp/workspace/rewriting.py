"""Turns a rewrite that the stage worker has planned into new texts."""

import os

from newton_lsp.base.findings import Site
from newton_lsp.base.proposals import address_of
from newton_lsp.syntax.changes import SetValue
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.edit.overrides import is_written, with_overrides, with_specs
from newton_lsp.syntax.edit.text_edits import edits_for
from newton_lsp.syntax.text import apply_edits
from newton_lsp.workers.answers import Rewrite
from newton_lsp.workspace.fix_edits import Documents


class CannotRewrite(Exception):
    """The argument says why, as a clause."""


def text_of(texts: Documents, path: str) -> Document:
    document = texts(path)
    if document is None:
        raise CannotRewrite(f"{os.path.basename(path)} is not text; open a text layer that lies over it")
    return document


def rewritten(texts: Documents, rewrite: Rewrite, root: str, comment: str) -> dict[str, str]:
    """Return the new text of each layer that changes. The overrides go into the root, each with the comment."""
    documents = {}
    for path, changes in rewrite.changes.items():
        owners = (Site(path, address_of(change)).owner for change in changes)
        document = with_specs(text_of(texts, path), owners)
        if (edits := edits_for(document, changes)) is None:
            raise CannotRewrite(f"the text of {os.path.basename(path)} does not allow the change")
        documents[path] = Document.parse(apply_edits(str(document.text), edits))
    if rewrite.overrides:
        document = documents.get(root) or text_of(texts, root)
        new = {address: text for address, text in rewrite.overrides.items() if not is_written(document, address)}
        # An instance would ignore the overrides inside it.
        instances = [each for each in rewrite.overrides.keys() - new if each.key == "instanceable"]
        if edits := edits_for(document, [SetValue(each, False, "bool") for each in instances]):
            document = Document.parse(apply_edits(str(document.text), edits))
        documents[root] = with_overrides(document, new, dict.fromkeys(new, comment))
    return {path: str(document.text) for path, document in documents.items()}
