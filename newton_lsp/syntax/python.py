"""The text of a Python file, which can stand wherever a layer's does. It has comments, but no specs."""

import contextlib
import io
import tokenize
from collections.abc import Iterator, Sequence
from functools import cached_property

from newton_lsp.syntax.address import Span
from newton_lsp.syntax.changes import Patch
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.errors.findings import TextFinding
from newton_lsp.syntax.parser.outline import parse_layer
from newton_lsp.syntax.signatures import HEADER
from newton_lsp.syntax.text import Text


class PythonDocument(Document):
    @classmethod
    def parse(cls, source: str) -> Document:
        return cls(Text(source), parse_layer(f"{HEADER}\n"))

    @cached_property
    def findings(self) -> Sequence[TextFinding]:
        """The reader of configs reports a syntax error, and Python's own tools all else."""
        return ()

    def edit(self, start: int, end: int, new: str) -> tuple[Document, list[Patch] | None]:
        return PythonDocument(self.text.replace(start, end, new), self.as_written), None

    def text_for_usd(self, also_blank: Sequence[int] = ()) -> str:
        return str(self.text)

    def comments(self, needle: str) -> Iterator[Span]:
        source = str(self.text)
        tokens = tokenize.generate_tokens(io.StringIO(source, newline=None).readline) if needle in source else ()
        with contextlib.suppress(tokenize.TokenError, SyntaxError, ValueError):
            for token in tokens:
                if token.type == tokenize.COMMENT and needle in token.string:
                    start = self.text.offset(token.start[0] - 1, token.start[1])
                    yield Span(start, start + len(token.string))
