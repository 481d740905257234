"""The last model built for a file, kept while the file is edited."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from newton_lsp.base.findings import Finding, Site
from newton_lsp.model.report import Result
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.locate import statements_of
from newton_lsp.syntax.tree import CONTAINERS, Cursor, NodeKind

Documents = Callable[[str], Document | None]


@dataclass(frozen=True, slots=True)
class ModelState:
    result: Result
    _written: tuple[object, ...]

    @staticmethod
    def of(result: Result, documents: Documents) -> "ModelState":
        """Keep a result with the texts that it was built from, which `documents` gives."""
        return ModelState(result, tuple(_own_text(finding.site, documents) for finding in result.findings))

    def findings(self, documents: Documents) -> list[Finding]:
        """Return the findings whose own text has not changed since the build, even if it has moved."""
        pairs = zip(self.result.findings, self._written, strict=True)
        return [finding for finding, written in pairs if _own_text(finding.site, documents) == written]


def _own_text(site: Site, documents: Documents) -> object:
    """Return a fingerprint of a property's statements, or of a prim's header and properties without its children."""
    document = documents(site.layer)
    if document is None:
        return None
    parts = (part for statement in statements_of(document, site.address.path) for part in _own_parts(statement))
    # The two ends stand for a mesh's array, which would take too long to compare on each keystroke.
    text = document.text
    return tuple(
        (end - start, hash(text.slice(start, min(end, start + 2**16))), hash(text.slice(max(start, end - 2**16), end)))
        for start, end in (part.span for part in parts)
    )


def _own_parts(statement: Cursor) -> Iterable[Cursor]:
    if statement.kind not in CONTAINERS | {NodeKind.LAYER}:
        return [statement]
    header = [child for child in statement.children if child.kind is not NodeKind.BODY]
    return [*header, *(child for child in statement.statements if child.kind not in CONTAINERS)]
