import pytest

from tests.server.client import start_editor


@pytest.fixture
async def editor(tmp_path):
    async with start_editor(tmp_path.resolve()) as started:
        yield started
