"""The text that stands for a binary layer in an editor. It is only read: OpenUSD never gets it, and no fix edits it."""

from collections.abc import Sequence
from functools import cached_property

from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.findings import TextFinding


class Listing(Document):
    @cached_property
    def findings(self) -> Sequence[TextFinding]:
        """OpenUSD wrote the text, so the parser has nothing to say of it."""
        return ()
