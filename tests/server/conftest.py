import pytest

from tests.server.client import start_editor


@pytest.fixture(params=[".usda", ".usd"])
def suffix(request):
    """A text layer behaves the same under either."""
    return request.param


@pytest.fixture
async def editor(tmp_path):
    async with start_editor(tmp_path.resolve()) as started:
        yield started
