"""One warm model worker for all of these tests."""

import importlib.util

import pytest

from newton_lsp.model.report import Request
from newton_lsp.workers.model_client import ModelClient
from tests.model.assets import stage


@pytest.fixture(scope="session")
def modeler():
    if not importlib.util.find_spec("newton"):
        pytest.skip("the model extra is not installed")
    modeler = ModelClient()
    yield modeler
    modeler.close()


@pytest.fixture
def write(tmp_path):
    def write(text, name="asset.usda"):
        path = tmp_path.resolve() / name
        path.write_text(text, encoding="utf-8")
        return str(path)

    return write


@pytest.fixture
def build(modeler, write):
    """Builds the prims, as children of /W."""

    def build(*prims, root=False, **options):
        path = write(stage(*prims, root=root))
        return modeler.build(Request(path, path, **options))

    return build
