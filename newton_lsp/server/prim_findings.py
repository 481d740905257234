"""The request for an asset's diagnostics by prim, with which a 3D view shows each in its place."""

from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from newton_lsp.base.findings import Severity
from newton_lsp.ide.prims import OWNERS
from newton_lsp.server.core import NAME, Server
from newton_lsp.server.model import path_in_params
from newton_lsp.server.publishing import Publisher
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.workspace.composition import Composition
from newton_lsp.workspace.diagnostics import Diagnostic


def register(server: Server, publisher: Publisher) -> None:
    @server.feature(f"{NAME}/primFindings")
    def prim_findings(params: Any) -> list[dict[str, Any]]:
        path = path_in_params(server, params) or ""
        analysis = server.files.analyses.get(path)
        if analysis is None:
            return []
        return [
            {
                "code": diagnostic.code,
                "severity": diagnostic.severity.value,
                "message": diagnostic.message,
                "prims": list(dict.fromkeys(_prims_of(diagnostic, analysis.composition))),
                "location": types.Location(uri, server.range(published.buffer.shown, diagnostic.span)),
                "trial": diagnostic.trial or None,
            }
            for uri, published in publisher.published.items()
            if published.buffer.path in analysis.result.layers
            for diagnostic in published.diagnostics
            if diagnostic.prim and diagnostic.severity is not Severity.HINT and not diagnostic.is_known
        ]


def _prims_of(diagnostic: Diagnostic, composition: Composition) -> Iterator[str]:
    """Yield the diagnostic's prim, and those that its notes point into, such as the other of two colliders."""
    if diagnostic.prim:
        yield diagnostic.prim
    for note in diagnostic.notes:
        spec = note.document.root.at(note.span.start).enclosing(OWNERS) if note.document else None
        if spec and (path := composition.paths.get(SpecKey(note.path, spec.path))):
            yield path
