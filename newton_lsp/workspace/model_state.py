"""The last model built and the last trials run for an asset, and whether the asset has changed since."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from newton_lsp.base.files import Stamp, stamp_of
from newton_lsp.base.findings import Finding, Site
from newton_lsp.base.settings import Options
from newton_lsp.model.report import Result
from newton_lsp.model.trials.results import TrialReport
from newton_lsp.syntax.address import Address
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.locate import statements_of
from newton_lsp.syntax.tree import CONTAINERS, Cursor, NodeKind
from newton_lsp.workspace.buffers import MAX_TEXT_SIZE, Buffer, read_text

Answer = TypeVar("Answer", Result, TrialReport)
Documents = Callable[[str], Document | None]


class ModelSources(NamedTuple):
    """What a model is built from. Opening, saving or closing a layer changes this only if the layer's text changes."""

    options: Options
    layers: Mapping[str, int | Stamp]
    """The hash of each text layer, and the stamp of any other."""

    @staticmethod
    def of(options: Options, layers: Iterable[str], buffers: Mapping[str, Buffer]) -> "ModelSources":
        return ModelSources(options, {layer: _content(layer, buffers.get(layer)) for layer in layers})


@dataclass(frozen=True, slots=True)
class ModelState(Generic[Answer]):
    """What the model worker last answered about an asset."""

    result: Answer
    sources: ModelSources
    _requested_for: str
    _written: tuple[object, ...]
    is_stale: bool = False
    """Whether the asset has changed since the build."""
    number: int = field(default_factory=itertools.count(1).__next__)
    """It tells this answer from every other."""

    @staticmethod
    def of(result: Answer, sources: ModelSources, requested_for: str, documents: Documents) -> "ModelState[Answer]":
        """Keep the result of a request for one of the asset's layers. `documents` gives the texts that it read."""
        written = tuple(_own_text(finding.site, documents) for finding in result.findings)
        return ModelState(result, sources, requested_for, written)

    def findings(self, path: str, documents: Documents) -> Iterator[Finding]:
        """Yield, for the layer at `path`, the findings whose own text has not changed, even if it has moved."""
        for finding, written in zip(self.result.findings, self._written, strict=True):
            if _own_text(finding.site, documents) != written:
                continue
            # A finding about the asset as a whole stands at the top of whichever layer the user looks at.
            is_about_asset = finding.site == Site(self._requested_for, Address("/"))
            yield replace(
                finding,
                site=Site(path, Address("/")) if is_about_asset else finding.site,
                message=f"(out of date) {finding.message}" if self.is_stale else finding.message,
            )


def _content(path: str, buffer: Buffer | None) -> int | Stamp:
    if buffer and buffer.document:
        return hash(str(buffer.document.text))
    return _saved_content(path, stamp_of(path))


@lru_cache(maxsize=1024)
def _saved_content(path: str, stamp: Stamp) -> int | Stamp:
    """Hash a text file as its buffer would be hashed. The stamp makes the cache read each version once."""
    text = read_text(path, MAX_TEXT_SIZE)
    return hash(text) if text else stamp


def _own_text(site: Site, documents: Documents) -> object:
    """Return a fingerprint of a property's statements, or of a prim's header and properties without its children."""
    document = documents(site.layer)
    if document is None:
        return None
    if site.address.span:
        return document.text.slice(*site.address.span)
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
