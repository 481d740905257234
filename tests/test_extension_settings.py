"""The extension's manifest has the server's settings."""

import runpy
from pathlib import Path


def test_the_manifest_is_current():
    script = runpy.run_path(str(Path(__file__).parents[1] / "editors/vscode/scripts/settings.py"))
    assert script["MANIFEST"].read_text(encoding="utf-8") == script["manifest_text"](), "run `make docs`"
