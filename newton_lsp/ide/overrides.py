"""Names the place of a stronger opinion."""

import os

from newton_lsp.ide.snapshot import Snapshot
from newton_lsp.stage.protocol import SpecKey
from newton_lsp.syntax.address import Address, Part
from newton_lsp.syntax.locate import locate


def place_of(snapshot: Snapshot, spec: SpecKey, name: str) -> str:
    """Return a place such as "tuning.usda line 12". A binary layer gets no line, and the edited one no name."""
    own = spec.layer == snapshot.path
    document = snapshot.document if own else snapshot.document_of(spec.layer)
    span = document and locate(document, Address(f"{spec.path}.{name}", Part.VALUE))
    if not document or not span:
        return os.path.basename(spec.layer)
    line = f"line {document.text.position(span.start)[0] + 1}"
    return line if own else f"{os.path.basename(spec.layer)} {line}"
