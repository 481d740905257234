"""Our verdict on real files is OpenUSD's."""

from pxr import Sdf, Tf

from newton_lsp.syntax.address import Address
from newton_lsp.syntax.document import Document
from newton_lsp.syntax.locate import locate
from newton_lsp.syntax.text import decode
from tests.paths import CORPUS, needs_corpus
from tests.syntax.oracle import opened, refusals


def unmapped_specs(document, layer):
    paths = []
    layer.Traverse("/", paths.append)
    for path in paths:
        if path.IsTargetPath() or path.IsAbsoluteRootPath():
            continue
        name = path.name if not path.IsPrimVariantSelectionPath() else [*filter(None, path.GetVariantSelection())][-1]
        span = locate(document, Address(str(path)))
        if not span or document.text.slice(*span).strip("\"'") != name:
            yield path
            continue
        found = document.root.at(span.start)
        if found.path != str(path) and found.statement.name != "variantSets":
            yield path


@needs_corpus
def test_corpus():
    faults = []
    for path in sorted(CORPUS.rglob("*.usda")):
        document = Document.parse(decode(path.read_bytes()))
        try:
            layer = Sdf.Layer.OpenAsAnonymous(str(path))
        except Tf.ErrorException:
            layer = None
        if layer:
            faults += [(path.name, fault) for fault in (*refusals(document), *unmapped_specs(document, layer))]
        elif not (refusals(document) and opened(document.text_for_usd())):
            faults.append((path.name, "not reported, or not mended"))
    assert faults == []
