"""These tests need ovphysx, which is only in the environments of `make test-engines`."""

import importlib.util

import pytest

collect_ignore_glob = [] if importlib.util.find_spec("ovphysx") else ["test_*.py"]


@pytest.fixture(scope="session", autouse=True)
def shut_down_engine():
    from newton_lsp.model.physx.runtime import shut_down

    yield
    shut_down()
