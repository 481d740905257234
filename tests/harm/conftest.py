import shutil
from pathlib import Path

import pytest

from tests.model.conftest import modeler  # noqa: F401

CASES = Path(__file__).parent / "cases"


@pytest.fixture
def case(tmp_path):
    """Copy a file or a folder of the cases into a repository of its own, and return the folder."""

    def copy(name):
        if (CASES / name).is_dir():
            shutil.copytree(CASES / name, tmp_path, dirs_exist_ok=True)
        else:
            shutil.copy(CASES / name, tmp_path)
        (tmp_path / ".git").mkdir(exist_ok=True)
        return tmp_path.resolve()

    return copy
