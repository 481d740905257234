"""Composes a snippet or a file in the test's own process, for tests of `physics/` that need no rules."""

import tempfile
from pathlib import Path

from newton_lsp.base.settings import Options
from newton_lsp.catalog.engines import Engine
from newton_lsp.catalog.load import load_catalog
from newton_lsp.physics.robot.build import build_robot
from newton_lsp.stage.doubt import BlankedSpecs
from newton_lsp.stage.layers import Layers, compose
from newton_lsp.stage.live_scene import LiveScene
from tests.harness import layer


def scene_of(source, **options):
    """The source is the path of a file, or a snippet as `tests.harness` takes it."""
    with tempfile.TemporaryDirectory() as folder:
        if not isinstance(source, Path):
            path = Path(folder, "main.usda")
            path.write_text(layer(source), encoding="utf-8")
            source = path
        graph = Layers().graph(str(source))
        return LiveScene(compose(graph), graph, load_catalog(), Options(**options), BlankedSpecs())


def robot_of(source, engine="newton", **options):
    return build_robot(scene_of(source, **options), Engine(engine))
