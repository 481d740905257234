import tempfile

import pytest

from newton_lsp.stage.layers import Layers, compose
from newton_lsp.stage.read_errors import UnreadableLayer

PADDING = "# é\r\n" * 300_000


@pytest.mark.parametrize("scratch", ["there", "missing"])
def test_a_large_buffer_resolves_its_relative_paths_and_leaves_no_file(tmp_path, monkeypatch, scratch):
    (tmp_path / "there").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / scratch))
    (tmp_path / "part.usda").write_text('#usda 1.0\ndef "part" {}\n')
    layers, path = Layers(), str(tmp_path / "main.usda")
    layers.set_text(path, f"#usda 1.0\n(subLayers = [@./part.usda@])\n{PADDING}")
    with pytest.raises(UnreadableLayer) as refused:
        layers.set_text(path, f"#usda 1.0\n{PADDING}def ,")
    assert refused.value.read_error.line == 300_002
    stage = compose(layers.graph(path))
    assert stage.GetPrimAtPath("/part")
    assert sorted(each.name for each in tmp_path.rglob("*")) == ["part.usda", "there"]
